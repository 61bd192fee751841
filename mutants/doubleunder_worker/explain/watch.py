"""A pytest plugin that notes each call that a test makes of the subject, and the state that the call leaves."""

import contextlib
import dis
import math
import os
import pickle
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Generator
from time import process_time
from types import CodeType, FrameType
from typing import Any

import pytest

from ..system import outside
from .calls import Calls
from .facts import State, is_immutable
from .names import Names
from .protocol import RECEIVER, RESULT, SETTINGS, Expr, Facts, Recording, Seen, Settings, line_number, loads

CALLS_OF_A_FUNCTION = 100  # that are watched in one test
INNER_CALLS_OF_A_FUNCTION = 30  # that are kept in all
INNER_CONSTRUCTIONS = 300  # of each class, that are followed
FILES_OF_A_CALL, START_OF_A_FILE = 5, 4096  # that are compared; in bytes
RETURNS = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST", "YIELD_VALUE")}
Tracer = Callable[[FrameType, str, Any], Any]


def pytest_configure(config: pytest.Config) -> None:
    if file := os.environ.pop(SETTINGS, None):  # not in a pytest that a test starts
        with open(file, "rb") as stream:
            config.pluginmanager.register(Watch(loads(stream.read())))


class Watch:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.names = settings, Names(settings)
        self.state, self.calls = State(self.names), Calls(self.names)
        self.output = os.open(settings["output"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        self.pid, self.deadline = os.getpid(), math.inf
        self.is_recording, self.wanted = settings["wanted"] is None, set[int]()
        self.seen: list[Seen] = []
        self.inner: list[Expr] = []
        self.counts: Counter[CodeType] = Counter()
        self.inner_counts: Counter[CodeType] = Counter()
        self.is_inside = self.shares = self.is_partial = False
        self.lines: set[int] | None = None  # that the current call has run, if it is watched
        self.changed: set[str] = set()
        self.warned: list[warnings.WarningMessage] = []
        self._line_tracers = {file: self._line_tracer(index) for file, index in self.names.sources.items()}
        self._stores = {
            (os.path.join(self.names.root, file), function): sorted(names)
            for (file, function), names in settings["stores"].items()
        }
        self.stored: dict[
            str, dict[str, Any]
        ] = {}  # globals that the current call may change, with their module's
        self.written: list[str] = []  # files that it has opened to write
        self._hear_warnings()
        sys.addaudithook(self._hear)
        if self.is_recording:
            threading.settrace(self._notice_thread)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, object, object]:
        with self._watching(collector) if isinstance(collector, pytest.File) else contextlib.nullcontext():
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.deadline = min(self.deadline, process_time() + self.settings["seconds"])
        if process_time() > self.deadline:
            pytest.exit("enough has been seen", returncode=0)
        with self._watching(item):
            return (yield)

    @contextlib.contextmanager
    def _watching(self, node: pytest.Item | pytest.Collector) -> Generator[None]:
        """Each step is written as it ends, since the session may end without warning."""
        self.seen, self.inner, self.is_inside = [], [], False
        self.counts.clear()
        name = node.nodeid.replace(self.names.root, ".")
        self.wanted = (self.settings["wanted"] or {}).get(name, set())
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(None)
            shares = (
                self.shares
                or bool(self.changed)
                or any(name in sys.modules for name in outside.NATIVE_CLIENTS)
            )
            if os.getpid() == self.pid:
                data = pickle.dumps(
                    Recording({name: self.seen}, self.inner, sorted(self.changed), shares, self.is_partial)
                )
                _write(self.output, len(data).to_bytes(4) + data)

    def _enter(self, frame: FrameType, event: str, argument: Any) -> Tracer | None:
        if frame.f_globals.get("__file__") not in self._line_tracers:  # `f_code` would wake every audit hook
            return None
        code = frame.f_code
        if (note_line := self._line_tracers.get(code.co_filename)) is None:
            return None
        if not self.is_inside:
            self.stored, self.written = {}, []
        for name in self._stores.get((code.co_filename, code.co_name), ()):
            self.stored[name] = frame.f_globals
        if code.co_name == "<module>":
            self.calls.forget_members()
        elif self.is_inside:
            self._note_inner(frame, code)
        if self.is_inside:
            return note_line if self.lines is not None else None
        self.counts[code] += 1
        if self.counts[code] > CALLS_OF_A_FUNCTION:
            self.is_partial = True
        finish = None
        if code.co_name != "<module>" and self.counts[code] <= CALLS_OF_A_FUNCTION:
            with contextlib.suppress(Exception):  # no oddity of a test's may fail it
                finish = self._begin(frame)
        self.lines = set() if finish and self.is_recording else None
        self.is_inside, frame.f_trace_lines = True, self.lines is not None
        return self._until_return(finish, note_line)

    def _until_return(
        self, finish: Callable[[object, BaseException | None], None] | None, note_line: Tracer
    ) -> Tracer:
        error = None

        def trace(frame: FrameType, event: str, argument: Any) -> Tracer | None:
            nonlocal error
            if event == "line":
                note_line(frame, event, argument)
            elif event == "exception":
                error = argument[1]
            elif event == "return":
                self.is_inside = False
                has_raised = frame.f_code.co_code[frame.f_lasti] not in RETURNS
                with contextlib.suppress(Exception):
                    if finish:
                        finish(argument, error if has_raised else None)
                error = frame.f_trace = None  # the traceback holds objects that a test may expect to die
                return None
            return trace

        return trace

    def _line_tracer(self, file_index: int) -> Tracer:
        start = line_number(file_index, 0)

        def trace(frame: FrameType, event: str, argument: Any) -> Tracer:
            if (lines := self.lines) is not None:
                lines.add(start + (frame.f_lineno or 0))
            return trace

        return trace

    def _note_inner(self, frame: FrameType, code: CodeType) -> None:
        count = self.inner_counts[code] = self.inner_counts[code] + 1
        limit = INNER_CONSTRUCTIONS if code.co_name == "__init__" else INNER_CALLS_OF_A_FUNCTION
        if count <= limit and self.is_recording:
            with contextlib.suppress(Exception):
                call = self.calls.made_by(frame)
                if call.expr.form != "opaque" and count <= INNER_CALLS_OF_A_FUNCTION:
                    self.inner.append(call.expr)

    def _begin(self, frame: FrameType) -> Callable[[object, BaseException | None], None]:
        function = frame.f_code.co_qualname
        if not self.is_recording and len(self.seen) not in self.wanted:
            return lambda *_: self.seen.append(Seen(function, Expr("opaque"), {}, frozenset()))
        call = self.calls.made_by(frame, is_outermost=True, is_encoded=self.is_recording)
        mutable = {root: value for root, value in call.arguments.items() if not is_immutable(value)}
        before = self.state.facts(RECEIVER, mutable.get(RECEIVER) if self.is_recording else None)
        printed = _printed(sys.stdout), _printed(sys.stderr)
        self.warned.clear()

        def finish(result: object, error: BaseException | None) -> None:
            result = result if call.built is None else call.built
            facts: Facts = self.state.of_error(error) if error else self.state.facts(RESULT, result)
            out, err = (
                _printed(now)[len(then) :]
                for now, then in zip((sys.stdout, sys.stderr), printed, strict=True)
            )
            facts |= self.state.of_side_effects(self.warned, out, err)
            after = {root: self.state.facts(root, value) for root, value in mutable.items()}
            for each in after.values():
                facts |= each
            for name, module in self.stored.items():
                facts |= self.state.facts(f"<<{name}>>", module.get(name))
            for path in self.written[:FILES_OF_A_CALL]:
                facts |= self.state.facts(f'<<open("{os.path.basename(path)}").read()>>', _start_of(path))
            self.calls.note_ending(call, None if error else result, after.get(RECEIVER, before) != before)
            self.seen.append(Seen(function, call.expr, facts, frozenset(self.lines or ())))

        return finish

    def _hear_warnings(self) -> None:
        """Python looks this name up for each warning that it shows, whoever is catching them."""
        show = vars(warnings)["_showwarnmsg"]

        def hear(message: warnings.WarningMessage) -> None:
            self.warned.append(message)
            show(message)

        for name in ("warnings", "_py_warnings"):
            vars(sys.modules.get(name, warnings))["_showwarnmsg"] = hear

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self.is_inside and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            path = outside.absolute(arguments[0])
            self.written += [path] if path and "__pycache__" not in path else []
        if not self.is_recording:
            return
        if event in outside.CHANGES:
            self.changed.update(outside.changed(event, arguments, self.settings["scratch"]))
        elif event in outside.SOCKETS or event in outside.SPAWNS:
            self.shares = self.is_partial = True

    def _notice_thread(self, frame: FrameType, event: str, argument: Any) -> Tracer | None:
        """What another thread runs during a call counts as part of that call."""
        if frame.f_globals.get("__file__") not in self._line_tracers:
            return None
        self.is_partial = True
        return self._line_tracers.get(frame.f_code.co_filename) if self.is_inside else None


def _printed(stream: Any) -> str:
    """All that a capturing stream has taken so far."""
    with contextlib.suppress(Exception):
        return str(stream.getvalue())
    return ""


def _start_of(path: str, open_file: Callable[..., Any] = open, is_file: Any = os.path.isfile) -> str | None:
    with contextlib.suppress(OSError):
        if is_file(path):
            with open_file(path, "rb") as stream:
                return str(stream.read(START_OF_A_FILE).decode(errors="backslashreplace"))
    return None


def _write(fd: int, data: bytes, write: Callable[[int, bytes], int] = os.write) -> None:
    while data:
        data = data[write(fd, data) :]
