"""Surveys each suite: shows that it passes the unmutated code, and gathers all that its trials will need."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cached_property

from doubleunder.engine.execute import resources
from doubleunder.engine.execute.limits import GIB, Limits
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.survey import checks, coverage_map, inputs, line_coverage
from doubleunder.engine.survey.counting import TestCount
from doubleunder.engine.survey.coverage_map import CoverageMap
from doubleunder.engine.survey.inputs import Inputs
from doubleunder.engine.survey.runs import Surveyor, SurveyRun
from doubleunder.model.results import Coverage
from doubleunder_worker.protocol import (
    SHUTDOWN,
    STARTUP,
    BaselineFacts,
    GuardRules,
    Heard,
    Listening,
    MapFacts,
    Step,
    Trap,
    function_of,
)

SLOWDOWN = 10  # a step may take this many times as long as in the baseline, on top of `timeout`
MAX_MEMORY = 4 * GIB


class LackingError(Exception):
    """A suite uses these parts of the repository around the project, so the copy must have them."""

    def __init__(self, names: frozenset[str]) -> None:
        self.names = names


@dataclass(frozen=True)
class Baseline:
    """Holds what the survey has found out about a suite that passes."""

    target: Target
    tests: dict[str, bool]  # whether each ran, rather than being skipped
    skipped: frozenset[str]  # test functions with a case that either run skipped
    skipped_files: int  # pytest counts each as one skipped test
    deselected: int
    fails_any_edit: frozenset[str]  # tests that fail after an edit that changes nothing
    coverage: dict[str, Coverage]
    lines_run: dict[str, frozenset[int]]
    coverage_map: CoverageMap
    unmapped: str | None  # why no usable map could be drawn; None if one was
    limits: Limits
    memory: int  # the baseline's peak, in bytes
    listening: Listening | None  # what the supervisors of its trials listen to
    rules: GuardRules
    opened: frozenset[str] | None  # the project's files that the baseline opened; None if unknown
    inputs: Inputs
    notices: tuple[str, ...]  # sentences for the user

    @cached_property
    def passed(self) -> int:
        return sum(self.tests.values())

    @property
    def not_run(self) -> int:
        return len(self.tests) - self.passed + self.skipped_files


def measure_all(
    workspace: Workspace, traps: Mapping[Target, Sequence[Trap]]
) -> Generator[Baseline | TestCount, None, None]:
    """Survey each suite with its traps, and meanwhile count its tests about once a second.

    A narrowed suite that is left with no test is passed over.
    Raises BaselineError if a suite fails, and LackingError if the copy must be made again with more in it.
    """
    surveyors = [Surveyor(workspace, target) for target in traps]
    suites_at_once = min(len(traps), workspace.jobs // 2)
    with ThreadPoolExecutor(max(suites_at_once, 1)) as pool:
        try:
            pairs = [pool.submit(surveyor.baseline_and_map, traps[surveyor.target]) for surveyor in surveyors]
            for surveyor, pair in zip(surveyors, pairs, strict=True):
                # Wait for all the suites that run in parallel, so that one which must be run again runs alone.
                awaited = pairs if suites_at_once > 1 else [pair]
                while wait(awaited, timeout=1).not_done:
                    yield surveyor.counter.count()
                if baseline := _survey(surveyor, traps[surveyor.target], *pair.result()):
                    yield baseline
        except LackingError:  # the run starts again, so it is not cancelled
            pool.shutdown(cancel_futures=True)
            raise
        except BaseException:
            workspace.cancelled.set()
            raise


def _survey(
    surveyor: Surveyor, traps: Sequence[Trap], measured: SurveyRun, mapped: SurveyRun
) -> Baseline | None:
    workspace, target = surveyor.workspace, surveyor.target
    if _may_have_clashed(measured.outcome, mapped.outcome):
        with workspace.alone():
            measured, mapped = surveyor.baseline_and_map(traps)
    if lacking := inputs.of_survey(workspace, measured.outcome, mapped.outcome).lacking:
        raise LackingError(lacking)
    measured = _undisturbed_baseline(surveyor, measured, mapped.outcome)
    if (
        (target.only or target.without)
        and measured.outcome.kind == "passed"
        and not checks.ran_tests(measured.outcome)
    ):
        return None
    if measured.outcome.failed and _fails_only_when_measured(surveyor, measured):
        measured = replace(measured, outcome=replace(measured.outcome, kind="passed"))
    facts = checks.check_baseline(workspace, target, measured)
    used = inputs.of_survey(workspace, measured.outcome, mapped.outcome)

    fails_any_edit = frozenset[str]()
    if mapped.outcome.kind != "passed":
        workspace.log.info("with traps laid, %s gave:\n%s", target.suite, mapped.output)
        fails_any_edit = checks.failures_of_any_edit(target, surveyor.commented())
        if not _has_same_tests(mapped.outcome, facts):
            traps, mapped = (), surveyor.map_without_traps()
    drawn, unmapped = _map(target, traps, measured.outcome, facts, mapped.outcome)

    skipped, heard = measured.outcome.skipped, measured.outcome.heard
    changed = heard.changed if heard else frozenset()
    if isinstance(mapped.outcome.facts, MapFacts):
        changed |= mapped.outcome.facts.changed
    return Baseline(
        target=target,
        tests={step.name: step.name not in skipped for step in facts.steps if step.kind == "test"},
        skipped=frozenset(map(function_of, skipped | mapped.outcome.skipped)),
        skipped_files=facts.skipped_files,
        deselected=facts.deselected,
        fails_any_edit=fails_any_edit,
        coverage=line_coverage.counts(workspace.pristine.root, facts.arcs, has_branches=facts.has_branches),
        lines_run=line_coverage.lines_run(facts.arcs),
        coverage_map=drawn,
        unmapped=unmapped,
        limits=_limits(workspace, facts),
        memory=facts.memory,
        listening="changes" if heard else None,
        rules=GuardRules(allowed=changed, folders=frozenset(map(os.path.dirname, changed))),
        opened=measured.outcome.opened,
        inputs=used,
        notices=tuple(_guard_notices(target, measured)),
    )


def _may_have_clashed(measured: Outcome, mapped: Outcome) -> bool:
    """Say whether a failure may have come from meeting another suite or shard outside the copy."""
    effects = {kind for step in (mapped.facts.steps if mapped.facts else ()) for kind in step.effects}
    return {measured.kind, mapped.kind} != {"passed"} and bool(effects - {"waits"})


def _undisturbed_baseline(surveyor: Surveyor, measured: SurveyRun, mapped: Outcome) -> SurveyRun:
    """Return a baseline that the listener didn't disturb, running it again with less listening if need be.

    A signal can interrupt a call that the listener is holding, and sudo doesn't work under it. The map's run has no
    listener, so it shows how the suite should go. If listening makes no difference, the first baseline stands.
    """

    def is_disturbed(outcome: Outcome) -> bool:
        if outcome.heard and outcome.heard.lost_privileges:
            return True
        has_died = outcome.kind == "died" and mapped.kind != "died"
        return has_died or bool(outcome.failed - mapped.failed or outcome.skipped - mapped.skipped)

    if not measured.outcome.heard or not is_disturbed(measured.outcome):
        return measured
    levels: tuple[Listening | None, ...] = ("changes", None)
    for listening in levels:
        again = surveyor.baseline(listening)
        if not is_disturbed(again.outcome):
            return again
    return again if measured.outcome.heard.lost_privileges else measured


def _guard_notices(target: Target, measured: SurveyRun) -> Iterator[str]:
    """Yield a warning if the guard can't fully protect the user's files from this suite's mutants."""
    heard = measured.outcome.heard
    only_python = "so C code or a command that a mutant runs could change your files"
    if measured.listening is None:
        yield f"Suite {target.suite} uses sudo or signals, which rules out Landlock, {only_python}."
    elif heard is None:
        yield f"This system can't run mutants under Landlock and a seccomp listener, {only_python}."
    elif not heard.has_landlock:
        yield "This system has no Landlock, so only the seccomp listener keeps mutants from changing your files."


def _fails_only_when_measured(surveyor: Surveyor, measured: SurveyRun) -> bool:
    """Say whether coverage is all that makes tests fail. It slows them down, which matters if they time themselves."""
    failed = measured.outcome.failed
    return (
        measured.outcome.facts is not None
        and not failed & {STARTUP, SHUTDOWN}
        and surveyor.unmeasured().outcome.kind == "passed"
        and surveyor.baseline(measured.listening).outcome.failed == failed
    )


def _has_same_tests(mapped: Outcome, facts: BaselineFacts) -> bool:
    """Say whether the map's run went through the same test functions as the baseline, to its end."""

    def functions(steps: Sequence[Step]) -> list[str]:
        return [function_of(step.name) for step in steps if step.kind != "startup"]

    is_whole = mapped.kind in ("passed", "failed") and not mapped.failed & {STARTUP, SHUTDOWN}
    return is_whole and mapped.facts is not None and functions(mapped.facts.steps) == functions(facts.steps)


def _map(
    target: Target, traps: Sequence[Trap], measured: Outcome, facts: BaselineFacts, mapped: Outcome
) -> tuple[CoverageMap, str | None]:
    """Return the coverage map and None, or if the map's run is no use, a map that rules nothing out and the reason."""
    if isinstance(mapped.facts, MapFacts) and _has_same_tests(mapped, facts):
        _mark_services(mapped.facts.steps, measured.heard)
        behaved_differently = mapped.failed | (mapped.skipped - measured.skipped)
        return coverage_map.build(
            mapped.facts, traps, behaved_differently, facts.steps, is_isolated=target.isolated
        ), None
    reason = f"it behaves differently when the source is instrumented, at {mapped.step}"
    return coverage_map.blind(facts.steps, reason), reason


def _mark_services(steps: Sequence[Step], heard: Heard | None) -> None:
    """Mark the steps that may use a server through C code or a program such as psql.

    The map's run can only suspect which steps do. The baseline's listener hears whether any does, but not which.
    """
    for step in steps:
        if "client" in step.effects and (heard is None or heard.may_use_sockets):
            step.effects.setdefault("service", step.effects["client"])
        if "lasting" in step.effects and heard and heard.child_connected:
            step.effects.setdefault("service", "starts a program that may reach a server")


def _limits(workspace: Workspace, facts: BaselineFacts) -> Limits:
    """Return limits that the unmutated suite is far within."""
    seconds = {STARTUP: 0.0}
    for step in facts.steps:
        if step.kind == "startup":
            seconds[STARTUP] += step.seconds
        else:
            function = function_of(step.name)
            seconds[function] = max(seconds.get(function, 0), step.seconds)
    slowest = max(took for name, took in seconds.items() if name != STARTUP)
    floor = workspace.config.timeout + slowest  # a mutant may make any test redo what the slowest has cached
    total = resources.memory()
    workers_share = min(MAX_MEMORY, total // (2 * workspace.jobs))
    return Limits(
        seconds={name: floor + SLOWDOWN * took for name, took in seconds.items()},
        other_seconds=floor + SLOWDOWN * slowest,
        memory=max(workers_share, min(GIB, total // 2), 4 * facts.memory),
        output=GIB + SLOWDOWN * facts.written,
        tick=0.25 if total > 2 * MAX_MEMORY else 0.05,  # a runaway must meet our limit before the kernel's
    )
