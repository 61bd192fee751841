"""Stops the run, with a message that says what to do, if a suite's unmutated runs show that it can detect nothing."""

import os
import shlex
from collections.abc import Iterator

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.survey.runs import SurveyRun
from doubleunder.errors import BaselineError, IncompleteError
from doubleunder.project import layout
from doubleunder.project.config import Config, Suite
from doubleunder.project.interpreter import WORKER_SCRIPT
from doubleunder_worker.protocol import BYTECODE, SHUTDOWN, STARTUP, BaselineFacts, function_of

MOST_DESELECTED = 20


def check_baseline(workspace: Workspace, target: Target, run: SurveyRun) -> BaselineFacts:
    """Return the facts of a baseline that passed, ran a test and used our copy of the source. Raise otherwise."""
    suite, outcome = target.suite, run.outcome
    facts = outcome.facts if isinstance(outcome.facts, BaselineFacts) else None
    if outcome.kind not in ("passed", "inconclusive"):
        message = (
            f"{run.output}\nSuite {suite} fails on the unmutated code, at {outcome.step}: {outcome.detail}."
        )
        advice = _how_to_go_on(workspace.config, suite, facts) if facts else ""
        raise BaselineError(message + advice, sorted(outcome.failed - {STARTUP, SHUTDOWN}))
    if outcome.kind == "inconclusive" or facts is None:
        raise IncompleteError(f"{run.output}\nSuite {suite} has no baseline: {outcome.detail}.")
    if not ran_tests(outcome):
        plugins = " and ".join(sorted(facts.deselectors))
        blame = f" {plugins} deselected {facts.deselected:,}: turn that off for this run." if plugins else ""
        raise BaselineError(f"Suite {suite} runs no test ({len(outcome.skipped)} skipped).{blame}")
    for sign in _signs_of_another_copy(workspace, target, outcome, facts):
        raise BaselineError(
            f"Suite {suite} tests another copy of the source, which no mutant would change: {sign}"
        )
    return facts


def failures_of_any_edit(target: Target, commented: SurveyRun) -> frozenset[str]:
    """Return the tests that fail when a comment is added to each source file.

    Such tests can be set aside. Raises BaselineError if the startup or the shutdown fails, or the run doesn't finish.
    """
    outcome = commented.outcome
    if outcome.kind not in ("passed", "failed") or outcome.failed & {STARTUP, SHUTDOWN}:
        raise BaselineError(
            f"{commented.output}\nSuite {target.suite} fails after an edit that changes nothing (a comment at the end "
            f"of each source file), at {outcome.step}: {outcome.detail}."
        )
    return outcome.failed


def ran_tests(outcome: Outcome) -> bool:
    """Say whether a run of the survey had any test that wasn't skipped."""
    steps = outcome.facts.steps if outcome.facts else []
    return any(step.kind == "test" and step.name not in outcome.skipped for step in steps)


def _how_to_go_on(config: Config, suite: Suite, facts: BaselineFacts) -> str:
    """Return a command that leaves out what fails. It keeps the arguments so far, as one failure can hide another."""
    tests = (
        facts.failed
        if len(facts.failed) <= MOST_DESELECTED
        else dict.fromkeys(map(function_of, facts.failed))
    )
    given = {os.path.normpath(argument) for argument in (".", *suite.arguments)}  # pytest never ignores these
    files = (file for file in facts.uncollected if os.path.normpath(file) not in given)
    options = [*(f"--ignore={file}" for file in files), *(f"--deselect={test}" for test in tests)]
    if not options:
        return ""
    arguments = shlex.join([*config.pytest_arguments, *options[:MOST_DESELECTED]])
    rest = len(options) - MOST_DESELECTED
    more = f"\nThe same goes for {rest:,} more." if rest > 0 else ""
    return f"\nTo go on without what fails:\n  doubleunder run -- {arguments}{more}"


def _signs_of_another_copy(
    workspace: Workspace, target: Target, outcome: Outcome, facts: BaselineFacts
) -> Iterator[str]:
    """Yield each import of a source file from the user's own folder, or of a module of its name from elsewhere."""
    stdlib_names = workspace.config.python.stdlib_names
    names = layout.import_names(workspace.pristine.root, target.files, stdlib_names)
    originals = {str(workspace.config.root / file) for file in target.files}
    basenames = {os.path.basename(file) for file in target.files}

    def is_original(file: str) -> bool:
        return os.path.basename(file) in basenames and os.path.realpath(file) in originals

    for name, file in facts.modules.items():
        if not file.startswith(str(workspace.scratch)) and name != "__main__":
            is_namesake = name in names and name.partition(".")[0] not in stdlib_names
            if is_namesake or is_original(file):
                yield f"it imported {name} from {file}"
    # A child's modules can't be listed, but an import looks for bytecode first, and the listener hears that.
    for path in (outcome.heard and outcome.heard.opened) or ():
        source = BYTECODE.sub(r"\1.py", path)
        if source != path and is_original(source) and not source.startswith(str(WORKER_SCRIPT.parent)):
            yield f"a process that it started imported {source}"
