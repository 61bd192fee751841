"""Runs some of a collected session's tests, and gives up as soon as an assumption behind that choice fails."""

import itertools
import os
from collections.abc import Callable, Sequence
from typing import NoReturn

import pytest

from . import supply
from .glance import UndecidedError
from .protocol import Trial
from .recorder import Recorder
from .sketches import Test
from .surroundings import Surroundings


class Shortened:
    def __init__(
        self, trial: Trial, recorder: Recorder, fingerprint: Callable[[], int], state: int | None
    ) -> None:
        self.trial = trial
        self.recorder = recorder
        self.surroundings = Surroundings()
        self.fingerprint = fingerprint
        self.state = state  # as it was when this stretch of quiet tests began

    def run(
        self,
        session: pytest.Session,
        places: Sequence[list[Test]],
        numbers: tuple[int, ...],
        done: int | None,
    ) -> NoReturn:
        chosen = ((number, test) for number in numbers if number != done for test in places[number])
        # With no next test, pytest would tear down every fixture, which looks like a change of state.
        after = next((test for later in range(numbers[-1] + 1, len(places)) for test in places[later]), None)
        loud = self.trial.may_leave_state
        self.recorder.note_draws()
        try:
            for (number, test), (_, following) in itertools.pairwise(itertools.chain(chosen, [(0, after)])):
                assert test
                if loud is not None:
                    self._check_state(is_next_loud=bool(loud >> number & 1))
                if self.trial.glances >> number & 1 and test.can_glance():
                    self._glance(number, test, following)
                else:
                    self._hand_to_pytest(test, following)
            if loud is not None:
                self._check_state(is_next_loud=True)
            self.recorder.note_draws()
            session._setupstate.teardown_exact(None)
        except BaseException:
            self.recorder.give_up()
        self.recorder.log.emit("finished")
        os._exit(0)

    def _glance(self, number: int, test: Test, following: Test | None) -> None:
        """A second run is only harmless if pytest finds just what the glance found."""
        recorder = self.recorder
        recorder.begin(recorder.name(test.nodeid))
        try:
            raised = self._call(test)
        except BaseException:
            recorder.log.emit("glanced", number)
            raise
        if raised or self.trial.twice >> number & 1:
            recorder.log.emit("glanced", number)
            recorder.expected, recorder.is_repeating = raised, True
            self._hand_to_pytest(test, following)  # a failure ends the trial there
            if raised:
                raise UndecidedError
            recorder.log.emit("glanced", None)

    def _call(self, test: Test) -> str | None:
        self._tear_down_before(test)
        with self.surroundings.of(test.item, test.nodeid):
            if not supply.is_in_place(test.item):
                test.item.session._setupstate.setup(test.item.parent)
            raised = test.glance()
        if not raised and self.surroundings.stray_errors:
            raise UndecidedError
        return raised

    def _hand_to_pytest(self, test: Test, following: Test | None) -> None:
        self._tear_down_before(test)
        self.surroundings.leave()
        item = test.made()
        # A stand-in may be this very test, which pytest would then not tear down.
        after = following and (following.made() if following.item is item else following.item)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=after)

    def _tear_down_before(self, test: Test) -> None:
        """Under pytest this is part of the test before, so it gets surroundings of its own."""
        stack = test.item.session._setupstate
        if not supply.is_in_place(test.item) and not set(stack.stack) <= set(test.item.listchain()):
            with self.surroundings.of(test.item, test.nodeid):
                stack.teardown_exact(test.item)

    def _check_state(self, *, is_next_loud: bool) -> None:
        """Each stretch of tests that left no state in the survey must leave none with the mutant."""
        if is_next_loud:
            if self.state is not None and self.state != self._fingerprint():
                self.recorder.give_up()
            self.state = None
        elif self.state is None:
            self.state = self._fingerprint()

    def _fingerprint(self) -> int:
        self.surroundings.leave()
        return self.fingerprint()
