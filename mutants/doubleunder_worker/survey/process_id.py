"""Notices when a session has come to rely on its process id, which a fork would not share."""

import sys
from itertools import takewhile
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
        if _is_library_loading(callers):
            return pid
        # Python shares its small integers, so their references say nothing.
        self.project_has_asked |= asker.startswith(self.top) or pid is self.pid
        return self.pid

    def _register_at_fork(self, **handlers: Any) -> None:
        self.project_has_asked |= next(stack.files(sys._getframe()), "").startswith(self.top)
        os.register_at_fork(**handlers)


def _is_library_loading(callers: list[str]) -> bool:
    """Say whether a library is asking for itself as it is imported, as filelock does so as to notice a fork."""
    since_import = list(takewhile(lambda file: not file.startswith(stack.IMPORTLIB), callers))
    files = [file for file in since_import if not stack.is_stdlib(file)]
    libraries = {file.partition("-packages" + os.sep)[2].partition(os.sep)[0] for file in files}
    return len(since_import) < len(callers) and len(libraries) == 1 and "" not in libraries
