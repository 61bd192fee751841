"""Notices when a session has come to rely on its process id, which a fork would not share."""

import sys
from typing import Any

from ..system import stack
from ..system.originals import os
from ..system.spies import replace_in_os


class ProcessIdUse:
    """Listens to `os.getpid` and `os.register_at_fork` from the moment that it is made.

    The project may do anything with the answer, so one call of its own counts for good. A library such as psutil
    counts for as long as it keeps the number. The standard library's own uses allow for forks.
    """

    def __init__(self, top: str) -> None:
        self.top = top + os.sep
        self.project_has_asked = False
        self.pid = os.getpid()  # libraries are given this very object, so its references show who has kept it
        self.references_at_start = sys.getrefcount(self.pid)
        replace_in_os("getpid", self._getpid)
        if hasattr(os, "register_at_fork"):
            replace_in_os("register_at_fork", self._register_at_fork)

    def is_relied_on(self) -> bool:
        return self.project_has_asked or sys.getrefcount(self.pid) > self.references_at_start

    def _getpid(self) -> int:
        pid, callers = os.getpid(), list(stack.files(sys._getframe()))
        asker = callers[0] if callers else ""
        if stack.is_stdlib(asker) or stack.is_tool(asker) or pid != self.pid:
            return pid
        is_importing = any(file.startswith(stack.IMPORTLIB) for file in callers)
        if is_importing and not any(file.startswith(self.top) for file in callers):
            return pid  # pytest is loading a plugin, such as pytest-xdist, whose library notes it for its own logs
        # Python shares its small integers, so their references say nothing.
        self.project_has_asked |= asker.startswith(self.top) or pid is self.pid
        return self.pid

    def _register_at_fork(self, **handlers: Any) -> None:
        self.project_has_asked |= next(stack.files(sys._getframe()), "").startswith(self.top)
        os.register_at_fork(**handlers)
