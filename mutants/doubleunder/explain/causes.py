"""Finds out whether the edit changes a result that a test receives but doesn't check.

If a recorded call gives the same result outside its test, it is simply replayed on the mutant. For any other call, its
test is run again with the edit, which is much slower.
"""

import contextlib
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from doubleunder.explain.compare import differing_keys, only_one_raises, with_items
from doubleunder.explain.describe import describe_recorded, describe_replayed, observed
from doubleunder.explain.focus import Focus
from doubleunder.explain.pool import Sandboxes
from doubleunder.explain.recording import Recording
from doubleunder.explain.sandbox import CodeVersion, SandboxLostError
from doubleunder.explain.sessions import RecordedSuite, SubjectSessions, UnknownCauseError
from doubleunder.explain.trees import untyped
from doubleunder.explain.witness import MESSAGE
from doubleunder.model.results import Difference
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import (
    CALL_ROOTS,
    HOLE,
    RAISED,
    RESULT_VALUE,
    FactKey,
    Facts,
    NamedValue,
    RecordedCall,
    RunScripts,
    ScriptResult,
)
from doubleunder_worker.explain.source import as_script, is_operator

T = TypeVar("T")

MAX_REPLAYED_CALLS = 4000  # distinct calls of one suite
FIRST_BATCH_END, SECOND_BATCH_END = 30, 200
MAX_FACTS_SHOWN = 8  # that are tried, to find one that can be put into words
NOT_IMPLEMENTED = NamedValue("builtins:NotImplemented", "NotImplemented")

WantedCalls = dict[str, set[int]]  # for each test, the numbers of some of its calls


class MutantUnderStudy(NamedTuple):
    id: str
    focus: Focus
    edited: Mapping[str, bytes]  # the new text of the files that it edits
    # These are None if the code can't be run outside its tests.
    sandboxes: Sandboxes | None
    version: CodeVersion | None


class _CallInTest(NamedTuple):
    test: str
    number: int
    recorded: RecordedCall
    is_replayable: bool


class _FactInTest(NamedTuple):
    test: str
    call_number: int
    key: FactKey


class _UnreliableReplayError(Exception):
    """Signals that a call depends on more than its arguments after all, so its test has to be run again."""


class _OtherCallsError(Exception):
    """Signals that the edit changes which calls a test makes, and that none before that point differs."""


class CauseFinder:
    """Compares the results that one suite's tests receive from the unmutated code and from a mutant."""

    def __init__(self, sessions: SubjectSessions, suite: RecordedSuite, original: CodeVersion | None) -> None:
        """Replay the recorded calls on the `original`, if there is one, to learn which of them need no test."""
        self.suite_name = suite.suite.name
        self._sessions = sessions
        self._suite = suite
        self._recording = suite.recording
        distinct = dict.fromkeys(call.expr for call in self._recording.calls())
        writable = [expr for expr in distinct if expr.is_writable()][:MAX_REPLAYED_CALLS]
        self._scripts = {expr: as_script(expr)._replace(driver=HOLE) for expr in writable}
        self._replays: dict[Expr, ScriptResult] = {}
        if original:
            self._replays = dict(
                zip(writable, original.run_in_new_fork(self._request(writable)), strict=True)
            )
        self._calls = [
            _CallInTest(test, number, call, _replays_faithfully(call, self._replays.get(call.expr)))
            for test, calls in self._recording.calls_by_test.items()
            for number, call in enumerate(calls)
        ]
        self._first_test = {
            untyped(call.recorded.expr): call.test for call in reversed(self._calls) if call.is_replayable
        }
        texts = [(sessions.workspace.pristine.root / file).read_bytes() for file in sessions.test_files]
        self._words_in_tests = {word.decode() for text in texts for word in re.findall(rb"\w+", text)}
        # These vary even without a mutant: single facts, and tests that make other calls from one run to the next.
        self._unsteady_facts: set[_FactInTest] = set()
        self._unsteady_tests: set[str] = set()
        self._rerun_lock = (
            threading.Lock() if self._recording.uses_outside_world else contextlib.nullcontext()
        )

    def find_unchecked(self, mutant: MutantUnderStudy) -> Difference | None:
        """Return a changed result that a test receives, or None. Raises UnknownCauseError if we can't tell."""
        focus = mutant.focus
        # A test that reads a changed constant may pass other arguments than it did, so no replay can stand for it.
        tests_read_the_edit = not self._words_in_tests.isdisjoint(focus.affected_variables)
        calls = [call for call in self._calls if tests_read_the_edit or focus.may_change(call.recorded.lines)]
        if not calls and focus.extent == "statement" and self._recording.has_missed_calls:
            raise UnknownCauseError("it may run where calls aren't watched")
        # Put the calls that run the edit first.
        calls.sort(key=lambda call: call.recorded.lines.isdisjoint(focus.lines))
        if mutant.sandboxes and mutant.version and not tests_read_the_edit:
            with contextlib.suppress(_UnreliableReplayError, SandboxLostError):
                replayable = [call for call in calls if call.is_replayable]
                if difference := self._replay(replayable, mutant.sandboxes, mutant.version):
                    return difference
                calls = [call for call in calls if not call.is_replayable]
        wanted: WantedCalls = defaultdict(set)
        for call in calls:
            wanted[call.test].add(call.number)
        doubt = None
        for tests in _growing_batches(list(wanted)):
            try:
                if difference := self._rerun({test: wanted[test] for test in tests}, mutant):
                    return difference
            except _OtherCallsError:  # a later batch may yet show a difference
                doubt = "with the edit its tests make other calls, which can't be compared"
        if doubt:
            raise UnknownCauseError(doubt)
        return None

    def test_that_makes(self, call: Expr) -> str | None:
        """Return a test that makes this very call, and gets what it would get outside the test."""
        return self._first_test.get(call)

    def _request(self, calls: Sequence[Expr], shows: Sequence[FactKey] = ()) -> RunScripts:
        scripts = [self._scripts[call]._replace(shows=tuple(shows)) for call in calls]
        return RunScripts(scripts, reads_private_state=True)

    def _replay(
        self, calls: Sequence[_CallInTest], sandboxes: Sandboxes, mutant: CodeVersion
    ) -> Difference | None:
        first_test: dict[Expr, str] = {}
        for call in calls:
            first_test.setdefault(call.recorded.expr, call.test)
        for batch in _growing_batches(list(first_test)):
            for expr, result in zip(batch, mutant.run(self._request(batch)), strict=True):
                if result.stopped or _differences(self._replays[expr].facts, result.facts):
                    return replace(
                        self._confirm_replay(expr, result, sandboxes, mutant), test=first_test[expr]
                    )
        return None

    def _confirm_replay(
        self, call: Expr, with_edit: ScriptResult, sandboxes: Sandboxes, mutant: CodeVersion
    ) -> Difference:
        expected = self._replays[call].facts
        keys = [] if with_edit.stopped else _differences(expected, with_edit.facts)
        difference = self._show_by_replay(call, keys, (expected, with_edit.facts), sandboxes, mutant)
        if difference is None:
            raise _UnreliableReplayError
        return difference

    def _show_by_replay(
        self,
        call: Expr,
        keys: Sequence[FactKey],
        seen: tuple[Facts, Facts],
        sandboxes: Sandboxes,
        mutant: CodeVersion,
    ) -> Difference | None:
        """Describe one of the keys in which both versions give what was `seen`, when the call is made on its own.

        It is made on another day and machine, since that is where its reader will try it.
        """
        keys = keys[:MAX_FACTS_SHOWN]
        if call not in self._scripts or not keys:
            return None
        # Only the test knows of the globals and the files, and only a root that has a variable can be read.
        roots = {*CALL_ROOTS, *self._scripts[call].variables}
        keys = [key for key in keys if key[0] in roots]
        request = self._request([call], shows=(RESULT_VALUE, MESSAGE, *keys))
        without_edit = sandboxes.elsewhere.run_in_new_fork(
            request._replace(scripts=request.scripts * 2, first_seed=1)
        )
        with_edit = sandboxes.run_elsewhere(request, mutant.edited)
        if any(result.stopped for result in (*without_edit, *with_edit)):
            return None
        before = observed(without_edit[0], without_edit[1:], seen[0])
        after = observed(with_edit[0], with_edit[1:], seen[1])
        if not before.facts or not after.facts:  # it ends in another way than it did
            return None
        steady_before, steady_after = with_items(before.facts), with_items(after.facts)
        seen_before, seen_after = map(with_items, seen)
        for key in keys:
            is_steady = key in steady_before, key in steady_after
            is_borne_out = is_steady == (key in seen_before, key in seen_after)
            has_words = (
                only_one_raises(*seen) or key[0] == RAISED or (key in before.shown and key in after.shown)
            )
            if (
                is_borne_out
                and has_words
                and (difference := describe_replayed(call, HOLE, key, before, after))
            ):
                return difference
        return None

    def _rerun(self, wanted: WantedCalls, mutant: MutantUnderStudy) -> Difference | None:
        """Run the tests with the edit. A difference counts only if a later unmutated run doesn't show it too."""
        with_edit = self._record_again(wanted, mutant)
        suspects = [fact for fact in self._changed_facts(wanted, with_edit) if self._is_steady(fact)]
        diverted = {test for test in wanted if self._makes_other_calls(test, with_edit)}
        if not suspects and diverted <= self._unsteady_tests:
            return None
        suspect_calls: WantedCalls = {test: set() for test in wanted}
        for fact in suspects:
            suspect_calls[fact.test].add(fact.call_number)
        without_edit = self._record_again(suspect_calls, None)
        self._unsteady_facts.update(self._changed_facts(suspect_calls, without_edit))
        self._unsteady_tests.update(test for test in wanted if self._makes_other_calls(test, without_edit))
        for fact in filter(self._is_steady, suspects):
            return replace(self._describe_rerun(fact, with_edit, mutant), test=fact.test)
        if diverted - self._unsteady_tests:
            raise _OtherCallsError
        return None

    def _describe_rerun(
        self, fact: _FactInTest, with_edit: Recording, mutant: MutantUnderStudy
    ) -> Difference:
        """Write the call out if it shows the same difference outside its test, and otherwise only name it."""
        recorded = self._recording.calls_by_test[fact.test][fact.call_number]
        mutant_facts = with_edit.calls_by_test[fact.test][fact.call_number].facts
        difference = None
        if mutant.sandboxes and mutant.version:
            with contextlib.suppress(SandboxLostError):
                seen = recorded.facts, mutant_facts
                difference = self._show_by_replay(
                    recorded.expr, [fact.key], seen, mutant.sandboxes, mutant.version
                )
        return difference or describe_recorded(recorded, fact.key, mutant_facts)

    def _record_again(self, wanted: WantedCalls, mutant: MutantUnderStudy | None) -> Recording:
        with self._rerun_lock:
            if mutant is None:
                return self._sessions.rerun(self._suite, wanted)
            return self._sessions.rerun(self._suite, wanted, mutant.id, mutant.edited)

    def _is_steady(self, fact: _FactInTest) -> bool:
        return fact not in self._unsteady_facts and fact.test not in self._unsteady_tests

    def _call_pairs(self, test: str, rerun: Recording) -> Iterator[tuple[RecordedCall, RecordedCall]]:
        return zip(self._recording.calls_by_test[test], rerun.calls_by_test.get(test, ()), strict=False)

    def _makes_other_calls(self, test: str, rerun: Recording) -> bool:
        return any(first.function != again.function for first, again in self._call_pairs(test, rerun))

    def _changed_facts(self, wanted: WantedCalls, rerun: Recording) -> Iterator[_FactInTest]:
        """Compare a rerun with the recording. Each test is compared only as far as both make the same calls."""
        for test, numbers in wanted.items():
            for number, (first, again) in enumerate(self._call_pairs(test, rerun)):
                if first.function != again.function:
                    break
                if number in numbers:
                    yield from (
                        _FactInTest(test, number, key) for key in _differences(first.facts, again.facts)
                    )


def _growing_batches(items: list[T]) -> list[list[T]]:
    """Split the work so that a small batch comes first, since most differences show at once."""
    batches = items[:FIRST_BATCH_END], items[FIRST_BATCH_END:SECOND_BATCH_END], items[SECOND_BATCH_END:]
    return [batch for batch in batches if batch]


def _differences(one: Facts, other: Facts) -> list[FactKey]:
    """Return the facts that differ. Unlike in a witness, one that only the mutant has counts too."""
    if one == other:
        return []
    one, other = with_items(one), with_items(other)
    return differing_keys(one, other) or differing_keys(other, one)


def _replays_faithfully(recorded: RecordedCall, replay: ScriptResult | None) -> bool:
    if replay is None or replay.stopped:
        return False
    # A test gets what Python makes of that, such as a TypeError, and the replay is written with the operator too.
    if recorded.facts.get(RESULT_VALUE) == NOT_IMPLEMENTED and is_operator(recorded.expr):
        return True
    # A generator or a coroutine does its work after the call, where a replay wouldn't see it.
    is_lazy = last_name(replay.type_name).endswith(("generator", "coroutine"))
    return not is_lazy and not _differences(recorded.facts, replay.facts)
