"""Notes which of the project's functions run, so that a stored result can depend on just those."""

import math
import os
import sys
import threading
from types import CodeType, FrameType

TOOL_ID = 4  # one that Python reserves for nobody
MAX_TRACED_CALLS = 200_000  # in a trial; one that makes more has called most functions anyway


class Calls:
    def __init__(self, root: str) -> None:
        self.root = root + os.sep
        self.names: set[str] = set()
        self.allowance = math.inf
        if sys.version_info >= (3, 12):
            sys.monitoring.use_tool_id(TOOL_ID, "doubleunder")
            sys.monitoring.register_callback(TOOL_ID, sys.monitoring.events.PY_START, self._started)
            sys.monitoring.set_events(TOOL_ID, sys.monitoring.events.PY_START)
        else:
            threading.settrace(self._called)
            sys.settrace(self._called)

    def stop_if_slow(self) -> None:
        """Before Python 3.12, listening more than doubles a test's time."""
        if sys.gettrace() == self._called:
            threading.settrace(None)
            sys.settrace(None)

    def so_far(self) -> list[str] | None:
        """None if our tracer has gone, so that any function may have run."""
        is_heard = sys.version_info >= (3, 12) or (sys.gettrace() == self._called and self.allowance >= 0)
        return sorted(self.names) if is_heard else None

    def _started(self, code: CodeType, offset: int) -> object:
        if code.co_filename.startswith(self.root):
            self.names.add(definition(code, self.root))
        return sys.monitoring.DISABLE  # type: ignore[attr-defined, unused-ignore]

    def _called(self, frame: FrameType, event: str, argument: object) -> None:
        self.allowance -= 1
        if self.allowance < 0:
            self.stop_if_slow()
        elif frame.f_code.co_filename.startswith(self.root):
            self.names.add(definition(frame.f_code, self.root))


def definition(code: CodeType, root: str) -> str:
    """`file:name` of the outermost function around the code. `root` ends with a separator."""
    file = code.co_filename.removeprefix(root).replace(os.sep, "/")
    return f"{file}:{code.co_qualname.partition('.<locals>')[0]}"
