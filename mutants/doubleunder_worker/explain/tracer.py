"""Traces the calls that a test makes of the subject, and reads the facts that each leaves.

An outer call is one that comes from outside the subject. The calls that it leads to are inner calls.
No oddity of a test's objects may make the test fail, so any error in reading them only loses that call.
"""

import contextlib
import dis
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from ..system.originals import os
from .calls import CallReader, ObservedCall, function_name
from .expressions import Expr
from .facts import StateReader, is_immutable
from .names import SubjectNames
from .protocol import RECEIVER, RESULT, Facts, RecordedCall, line_id

MAX_OUTER_CALLS = 100  # of each function in each test
MAX_INNER_CALLS = 30  # of each function in the whole suite
MAX_INNER_CONSTRUCTIONS = 300  # more of these are read, to learn where the objects that tests hold came from
MAX_WRITTEN_FILES = 5  # of each call
MAX_FILE_BYTES = 4096
# A frame that stops at one of these has returned or yielded. Python 3.13 reports a yield at the RESUME after it.
_RETURN_OPCODES = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST", "YIELD_VALUE", "RESUME")}

TraceFunction = Callable[[FrameType, str, Any], Any]


@dataclass
class _OuterCall:
    """Holds what is known so far of the outer call that is running."""

    function: str
    is_recorded: bool = False
    observed: ObservedCall | None = None  # None if its facts are not wanted
    receiver_before: Facts = field(default_factory=dict)
    printed_before: tuple[str, str] = ("", "")
    lines: set[int] | None = None  # None if they are not wanted
    error: BaseException | None = None  # the last one that passed through its frame
    warned: list[warnings.WarningMessage] = field(default_factory=list)
    written_files: list[str] = field(default_factory=list)
    # For each global that it may change, the variables of that global's module.
    namespaces: dict[str, dict[str, Any]] = field(default_factory=dict)


class CallTracer:
    def __init__(
        self, names: SubjectNames, changed_globals: Mapping[tuple[str, str], Collection[str]]
    ) -> None:
        self.has_missed_calls = False
        self._state = StateReader(names)
        self._reader = CallReader(names)
        self._changed_globals = {
            (names.absolute(file), function): variables
            for (file, function), variables in changed_globals.items()
        }
        self._line_tracers = {file: self._line_tracer(number) for file, number in names.file_numbers.items()}
        self._inner_counts: Counter[CodeType] = Counter()
        self._outer: _OuterCall | None = None
        # These are about the current step.
        self._wanted: Collection[int] | None = None
        self._calls: list[RecordedCall] = []
        self._inner_calls: list[Expr] = []
        self._outer_counts: Counter[CodeType] = Counter()

    def start(self, wanted: Collection[int] | None) -> None:
        """Begin a step. In a rerun, `wanted` has the numbers of the calls whose facts are to be read."""
        self._wanted = wanted
        self._calls, self._inner_calls = [], []
        self._outer_counts.clear()
        self._outer = None
        sys.settrace(self._trace_call)

    def stop(self) -> tuple[list[RecordedCall], list[Expr]]:
        """End the step, and return its outer calls and a sample of its inner ones."""
        sys.settrace(None)
        return self._calls, self._inner_calls

    def listen_for_warnings(self) -> None:
        """Wrap the function that Python looks up for each warning that it shows, whoever is catching them."""
        show = vars(warnings)["_showwarnmsg"]

        def note_and_show(warning: warnings.WarningMessage) -> None:
            if outer := self._outer:
                outer.warned.append(warning)
            show(warning)

        for name in ("warnings", "_py_warnings"):  # Python 3.14 has moved it to the second
            vars(sys.modules.get(name, warnings))["_showwarnmsg"] = note_and_show

    def note_written_file(self, path: str) -> None:
        if (outer := self._outer) and "__pycache__" not in path:
            outer.written_files.append(path)

    def trace_other_thread(self, frame: FrameType, event: str, argument: Any) -> TraceFunction | None:
        """Credit the running outer call with the lines that another thread runs.

        That thread's calls aren't recorded.
        """
        if frame.f_globals.get("__file__") not in self._line_tracers:
            return None
        self.has_missed_calls = True
        return self._line_tracers.get(frame.f_code.co_filename) if self._outer else None

    @property
    def _is_rerun(self) -> bool:
        return self._wanted is not None

    def _trace_call(self, frame: FrameType, event: str, argument: Any) -> TraceFunction | None:
        # Reading `f_code` raises an audit event, which is slow, so most frames are ruled out without it.
        if frame.f_globals.get("__file__") not in self._line_tracers:
            return None
        code = frame.f_code
        trace_line = self._line_tracers.get(code.co_filename)
        if trace_line is None:
            return None
        is_import = code.co_name == "<module>"
        if is_import:
            self._reader.note_import()
        outer = self._outer or _OuterCall(function_name(code))
        for variable in self._changed_globals.get((code.co_filename, code.co_name), ()):
            outer.namespaces[variable] = frame.f_globals
        if outer is self._outer:
            if not is_import and not self._is_rerun:
                self._note_inner_call(frame, code)
            return None if outer.lines is None else trace_line
        self._outer_counts[code] += 1
        if self._outer_counts[code] > MAX_OUTER_CALLS:
            self.has_missed_calls = True
        elif not is_import:
            with contextlib.suppress(Exception):
                self._begin(outer, frame)
        self._outer = outer
        frame.f_trace_lines = outer.lines is not None
        return self._outer_frame_tracer(outer, trace_line)

    def _line_tracer(self, file_number: int) -> TraceFunction:
        first_id = line_id(file_number, 0)

        def trace_line(frame: FrameType, event: str, argument: Any) -> TraceFunction:
            outer = self._outer
            if outer and outer.lines is not None:
                outer.lines.add(first_id + (frame.f_lineno or 0))
            return trace_line

        return trace_line

    def _outer_frame_tracer(self, outer: _OuterCall, trace_line: TraceFunction) -> TraceFunction:
        def trace(frame: FrameType, event: str, argument: Any) -> TraceFunction | None:
            if event == "line":
                trace_line(frame, event, argument)
            elif event == "exception":
                outer.error = argument[1]
            elif event == "return":
                self._outer = None
                if argument is not None or frame.f_code.co_code[frame.f_lasti] in _RETURN_OPCODES:
                    outer.error = None  # it has handled any that it met
                if outer.is_recorded:
                    with contextlib.suppress(Exception):
                        self._calls.append(self._finish(outer, argument))
                # These hold objects that the test may expect to be freed.
                outer.error = outer.observed = frame.f_trace = None
                outer.warned.clear()
                return None
            return trace

        return trace

    def _note_inner_call(self, frame: FrameType, code: CodeType) -> None:
        self._inner_counts[code] += 1
        count = self._inner_counts[code]
        if count > (MAX_INNER_CONSTRUCTIONS if code.co_name == "__init__" else MAX_INNER_CALLS):
            return
        with contextlib.suppress(Exception):
            call = self._reader.read(frame, is_outermost=False, needs_expr=True)
            if call.expr.form != "opaque" and count <= MAX_INNER_CALLS:
                self._inner_calls.append(call.expr)

    def _begin(self, outer: _OuterCall, frame: FrameType) -> None:
        if self._wanted is None or len(self._calls) in self._wanted:
            outer.observed = self._reader.read(frame, is_outermost=True, needs_expr=not self._is_rerun)
            outer.printed_before = _printed_so_far(sys.stdout), _printed_so_far(sys.stderr)
            if not self._is_rerun:
                outer.receiver_before = self._argument_facts(RECEIVER, outer.observed.values.get(RECEIVER))
                outer.lines = set()
        outer.is_recorded = True

    def _finish(self, outer: _OuterCall, returned: object) -> RecordedCall:
        call = outer.observed
        if call is None:
            return RecordedCall(outer.function, Expr("opaque"), {}, frozenset())
        result = returned if call.new_object is None else call.new_object
        facts = (
            self._state.facts(RESULT, result) if outer.error is None else self._state.error_facts(outer.error)
        )
        stdout = _printed_so_far(sys.stdout)[len(outer.printed_before[0]) :]
        stderr = _printed_so_far(sys.stderr)[len(outer.printed_before[1]) :]
        facts |= self._state.output_facts(outer.warned, stdout, stderr)
        for root, value in call.values.items():
            argument_facts = self._argument_facts(root, value)
            facts |= argument_facts
            if root == RECEIVER and not self._is_rerun and argument_facts != outer.receiver_before:
                self._reader.note_change_of_receiver(call, result)
        # Between the double brackets is source that gives the value, which is how a report shows it.
        for variable, namespace in outer.namespaces.items():
            facts |= self._state.facts(f"<<{variable}>>", namespace.get(variable))
        for path in outer.written_files[:MAX_WRITTEN_FILES]:
            facts |= self._state.facts(f'<<open("{os.path.basename(path)}").read()>>', _start_of_file(path))
        if outer.error is None:
            self._reader.note_result(call, result)
        return RecordedCall(outer.function, call.expr, facts, frozenset(outer.lines or ()))

    def _argument_facts(self, root: str, value: object) -> Facts:
        return {} if is_immutable(value) else self._state.facts(root, value)


def _printed_so_far(stream: Any) -> str:
    """Return all that a stream has captured. It is empty if a test has put another kind of stream there."""
    with contextlib.suppress(Exception):
        return str(stream.getvalue())
    return ""


def _start_of_file(path: str) -> str | None:
    with contextlib.suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(MAX_FILE_BYTES).decode(errors="backslashreplace")
    return None
