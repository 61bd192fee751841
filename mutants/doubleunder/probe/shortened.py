"""Runs some of a collected session's tests, and gives up as soon as an assumption behind that choice fails."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import pytest

from .protocol import Trial
from .recorder import Recorder
from .sketches import Test


class Shortened:
    def __init__(
        self, trial: Trial, recorder: Recorder, fingerprint: Callable[[], int], state: int | None
    ) -> None:
        self.trial = trial
        self.recorder = recorder
        self.fingerprint = fingerprint
        self.state = state  # as it was when this stretch of quiet tests began

    def run(self, session: pytest.Session, tests: Sequence[Test], numbers: tuple[int, ...]) -> NoReturn:
        chosen = [tests[number] for number in numbers]
        # With no next test, pytest would tear down every fixture, which looks like a change of state.
        after = tests[numbers[-1] + 1] if numbers[-1] + 1 < len(tests) else None
        loud = self.trial.may_leave_state
        self.recorder.note_draws()
        try:
            for number, test, following in zip(numbers, chosen, [*chosen[1:], after], strict=True):
                if loud is not None:
                    self._check_state(is_next_loud=bool(loud >> number & 1))
                self._run_test(number, test, following and following.item)
            if loud is not None:
                self._check_state(is_next_loud=True)
            self.recorder.note_draws()
            session._setupstate.teardown_exact(None)
        except BaseException:
            self.recorder.give_up()
        self.recorder.log.emit("finished")
        os._exit(0)

    def _run_test(self, number: int, test: Test, following: Any) -> None:
        is_glanced, is_control = self.trial.glances >> number & 1, bool(self.trial.twice)
        raised = None
        if is_glanced:
            self.recorder.begin(self.recorder.name(test.item.nodeid))
            raised = test.glance()
            if raised is None and not self.trial.twice >> number & 1:
                return
        # A second run is only harmless if pytest finds just what the glance found. In a control,
        # a glance that fails is left for pytest to judge.
        must_agree = is_glanced and not (is_control and raised)
        self.recorder.expected = (number, raised) if must_agree else None
        self.recorder.is_repeating = bool(is_glanced)
        item = test.made()
        item.session._setupstate.teardown_exact(item)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if self.recorder.expected and raised:
            self.recorder.give_up(misleading=number)
        self.recorder.expected = None

    def _check_state(self, *, is_next_loud: bool) -> None:
        """Each stretch of tests that left no state in the survey must leave none with the mutant."""
        if is_next_loud:
            if self.state is not None and self.state != self.fingerprint():
                self.recorder.give_up()
            self.state = None
        elif self.state is None:
            self.state = self.fingerprint()
