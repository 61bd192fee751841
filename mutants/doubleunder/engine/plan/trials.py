"""This module turns an attempt into the trials that workers run, and works out which steps a trial covered."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.plan.ordering import Ordering
from doubleunder.engine.plan.planner import Attempt, StepSet
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant
from doubleunder_worker.protocol import (
    STARTUP,
    ChosenTests,
    MutantTrial,
    ReorderedSession,
    RestOfSession,
    Tests,
    UnmutatedTrial,
)


class Trials:
    """This builds the trials of one suite. A *forgiven* test is one whose failure doesn't count."""

    def __init__(self, surveyed: SurveyedSuite, ordering: Ordering) -> None:
        self._surveyed, self._map, self._ordering = surveyed, surveyed.map, ordering
        # Some tests may leave things outside the copy. A trial that reaches the first of them goes on to the last,
        # even after a failure, since that one may clear up.
        lasting_tests = self._map.lasting & self._map.tests
        before_tests = self._map.tests.first - 1
        self._span = lasting_tests.first - before_tests, lasting_tests.last - before_tests
        # If the startup or the shutdown has such effects, the session must also end in full.
        self._cleans_up = bool((self._map.lasting | self._map.having("service")) - self._map.tests)

    def of_mutant(
        self, mutant: Mutant, attempt: Attempt, forgiven: Collection[str], *, repeats: bool
    ) -> MutantTrial:
        """Return an attempt's first trial. With `repeats`, the worker runs a failing test again at once."""
        edits = self._surveyed.edits
        footprints = edits.footprints[mutant.id]
        swapped = [footprint for footprint in footprints if footprint.file in attempt.swaps]
        return MutantTrial(
            mutant=mutant.id,
            tests=self._tests_of(mutant, attempt),
            edited=tuple(footprint.file for footprint in footprints),
            swaps=tuple(edits.in_memory(mutant, footprint) for footprint in swapped),
            forgiven=self._forgiven(forgiven),
            cleans_up=self._cleans_up,
            repeats=repeats and not attempt.is_scout,
            shuffles_memory=False,
        )

    def unmutated(self, forgiven: Collection[str], *, last_step: int | None = None) -> UnmutatedTrial:
        """Return a trial that runs the tests in order with no edit, up to a step or to the end."""
        return UnmutatedTrial(
            tests=self._rest_of_session(last_step),
            edited=(),
            swaps=(),
            forgiven=self._forgiven(forgiven),
            cleans_up=self._cleans_up,
        )

    def unmutated_alone(self, test: str, forgiven: Collection[str]) -> UnmutatedTrial:
        """Return a trial that runs one test with no edit."""
        return replace(self.unmutated(forgiven), tests=ChosenTests((test,)))

    def confirming(
        self, ended: Sequence[tuple[MutantTrial, Outcome, StepSet]], forgiven: Collection[str]
    ) -> UnmutatedTrial:
        """Return the one unmutated trial that confirms these trials, each given with its outcome and its steps.

        They start from one snapshot, and either all run the tests in order or none does. The runner makes edits and
        swaps that change nothing in place of theirs, because a test may fail at any edit.
        """
        trials = [trial for trial, _, _ in ended]
        tests: Tests
        if isinstance(trials[0].tests, RestOfSession):
            # A pass is confirmed only to show that the world outside is still in order.
            outside = self._map.external | self._map.own_services
            needed = (outside if outcome.kind == "passed" else steps for _, outcome, steps in ended)
            tests = self._rest_of_session(max(steps.last for steps in needed))
        else:
            names = {name for trial, outcome, _ in ended for name in _tests_to_confirm(trial, outcome)}
            # They run backwards, so that a test which needs an earlier one after all is found out.
            tests = ChosenTests(tuple(sorted(names, key=self._map.position, reverse=True)))
        return replace(
            self.unmutated(forgiven),
            tests=tests,
            edited=tuple(sorted({file for trial in trials for file in trial.edited})),
            swaps=tuple(dict.fromkeys(swap for trial in trials for swap in trial.swaps)),
        )

    def steps_run(self, snapshot: int, trial: MutantTrial, outcome: Outcome) -> StepSet:
        """Return the steps of the session that a trial ran before it ended."""
        coverage_map = self._map
        rest = coverage_map.everything - coverage_map.everything.up_to(snapshot - 1)
        if outcome.kind == "passed" and not isinstance(trial.tests, ChosenTests):
            return rest
        if isinstance(trial.tests, RestOfSession):
            return rest.up_to(coverage_map.position(outcome.step))
        tests = StepSet.of(*self._order_run(trial.tests.names, outcome)) & coverage_map.tests
        return (rest & coverage_map.setup) | coverage_map.with_all_cases(tests)

    def was_rearranged(self, trial: MutantTrial, outcome: Outcome) -> bool:
        """Tell whether the tests that a trial ran came in another order than pytest's."""
        if isinstance(trial.tests, ChosenTests):
            order = self._order_run(trial.tests.names, outcome)
            return order != sorted(order)
        return isinstance(trial.tests, ReorderedSession)

    def _tests_of(self, mutant: Mutant, attempt: Attempt) -> Tests:
        if attempt.borrows:  # it guesses that a catch comes from a test that runs the edited code
            reaching = self._surveyed.steps_reaching(mutant) | StepSet.of(
                self._surveyed.steps_noticing(mutant).first
            )
            return self._rest_of_session(reaching.last)
        if attempt.tests is None:
            return self._rest_of_session(None)
        if attempt.is_guess:
            # If the edit first matters while a test file is collected, that collection may be what fails.
            test_files = self._map.collected_in(self._surveyed.steps_noticing(mutant).first)
            return ChosenTests((*self._ordering.guess(mutant), *test_files))
        names = tuple(self._ordering.likeliest_first(mutant, attempt.tests))
        is_whole_session = attempt.tests == self._map.tests and attempt.snapshot < self._map.tests.first
        return ReorderedSession(names) if is_whole_session else ChosenTests(names)

    def _rest_of_session(self, last_step: int | None) -> RestOfSession:
        if last_step is None or last_step > self._map.tests.last:
            return RestOfSession(stop_after=None, span=self._span)
        return RestOfSession(stop_after=len(self._map.tests.up_to(last_step)), span=self._span)

    def _order_run(self, names: Sequence[str], outcome: Outcome) -> list[int]:
        """Return the steps of the chosen tests that ran, in the order in which they did."""
        chosen = [self._map.position(name) for name in names]
        ended_in = self._map.position(outcome.step)
        if outcome.kind != "passed" and ended_in in chosen:
            return chosen[: chosen.index(ended_in) + 1]
        return [] if outcome.step == STARTUP else chosen

    def _forgiven(self, tests: Collection[str]) -> tuple[str, ...]:
        return tuple(sorted(self._surveyed.baseline.fails_any_edit.union(tests)))


def again(trial: MutantTrial) -> MutantTrial:
    """Return a trial to repeat this one. Objects get other addresses, in case a test depends on a set's order."""
    return replace(trial, repeats=False, shuffles_memory=True)


def alone(trial: MutantTrial, name: str) -> MutantTrial:
    """Return the same trial with only one test, or with only one file to collect."""
    return replace(trial, tests=ChosenTests((name,)), shuffles_memory=True)


def _tests_to_confirm(trial: MutantTrial, outcome: Outcome) -> Iterator[str]:
    """Yield the test in which a trial of chosen tests ended, or all of them if it didn't end in a test."""
    assert not isinstance(trial.tests, RestOfSession)
    if "::" in outcome.step:
        yield outcome.step
    else:
        yield from trial.tests.names
