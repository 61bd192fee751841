"""Draws the map: runs the unmutated session with traps laid, and notes for each step all that a planner needs."""

import builtins
import contextlib
import functools
import gc
import linecache
import math
import sys
from collections.abc import Generator
from dataclasses import dataclass, replace
from itertools import zip_longest
from types import FunctionType
from typing import Any

import pytest

from ..protocol import MapFacts, Step, StepKind
from ..session.calls import CAN_NAME_FUNCTIONS, definition
from ..session.chance import random_states
from ..session.hooks import wrapper
from ..session.run import SessionContext
from ..session.steps import StepPlugin
from ..system import audit, stack
from ..system.events import CLASSIFIED_EVENTS, ReadsFile, classify
from ..system.inotify import Watch
from ..system.originals import os, signal, time
from ..wire import Channel
from .process_id import ProcessIdUse
from .side_effects import SideEffects
from .traps import NAME, Traps

CAN_FORK = hasattr(os, "fork")
if CAN_FORK:
    from _socket import socketpair  # written in C, so it doesn't use a mocked `socket.socket`

    from ..fork.safety import ForkSafety, fork, has_children

STEPS_WITH_A_SNAPSHOT_EACH = 2000
# Past that many steps, snapshots are at least this far apart.
SECONDS_BETWEEN_SNAPSHOTS = 0.01
SECONDS_BETWEEN_PACES = 0.02  # waking the baseline for each step would take longer than a quick test
FunctoolsCache = type(functools.cache(len))


@dataclass(frozen=True)
class SharedFixture:
    """Describes a live fixture that several tests may use."""

    node: Any  # the class, module or session that it serves
    step: int  # in which it was set up
    fired: list[int]  # the traps that its setup fired
    has_child: bool
    lasts: bool  # it is torn down only when the session ends


class MapPlugin(StepPlugin):
    """Ends one step's record and starts the next, at each boundary between steps."""

    def __init__(self, context: SessionContext) -> None:
        super().__init__(context)
        self.traps: Traps = getattr(builtins, NAME)
        root = self.places.root
        self.sources = {os.path.join(root, *file.split("/")): file for file in self.session.sources}
        self.watch = Watch(root)
        for folder in {file.rpartition("/")[0] for file in self.session.sources}:
            self.watch.add(folder)
        self.effects = SideEffects(self.places, context.children, is_isolated=self.session.isolated)
        self.is_lending = False  # a fork from here would borrow a service that this session has set up
        self.process_id = ProcessIdUse(self.places.top)
        self.safety = ForkSafety(self.places.scratch) if CAN_FORK else None
        self.pace = self.session.channel  # each byte written to this pipe lets the baseline take a step
        self.steps_owed = 0  # steps that the baseline may take, but hasn't yet been told of
        self.last_paced = self.last_snapshot = -math.inf

        self.steps = [Step("Python's start", "startup", random_states(), obstacle="pytest isn't loaded")]
        self.fired: list[list[int]] = [[]]  # by step
        self.quoted: set[str] = set()  # source files that pytest has read in this step, only to show them
        self.fixtures: dict[object, SharedFixture] = {}
        self.caches_to_empty: list[Any] = []  # these are emptied before each step
        self.began = time.perf_counter()
        self.is_listening = True
        self.pid = os.getpid()
        gc.freeze()  # as a fork server does
        gc.callbacks.append(self._collecting_garbage)
        audit.listen(CLASSIFIED_EVENTS, self._hear)

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        self._end_step()
        for cache in self.caches_to_empty:
            cache.cache_clear()
        if kind == "shutdown" and self.session.independent and CAN_FORK:
            self._see_behind_caches()
        step = Step(name, kind, random_states())
        if kind == "test" and self._had_a_snapshot_lately():
            step.is_passed_over = True
        else:
            step.obstacle = self._obstacle()
            self.last_snapshot = -math.inf if step.obstacle else time.perf_counter()
        fired = []
        if kind == "startup":
            on_stack = set(stack.files(sys._getframe()))
            step.running = [
                file for path, file in (self.sources | self.traps.files).items() if path in on_stack
            ]
        if item and self.session.independent:
            step.definition = self._definition_of(item)
            # If the test ran alone, it would set up the shared fixtures itself.
            shared = (fixture for fixture in self.fixtures.values() if fixture.node in item.listchain())
            fired = [trap for fixture in shared for trap in fixture.fired]
        self.steps.append(step)
        self.fired.append(fired)
        self.effects.begin_step(kind)
        self.is_listening = True
        self.began = time.perf_counter()

    def finish(self) -> None:
        self.last_paced = -math.inf
        self._end_step()
        hits = [0] * len(self.traps.fired)
        for number, traps in enumerate(self.fired):
            bit = 1 << number
            for trap in traps:
                hits[trap] |= bit
        lookups = self.recorder.lookups.so_far()
        self.recorder.log.emit(
            MapFacts(
                self.steps,
                [hex(bits) for bits in hits],
                replace(lookups, listed=lookups.listed | self.effects.listed_by_children),
                frozenset(self.effects.opened),
                frozenset(self.effects.changed),
            )
        )

    def _had_a_snapshot_lately(self) -> bool:
        """Say whether an earlier snapshot is as good as one here. Looking for obstacles can take longer than a test."""
        is_long_session = len(self.steps) > STEPS_WITH_A_SNAPSHOT_EACH
        return is_long_session and time.perf_counter() - self.last_snapshot < SECONDS_BETWEEN_SNAPSHOTS

    def _obstacle(self) -> str | None:
        if self.process_id.is_relied_on():
            return "it has asked for its process id"
        if self.is_lending and not all(fixture.lasts for fixture in self.fixtures.values()):
            return "a trial would tear down a fixture that may hold state in a service"
        return (
            self.safety.obstacle(lends_connections=self.is_lending)
            if self.safety
            else "this system has no fork"
        )

    def _definition_of(self, item: pytest.Item) -> str:
        code = getattr(getattr(item, "function", None), "__code__", None)
        return definition(code, self.places.root + os.sep) if code and CAN_NAME_FUNCTIONS else ""

    def _end_step(self) -> None:
        self.is_listening = False
        step = self.steps[-1]
        step.seconds = time.perf_counter() - self.began
        step.effects = self.effects.end_step(has_children=CAN_FORK and has_children()) | step.effects
        self.is_lending |= self.session.isolated and _may_use_service(step)
        self._gather_fired()
        step.loaded, self.traps.loaded = self.traps.loaded, []
        step.read += self._read_unheard(has_child="child" in step.effects)
        for path in (*self.sources, *self.traps.files):  # or the next reader would go unseen
            linecache.cache.pop(path, None)
        self.quoted = set()
        self._let_baseline_follow(step)

    def _gather_fired(self) -> None:
        """Record the traps that have fired since the last call as the current step's."""
        self.fired[-1] += self.traps.take_fired()

    def _read_unheard(self, *, has_child: bool) -> set[str]:
        """Return the source files that a child or C code may have opened, where no audit hook hears it."""
        opened = self.watch.drain().opened
        sources = set(self.sources.values())
        if has_child:
            return sources if opened is None else sources & opened
        return set() if self.effects.is_excused or not opened else (sources & opened) - self.quoted

    def _let_baseline_follow(self, step: Step) -> None:
        """Let the baseline take this step too. If the two runs could clash in it, it waits until this run ends."""
        shares_service = _may_use_service(step) and not self.session.isolated
        if self.pace is None or shares_service or step.effects.keys() & {"child", "shares"}:
            self.pace = None
            return
        self.steps_owed += len(self.steps) > 1
        if time.perf_counter() - self.last_paced > SECONDS_BETWEEN_PACES:
            with contextlib.suppress(BrokenPipeError):
                os.write(self.pace, b"." * self.steps_owed)
            self.steps_owed, self.last_paced = 0, time.perf_counter()

    def _collecting_garbage(self, phase: str, details: object) -> None:
        """Record the traps that finalizers fire as if they had fired at pytest's start.

        Another run may collect the same garbage sooner, so no later snapshot would be safe.
        """
        if (
            os.getpid() != self.pid
        ):  # a test's fork has this callback too, and must leave the traps for us to see
            return
        if phase == "start":
            self._gather_fired()
        else:
            self.fired[min(1, len(self.fired) - 1)] += self.traps.take_fired()

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        action = classify(event, arguments) if self.is_listening else None
        if action is None:
            return
        self.effects.hear(event, action)
        if isinstance(action, ReadsFile) and (file := self.sources.get(os.path.normpath(action.path))):
            self._source_opened(file)

    def _source_opened(self, file: str) -> None:
        frame = sys._getframe()
        reader = next((path for path in stack.files(frame) if not _works_for_others(path)), "")
        is_quoting = linecache.__file__ in stack.files(frame) and stack.is_tool(reader)
        if is_quoting and ("hypothesis" in reader or not stack.is_projects(frame, self.places.top)):
            self.quoted.add(file)
            return
        self.steps[-1].read.append(file)
        if not reader.startswith(stack.IMPORTLIB) and not stack.is_tool(reader):
            self.steps[-1].effects["inspects"] = f"reads {file}"

    def _see_behind_caches(self) -> None:
        """Run the tests again, to find cached code. Any later test may depend on code that ran only the first time.

        The second run is in reverse order, or a cache that is made anew would be filled by the same test again. A
        test that empties a cache and then uses it would still hide it, so if the source has `functools` caches, a
        third run empties them before each test.
        """
        tests = [number for number, step in enumerate(self.steps) if step.kind == "test"]
        seconds = sum(self.steps[number].seconds for number in tests)
        caches = [
            thing for thing in gc.get_objects() if type(thing) is FunctoolsCache and self._is_ours(thing)
        ]
        second_run = self._fired_in_another_run(seconds, [])
        third_run = self._fired_in_another_run(seconds, caches) if caches else []
        cached: set[int] = set()
        for number, again, uncached in zip_longest(tests, second_run, third_run):
            cached |= set(self.fired[number]).difference(again or ())
            self.fired[number] += [*cached, *(again or ()), *(uncached or ())]
        self.traps.take_fired()
        self.watch.drain()

    def _is_ours(self, cache: Any) -> bool:
        function = cache.__wrapped__
        return type(function) is FunctionType and function.__code__.co_filename.startswith(self.places.top)

    def _fired_in_another_run(self, seconds: float, caches_to_empty: list[Any]) -> list[list[int]]:
        """Run every test again in a fork, and return what each fires. Return nothing if that hangs or dies."""
        ours, theirs = (Channel(end.detach()) for end in socketpair())
        child = fork()
        if not child:
            try:
                self.pid, earlier_steps = os.getpid(), len(self.steps)
                self.pace, self.safety, self.caches_to_empty = None, None, caches_to_empty
                self.traps.comparisons.clear()
                self.recorder.run_all_in_reverse()
                self._end_step()
                theirs.send(self.fired[earlier_steps:][::-1])
            finally:
                os._exit(0)
        theirs.close()
        try:
            return list(ours.receive()) if ours.has_message(10 + 10 * seconds) else []
        except EOFError:
            return []
        finally:
            ours.close()
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if self.safety:
            self.safety.end_configuration(session.config)

    @wrapper()
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, object]:
        if fixturedef.scope == "function":
            return (yield)
        self._gather_fired()
        step, fired_before = len(self.steps) - 1, len(self.fired[-1])
        try:
            return (yield)
        finally:
            self._gather_fired()
            has_child = "child" in self.effects.effects
            lasts = fixturedef.scope == "session" and not hasattr(request, "param")
            self.fixtures[fixturedef] = SharedFixture(
                request.node, step, self.fired[step][fired_before:], has_child, lasts
            )

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        """Note the end of a shared fixture. What its child process made may have lasted until now."""
        fixture = self.fixtures.pop(fixturedef, None)
        if fixture is None:
            return
        self._gather_fired()
        if self.session.independent and fixture.step != len(self.steps) - 1:
            self.fired[fixture.step] += self.fired[-1]  # run alone, its first user would tear it down
        if fixture.has_child:
            for step in (self.steps[fixture.step], self.steps[-1]):
                step.effects["lasting"] = f"starts a process for the fixture {fixturedef.argname}"


def _works_for_others(file: str) -> bool:
    return stack.is_stdlib(file) and not file.startswith(stack.IMPORTLIB)


def _may_use_service(step: Step) -> bool:
    return "service" in step.effects or "client" in step.effects


make_plugin = MapPlugin
