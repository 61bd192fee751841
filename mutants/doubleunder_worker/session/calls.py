"""Notes which of the project's functions run, so that a stored result can depend on just those."""

import math
import sys
import threading
from types import CodeType, FrameType

from ..system.originals import os

CAN_NAME_FUNCTIONS = sys.version_info >= (3, 11)  # before that, code doesn't know its qualified name
TOOL_ID = 4  # a `sys.monitoring` id that Python hasn't assigned to any kind of tool
MAX_TRACED_CALLS = 200_000  # in a trial; one that makes more has called most functions anyway


class CallLog:
    """Collects the functions that run from the moment that it is made."""

    def __init__(self, root: str) -> None:
        self.root = root + os.sep
        self.names: set[str] = set()
        self.heard: set[tuple[str, str]] = set()  # the file and name of all code so far, the project's or not
        self.calls_left = math.inf  # how many more calls `sys.settrace` may hear before it is turned off
        if sys.version_info >= (3, 12):
            sys.monitoring.use_tool_id(TOOL_ID, "doubleunder")
            sys.monitoring.register_callback(TOOL_ID, sys.monitoring.events.PY_START, self._started)
            sys.monitoring.set_events(TOOL_ID, sys.monitoring.events.PY_START)
        else:
            threading.settrace(self._called)
            sys.settrace(self._called)

    def stop_if_slow(self) -> None:
        """Stop listening if we use `sys.settrace`, as before Python 3.12. That more than doubles a test's time."""
        if sys.gettrace() == self._called:
            threading.settrace(None)
            sys.settrace(None)

    def so_far(self) -> frozenset[str] | None:
        """Return the functions that have run, or None if we have stopped listening, so that any may have."""
        is_listening = sys.version_info >= (3, 12) or (
            sys.gettrace() == self._called and self.calls_left >= 0
        )
        return frozenset(self.names) if is_listening else None

    def _started(self, code: CodeType, offset: int) -> object:
        self._note(code)
        return sys.monitoring.DISABLE  # type: ignore[attr-defined, unused-ignore]

    def _called(self, frame: FrameType, event: str, argument: object) -> None:
        self.calls_left -= 1
        code = frame.f_code
        if self.calls_left < 0:
            self.stop_if_slow()
        elif (code.co_filename, code.co_qualname) not in self.heard:  # noting costs more than most calls do
            self._note(code)
            self.heard.add((code.co_filename, code.co_qualname))

    def _note(self, code: CodeType) -> None:
        if code.co_filename.startswith(self.root):
            self.names.add(definition(code, self.root))


def definition(code: CodeType, root: str) -> str:
    """Return `file:name` for the outermost function around the code. `root` ends with a separator."""
    file = code.co_filename
    if ".." in file:
        file = os.path.normpath(file)
    file = file.removeprefix(root).replace(os.sep, "/")
    return f"{file}:{code.co_qualname.partition('.<locals>')[0]}"
