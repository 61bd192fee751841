"""The map's run: an unmutated session with traps laid, which notes for each step all that a planner needs."""

import builtins
import contextlib
import functools
import gc
import linecache
import os
import signal
import sys
from collections.abc import Generator
from itertools import zip_longest
from os import write  # bound now, as a test may replace it
from select import select
from time import perf_counter
from types import FunctionType
from typing import Any

import pytest

from ..protocol import Spec, Step, StepKind, receive, send
from ..session.calls import definition
from ..session.determinism import random_states
from ..session.recorder import Recorder
from ..session.steps import Steps
from ..system import stack
from ..system.watch import Watch
from . import instrument, side_effects
from .traps import NAME, Traps

if hasattr(os, "fork"):
    from ..fork.safety import ForkSafety, fork, has_children

CAN_FORK = hasattr(os, "fork")
EVENTS = side_effects.EVENTS | {"object.__getattr__", "object.__setattr__"}
FUNCTION_PARTS = {"__code__", "__defaults__", "__kwdefaults__"}


class Plugin(Steps):
    def __init__(self, spec: Spec, recorder: Recorder) -> None:
        super().__init__(spec, recorder)
        self.traps: Traps = getattr(builtins, NAME)
        self.sources = {os.path.join(spec["root"], *file.split("/")): file for file in spec["sources"]}
        self.watch = Watch(spec["root"])
        for folder in {file.rpartition("/")[0] for file in spec["sources"]}:
            self.watch.add(folder)
        self.effects = side_effects.SideEffects(spec)
        self.safety = ForkSafety(spec["scratch"]) if CAN_FORK else None
        self.steps = [_step("startup", "Python's start", "pytest isn't loaded")]
        self.quoted: set[str] = set()  # source files that pytest read in this step, only to show them
        self.fixtures: dict[object, tuple[Any, Step, list[int], bool]] = {}  # the live ones that span tests
        self.pace = spec["channel"]
        self.caches: list[Any] = []  # to empty before each step
        self.began, self.is_listening = perf_counter(), True
        gc.freeze()  # as a fork server does
        gc.callbacks.append(self._collecting)
        sys.addaudithook(self._hear)

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        self._end_step()
        for cache in self.caches:
            cache.cache_clear()
        if kind == "shutdown" and self.spec["independent"] and CAN_FORK:
            self._see_behind_caches()
        obstacle = self.safety.obstacle() if self.safety else "this system has no fork"
        step = _step(
            kind, name, "it has asked for its process id" if self.effects.has_asked_pid else obstacle
        )
        if kind == "startup":
            step["running"] = [
                self.sources[path] for path in {*stack.files(sys._getframe())} & self.sources.keys()
            ]
        if item and self.spec["independent"]:
            self._keep_apart(item, step)
        self.steps.append(step)
        self.effects.take(has_children=False)  # our own
        self.effects.kind, self.is_listening, self.began = kind, True, perf_counter()

    def finish(self) -> None:
        self._end_step()
        hits = [0] * len(self.traps.fired)
        for number, step in enumerate(self.steps):
            bit = 1 << number
            for trap in step["fired"]:
                hits[trap] |= bit
            step["fired"] = []
        facts = {"steps": self.steps, "hits": list(map(hex, hits))}
        facts |= {
            name: list(getattr(self.effects, name))
            for name in ("opened", "paths", "listed", "changed", "variables")
        }
        self.recorder.log.emit("facts", facts)

    def _end_step(self) -> None:
        step, self.is_listening = self.steps[-1], False
        step["seconds"] = perf_counter() - self.began
        is_excused = self.effects.is_excused
        step["effects"] = self.effects.take(has_children=CAN_FORK and has_children()) | step["effects"]
        step["fired"] += self._take_fired()
        step["loaded"], self.traps.loaded = self.traps.loaded, []
        opened, has_child = self.watch.drain().opened, "child" in step["effects"]
        if has_child or (opened and not is_excused):  # by a child or by C code, where no audit hook hears
            unheard = {file for file in self.sources.values() if opened is None or file in opened}
            step["read"] += unheard if has_child else unheard - self.quoted
        for path in self.sources.keys() & linecache.cache.keys():  # or the next reader would go unseen
            del linecache.cache[path]
        self.quoted = set()
        self._let_baseline_follow(step)

    def _let_baseline_follow(self, step: Step) -> None:
        """The two run at once only as far as they can't clash. From there, the baseline waits for our end."""
        if self.pace is None or step["effects"].keys() & {"child", "shares"}:
            self.pace = None
        elif len(self.steps) > 1:
            with contextlib.suppress(BrokenPipeError):
                write(self.pace, b".")

    def _take_fired(self) -> list[int]:
        fired, found, number = self.traps.fired, [], -1
        while (number := fired.find(b"\1", number + 1)) >= 0:
            fired[number] = 0
            found.append(number)
        return found

    def _collecting(self, phase: str, details: object) -> None:
        """Another run may collect the same garbage sooner, so what a finalizer runs counts from the start."""
        self.steps[-1 if phase == "start" else min(1, len(self.steps) - 1)]["fired"] += self._take_fired()

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or not self.is_listening:
            return
        if event in side_effects.EVENTS:
            self.effects.hear(event, arguments)
            if event == "open" and isinstance(arguments[0], str | os.PathLike):
                self._opened(os.path.abspath(arguments[0]))
        elif arguments[1] in FUNCTION_PARTS and type(arguments[0]) is FunctionType:
            self._looked_into(arguments[0], arguments[1], sys._getframe(1).f_code.co_filename)

    def _opened(self, path: str) -> None:
        if file := self.sources.get(path):
            frame = sys._getframe()
            reader, is_quoting = stack.caller(frame), linecache.__file__ in stack.files(frame)
            is_ours = "hypothesis" in reader or not stack.is_projects(frame, self.spec["top"])
            if is_quoting and stack.is_tool(reader) and is_ours:
                self.quoted.add(file)
            else:
                self.steps[-1]["read"].append(file)
                if not reader.startswith(stack.IMPORTLIB) and not stack.is_tool(reader):
                    self.steps[-1]["effects"]["inspects"] = f"reads {file}"

    def _looked_into(self, function: FunctionType, part: str, asker: str) -> None:
        """Whoever looks at a function's defaults or bytecode can see an edit without calling it."""
        is_routine = stack.is_tool(asker) or (stack.is_stdlib(asker) and not asker.endswith("dis.py"))
        if asker.startswith(stack.WORKER) or (part == "__code__" and is_routine):
            return
        code = function.__code__
        if traps := instrument.lines.get(code.co_filename):
            last = max(line or 0 for _, line, _, _ in code.co_positions())
            for number, line, kind in traps:
                if code.co_firstlineno <= line <= last and (kind == "default") == (part != "__code__"):
                    self.traps.fired[number] = 1

    def _keep_apart(self, item: pytest.Item, step: Step) -> None:
        """Gives a test the traps that it would fire in shared fixtures, if it ran alone."""
        step["fired"] += [
            trap for node, _, fired, _ in self.fixtures.values() if node in item.listchain() for trap in fired
        ]
        if code := getattr(getattr(item, "function", None), "__code__", None):
            step["definition"] = definition(code, self.spec["root"] + os.sep)

    def _see_behind_caches(self) -> None:
        """A trap that a test doesn't fire a second time has left a result that any later test may be given.

        The second time is backwards, or a cache that is made anew would be filled by the same test again. A test
        that empties a cache and then uses it still would, so those of `functools` get a pass of their own.
        """
        tests, cached = [step for step in self.steps if step["kind"] == "test"], set[int]()
        seconds, kind = sum(step["seconds"] for step in tests), type(functools.cache(len))
        caches = [
            each for each in gc.get_objects() if type(each) is kind and self._is_source(each.__wrapped__)
        ]
        passes = self._fired_again(seconds, []), self._fired_again(seconds, caches) if caches else []
        for step, again, uncached in zip_longest(tests, *passes):
            cached |= {*step["fired"]}.difference(again or ())
            step["fired"] += [*cached, *(again or ()), *(uncached or ())]
        self._take_fired()
        self.watch.drain()

    def _is_source(self, function: object) -> bool:
        return type(function) is FunctionType and function.__code__.co_filename in self.sources

    def _fired_again(self, seconds: float, caches: list[Any]) -> list[list[int]]:
        """Runs every test once more, in a fork, with these caches empty. Gives nothing if that hangs or dies."""
        ours, theirs = os.pipe()
        if not (child := fork()):
            try:
                earlier, self.pace, self.safety, self.caches = len(self.steps), None, None, caches
                self.traps.comparisons.clear()
                self.recorder.run_all_again()
                self._end_step()
                send(theirs, [step["fired"] for step in reversed(self.steps[earlier:])])
            finally:
                os._exit(0)
        os.close(theirs)
        try:
            return list(receive(ours)) if select([ours], [], [], 10 + 10 * seconds)[0] else []
        except EOFError:
            return []
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if self.safety:
            self.safety.end_configuration(session.config)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, object]:
        if fixturedef.scope == "function":
            return (yield)
        step = self.steps[-1]
        step["fired"] += self._take_fired()
        earlier = len(step["fired"])
        try:
            return (yield)
        finally:
            step["fired"] += self._take_fired()
            has_child = "child" in self.effects.effects
            self.fixtures[fixturedef] = request.node, step, step["fired"][earlier:], has_child

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        """A fixture's teardown belongs to a test that uses it. What its child made may last until now."""
        if fixturedef in self.fixtures:
            _, first, _, has_child = self.fixtures.pop(fixturedef)
            self.steps[-1]["fired"] += self._take_fired()
            if self.spec["independent"] and first is not self.steps[-1]:
                first["fired"] += self.steps[-1]["fired"]
            for step in (first, self.steps[-1]) if has_child else ():
                step["effects"]["lasting"] = f"starts a process for the fixture {fixturedef.argname}"


def _step(kind: StepKind, name: str, obstacle: str | None) -> Step:
    return Step(
        name=name,
        kind=kind,
        definition="",
        seconds=0,
        random_states=random_states(),
        obstacle=obstacle,
        running=[],
        loaded=[],
        fired=[],
        read=[],
        effects={},
    )
