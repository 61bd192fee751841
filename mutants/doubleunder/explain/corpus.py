"""Collects the calls that every search starts from, each with what the unmutated code gives for it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from random import Random

from doubleunder.explain.flaws import LEAVES_STATE, VACUOUS, built_on_first_use, is_vacuous
from doubleunder.explain.invent import CallInventor
from doubleunder.explain.recording import Recording
from doubleunder.explain.sandbox import CodeVersion
from doubleunder.explain.shrink import reading_cost
from doubleunder.explain.stock import ValueStock, sample
from doubleunder.explain.trees import is_usable, untyped
from doubleunder_worker.explain.expressions import CALL_FORMS, Expr
from doubleunder_worker.explain.inside import following
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import (
    HOLE,
    NOT_RUN,
    RAISED,
    RAISED_TYPE,
    CallScript,
    Facts,
    Leftover,
    PublicInterface,
    RunScripts,
    ScriptResult,
)
from doubleunder_worker.explain.source import COMPARISONS, OPERATORS, as_script

RECORDED_CALLS_PER_FUNCTION = 80
INVENTED_CALLS_PER_FUNCTION = 3  # in each round
INVENTION_ROUNDS = 2  # the second can use the objects that the first has built


@dataclass(frozen=True)
class CandidateCall:
    """Holds a call that may turn out to be a witness, with what the unmutated code gives for it."""

    expr: Expr
    script: CallScript
    original: ScriptResult  # with only the facts that a test could fairly assert
    error: Facts = field(default_factory=dict)  # all the facts, if it raises an error that it doesn't mean to

    @property
    def is_fit(self) -> bool:
        """Say whether the call gives anything that a test could assert."""
        return bool(self.original.facts)

    @property
    def objects_inside(self) -> list[Expr]:
        """Return the expressions for some of the subject's objects that its result holds."""
        if self.original.driver != HOLE:
            return []
        return [following(self.expr, steps, type_name) for steps, type_name in self.original.inside]

    @property
    def reads_a_constant(self) -> bool:
        return self.expr.form not in CALL_FORMS


class Corpus:
    """Holds the tests' own calls, the calls that those lead to, and a few made-up calls of everything public."""

    def __init__(
        self, interface: PublicInterface, recordings: Sequence[Recording], original: CodeVersion
    ) -> None:
        recorded = [call for recording in recordings for call in recording.calls()]
        self.recorded_calls = recorded
        exprs = [call.expr for call in recorded]
        exprs += [expr for recording in recordings for expr in recording.inner_calls]
        accepted = {call.expr for call in recorded if RAISED_TYPE not in call.facts}
        self.stock = ValueStock(interface, exprs, rejected={call.expr for call in recorded} - accepted)
        self.steady_facts: dict[Expr, Facts] = {}  # a cache for the searches, which fill it
        self._errors_in_tests = {
            (call.expr.text, call.facts[RAISED_TYPE]) for call in recorded if RAISED_TYPE in call.facts
        }

        inventor = CallInventor(self.stock, Random(0))
        constants = [constant.reference for constant in interface.constants if constant.is_exported]
        self.candidates = self._run_by_function([*_usable_sample(exprs, inventor), *constants], original)
        for _ in range(INVENTION_ROUNDS):
            self.candidates += self._run_by_function(self._invent_calls(inventor), original)
        self._harmless: set[Leftover] = built_on_first_use(
            call.original.leftovers for call in self.candidates
        )
        self.candidates.sort(key=self.rank)

    def run(
        self,
        calls: Iterable[Expr],
        original: CodeVersion,
        required_lines: frozenset[int] | None = None,
        *,
        traces_lines: bool = True,
    ) -> list[CandidateCall]:
        """Run the calls on the unmutated code. One that runs none of the `required_lines` comes back unfit."""
        scripts = {call: as_script(call) for call in calls if self.stock.passes_constants_sensibly(call)}
        request = RunScripts(list(scripts.values()), traces_lines=traces_lines, required_lines=required_lines)
        candidates = []
        for (call, script), result in zip(scripts.items(), original.run(request), strict=True):
            if result.stopped == NOT_RUN:
                continue
            facts = self._assertable_facts(call, result)
            candidate = CandidateCall(
                call._replace(type_name=result.type_name),
                script._replace(driver=result.driver),  # a mutant must be given the very same source
                result._replace(facts=facts),
                error=result.facts if RAISED_TYPE in result.facts and not facts else {},
            )
            candidates.append(candidate)
        return candidates

    def rank(self, candidate: CandidateCall) -> tuple[bool, bool, float]:
        """Return a sort key that puts the better witness first. Reading a constant is the last resort."""
        return (
            candidate.reads_a_constant,
            bool(self.flaw_of(candidate)),
            reading_cost(candidate.expr, self.stock),
        )

    def flaw_of(self, candidate: CandidateCall) -> str:
        """Say why the call would make a bad test, or return nothing."""
        if not self._harmless.issuperset(candidate.original.leftovers):
            return LEAVES_STATE
        facts = candidate.original.facts
        return VACUOUS if all(is_vacuous(candidate.expr, key, facts) for key in facts) else ""

    def _invent_calls(self, inventor: CallInventor) -> list[Expr]:
        """Add the objects that the candidates return to the stock, and make up new calls of every function."""
        fit = [candidate for candidate in self.candidates if candidate.is_fit]
        objects = [call.expr for call in fit if self.stock.is_subject_type(call.expr.type_name)]
        for call in objects:
            self.stock.note_result_type(call)
        self.stock.add([*objects, *(inner for call in fit for inner in call.objects_inside)])
        known = {untyped(candidate.expr) for candidate in self.candidates}
        invented = [
            inventor.invent(function)
            for function in self.stock.interface.functions
            for _ in range(INVENTED_CALLS_PER_FUNCTION)
        ]
        return [call for call in invented if call and call not in known]

    def _run_by_function(self, calls: Iterable[Expr], original: CodeVersion) -> list[CandidateCall]:
        """Run the calls in one request for each function, since after a few hangs the rest of a request is given up."""
        groups = groupby(calls, lambda call: call.text)
        return [candidate for _, group in groups for candidate in self.run(group, original)]

    def _assertable_facts(self, call: Expr, result: ScriptResult) -> Facts:
        """Return the facts that a test could fairly assert. There are none if the code isn't meant for this input."""
        name = last_name(call.text)
        if not result.facts or result.stopped or (name == "__hash__" and not call.arguments()):
            return {}
        error = result.facts.get(RAISED_TYPE)
        is_mistyped = any(node.form == "mistyped" for node in call.walk())
        if error is None:
            # Only a comparison is meant to accept a value of any type.
            return result.facts if not is_mistyped or name in COMPARISONS else {}
        if result.raised_on_purpose:
            return result.facts
        is_unsupported_operand = name in OPERATORS and error.identity == "builtins:TypeError"
        is_expected_by_a_test = (call.text, error) in self._errors_in_tests and not is_mistyped
        if not is_unsupported_operand and not is_expected_by_a_test:
            return {}
        # The message is Python's own, and changes with its version, so only the class is kept.
        return {key: value for key, value in result.facts.items() if key[0] != RAISED or key == RAISED_TYPE}


def _usable_sample(recorded: Iterable[Expr], inventor: CallInventor) -> list[Expr]:
    """Choose some calls of each function that a test could write, with new arguments where they are needed."""
    by_function: dict[str, list[Expr]] = defaultdict(list)
    for call in dict.fromkeys(recorded):
        repaired = inventor.repair(call) if call.form in CALL_FORMS else None
        if repaired and is_usable(repaired):
            by_function[call.text].append(untyped(repaired))
    return [call for calls in by_function.values() for call in sample(calls, RECORDED_CALLS_PER_FUNCTION)]
