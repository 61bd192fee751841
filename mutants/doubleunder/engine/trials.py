"""One attempt on one mutant, with the controls and repeats that a failure needs before it counts."""

import marshal
from collections.abc import Mapping
from dataclasses import dataclass, replace

from doubleunder.engine import plan
from doubleunder.engine.bench import Bench, Route
from doubleunder.engine.chart import Chart, function_of
from doubleunder.engine.confirm import (
    Finding,
    examine,
    is_same_failure,
    without_luck,
)
from doubleunder.engine.matrix import Column
from doubleunder.engine.outcome import Outcome
from doubleunder.engine.plan import Attempt
from doubleunder.mutant import Mutant, edited_files
from doubleunder.probe.protocol import Swap, Trial

Forgiven = frozenset[str]
EVERY_TEST = -1  # as a set of bits


@dataclass(frozen=True)
class Trials:
    column: Column
    chart: Chart
    route: Route
    bench: Bench
    misleading: set[int]  # tests that are no longer glanced at, on any bench

    def examine(self, mutant: Mutant, attempt: Attempt) -> Outcome:
        """A test that a glance can't decide, or fails without the mutant, is left to pytest from then on."""
        while True:
            # Fixed here, so that a trial and its control run each test in the same way.
            attempt = replace(attempt, glances=attempt.glances & ~sum(2 << n for n in list(self.misleading)))
            finding = self._find(mutant, attempt)
            self.column.unsteady |= finding.unsteady
            doubted = (finding.failed_control or finding.outcome).glanced
            if finding.outcome.kind != "void" or doubted is None:
                return finding.outcome
            functions = self.chart.functions  # its other parameters are likely to mislead too
            self.misleading.update(n for n, each in enumerate(functions) if each == functions[doubted])

    def _find(self, mutant: Mutant, attempt: Attempt) -> Finding:
        files = edited_files(self.column.sources, [mutant])
        is_shortened = attempt.tests is not None

        def control(failure: Outcome, forgiven: Forgiven, times: int) -> Outcome | None:
            # Collecting again costs more than running on, so try one control for all failures first.
            is_shared = is_shortened and isinstance(attempt.stop, str) and times == 1
            if is_shared and not self._control(replace(attempt, twice=EVERY_TEST), forgiven, times):
                return None
            tests = self._tests_until(attempt, failure) if attempt.swaps else None
            twice = 1 << tests[-1] if tests else EVERY_TEST
            if is_shortened and not attempt.swaps:  # the mutant may have added cases, or taken some away
                tests = self._tests_through(attempt, function_of(failure.step))
            return self._control(replace(attempt, tests=tests or attempt.tests, twice=twice), forgiven, times)

        def may_be_chance(failure: Outcome, forgiven: Forgiven) -> bool:
            """Repeating the one test is quicker than repeating all that came before it."""
            if not self.column.is_volatile(failure.step):
                return False
            brief = self._brief(attempt, failure)
            if brief is None or self._control(brief, forgiven, 1):
                return True
            proof = self.column.controls.quickest_proof((_unmutated(brief), forgiven), failure.seconds)
            if self._control(brief, forgiven, proof.controls):
                return True
            repeats = (self.run(brief, files, forgiven, mutant) for _ in range(proof.trials - 1))
            return not all(is_same_failure(failure, again) for again in repeats)

        return examine(
            without_luck(
                lambda forgiven: self.run(attempt, files, forgiven, mutant), self.column.is_volatile
            ),
            control,
            may_be_chance,
            frozenset(self.column.flaky),
        )

    def run(
        self, attempt: Attempt, files: Mapping[str, bytes], forgiven: Forgiven, mutant: Mutant | None = None
    ) -> Outcome:
        is_collecting = isinstance(attempt.stop, str)
        trial = Trial(
            tests=attempt.tests,
            may_leave_state=self.chart.loud >> 1 if attempt.watches_state else None,
            sketched=self.chart.sketchable if attempt.glances and is_collecting else frozenset(),
            forgiven=forgiven,
            glances=attempt.glances >> 1,
            twice=attempt.twice,
        )
        if mutant and attempt.swaps:
            [site] = mutant.sites
            code = marshal.dumps(self.column.effects(site.file).swap(mutant.edits))
            trial = trial._replace(swap=Swap(site.file, code, site.lines, site.in_lambda))
        return self.bench.run(self.route, attempt.stop, trial, files, self.column.baseline.limits)

    def _control(self, attempt: Attempt, forgiven: Forgiven, times: int) -> Outcome | None:
        same, shares = _unmutated(attempt), self.column.baseline.shares
        return self.column.controls.failure(
            (same, forgiven), lambda: self.run(same, {}, forgiven), times, anew=shares
        )

    def _tests_until(self, attempt: Attempt, failure: Outcome) -> tuple[int, ...] | None:
        """None if it failed outside a test, or the mutant changed what is collected."""
        tests = (attempt.tests or plan.numbers(plan.tests_from(self.chart, attempt.stop)))[
            : failure.steps_begun
        ]
        is_known = tests and function_of(self.chart.names[tests[-1] + 1]) == function_of(failure.step)
        return tests if is_known else None

    def _tests_through(self, attempt: Attempt, function: str) -> tuple[int, ...]:
        tests, functions = attempt.tests or (), self.chart.functions
        return tests[
            : max((at + 1 for at, test in enumerate(tests) if functions[test] == function), default=0)
        ]

    def _brief(self, attempt: Attempt, failure: Outcome) -> Attempt | None:
        tests = self._tests_until(attempt, failure)
        if tests is None or attempt.stop is None or failure.kind != "failed":
            return None
        failed = 2 << tests[-1]
        steps = (
            plan.with_state(self.chart, failed) & plan.tests_from(self.chart, attempt.stop) & (2 * failed - 1)
        )
        return Attempt(attempt.stop, plan.numbers(steps), attempt.swaps, attempt.glances)


def _unmutated(attempt: Attempt) -> Attempt:
    return replace(attempt, swaps=False, watches_state=False)
