"""Finds whether a test is given something else with the edit, and doesn't look.

A call that gives the same when it is made alone is simply replayed on the mutant. Other tests are run again.
"""

import contextlib
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from doubleunder.explain.differences import differing, worded
from doubleunder.explain.focus import Focus
from doubleunder.explain.sandbox import LostError, Version
from doubleunder.explain.sessions import Sessions
from doubleunder.explain.stock import is_writable
from doubleunder.model.results import Difference
from doubleunder.project.config import Suite
from doubleunder_worker.explain.protocol import HOLE, Expr, Facts, Key, Outcome, Recording, Request, Seen
from doubleunder_worker.explain.source import name_of, script
from doubleunder_worker.protocol import Trial

MAX_REPLAYS = 4000  # distinct calls, for a suite
SLOWDOWN = 10
Place = tuple[str, int, Key]  # a test, the number of a call in it, and a fact
_ORDER = "", ""  # stands for a fact where a test goes on to other calls
T = TypeVar("T")


class UndecidedError(Exception):
    """The tests can't be compared, and the message says why."""


class Made(NamedTuple):
    test: str
    number: int
    seen: Seen
    stands_alone: bool  # it gives the same outside its test


class SuiteCalls:
    """What one suite's tests were given by the unmutated code."""

    def __init__(
        self, sessions: Sessions, suite: Suite, recording: Recording, seconds: float, original: Version | None
    ) -> None:
        """`seconds` is how long the recording took. Without an `original`, nothing is replayed."""
        self.sessions, self.suite, self.recording = sessions, suite, recording
        self.limit = sessions.workspace.config.timeout + SLOWDOWN * seconds
        seen = [each for calls in recording.tests.values() for each in calls]
        calls = [*filter(is_writable, dict.fromkeys(each.call for each in seen))][:MAX_REPLAYS]
        self._scripts = {call: script(call, is_direct=True) for call in calls}
        request = Request(list(self._scripts.values()), sees_state=True)
        self._replays = dict(zip(calls, original.run_afresh(request) if original else (), strict=False))
        self._calls = [
            Made(test, number, each, _is_faithful(self._replays.get(each.call), each))
            for test, made in recording.tests.items()
            for number, each in enumerate(made)
        ]
        texts = ((sessions.workspace.pristine.root / file).read_bytes() for file in sessions.test_files)
        self._words = {word.decode() for text in texts for word in re.findall(rb"\w+", text)}
        self._unsteady: set[Place] = set()
        self._turn = threading.Lock() if recording.shares else contextlib.nullcontext()

    def unchecked(
        self, focus: Focus, edited: Mapping[str, bytes], versions: tuple[Version, Version] | None
    ) -> Difference | None:
        """`versions` are the original and the mutant. Raises UndecidedError."""
        is_read = not self._words.isdisjoint(focus.affected)  # so a test may make other calls than it did
        calls = [each for each in self._calls if is_read or focus.bears_on(each.seen.lines)]
        if not calls and focus.extent == "statement" and self.recording.is_partial:
            raise UndecidedError("it may run where calls aren't watched")
        calls.sort(key=lambda each: each.seen.lines.isdisjoint(focus.lines))
        if versions and not is_read:
            with contextlib.suppress(UndecidedError, LostError):
                if found := self._replayed([each for each in calls if each.stands_alone], *versions):
                    return found
                calls = [each for each in calls if not each.stands_alone]
        by_test: dict[str, set[int]] = defaultdict(set)
        for each in calls:
            by_test[each.test].add(each.number)
        reruns = (
            self._rerun({test: by_test[test] for test in tests}, edited) for tests in _batches(list(by_test))
        )
        return next(filter(None, reruns), None)

    def _replayed(self, calls: Sequence[Made], original: Version, mutant: Version) -> Difference | None:
        """Raises UndecidedError if a call turns out not to stand alone after all."""
        tests: dict[Expr, str] = {}
        for each in calls:
            tests.setdefault(each.seen.call, each.test)
        for batch in _batches(list(tests)):
            outcomes = mutant.run(Request([self._scripts[call] for call in batch], sees_state=True))
            for call, outcome in zip(batch, outcomes, strict=True):
                facts = self._replays[call].facts
                if outcome.stopped or _differing(facts, outcome.facts):
                    request = Request([self._scripts[call]], sees_state=True)
                    [alone], [control] = mutant.run_afresh(request), original.run(request)
                    keys = _differing(facts, alone.facts)
                    if alone.stopped or not keys or _differing(facts, control.facts):
                        raise UndecidedError
                    return _worded(tests[call], call, facts, alone.facts, keys[0])
        return None

    def _rerun(self, wanted: dict[str, set[int]], edited: Mapping[str, bytes]) -> Difference | None:
        """A difference counts only if a later unmutated run of the same tests doesn't show it too."""
        found = [each for each in self._differences(wanted, edited) if each[0] not in self._unsteady]
        if not found:
            return None
        suspects: dict[str, set[int]] = {test: set() for test in wanted}
        for (test, number, _), *_ in found:
            suspects[test].add(number)
        self._unsteady |= {place for place, *_ in self._differences(suspects, {})}
        for (test, number, key), seen, facts in found:
            if key != _ORDER and self._unsteady.isdisjoint([(test, number, key), (test, 0, _ORDER)]):
                return _worded(test, seen.call, seen.facts, facts, key)
        return None

    def _differences(
        self, wanted: dict[str, set[int]], edited: Mapping[str, bytes]
    ) -> Iterator[tuple[Place, Seen, Facts]]:
        """From the recording, in each test up to where the two runs make different calls."""
        other = self._watched(wanted, edited)
        for test, numbers in wanted.items():
            for number, (seen, again) in enumerate(
                zip(self.recording.tests[test], other.tests.get(test, ()), strict=False)
            ):
                if seen.function != again.function:
                    yield (test, 0, _ORDER), seen, again.facts
                    break
                for key in _differing(seen.facts, again.facts) if number in numbers else ():
                    yield (test, number, key), seen, again.facts

    def _watched(self, wanted: dict[str, set[int]], edited: Mapping[str, bytes]) -> Recording:
        """A file's calls are made while it is collected, which naming any test of it brings about."""
        steps = [step if "::" in step else f"{step}::" for step in self.recording.tests if step in wanted]
        guarded = Trial(guard=(self.recording.changed, not self.recording.shares), guards_children=True)
        whole = guarded if edited else Trial()
        with self._turn:
            for trial in (whole | Trial(tests=steps), whole):  # one of them may need a test that was left out
                outcome, recording = self.sessions.rerun(self.suite, trial, edited, wanted, self.limit)
                if outcome.kind != "failed":
                    break
        if outcome.kind not in ("passed", "failed"):
            raise UndecidedError(f"its tests could not be watched, as {outcome.detail}")
        return recording


def _batches(items: list[T]) -> list[list[T]]:
    """Most differences show at once."""
    return [each for each in (items[:30], items[30:200], items[200:]) if each]


def _differing(one: Facts, other: Facts) -> list[Key]:
    return differing(one, other) or differing(other, one)


def _is_faithful(replayed: Outcome | None, seen: Seen) -> bool:
    """A generator or coroutine does its work after the call, where a replay wouldn't see it."""
    if replayed is None or replayed.stopped or name_of(replayed.kind).endswith(("generator", "coroutine")):
        return False
    return not _differing(seen.facts, replayed.facts)


def _worded(test: str, call: Expr, original: Facts, mutant: Facts, key: Key) -> Difference:
    if key in original:
        found = worded(call, HOLE, key, original, mutant)
    else:
        backwards = worded(call, HOLE, key, mutant, original)
        found = replace(backwards, original=backwards.mutant, mutant=backwards.original)
    return replace(found, call="; ".join(map(str.strip, found.call.splitlines())), test=test)
