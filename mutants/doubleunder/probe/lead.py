"""A lead runs the unmutated suite in order, waits where it is told to, and forks trials from there.

Until a mutant's code first runs, its session is the same as the unmutated one. So a fork taken just before that
moment, with the edit made, goes on exactly as a fresh process would have.
"""

import contextlib
import gc
import os
import random
import signal
import socket
from collections.abc import Generator

import pytest

from . import supply, system, watching, world
from .forkable import Forkable, has_children
from .lines import Lines, Run
from .protocol import Spec, Stop, Swap, Trial, receive, send
from .recorder import Recorder
from .shortened import Shortened
from .sketches import Sketches, Test
from .state import State
from .swap import LiveCode
from .trim import trim


class Lead:
    def __init__(self, spec: Spec, recorder: Recorder, channel: socket.socket) -> None:
        self.spec = spec
        self.recorder = recorder
        self.channel = channel
        self.sources = watching.Sources(spec)
        self.lines = Lines(spec["root"])
        self.has_run: dict[str | None, Run] = {}
        self.forkable = Forkable()
        self.sketches = Sketches()
        self.places: list[list[Test]] = []
        self.opened: set[str] = set()
        self.target: Stop = None
        self.next_test = 0
        self.current: pytest.Item | None = None
        self.was_seeded = self.is_watching = self.stops_at_call = False
        self.state = State(spec)
        self.quiet_state: int | None = None
        self.trial: Trial | None = None  # set in a fork

    def start(self) -> list[object]:
        """Wait before pytest starts. Returns the plugins to run it with."""
        self._wait()
        if self.trial and self.trial.survey:
            self.spec["mode"] = "survey"
            self.recorder.stops_at_failure = False
        if self.trial:
            return []
        world.on_seeding(lambda: setattr(self, "was_seeded", True))
        watching.on_open(self.sources, self._on_open, lambda: not self.trial)
        return [self, self.forkable, self.sketches]

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        trim(session.config)

    def _on_open(self, file: str) -> None:
        if file in self.opened:
            return
        self.opened.add(file)
        self._begin_watching()
        if file == self.target:
            self._arrive()

    def _begin_watching(self) -> None:
        if not self.is_watching:
            self.is_watching = True
            # Nothing of the subject's exists yet. Collections that walked the rest would copy it in every fork.
            gc.collect()
            gc.freeze()
            self.lines.start()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Tests go by their numbers in the survey."""
        self.places = self.sketches.places(session.items, self.spec["functions"], self.recorder.name)
        if not self.trial:
            if set(map(len, self.places)) != {1}:
                os._exit(0)
            self._begin_watching()
            for [test] in self.places:
                if test.can_glance():  # both are remembered, so that no fork need work them out
                    _ = test.item.location
        elif not self.places and self.trial.tests is not None:
            self.recorder.give_up()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if self.sketches.made:  # there may be no real test to begin with
            self._run_if_shortened(session)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.current = item
        if not self.trial:
            if self.next_test == self.target:
                self.quiet_state, self.stops_at_call = self._fingerprint(), _has_no_setup(item)
                if not self.stops_at_call:
                    self._arrive()
            self.next_test += 1
        self._run_if_shortened(item.session)
        result = yield
        if self.recorder.failed:
            self.recorder.leave()
        self._run_if_shortened(item.session, done=self.next_test - 1)
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        """Stopping as late as this spares each fork pytest's setup phase. Every one of them then runs this test."""
        if self.stops_at_call:
            self.stops_at_call = False
            self._arrive()
            if self.trial:
                # Its beginning is logged only if it is one of the trial's own, as they are counted.
                tests = self.trial.tests
                self.recorder.is_repeating = tests is not None and tests[0] != self.next_test - 1
                self.recorder.pytest_runtest_logstart(item.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """An ordinary test has no hook that cleans up after it. A subtest's report comes while its test runs."""
        if self.recorder.failed and type(report) is pytest.TestReport and Test(self.current).can_glance():
            self.recorder.leave()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and self.recorder.session:
            self.recorder.pytest_collectreport(report)
            self.recorder.leave()

    def pytest_internalerror(self) -> None:
        """It may be our doing, so leave it to a session that nothing was taken out of."""
        self.recorder.give_up()

    def _run_if_shortened(self, session: pytest.Session, done: int | None = None) -> None:
        if self.trial and (numbers := self.trial.tests) is not None:
            trial, self.trial = self.trial, self.trial._replace(tests=None)
            was_loud = done is not None and (trial.may_leave_state or 0) >> done & 1
            shortened = Shortened(
                trial, self.recorder, self._fingerprint, None if was_loud else self.quiet_state
            )
            shortened.run(session, self.places, numbers, done)

    def _fingerprint(self) -> int:
        return self.state.fingerprint(self.forkable.fixture_values())

    def _arrive(self) -> None:
        was_tracing = self.lines.is_tracing()
        self.lines.stop()
        self.has_run = {self.sources.find(path): run for path, run in self.lines.so_far().items()}
        live = LiveCode(self.sources) if isinstance(self.target, int) else None
        send(self.channel, bool(self.forkable) and was_tracing)
        self._wait(live)

    def _wait(self, live: LiveCode | None = None) -> None:
        """Returns in a fork that is to run a trial, or in the lead when it is to move on."""
        chance = random.getstate()
        while True:
            try:
                command, argument = receive(self.channel)
            except (EOFError, OSError):
                os._exit(0)
            if command == "advance":
                self.target = argument
                if self.is_watching:
                    self.lines.start()
                return
            system.reap()
            if pid := os.fork():
                self._attend(pid)
            else:
                if self.was_seeded:  # a fork reseeds it, which is otherwise just what a fresh process does
                    random.setstate(chance)
                self._become(Trial.of(argument), live)
                return

    def _attend(self, pid: int) -> None:
        send(self.channel, pid)
        _, status = os.waitpid(pid, 0)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        self.forkable.discard_output()
        send(self.channel, (os.waitstatus_to_exitcode(status), has_children()))

    def _become(self, trial: Trial, live: LiveCode | None) -> None:
        os.setsid()
        system.die_with_parent()
        self.channel.close()
        self.trial = trial
        self.recorder.log.owner, self.recorder.chance = os.getpid(), None
        self.recorder.forgiven = set(trial.forgiven)
        self.sketches.functions = trial.sketched
        if (swap := trial.swap) and not (
            live and self._has_not_run(swap) and live.swap(swap.file, swap.code)
        ):
            self.recorder.give_up()
        self.recorder.log.emit("ready")

    def _has_not_run(self, swap: Swap) -> bool:
        """The survey says so, but this run is the one that counts."""
        run = self.has_run.get(swap.file)
        return run is None or (run.entries if swap.in_lambda else run.lines).isdisjoint(swap.lines)


def _has_no_setup(item: pytest.Item) -> bool:
    """None of the project's code runs before the test's own."""
    return (
        type(item) is pytest.Function
        and Test(item).can_glance()
        and supply.is_in_place(item)
        and supply.plain_parameters(item).keys() == set(item.fixturenames)
    )
