"""This module checks on a suite between rounds, while nothing else runs, and makes the probes of a diagnosis."""

import contextlib
import time
from dataclasses import replace

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.runner import Runner, SnapshotError
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.fill.column import Column
from doubleunder.engine.judge.actions import Setback
from doubleunder.engine.judge.case import Doubt
from doubleunder.engine.judge.diagnosis import Conclusion, Probe, Spoilt, diagnose
from doubleunder.engine.judge.rules import fall_back
from doubleunder.engine.plan.planner import FRESH, LAST_RESORT
from doubleunder.errors import IncompleteError
from doubleunder_worker.protocol import RestOfSession


def check_up(workspace: Workspace, column: Column) -> None:
    """Resolve any doubt about a suite, so that it can go on. Raises IncompleteError if it can't."""
    with contextlib.closing(Runner(workspace)) as runner:
        doubt = column.doubt or _check_world(runner, column)
        if doubt is None:
            return
        workspace.log.info("%s: doubt at %s: %s", column.suite, doubt.sign.step, doubt.sign.detail)
        began = time.monotonic()
        conclusion = _diagnose(runner, column, doubt)
    setback = Setback(f"suite {column.suite}", conclusion.reason)
    column.accounts.diagnoses.append((setback, time.monotonic() - began))
    column.accept(conclusion)
    if not conclusion.is_cured:
        for mutant, case in column.waiting:
            column.close_case(mutant, case, fall_back(case, Setback(doubt.sign.step, conclusion.reason)))
    column.doubt, column.waiting = None, []


def _check_world(runner: Runner, column: Column) -> Doubt | None:
    """Check that the unmutated suite still passes, if mutants have used the world outside the copy in parallel.

    Return a doubt if it doesn't. A mutant that survived may have spoilt that world, or have survived only because it
    was spoilt. Where runs take turns this isn't needed, as each such trial has had an unmutated run of its own.
    """
    if not column.outside or column.health.runs_alone:
        return None
    trial = column.trials.unmutated(column.health.flaky, last_step=column.health.traits.external.last)
    outcome = runner.run(column.surveyed.baseline, FRESH, trial)
    return None if outcome.kind == "passed" else Doubt(outcome, trial, FRESH)


def _diagnose(runner: Runner, column: Column, doubt: Doubt) -> Conclusion:
    probes: list[tuple[Probe, Outcome]] = []
    while isinstance(answer := diagnose(doubt, probes, column.health), str):
        probes.append((answer, _run_probe(runner, column, doubt, answer)))
    if isinstance(answer, Spoilt):
        raise IncompleteError(_why_it_stops(column, answer.outcome))
    return answer


def _run_probe(runner: Runner, column: Column, doubt: Doubt, probe: Probe) -> Outcome:
    baseline, flaky = column.surveyed.baseline, column.health.flaky
    if probe == "as it failed":
        try:
            return runner.run(baseline, doubt.snapshot, doubt.trial)
        except SnapshotError as error:
            return error.outcome
    if probe == "suspect":
        suspect = column.mutants[column.health.suspects[-1]]
        trial = replace(column.trials.of_mutant(suspect, LAST_RESORT, flaky, repeats=False), cleans_up=True)
        return runner.run(baseline, FRESH, trial, column.surveyed.edits.on_disk(suspect))
    if isinstance(doubt.trial.tests, RestOfSession):
        return runner.run(baseline, FRESH, replace(doubt.trial, swaps=()))
    # Run the whole suite, since running only the chosen tests may be what made the trial fail.
    return runner.run(baseline, FRESH, column.trials.unmutated(flaky))


def _why_it_stops(column: Column, outcome: Outcome) -> str:
    if outcome.kind == "inconclusive":
        return f"Suite {column.suite} can no longer be run: {outcome.detail}."
    lines = [
        f"Suite {column.suite} passed its baseline, but now fails on the unmutated code, at {outcome.step}: "
        f"{outcome.detail}.",
        "A mutant may have left something behind outside its copy, such as a database row or a lock file, "
        "so no further verdict could be trusted. Clear that up, and have a fixture reset it.",
    ]
    if suspects := [column.mutants[suspect] for suspect in column.health.suspects]:
        lines.append("The suspect is:" if len(suspects) == 1 else "The suspects are:")
        lines += [
            f"  {mutant.id}  {mutant.file}:{mutant.sites[0].first}  {mutant.name}" for mutant in suspects
        ]
    return "\n".join(lines)
