"""Runs one script under limits, and says what came of it."""

import atexit
import contextlib
import dis
import importlib
import inspect
import io
import random
import signal
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from types import FrameType
from typing import Any, NoReturn

from .facts import MAX_ITEMS, Public, State, is_immutable
from .guard import Guard
from .names import WITNESS, Names
from .protocol import (
    BAD_ARGUMENTS,
    HOLE,
    RAISED,
    RESULT,
    STDERR,
    STDOUT,
    TOO_LONG,
    WARNED,
    Check,
    Facts,
    Key,
    Outcome,
    Request,
    Script,
    line_number,
    mention,
)
from .source import COLLECTED, ENTERED, HELPERS, MENTION, inline
from .values import Encoder, opaque, size

MAX_LINES = 50_000  # that a traced call may run
CPU_SECONDS = 0.3  # a backstop, for one call
WAITING = 10  # times that, by the clock
FILE = "<witness>"
FIRST_ITEMS = 5  # of an iterator that goes on and on


class OverrunError(BaseException):
    pass


def _overrun(*_: object) -> NoReturn:
    raise OverrunError


@contextlib.contextmanager
def tracing(names: Names, lines: list[int], limit: float) -> Iterator[None]:
    def tracer_of(start: int) -> Any:
        def trace(frame: FrameType, event: str, argument: object) -> Any:
            lines.append(start + (frame.f_lineno or 0))
            return trace if len(lines) < limit else _overrun()

        return trace

    tracers = {file: tracer_of(line_number(index, 0)) for file, index in names.sources.items()}

    def enter(frame: FrameType, event: str, argument: object) -> Any:
        is_near = frame.f_globals.get("__file__") in tracers  # `f_code` would wake the guard's audit hook
        return tracers.get(frame.f_code.co_filename) if is_near else None

    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(None)


@contextlib.contextmanager
def timed(seconds: float) -> Iterator[None]:
    """The signals repeat, in case the subject swallows one."""
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
    signal.setitimer(signal.ITIMER_REAL, WAITING * seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


class Evaluator:
    def __init__(self, names: Names, guard: Guard) -> None:
        self.names, self.guard = names, guard
        for number in (signal.SIGPROF, signal.SIGALRM):
            signal.signal(number, _overrun)

    def run(self, script: Script, request: Request, seed: int) -> Outcome:
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), _capture(), _capture()
        lines: list[int] = []
        try:
            threads = threading.enumerate()
            atexit._clear()
            outcome = self._run(script, request, seed, lines)
            with timed(CPU_SECONDS):
                self.guard.settle(threads, is_thorough=bool(script.checks))
        except OverrunError:
            outcome = Outcome({}, stopped=TOO_LONG)
        except Exception as error:
            outcome = Outcome({}, stopped=f"its result can't be looked at: {type(error).__name__}")
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams
        stopped, self.guard.refusal = self.guard.refusal or outcome.stopped, ""
        return outcome._replace(lines=frozenset(lines), steps=len(lines), stopped=stopped)

    def _run(self, script: Script, request: Request, seed: int, lines: list[int]) -> Outcome:
        view = State(self.names) if request.sees_state else Public(self.names)
        streams: Any = sys.stdout, sys.stderr
        scope: dict[str, Any] = {"__name__": WITNESS, "__file__": FILE}
        result, error, wrapper, stopped = None, None, HOLE, BAD_ARGUMENTS
        try:
            setup, call = (_resolved(text, scope) for text in (script.setup, script.call))
        except Exception as failure:
            return Outcome(view.of_error(failure), stopped=BAD_ARGUMENTS)
        self.guard.refusal = ""  # an import has done without it
        random.seed(seed)
        with timed(CPU_SECONDS), warnings.catch_warnings(record=True, action="always") as warned:
            try:
                with tracing(self.names, lines, MAX_LINES) if request.is_traced else contextlib.nullcontext():
                    exec(compile(setup, FILE, "exec"), scope)
                    stopped = BAD_ARGUMENTS if warned else ""
                    result = eval(_compiled(call), scope)
                    if not request.sees_state and (wrapper := _wrapper(result)) != HOLE:
                        result, wrapper = _drive(result, wrapper)
            except (MemoryError, RecursionError):
                return Outcome({}, stopped="it needs too much memory")
            except OverrunError:
                raise
            except BaseException as failure:
                error = failure
            is_deliberate = error is not None and self._is_deliberate(error)
            outcome = Outcome(
                {},
                frozenset(),
                self.names.kind(result) if error is None else "",
                wrapper,
                is_deliberate,
                stopped,
            )
            if request.needs is not None and request.needs.isdisjoint(lines):
                return outcome
            out, err = (_text(stream) for stream in streams)
            held = {root: scope[name] for root, name in script.variables.items() if name in scope}
            roots: dict[str, Any] = {
                **({RESULT: result} if error is None else {RAISED: error}),
                WARNED: [*warned],
                STDOUT: out,
                STDERR: err,
            }
            failed = tuple(self._failures(script.checks, roots | held, scope))
            facts: Facts = view.facts(RESULT, result) if error is None else view.of_error(error)
            facts |= view.of_side_effects(roots[WARNED], out, err)
            if roots[WARNED] and not request.sees_state and warned[0].filename == FILE:
                facts[WARNED, f"{HOLE}[0].filename == __file__"] = True
            for root, value in held.items():
                if not is_immutable(value) and (request.sees_state or value is not result):
                    facts |= view.facts(root, value)
        return outcome._replace(facts=facts, failed=failed)

    def _failures(
        self, checks: Iterable[Check], roots: dict[str, Any], scope: dict[str, Any]
    ) -> Iterator[tuple[Key, str]]:
        def value(root: str, source: str) -> object:
            return eval(_resolved(source, scope).replace(HOLE, "_root"), scope | {"_root": roots[root]})

        for (root, path), assertion in checks:
            try:
                if root not in roots:
                    yield (root, path), "nothing"
                elif not value(root, assertion):
                    found = value(root, path)
                    written = Encoder(self.names).encode(found)
                    yield (root, path), inline(written if size(written) < MAX_ITEMS else opaque(found))
            except Exception as error:
                yield (root, path), f"the exception {type(error).__name__}"

    def _is_deliberate(self, error: BaseException) -> bool:
        """Whether the subject turned its input down, rather than tripped over it."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if trace is None or isinstance(error, SystemExit) or self.names.owns(type(error)):
            return True
        code = trace.tb_frame.f_code
        is_raise = code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]
        return is_raise and code.co_filename in self.names.sources


def _resolved(text: str, scope: dict[str, Any]) -> str:
    """Puts what the text mentions into the scope, under names of our own."""

    def load(match: Any) -> str:
        module, _, path = match[1].partition(":")
        head, dot, rest = path.partition(".")
        found = sys.modules.get(module) or importlib.import_module(module)
        if head and not hasattr(found, head):
            importlib.import_module(f"{module}.{head}")
        scope[name := f"_{len(scope)}"] = getattr(found, head) if head else found
        return f"{name}{dot}{rest}"

    return MENTION.sub(load, text)


def _compiled(call: str) -> Any:
    try:
        return compile(call, FILE, "eval")
    except SyntaxError:
        return compile(call, FILE, "exec")


def _wrapper(result: object) -> str:
    if inspect.iscoroutine(result):
        return f"{mention('asyncio:')}.run({HOLE})"
    if inspect.isasyncgen(result):
        return COLLECTED
    if isinstance(result, contextlib._GeneratorContextManager):
        return ENTERED
    return f"list({HOLE})" if isinstance(result, Iterator) and not isinstance(result, io.IOBase) else HOLE


def _drive(result: Any, wrapper: str) -> tuple[object, str]:
    if inspect.iscoroutine(result):
        return importlib.import_module("asyncio").run(result), wrapper
    if wrapper in HELPERS:
        scope = {"_root": result}
        exec(HELPERS[wrapper], scope)
        return eval(_resolved(wrapper, scope).replace(HOLE, "_root"), scope), wrapper
    items = list(islice(result, MAX_ITEMS))
    if len(items) < MAX_ITEMS:
        return items, wrapper
    return items[:FIRST_ITEMS], f"list({mention('itertools:islice')}({HOLE}, {FIRST_ITEMS}))"


def _capture() -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)


def _text(stream: Any) -> str:
    return "" if stream.closed else stream.buffer.getvalue().decode(errors="replace")
