"""Runs the unmutated suite in order, and notes for each test all that the fast engine's shortcuts depend on."""

import contextlib
import linecache
import math
import os
import sys
import time
import warnings
from collections.abc import Generator
from types import FrameType
from typing import Any

import pytest
from _pytest import runner

from . import glance, sketches, state, surroundings, watching, world
from .children import Children
from .forkable import Forkable, has_children
from .lines import Lines
from .litter import CHANGES, Litter
from .protocol import STARTUP, Spec, Step
from .recorder import Recorder
from .trim import trim

VOLATILE_EVENTS = {"socket.connect", "socket.bind", "_thread.start_new_thread"}
EVENTS = (
    {"open", "mmap.__new__", "sys.settrace", "object.__getattr__"}
    | VOLATILE_EVENTS
    | watching.SPAWN_EVENTS
    | set(CHANGES)
)
DEBUGGERS = tuple(watching.STDLIB + name for name in ("doctest", "bdb", "threading"))
FIRST_FINGERPRINTS = 5  # always taken, to learn what one costs
FINGERPRINT_SHARE = 4  # fingerprints may take this many times as long as the tests between them


class Survey:
    def __init__(self, spec: Spec, recorder: Recorder) -> None:
        self.spec = spec
        self.recorder = recorder
        self.sources = watching.Sources(spec)
        self.lines = Lines(spec["root"])
        self.project_state = state.State(spec)
        self.litter = Litter(spec["root"], self.project_state.on_disk)
        self.forkable = Forkable()
        self.children = Children(spec)
        self.opened: set[str] = set()
        self.collected: list[pytest.Item] = []
        self.sketchable: set[str] = set()
        self.steps: list[Step] = []
        self.forks_are_unsafe = False  # from here on
        self.stored_entropy = self.drew_entropy = self.was_seeded = self.is_listening = self.must_run = False
        self.state = self.chance = 0
        self.unfingerprinted, self.fingerprint_cost = 0.0, math.inf
        self.clock = time.perf_counter
        watching.on_open(self.sources, self._on_open, lambda: self.is_listening)
        world.watch(spec["root"], self._notice)
        world.on_seeding(lambda: setattr(self, "was_seeded", True))
        watching.announce_starts()
        sys.addaudithook(self._hear)
        self._begin(STARTUP)

    def pytest_addhooks(self, pluginmanager: pytest.PytestPluginManager) -> None:
        pluginmanager.register(self.forkable)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._end(is_last=False)
        can_glance = glance.can_glance(item)
        self._begin(self.recorder.name(item.nodeid))
        self.steps[-1]["glanceable"] = can_glance
        self.steps[-1]["sketchable"] = item.nodeid.partition("[")[0] in self.sketchable
        return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.steps[-1]["glanceable"] &= report.passed
        if report.failed:  # it passed the baseline, so it is flaky or minds being watched
            self._lose_sight()
            self.steps[-1]["volatile"] = True
            self.forks_are_unsafe |= self.steps[-1]["name"] not in self.recorder.forgiven

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        runner._update_current_test_var(item, "setup")  # as pytest is about to
        before = surroundings.renewed_with_descriptors()
        yield
        self.steps[-1]["glanceable"] &= surroundings.renewed_with_descriptors() == before

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, object, object]:
        """A wide fixture's filters hold for the test that sets it up, so no other test may take that one's place."""
        before = list(warnings.filters)
        value = yield
        self.must_run |= fixturedef.scope != "function" and before != warnings.filters
        return value

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        trim(session.config)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected.append(item)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        kept = set(session.items)
        if session.items == [item for item in self.collected if item in kept]:  # sketches keep their order
            self.sketchable = set(sketches.sketchable(session.items))

    @pytest.hookimpl(
        tryfirst=True
    )  # before pytest writes its cache, which would look like the last test's doing
    def pytest_sessionfinish(self) -> None:
        """What runs after the last test is a step of its own."""
        self._end(is_last=True)
        self._begin("")

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self._end(is_last=True)
        self.lines.stop()
        self.recorder.log.emit("facts", {"steps": self.steps})

    def _begin(self, name: str) -> None:
        linecache.clearcache()  # so that each test that reads source is seen to open it
        self.steps.append(
            Step(
                name=name,
                seconds=0,
                lines={},
                entries={},
                opened=[],
                inspected=[],
                forkable=self._can_fork(),
                glanceable=False,
                sketchable=False,
                opaque=False,
                elsewhere={},
                volatile=self.stored_entropy or self.forkable.has_threads(),
                loud=None,
            )
        )
        if len(self.steps) > 1 and has_children():
            self._lose_sight()
        self.drew_entropy = False
        self.began = self.clock()
        if not self.lines.is_tracing():
            self.lines.stop()
            self.lines.start()
        self.is_listening = True

    def _end(self, *, is_last: bool) -> None:
        self.is_listening = False
        step = self.steps[-1]
        followed = self.children.take_lines()
        if followed is None or not self.lines.is_tracing():
            self._lose_sight()
        elif step["elsewhere"] is not None:
            step["elsewhere"] = {
                file: list(followed[path]) for path in followed if (file := self.sources.find(path))
            }
        step["seconds"] = self.clock() - self.began
        for path, run in self.lines.so_far().items():
            step["volatile"] |= not run.lines.isdisjoint(world.lines_that_read_the_clock(path))
            if file := self.sources.find(path):
                step["lines"][file], step["entries"][file] = list(run.lines), list(run.entries)
        self.lines.by_path.clear()
        self.unfingerprinted += step["seconds"]
        is_due = (
            len(self.steps) <= FIRST_FINGERPRINTS
            or self.unfingerprinted * FINGERPRINT_SHARE >= self.fingerprint_cost
        )
        has_littered = self.litter.has_changed(step, is_last=is_last)
        is_loud, self.must_run = self._note_draws(step) or self.must_run, False
        if is_last or is_due or self.drew_entropy or has_littered or is_loud:
            self._fingerprint(step, has_littered=has_littered)
        if is_loud:
            step["loud"] = True

    def _note_draws(self, step: Step) -> bool:
        """Whether it moved a seeded generator. An unseeded one holds nothing that a later test could rely on."""
        earlier = self.chance
        self.chance += 1  # if it can't be read, it has changed
        with contextlib.suppress(Exception):
            self.chance = state.chance()
        drew = self.chance != earlier and step["name"] != STARTUP
        step["volatile"] |= drew
        return drew and (self.was_seeded or "numpy.random" in sys.modules)

    def _fingerprint(self, step: Step, *, has_littered: bool) -> None:
        began, earlier = self.clock(), self.state
        self.state += 1  # if it can't be taken, it has changed
        with contextlib.suppress(Exception):
            self.state = self.project_state.in_memory(self.forkable.fixture_values())
        step["loud"] = has_changed = has_littered or self.state != earlier
        self.stored_entropy |= self.drew_entropy and has_changed
        # The least, since the slower walk after a change is soon over.
        self.unfingerprinted, self.fingerprint_cost = 0, min(self.fingerprint_cost, self.clock() - began)

    def _can_fork(self) -> bool:
        return not self.forks_are_unsafe and bool(self.forkable)

    def _on_open(self, file: str) -> None:
        if file not in self.opened:
            self.opened.add(file)
            self.steps[-1]["opened"].append((file, self._can_fork()))
        if watching.is_inspection(sys._getframe()):
            self.steps[-1]["inspected"].append(file)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or not self.is_listening:
            return
        self.litter.hear(event, arguments)
        if event == "open":
            path = watching.outside_path(arguments[0], self.spec["scratch"])
            if path and not path.startswith(watching.INSTALLED) and watching.is_inspection(sys._getframe()):
                self.steps[-1]["volatile"] = True
        elif event == "mmap.__new__":
            self._notice("process")
        elif event in watching.SPAWN_EVENTS:
            self._on_spawn(sys._getframe())
        elif event in VOLATILE_EVENTS:
            self.steps[-1]["volatile"] = True
        elif event == "sys.settrace":
            caller = next(watching.stack(sys._getframe()), watching.PROBE)
            if not (caller.startswith(DEBUGGERS) or watching.is_tool(caller)):
                self._lose_sight()
        elif event == "object.__getattr__" and arguments[1] == "__code__":
            self._on_code_read(arguments[0], next(watching.stack(sys._getframe())))

    def _on_code_read(self, function: object, reader: str) -> None:
        if reader.endswith(f"{os.sep}dis.py") or not (watching.is_stdlib(reader) or watching.is_tool(reader)):
            self.is_listening = False
            file = self.sources.find(getattr(function, "__code__").co_filename)  # noqa: B009
            self.steps[-1]["inspected"] += [file] if file else []
            self.is_listening = True

    def _on_spawn(self, frame: FrameType) -> None:
        if not watching.is_library_import(frame, self.spec["root"]):
            self.steps[-1].update({"opaque": True, "volatile": True})
            self.forks_are_unsafe |= self.steps[-1]["name"] == STARTUP  # it may have seen any source file
            if not self.children.is_starting_one:
                self._lose_sight()

    def _lose_sight(self) -> None:
        self.steps[-1].update({"opaque": True, "elsewhere": None})

    def _notice(self, kind: world.Kind) -> None:
        if self.is_listening:
            self.forks_are_unsafe |= kind == "process"
            self.drew_entropy |= kind == "entropy"
            self.steps[-1]["volatile"] |= kind != "process"
