"""Runs the unmutated session, waits before the step that it is told to, and forks trials from that snapshot.

Until an edit first makes a difference, its session is the same as the unmutated one. So a fork that is taken before
that moment, and given the edit, goes on exactly as a fresh process would have.
"""

import gc
import sys
from collections import Counter
from collections.abc import Callable
from types import ModuleType
from typing import NoReturn

import pytest

from ..protocol import (
    Advance,
    AtSnapshot,
    Forked,
    ForkEnded,
    MutantTrial,
    RandomStates,
    ServeForks,
    StepKind,
    SwapRefused,
    Trial,
    function_of,
)
from ..session.chance import keep_seeded_states
from ..session.run import SessionContext
from ..session.steps import StepPlugin
from ..system import supervisor, usage
from ..system.originals import os
from ..wire import Channel
from . import restore, safety
from .hotswap import Freezer, LiveCode, Replacement, UnswappableError


class ServerPlugin(StepPlugin):
    """Counts the session's steps, and serves forks when it comes to the one that the controller wants."""

    def __init__(self, context: SessionContext) -> None:
        super().__init__(context)
        assert self.session.channel is not None and isinstance(self.session.job, ServeForks)
        self.context = context
        self.mapped_steps = self.session.job.steps
        self.lends_from = self.session.job.lends_from
        self.channel = Channel(self.session.channel)
        supervisor.adopt_orphans()
        self.safety = safety.ForkSafety(self.places.scratch)
        self.step = 0
        self.freezer = Freezer()
        self.is_trial = False
        # By step name, how many more times this session has had the step than the map had by now. If any count
        # isn't zero, the two have run different steps.
        self.unmatched = Counter[str]()
        self.live: LiveCode | None = None
        self.wanted_step: int = self.channel.receive().step

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        if self.is_trial:
            return
        self.step += 1
        mapped_name, random_states = self.mapped_steps[min(self.step, len(self.mapped_steps) - 1)]
        if self.step == 1 or (self.step == 2 and not self._has_loaded_source()):
            # A garbage collection that walked pytest's own objects would copy them in every fork.
            gc.collect()
            self.freezer.freeze()
        if self.step == self.wanted_step:
            self._serve(random_states)
        if not self.is_trial and not self._is_as_mapped(name, mapped_name, is_test=item is not None):
            self.unmatched[name] += 1
            self.unmatched[mapped_name] -= 1

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if not self.is_trial:
            self.safety.end_configuration(session.config)

    def _is_as_mapped(self, name: str, mapped_name: str, *, is_test: bool) -> bool:
        """Say whether this is the step that the map has here. A case may be named anew, say after the time of day."""
        if mapped_name in (name, function_of(name)):
            return True
        is_same_function = is_test and function_of(mapped_name) == function_of(name)
        return is_same_function and mapped_name not in self.recorder.items_by_name

    def _has_loaded_source(self) -> bool:
        modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
        return any(str(vars(module).get("__file__")).startswith(self.places.root) for module in modules)

    def _obstacle(self) -> str | None:
        if any(self.unmatched.values()):
            return "the tests come in another order each time"
        if safety.shares_memory():
            return "memory is shared"
        return self.safety.obstacle(lends_connections=self._is_lending())

    def _is_lending(self) -> bool:
        return self.step >= self.lends_from

    def _end(self) -> NoReturn:
        """End the server. If it has set up a service, pytest first runs the teardown, as it does on Ctrl-C."""
        if self._is_lending():
            raise KeyboardInterrupt
        os._exit(0)

    def _serve(self, random_states: RandomStates) -> None:
        """Fork each trial that comes. Return in a fork, to run its trial, or in the server when it is to advance."""
        self.channel.send(AtSnapshot(os.getpid(), self._obstacle()))
        restorers = keep_seeded_states(random_states), restore.keep_process()
        restore_files, named_files = restore.keep_files(), restore.count_named_files()
        while not self.is_trial:
            try:
                request: Advance | Trial = self.channel.receive()
            except (EOFError, OSError):
                self._end()
            if restore.count_named_files() < named_files:
                self._end()  # the controller starts another server
            if isinstance(request, Advance):
                self.wanted_step, self.live = request.step, None
                return
            self._fork(request, restorers, restore_files)

    def _fork(
        self, trial: Trial, restorers: tuple[Callable[[], None], ...], restore_files: Callable[[], None]
    ) -> None:
        """Run a trial in a fork. The fork returns at once, and the server when the fork has ended."""
        try:
            replacements = self._replacements(trial)
        except Exception as error:
            reason = str(error) if isinstance(error, UnswappableError) else f"the swap raised {error!r}"
            self.channel.send(SwapRefused(reason))
            return
        supervisor.reap()
        seconds_before = usage.children_seconds()
        child = safety.fork()
        if not child:
            for restore_state in restorers:
                restore_state()
            self._become(trial, replacements)
            return
        self.channel.send(Forked(child))
        _, status = os.waitpid(child, 0)
        supervisor.end_group(child)
        restore_files()
        seconds = usage.children_seconds() - seconds_before
        self.channel.send(ForkEnded(os.waitstatus_to_exitcode(status), seconds, safety.has_children()))

    def _replacements(self, trial: Trial) -> list[Replacement]:
        if not trial.swaps:
            return []
        self.live = self.live or LiveCode(self.places.root, self.freezer)
        find = self.live.replacements if isinstance(trial, MutantTrial) else self.live.neutral_replacements
        return [replacement for swap in trial.swaps for replacement in find(swap)]

    def _become(self, trial: Trial, replacements: list[Replacement]) -> None:
        """Turn this new fork from a copy of the server into the trial."""
        os.setsid()
        supervisor.die_with_parent()
        self.channel.close()
        self.is_trial = True
        self.recorder.fixtures.is_borrowing = self._is_lending()
        self.stop_hearing_imports()
        if self.recorder.pytest_session:
            self.recorder.pytest_session.config.pluginmanager.unregister(self)
        for function, attribute, value in replacements:
            setattr(function, attribute, value)
        # Our references would keep functions alive beyond their last use.
        replacements.clear()
        self.live = None
        self.context.begin_trial(trial)
        self.recorder.leave_snapshot()


make_plugin = ServerPlugin
