"""Shows that a suite passes the unmutated code and an edit that changes nothing, and draws its coverage map."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO, Any

from doubleunder.engine.execute import resources, subprocess_runner
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.process import Limits, Watchdog
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.plan.planner import StepSet
from doubleunder.engine.survey import coverage_map, inputs
from doubleunder.engine.survey.coverage_map import CoverageMap
from doubleunder.engine.survey.inputs import Inputs
from doubleunder.errors import BaselineError, IncompleteError
from doubleunder.model.ids import digest
from doubleunder.model.results import Coverage
from doubleunder.project import layout
from doubleunder.project.config import Config, Suite
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, Mode, Step, Trap, function_of

SLOWDOWN = 10  # a step may take this many times as long as in the baseline, on top of `timeout`
MOST_DESELECTED = 20
GIB = 2**30
MAX_MEMORY = 4 * GIB
COMMENT = b"# An edit that changes nothing."
# A byte-order mark, an interpreter's line and an encoding's must stay where they are.
HEAD = re.compile(rb"(\xef\xbb\xbf)?([ \t\f]*(#.*)?\r?\n){0,2}")


class LackingError(Exception):
    """A suite uses these parts of the repository around the project, so the copy must have them."""

    def __init__(self, names: frozenset[str]) -> None:
        self.names = names


@dataclass(frozen=True)
class Baseline:
    target: Target
    tests: dict[str, bool]  # whether each ran, rather than being skipped
    coverage: dict[str, Coverage]
    lines_run: dict[str, frozenset[int]]
    limits: Limits
    memory: int
    coverage_map: CoverageMap
    unmapped: str | None  # why the map is no help, if it isn't
    fails_any_edit: frozenset[str]
    skipped: frozenset[str]  # test functions with a case that either run skipped
    opened: frozenset[str] | None  # the project's files; None if unknown
    inputs: Inputs
    skipped_files: int  # pytest counts each as one skipped test
    deselected: int
    changed: frozenset[str]  # outside the copy
    variables: frozenset[str]

    @cached_property
    def passed(self) -> int:
        return sum(self.tests.values())

    @property
    def not_run(self) -> int:
        return len(self.tests) - self.passed + self.skipped_files


@dataclass(frozen=True)
class _Run:
    outcome: Outcome
    output: str


def measure_all(
    workspace: Workspace, traps: Mapping[Target, Sequence[Trap]]
) -> Generator[Baseline, None, None]:
    pairs_at_once = min(len(traps), max(workspace.jobs // 2, 1))
    with ThreadPoolExecutor(pairs_at_once or 1) as pool:
        try:
            pairs = pool.map(lambda target: _run_pair(workspace, target, traps[target]), traps)
            for target, (plain, mapped) in zip(
                traps, list(pairs) if pairs_at_once > 1 else pairs, strict=True
            ):
                effects = {kind for step in mapped.outcome.facts.get("steps", ()) for kind in step["effects"]}
                if {plain.outcome.kind, mapped.outcome.kind} != {"passed"} and effects - {"waits"}:
                    with workspace.alone():  # it may have clashed with another suite or shard
                        plain, mapped = _run_pair(workspace, target, traps[target])
                used = inputs.of(workspace, plain.outcome, mapped.outcome)
                if used.lacking:
                    raise LackingError(used.lacking)
                is_narrowed = target.only or target.without
                if not is_narrowed or plain.outcome.kind != "passed" or _ran_tests(plain.outcome):
                    yield _baseline(workspace, target, traps[target], plain, mapped, used)
        except LackingError:  # the run starts again, so it is not cancelled
            pool.shutdown(cancel_futures=True)
            raise
        except BaseException:
            workspace.cancelled.set()
            raise


def _run_pair(workspace: Workspace, target: Target, traps: Sequence[Trap]) -> tuple[_Run, _Run]:
    """The baseline, and the map's run. For that, every line also moves down, to show up tests that count them."""
    edited = {file: with_comment(file, _at_top(text)) for file, text in _texts(workspace, target)}
    if workspace.jobs == 1 or sys.platform == "win32":
        return _run(workspace, target, "baseline", {}), _run(workspace, target, "map", edited, traps)
    ends = os.pipe()
    with open(ends[0], "rb") as follow, open(ends[1], "wb") as lead, ThreadPoolExecutor(1) as meanwhile:
        mapped = meanwhile.submit(_run, workspace, target, "map", edited, traps, lead)
        try:
            return _run(workspace, target, "baseline", {}, (), follow), mapped.result()
        except BaseException:
            workspace.cancelled.set()
            raise


def _run(
    workspace: Workspace,
    target: Target,
    mode: Mode,
    files: Mapping[str, bytes],
    traps: Sequence[Trap] = (),
    pipe: IO[bytes] | None = None,
) -> _Run:
    with pipe or contextlib.nullcontext():
        workdir = workspace.take_workdir()
        spec = workspace.spec(mode, target, workdir, {})
        spec["traps"], spec["channel"] = list(traps), pipe.fileno() if pipe else None
        outcome = subprocess_runner.run(
            workspace, workdir, spec, files, Watchdog(None, workspace.cancelled), pipe
        )
    workspace.log.info("%s of %s: %s in %.2f s", mode, target.suite, outcome.kind, outcome.seconds)
    run = _Run(outcome, subprocess_runner.output_of(workdir))
    if mode == "baseline" and not files:
        workspace.pristine.take_test_bytecode(workdir.root)
    workspace.give_back(workdir)
    return run


def _baseline(
    workspace: Workspace, target: Target, traps: Sequence[Trap], plain: _Run, mapped: _Run, used: Inputs
) -> Baseline:
    if plain.outcome.failed and _fails_only_when_measured(workspace, target, plain):
        plain = replace(plain, outcome=replace(plain.outcome, kind="passed"))
    _check(workspace, target, plain)
    facts, fails_any_edit, unmapped = plain.outcome.facts, frozenset[str](), None
    late = [(name, tuple(states)) for name, kind, states, _ in facts["steps"] if kind != "startup"]
    if mapped.outcome.kind != "passed":
        workspace.log.info("with traps laid, %s gave:\n%s", target.suite, mapped.output)
        commented = {file: with_comment(file, text) for file, text in _texts(workspace, target)}
        fails_any_edit = _failures(target, _run(workspace, target, "whole", commented))
        if not _has_same_tests(mapped, late):  # without traps, a file's import is all that can be seen of it
            traps, mapped = (), _run(workspace, target, "map", commented)
    if _has_same_tests(mapped, late):
        hits = {
            trap: StepSet(int(bits, 16))
            for trap, bits in zip(traps, mapped.outcome.facts["hits"], strict=False)
        }
        went_otherwise = mapped.outcome.failed | (mapped.outcome.skipped - plain.outcome.skipped)
        drawn = coverage_map.build(mapped.outcome.facts["steps"], hits, went_otherwise, late)
    else:
        unmapped = f"it goes another way when it is watched, at {mapped.outcome.step}"
        drawn = _blind_map(facts["steps"], unmapped)
    return Baseline(
        target=target,
        tests={name: name not in plain.outcome.skipped for name, _ in late[:-1]},
        coverage={file: Coverage(*measured["counts"]) for file, measured in facts["files"].items()},
        lines_run={file: frozenset(measured["run"]) for file, measured in facts["files"].items()},
        limits=_limits(workspace, facts),
        memory=facts["memory"],
        coverage_map=drawn,
        unmapped=unmapped,
        fails_any_edit=fails_any_edit,
        skipped=frozenset(map(function_of, plain.outcome.skipped | mapped.outcome.skipped)),
        opened=plain.outcome.opened,
        inputs=used,
        skipped_files=facts["skipped_files"],
        deselected=facts["deselected"],
        changed=frozenset(mapped.outcome.facts.get("changed", ())),
        variables=frozenset(mapped.outcome.facts.get("variables", ())),
    )


def _fails_only_when_measured(workspace: Workspace, target: Target, measured: _Run) -> bool:
    """Coverage slows a test down, which matters to one that times itself."""
    return (
        bool(measured.outcome.facts)
        and not measured.outcome.failed & {STARTUP, SHUTDOWN}
        and _run(workspace, target, "plain", {}).outcome.kind == "passed"
        and _run(workspace, target, "baseline", {}).outcome.failed == measured.outcome.failed
    )


def _check(workspace: Workspace, target: Target, run: _Run) -> None:
    suite, outcome = target.suite, run.outcome
    if outcome.kind == "inconclusive":
        raise IncompleteError(f"{run.output}\nSuite {suite} has no baseline: {outcome.detail}.")
    if outcome.kind != "passed":
        failed = sorted(outcome.failed - {STARTUP, SHUTDOWN})
        message = (
            f"{run.output}\nSuite {suite} fails on the unmutated code, at {outcome.step}: {outcome.detail}."
        )
        raise BaselineError(message + _way_round(workspace.config, suite, outcome.facts), failed)
    if not _ran_tests(outcome):
        raise BaselineError(f"Suite {suite} runs no test ({len(outcome.skipped)} skipped).")
    if stray := _other_copy(workspace, target, outcome.facts["modules"]):
        raise BaselineError(
            f"Suite {suite} tests another copy of the source, which no mutant would change: {stray}"
        )


def _ran_tests(outcome: Outcome) -> bool:
    return bool({name for name, kind, *_ in outcome.facts["steps"] if kind == "test"} - outcome.skipped)


def _way_round(config: Config, suite: Suite, facts: Mapping[str, Any]) -> str:
    """A command to paste. It keeps the arguments given so far, as each hint may bring another failure to light."""
    failed, named = facts.get("failed", []), {os.path.normpath(each) for each in (".", *suite.arguments)}
    tests = failed if len(failed) <= MOST_DESELECTED else dict.fromkeys(map(function_of, failed))
    # pytest never ignores a path that it is given.
    files = (file for file in facts.get("uncollected", ()) if os.path.normpath(file) not in named)
    options = [*(f"--ignore={file}" for file in files), *(f"--deselect={test}" for test in tests)]
    if not options:
        return ""
    command = shlex.join([*config.pytest_arguments, *options[:MOST_DESELECTED]])
    more = f"\nThe same goes for {len(rest):,} more." if (rest := options[MOST_DESELECTED:]) else ""
    return f"\nTo go on without what fails:\n  doubleunder run -- {command}{more}"


def _failures(target: Target, run: _Run) -> frozenset[str]:
    """Only a test's failure can be set aside."""
    outcome = run.outcome
    if outcome.kind not in ("passed", "failed") or outcome.failed & {STARTUP, SHUTDOWN}:
        raise BaselineError(
            f"{run.output}\nSuite {target.suite} fails after an edit that changes nothing (a comment at the end of "
            f"each source file), at {outcome.step}: {outcome.detail}."
        )
    return outcome.failed


def _has_same_tests(mapped: _Run, late: Sequence[tuple[str, object]]) -> bool:
    names = [step["name"] for step in mapped.outcome.facts.get("steps", ()) if step["kind"] != "startup"]
    is_whole = mapped.outcome.kind in ("passed", "failed") and not mapped.outcome.failed & {STARTUP, SHUTDOWN}
    return is_whole and list(map(function_of, names)) == [function_of(name) for name, _ in late]


def _blind_map(measured: Sequence[Any], reason: str) -> CoverageMap:
    """Anything may happen in any step."""
    blank: Any = {"definition": "", "random_states": (), "running": [], "loaded": [], "fired": [], "read": []}
    steps: list[Step] = [
        blank
        | {"name": name, "kind": kind, "seconds": seconds, "obstacle": reason, "effects": {"child": reason}}
        for name, kind, _, seconds in measured
    ]
    everything = StepSet.of(*range(len(steps)))
    return CoverageMap(steps, {}, everything, everything, {})


def _limits(workspace: Workspace, facts: dict[str, Any]) -> Limits:
    seconds = {STARTUP: 0.0}
    for name, kind, _, took in facts["steps"]:
        key = STARTUP if kind == "startup" else function_of(name)
        seconds[key] = seconds[key] + took if kind == "startup" else max(seconds.get(key, 0), took)
    slowest = max(took for name, took in seconds.items() if name != STARTUP)
    floor = workspace.config.timeout + slowest  # a mutant may undo what the slowest keeps
    total = resources.memory()
    memory = max(min(MAX_MEMORY, total // (2 * workspace.jobs)), min(GIB, total // 2), 4 * facts["memory"])
    return Limits(
        seconds={name: floor + SLOWDOWN * took for name, took in seconds.items()},
        other_seconds=floor + SLOWDOWN * slowest,
        memory=memory,
        output=GIB + SLOWDOWN * facts["written"],
        tick=0.25 if total > 2 * MAX_MEMORY else 0.05,  # a runaway must meet our limit before the kernel's
    )


def _texts(workspace: Workspace, target: Target) -> Iterator[tuple[str, bytes]]:
    return ((file, text) for file in target.files if (text := (workspace.pristine.root / file).read_bytes()))


def with_comment(file: str, text: bytes) -> bytes:
    """Laid out as a formatter would have it. No two files get the same, as a test may compare them."""
    end = b"\r\n" if b"\r\n" in text else b"\n"
    return text + end * (2 if text.endswith(b"\n") else 3) + COMMENT + b" " + digest(file).encode() + end


def _at_top(text: bytes) -> bytes:
    head = HEAD.match(text)
    assert head
    return head[0] + COMMENT + b"\n" + text[head.end() :]


def _other_copy(workspace: Workspace, target: Target, modules: dict[str, str]) -> str | None:
    """A source file that was imported from the user's own folder, or a module of its name from anywhere else."""
    names = layout.import_names(workspace.pristine.root, target.files, workspace.config.python.stdlib_names)
    originals = {str(workspace.config.root / file) for file in target.files}
    basenames = {os.path.basename(file) for file in target.files}
    for name, file in modules.items():
        if file.startswith(str(workspace.scratch)) or name == "__main__":
            continue
        is_namesake = name in names and name.partition(".")[0] not in sys.stdlib_module_names
        if is_namesake or (os.path.basename(file) in basenames and os.path.realpath(file) in originals):
            return f"it imported {name} from {file}"
    return None
