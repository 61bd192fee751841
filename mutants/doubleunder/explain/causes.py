"""Finds out whether the edit changes a result that a test receives but doesn't check.

If a recorded call gives the same result outside its test, it is simply replayed on the mutant. For any other call, its
test is run again with the edit, which is much slower.
"""

import contextlib
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from doubleunder.explain.compare import differing_keys
from doubleunder.explain.describe import describe_unchecked
from doubleunder.explain.focus import Focus
from doubleunder.explain.recording import Recording
from doubleunder.explain.sandbox import CodeVersion, SandboxLostError
from doubleunder.explain.sessions import RecordedSuite, SubjectSessions, UnknownCauseError
from doubleunder.model.results import Difference
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import FactKey, Facts, RecordedCall, RunScripts, ScriptResult
from doubleunder_worker.explain.source import as_script

T = TypeVar("T")

MAX_REPLAYED_CALLS = 4000  # distinct calls of one suite
FIRST_BATCH_END, SECOND_BATCH_END = 30, 200

WantedCalls = dict[str, set[int]]  # for each test, the numbers of some of its calls


class MutantUnderStudy(NamedTuple):
    id: str
    focus: Focus
    edited: Mapping[str, bytes]  # the new text of the files that it edits
    # These are None if the code can't be run outside its tests.
    original: CodeVersion | None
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
        self._scripts = {expr: as_script(expr, uses_operators=False) for expr in writable}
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
        if mutant.original and mutant.version and not tests_read_the_edit:
            with contextlib.suppress(_UnreliableReplayError, SandboxLostError):
                replayable = [call for call in calls if call.is_replayable]
                if difference := self._replay(replayable, mutant.original, mutant.version):
                    return difference
                calls = [call for call in calls if not call.is_replayable]
        wanted: WantedCalls = defaultdict(set)
        for call in calls:
            wanted[call.test].add(call.number)
        for tests in _growing_batches(list(wanted)):
            if difference := self._rerun({test: wanted[test] for test in tests}, mutant):
                return difference
        return None

    def _request(self, calls: Sequence[Expr]) -> RunScripts:
        return RunScripts([self._scripts[call] for call in calls], reads_private_state=True)

    def _replay(
        self, calls: Sequence[_CallInTest], original: CodeVersion, mutant: CodeVersion
    ) -> Difference | None:
        first_test: dict[Expr, str] = {}
        for call in calls:
            first_test.setdefault(call.recorded.expr, call.test)
        for batch in _growing_batches(list(first_test)):
            for expr, result in zip(batch, mutant.run(self._request(batch)), strict=True):
                if result.stopped or _differences(self._replays[expr].facts, result.facts):
                    return self._confirm_replay(first_test[expr], expr, original, mutant)
        return None

    def _confirm_replay(
        self, test: str, call: Expr, original: CodeVersion, mutant: CodeVersion
    ) -> Difference:
        """Show that the call also differs when no other has run before it, and that the original is steady."""
        expected = self._replays[call].facts
        [with_edit] = mutant.run_in_new_fork(self._request([call]))
        [without_edit] = original.run(self._request([call]))
        keys = _differences(expected, with_edit.facts)
        if with_edit.stopped or not keys or _differences(expected, without_edit.facts):
            raise _UnreliableReplayError
        return describe_unchecked(test, call, keys[0], expected, with_edit.facts)

    def _rerun(self, wanted: WantedCalls, mutant: MutantUnderStudy) -> Difference | None:
        """Run the tests with the edit. A difference counts only if a later unmutated run doesn't show it too."""
        with_edit = self._record_again(wanted, mutant)
        suspects = [fact for fact in self._changed_facts(wanted, with_edit) if self._is_steady(fact)]
        if not suspects:
            return None
        suspect_calls: WantedCalls = {test: set() for test in wanted}
        for fact in suspects:
            suspect_calls[fact.test].add(fact.call_number)
        without_edit = self._record_again(suspect_calls, None)
        self._unsteady_facts.update(self._changed_facts(suspect_calls, without_edit))
        self._unsteady_tests.update(test for test in wanted if self._makes_other_calls(test, without_edit))
        for test, number, key in filter(self._is_steady, suspects):
            recorded = self._recording.calls_by_test[test][number]
            mutant_facts = with_edit.calls_by_test[test][number].facts
            return describe_unchecked(test, recorded.expr, key, recorded.facts, mutant_facts)
        return None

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
    return differing_keys(one, other) or differing_keys(other, one)


def _replays_faithfully(recorded: RecordedCall, replay: ScriptResult | None) -> bool:
    if replay is None or replay.stopped:
        return False
    # A generator or a coroutine does its work after the call, where a replay wouldn't see it.
    is_lazy = last_name(replay.type_name).endswith(("generator", "coroutine"))
    return not is_lazy and not _differences(recorded.facts, replay.facts)
