"""Runs the unmutated session, waits before the step that it is told to, and forks trials from that snapshot.

Until an edit first makes a difference, its session is the same as the unmutated one. So a fork taken before that
moment, with the edit made, goes on exactly as a fresh process would have.
"""

import gc
import os
import sys
from collections import Counter
from collections.abc import Callable

import pytest

from ..protocol import Spec, StepKind, Trial, function_of, receive, send
from ..session.determinism import keep_seeded_states
from ..session.recorder import Recorder
from ..session.steps import Steps
from ..system import supervisor
from . import safety as fork_safety
from .hotswap import Change, LiveCode, RefusedError


class Plugin(Steps):
    def __init__(self, spec: Spec, recorder: Recorder) -> None:
        super().__init__(spec, recorder)
        assert spec["channel"] is not None
        self.channel = spec["channel"]
        supervisor.adopt_orphans()
        self.safety = fork_safety.ForkSafety(spec["scratch"])
        self.step = self.frozen = 0
        self.is_trial = False
        self.strays = Counter[str]()  # steps that this session has had and the map's hadn't, or the reverse
        self.live: LiveCode | None = None
        self.target: int = receive(self.channel)[1]

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        if self.is_trial:
            return
        self.step += 1
        expected, random_states = self.spec["steps"][min(self.step, len(self.spec["steps"]) - 1)]
        if self.step == 1 or (self.step == 2 and not self._has_loaded_source()):
            # Collections that walked pytest's own objects would copy them in every fork.
            gc.collect()
            gc.freeze()
            self.frozen = gc.get_freeze_count()
        if self.step == self.target:
            self._serve(keep_seeded_states(random_states))
        if not self.is_trial and expected not in (name, function_of(name)):
            # A case that is named after the time of day has not moved.
            is_renamed = (
                item and function_of(expected) == function_of(name) and expected not in self.recorder.by_name
            )
            self.strays.update({} if is_renamed else {name: 1, expected: -1})

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if not self.is_trial:
            self.safety.end_configuration(session.config)

    def _has_loaded_source(self) -> bool:
        files = (
            vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys)
        )
        return any(str(file).startswith(self.spec["root"]) for file in files)

    def _obstacle(self) -> str | None:
        if any(self.strays.values()):
            return "the tests come in another order each time"
        return self.safety.obstacle() or ("memory is shared" if fork_safety.shares_memory() else None)

    def _serve(self, restore_random: Callable[[bool], None]) -> None:
        """Returns in a fork that is to run a trial, or in the server when it is to move on."""
        send(self.channel, (os.getpid(), self._obstacle()))
        restore_files = fork_safety.keep_files()
        restore_process, named_files = fork_safety.keep_process(), fork_safety.named_files()
        while True:
            try:
                command, argument = receive(self.channel)
            except (EOFError, OSError):
                os._exit(0)
            if fork_safety.named_files() < named_files:
                os._exit(0)  # the controller starts another
            if command == "advance":
                self.target, self.live = argument, None
                return
            try:
                changes = self._changes(argument)
            except Exception as error:
                send(
                    self.channel,
                    str(error) if isinstance(error, RefusedError) else f"the swap raised {error!r}",
                )
                continue
            supervisor.reap()
            if not (child := fork_safety.fork()):
                restore_random(argument.get("replays", False))
                restore_process()
                self._become(argument, changes)
                return
            send(self.channel, child)
            _, status, usage = os.wait4(child, 0)
            supervisor.end_group(child)
            restore_files()
            seconds = usage.ru_utime + usage.ru_stime
            send(self.channel, (os.waitstatus_to_exitcode(status), seconds, fork_safety.has_children()))

    def _changes(self, trial: Trial) -> list[Change]:
        if not trial.get("swaps"):
            return []
        self.live = self.live or LiveCode(self.spec["root"], self.frozen)
        return [change for swap in trial["swaps"] for change in self.live.changes(swap)]

    def _become(self, trial: Trial, changes: list[Change]) -> None:
        os.setsid()
        supervisor.die_with_parent()
        os.close(self.channel)
        self.is_trial = True
        self.stop_finding()
        if self.recorder.session:
            self.recorder.session.config.pluginmanager.unregister(self)
        for change in changes:
            change()
        changes.clear()
        self.live = None  # or functions would outlive their last use
        self.recorder.start(trial)
