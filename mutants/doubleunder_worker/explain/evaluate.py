"""Runs one script in a sandbox process, under limits, and says what came of it."""

import atexit
import contextlib
import dis
import importlib
import inspect
import io
import random
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from itertools import islice
from types import CodeType
from typing import Any

from .facts import MAX_ITEMS, PublicReader, StateReader, is_immutable
from .guard import CallGuard
from .inside import objects_inside
from .limits import OverrunError, time_limit, tracing_lines
from .mentions import MENTION, mention
from .names import SCRIPT_MODULE, SubjectNames
from .protocol import (
    BAD_ARGUMENTS,
    HOLE,
    IS_COPIED,
    RAISED,
    RESULT,
    STDERR,
    STDOUT,
    TOO_LONG,
    WARNED,
    CallScript,
    FactKey,
    Facts,
    RunScripts,
    ScriptResult,
    Steps,
)
from .showing import in_words
from .source import ASYNC_GENERATOR_DRIVER, CONTEXT_MANAGER_DRIVER, DRIVER_HELPERS
from .state import StateKeeper

MAX_LINES = 50_000  # that a traced call may run
# This limit on processor time stops the calls that aren't traced, or that loop outside the subject.
MAX_SECONDS = 0.3
SCRIPT_FILE = "<witness>"
ITEMS_OF_AN_ENDLESS_ITERATOR = 5


def run_script(
    script: CallScript,
    request: RunScripts,
    seed: int,
    names: SubjectNames,
    guard: CallGuard,
    state: StateKeeper,
) -> ScriptResult:
    """Run the script with its own standard streams, then whatever it has put off until later, and clear up after it."""
    run = _ScriptRun(script, request, names, guard)
    real_streams = sys.stdin, sys.stdout, sys.stderr
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), run.stdout, run.stderr
    try:
        earlier_threads = threading.enumerate()
        atexit._clear()
        result = run.execute(seed, state)
        with time_limit(MAX_SECONDS):
            guard.run_deferred_work(earlier_threads, is_thorough=bool(script.checks))
    except OverrunError:
        result = ScriptResult({}, stopped=TOO_LONG)
    except Exception as error:
        result = ScriptResult({}, stopped=f"its result can't be looked at: {type(error).__name__}")
    finally:
        sys.stdin, sys.stdout, sys.stderr = real_streams
    stopped = guard.take_refusal() or result.stopped
    return result._replace(
        stopped=stopped, lines=frozenset(run.lines), line_count=len(run.lines), leftovers=state.restore()
    )


class _ScriptRun:
    """Runs one script once. It keeps none of the script's objects, so that their finalizers can run after it."""

    def __init__(
        self, script: CallScript, request: RunScripts, names: SubjectNames, guard: CallGuard
    ) -> None:
        self.lines: list[int] = []
        self.stdout = _capturing_stream()
        self.stderr = _capturing_stream()
        self._script = script
        self._request = request
        self._names = names
        self._guard = guard
        self._reader = StateReader(names) if request.reads_private_state else PublicReader(names)

    def execute(self, seed: int, state: StateKeeper) -> ScriptResult:
        scope: dict[str, Any] = {"__name__": SCRIPT_MODULE, "__file__": SCRIPT_FILE}
        try:
            setup = _import_mentions(self._script.setup, scope)
            call = _import_mentions(self._script.call, scope)
        except Exception as error:
            return ScriptResult(self._reader.error_facts(error), stopped=BAD_ARGUMENTS)
        self._guard.take_refusal()  # forget any refusal during the imports, since they succeeded anyway
        state.remember()
        random.seed(seed)
        with time_limit(MAX_SECONDS), warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                result, roots = self._call(setup, call, scope, warned)
            except (MemoryError, RecursionError):
                return ScriptResult({}, stopped="it needs too much memory")
            required_lines = self._request.required_lines
            if required_lines is not None and required_lines.isdisjoint(self.lines):
                return result
            roots |= {WARNED: list(warned), STDOUT: _text_of(self.stdout), STDERR: _text_of(self.stderr)}
            arguments = {root: scope[name] for root, name in self._script.variables.items() if name in scope}
            scope["result"] = roots.get(RESULT)
            with self._tracing(self._request.traces_reading):
                return result._replace(
                    inside=self._objects_inside(roots.get(RESULT)),
                    shown=tuple(self._shown(roots | arguments, scope)),
                    failed_checks=tuple(self._failed_checks(roots | arguments, scope)),
                    facts=self._facts(roots, arguments),
                )

    def _objects_inside(self, result: object) -> tuple[tuple[Steps, str], ...]:
        """Return the way to one object of each of the subject's classes in the result, for the search to go on from."""
        if not self._request.traces_lines:
            return ()
        first_of_class: dict[str, Steps] = {}
        for steps, value in objects_inside(result, self._names):
            first_of_class.setdefault(self._names.type_name(value), steps)
        return tuple((steps, type_name) for type_name, steps in first_of_class.items())

    def _tracing(self, is_wanted: bool) -> contextlib.AbstractContextManager[None]:
        if not is_wanted:
            return contextlib.nullcontext()
        return tracing_lines(self._names.file_numbers, self.lines, MAX_LINES)

    def _call(
        self, setup: str, call: str, scope: dict[str, Any], warned: list[warnings.WarningMessage]
    ) -> tuple[ScriptResult, dict[str, Any]]:
        """Make the call. Return its result without facts, and what it returned or raised, under its root."""
        stopped, driver = BAD_ARGUMENTS, HOLE
        try:
            with self._tracing(self._request.traces_lines):
                exec(compile(setup, SCRIPT_FILE, "exec"), scope)
                if not warned:  # a test whose setup warns would fail where warnings are errors
                    stopped = ""
                value = eval(_compile_call(call), scope)
                if self._script.driver is None:
                    driver = _driver_for(value)
                    value, driver = _drive_up_to_a_limit(value, driver)
                else:
                    driver = self._script.driver
                    value = _drive(value, driver)
        except (MemoryError, RecursionError, OverrunError):
            raise
        except BaseException as error:
            on_purpose = self._is_raised_on_purpose(error)
            return ScriptResult({}, stopped, driver=driver, raised_on_purpose=on_purpose), {RAISED: error}
        return ScriptResult({}, stopped, self._names.type_name(value), driver), {RESULT: value}

    def _facts(self, roots: dict[str, Any], arguments: dict[str, Any]) -> Facts:
        reader, is_public = self._reader, not self._request.reads_private_state
        facts = reader.error_facts(roots[RAISED]) if RAISED in roots else reader.facts(RESULT, roots[RESULT])
        facts |= reader.output_facts(roots[WARNED], roots[STDOUT], roots[STDERR])
        if is_public and roots[WARNED] and roots[WARNED][0].filename == SCRIPT_FILE:
            facts[WARNED, f"{HOLE}[0].filename == __file__"] = True  # this shows a change of `stacklevel`
        for root, value in arguments.items():
            if not is_immutable(value):
                facts |= reader.facts(root, value)
            if is_public and _is_a_copy(roots.get(RESULT), value):
                facts[root, IS_COPIED] = True
        return facts

    def _failed_checks(self, roots: dict[str, Any], scope: dict[str, Any]) -> Iterator[FactKey]:
        for key, assertion in self._script.checks:
            holds = False
            with contextlib.suppress(Exception):
                holds = bool(_evaluate(assertion, roots[key[0]], scope))
            if not holds:
                yield key

    def _shown(self, roots: dict[str, Any], scope: dict[str, Any]) -> Iterator[tuple[FactKey, str]]:
        """Evaluate each path as a reader of the report would, and say what it gives."""
        for root, path in self._script.shows:
            if root in roots:
                try:
                    words = in_words(_evaluate(path, roots[root], scope), self._names)
                except Exception as error:
                    words = f"the exception {type(error).__name__}"
                yield (root, path), words

    def _is_raised_on_purpose(self, error: BaseException) -> bool:
        """Tell whether the exception is of the subject's own class, or comes from its own `raise` statement."""
        traceback = error.__traceback__
        if traceback is None or isinstance(error, SystemExit) or self._names.owns(type(error)):
            return True
        while traceback.tb_next:
            traceback = traceback.tb_next
        code = traceback.tb_frame.f_code
        is_raise_statement = code.co_code[traceback.tb_lasti] == dis.opmap["RAISE_VARARGS"]
        return is_raise_statement and code.co_filename in self._names.file_numbers


def _is_a_copy(result: object, argument: object) -> bool:
    if type(result) not in (list, dict, set) or type(argument) is not type(result) or result is argument:
        return False
    try:
        return result == argument
    except Exception:  # the items' own code may run here
        return False


def _import_mentions(text: str, scope: dict[str, Any]) -> str:
    """Import what the text mentions into the scope, and return the text with the new variables in their place."""

    def import_one(match: re.Match[str]) -> str:
        module_name, _, path = match[1].partition(":")
        name, dot, rest = path.partition(".")
        module = sys.modules.get(module_name) or importlib.import_module(module_name)
        if name and not hasattr(module, name):
            importlib.import_module(f"{module_name}.{name}")
        variable = f"_{len(scope)}"
        scope[variable] = getattr(module, name) if name else module
        return f"{variable}{dot}{rest}"

    return MENTION.sub(import_one, text)


def _evaluate(source: str, value: object, scope: dict[str, Any]) -> object:
    """Evaluate source, with the value in its hole."""
    source = _import_mentions(source, scope).replace(HOLE, "_root")
    return eval(source, scope | {"_root": value})


def _compile_call(call: str) -> CodeType:
    try:
        return compile(call, SCRIPT_FILE, "eval")
    except SyntaxError:  # it is an assignment or a `del`
        return compile(call, SCRIPT_FILE, "exec")


def _driver_for(value: object) -> str:
    """Return the source by which a test would make a lazy value do its work. Any other value gets a bare hole."""
    if inspect.iscoroutine(value):
        return f"{mention('asyncio:')}.run({HOLE})"
    if inspect.isasyncgen(value):
        return ASYNC_GENERATOR_DRIVER
    if isinstance(value, contextlib._GeneratorContextManager):
        return CONTEXT_MANAGER_DRIVER
    if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
        return f"list({HOLE})"
    return HOLE


def _drive(value: object, driver: str) -> object:
    """Run a lazy value, and return what it gives."""
    if driver == HOLE:
        return value
    scope: dict[str, Any] = {}
    exec(DRIVER_HELPERS.get(driver, ""), scope)
    return _evaluate(driver, value, scope)


def _drive_up_to_a_limit(value: Any, driver: str) -> tuple[object, str]:
    """Do what `_drive` does. An endless iterator gets another driver, so the driver is returned too."""
    if driver != f"list({HOLE})":
        return _drive(value, driver), driver
    items = list(islice(value, MAX_ITEMS))
    if len(items) < MAX_ITEMS:
        return items, driver
    count = ITEMS_OF_AN_ENDLESS_ITERATOR
    return items[:count], f"list({mention('itertools:islice')}({HOLE}, {count}))"


def _capturing_stream() -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)


def _text_of(stream: Any) -> str:
    return "" if stream.closed else stream.buffer.getvalue().decode(errors="replace")
