"""Has each Python that a test starts call functions of ours first, by way of a `sitecustomize` module."""

import inspect
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..system.originals import os
from ..system.stack import WORKER
from ..wire import encode

# The flags that make Python ignore PYTHONPATH, each with what else it stands for.
ISOLATING = {"I": "sP" if sys.version_info >= (3, 11) else "s", "E": ""}

# This code loads our package in a new Python, makes some calls, and leaves `sys.modules` as it found it.
# A child may be any Python, so it is valid in all of them.
CALLING = """\
import sys

def call_worker():
    before = set(sys.modules)
    from importlib.machinery import SourceFileLoader
    main = {{"__name__": "main", "__file__": {main!r}}}
    exec(SourceFileLoader("main", {main!r}).get_code("main"), main)
    for module, function, arguments in {calls!r}:
        getattr(main["load"](module), function)(*main["load"]("wire").decode(arguments))
    for name in set(sys.modules) - before:
        del sys.modules[name]

if sys.version_info >= (3, 10):
    call_worker()
"""
# This takes our folder off the path again, and imports the `sitecustomize` that ours has hidden, if there is one.
GIVING_WAY = """\
sys.path[:] = [path for path in sys.path if path != {folder!r}]
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = ours
"""

Call = tuple[Callable[..., object], tuple[object, ...]]  # a function of this package, and its arguments


def code_to_make(calls: Sequence[Call]) -> str:
    """Return source code that makes these calls in any Python."""
    named = [
        (function.__module__.partition(".")[2], function.__name__, encode(arguments))
        for function, arguments in calls
    ]
    return CALLING.format(main=WORKER + "main.py", calls=named)


class Children:
    """This arranges for each Python that the session's tests start to call functions of ours first."""

    def __init__(self, folder: str) -> None:
        """`folder` must be on the children's PYTHONPATH."""
        self.folder = folder
        self.calls: list[Call] = []
        # Whether children must load our code even when a test gives them an environment of their own.
        self.must_be_reached = False

    def will_call(self, function: Callable[..., object], *arguments: object) -> None:
        """Have each child call a function of this package, before it runs any other code."""
        self.calls.append((function, arguments))
        text = code_to_make(self.calls) + GIVING_WAY.format(folder=self.folder)
        with open(os.path.join(self.folder, "sitecustomize.py"), "wb") as file:
            file.write(text.encode("ascii", "backslashreplace"))

    def keep_on_path(self, popen: Any) -> None:
        """Give our folder to each child of `subprocess.Popen`, even one that was to have no PYTHONPATH."""
        start = popen._execute_child
        names = list(inspect.signature(start).parameters)

        def start_with_our_folder(*arguments: Any) -> Any:
            given = dict(zip(names, arguments, strict=True))
            variables = os.environ if given["env"] is None else given["env"]
            if command := _without_isolation(given["args"]):
                given["args"] = command
                variables = {name: value for name, value in variables.items() if name[:6] != "PYTHON"}
            paths = [path for path in variables.get("PYTHONPATH", "").split(os.pathsep) if path]
            if self.folder not in paths:
                given["env"] = {**variables, "PYTHONPATH": os.pathsep.join([self.folder, *paths])}
            return start(*given.values())

        popen._execute_child = start_with_our_folder


def _without_isolation(command: object) -> list[Any] | None:
    """Return a Python command with flags that heed PYTHONPATH, or None if it needs no change."""
    if not isinstance(command, list | tuple) or not command or os.fsdecode(command[0]) != sys.executable:
        return None
    flags, rest = "", list(command[1:])
    while rest and re.fullmatch("-[bBdEIOPqsSuv]+", str(rest[0])):
        flags += str(rest.pop(0))[1:]
    if "S" in flags or not set(flags) & set(ISOLATING):  # under -S it can't see an installed copy anyway
        return None
    kept = "".join(ISOLATING.get(flag, flag) for flag in flags)
    return [command[0], *(f"-{flag}" for flag in kept), *rest]
