"""This module notes the files and variables that a session looks for.

A stored result is dropped when one of them changes.
"""

import contextlib
import os as live_os
import sys
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any

from ..protocol import Lookups, Places
from ..system import audit, stack
from ..system.changes import is_system
from ..system.events import ChangesFiles, ListsFolder, ReadsFile, absolute, classify
from ..system.originals import os
from ..system.spies import replace_in_os

LOOKING_EVENTS = frozenset({"open", "sqlite3.connect", "os.listdir", "os.scandir"})
CURRENT_TEST = "PYTEST_CURRENT_TEST"  # pytest sets this for each test, so no result depends on what it was


class LookupLog:
    """This records the paths and variables that are looked up from now on, except by pytest, its tools or us."""

    def __init__(self, places: Places) -> None:
        self.tmp = places.tmp + os.sep
        self.clear()
        for name in ("stat", "lstat", "access", "readlink"):
            replace_in_os(name, self._asking(getattr(live_os, name)))
        if accessor := getattr(sys.modules.get("pathlib"), "_NormalAccessor", None):
            accessor.stat = live_os.stat  # Python 3.10's pathlib has kept the original
        self._spy_on_environment()
        audit.listen(LOOKING_EVENTS, self._hear)
        sys.meta_path.append(self)

    def clear(self) -> None:
        self.paths: set[str] = set()
        self.listed: set[str] = set()
        self.variables: set[str] = set()
        self.lists_variables = False

    def so_far(self) -> Lookups:
        return Lookups(
            frozenset(self.paths), frozenset(self.listed), frozenset(self.variables), self.lists_variables
        )

    def find_spec(self, name: str, folders: Sequence[str] | None = None, target: object = None) -> None:
        """Note where a module would have been. Python asks us last, so no other finder has found it."""
        for folder in folders or sys.path:
            with contextlib.suppress(OSError, TypeError):
                self._note(self.paths, absolute(os.path.join(folder, name.rpartition(".")[2] + ".py")))

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        asker = stack.caller(audit.source_of_event())
        if _is_routine(asker):
            return
        match classify(event, arguments):
            case ReadsFile(path):
                self._note(self.paths, path)
            case ChangesFiles(changes):
                for change in changes:
                    self._note(self.paths, change.path)
            case ListsFolder(path) if not asker.startswith(stack.IMPORTLIB):  # `find_spec` is more exact
                self._note(self.listed, path)

    def _asking(self, ask: Callable[..., Any]) -> Callable[..., Any]:
        def spy(*arguments: Any, **options: Any) -> Any:
            path = arguments[0] if arguments else options.get("path")
            if not isinstance(path, int) and _counts(sys._getframe().f_back):
                with contextlib.suppress(OSError, TypeError):
                    self._note(self.paths, absolute(path, options.get("dir_fd")))
            return ask(*arguments, **options)

        return spy

    def _spy_on_environment(self) -> None:
        kind: Any = type(os.environ)
        get, iterate = kind.__getitem__, kind.__iter__

        def get_noted(environment: object, name: Any) -> Any:
            is_new = isinstance(name, str | bytes) and name not in self.variables and name != CURRENT_TEST
            if is_new and _counts(sys._getframe().f_back):
                self.variables.add(os.fsdecode(name))
            return get(environment, name)

        def iterate_noted(environment: object) -> Iterator[Any]:
            self.lists_variables |= _counts(sys._getframe().f_back)
            names: Iterator[Any] = iterate(environment)
            return names

        kind.__getitem__, kind.__iter__ = get_noted, iterate_noted

    def _note(self, found: set[str], path: str) -> None:
        """Keep the path, unless it is the trial's own, or Python's, whose version every result depends on anyway."""
        if not (path.startswith(self.tmp) or is_system(path) or stack.is_stdlib(path)):
            found.add(path)


def _counts(frame: FrameType | None) -> bool:
    return not _is_routine(stack.caller(frame))


def _is_routine(asker: str) -> bool:
    return stack.is_tool(asker) or asker.startswith(stack.WORKER)
