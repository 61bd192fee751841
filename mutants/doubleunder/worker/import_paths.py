"""Moves this process, and any Python that it starts, from the user's project into a copy."""

import importlib
import inspect
import os
import re
import subprocess
import sys
import tempfile
from typing import Any

from .protocol import Spec

ISOLATING = {"I": "sP", "E": ""}  # flags that ignore PYTHONPATH, and what else they stand for


def enter(spec: Spec) -> None:
    root = spec["root"]
    roots = [os.path.normpath(os.path.join(root, folder)) for folder in spec["import_roots"]]
    installed = [path for path in sys.path if _in_copy(path, spec) != path]
    if installed or _has_editable_finder():
        _redirect_children([*roots, *(_in_copy(path, spec) for path in installed)])

    inherited = [_in_copy(path, spec) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys([*roots, *inherited]))
    os.environ.update(spec["variables"], PWD=root, TMPDIR=spec["tmp"])
    tempfile.tempdir = None
    os.chdir(root)
    sys.path[:] = dict.fromkeys([root, *roots, *(_in_copy(path, spec) for path in sys.path)])
    importlib.invalidate_caches()


def _in_copy(path: str, spec: Spec) -> str:
    real = os.path.realpath(path)
    if not (real + os.sep).startswith(spec["original"] + os.sep):
        return path
    moved = spec["root"] + real.removeprefix(spec["original"])
    return moved if os.path.exists(moved) else path  # a virtual environment in the project is not copied


def _has_editable_finder() -> bool:
    return any("editable" in getattr(finder, "__module__", "").lower() for finder in sys.meta_path)


def _redirect_children(roots: list[str]) -> None:
    """An editable install leads to the user's files, so a child that drops our PYTHONPATH would miss the mutant."""
    start = subprocess.Popen._execute_child  # type: ignore[attr-defined]
    names = list(inspect.signature(start).parameters)

    def start_in_copy(*arguments: Any) -> Any:
        given = dict(zip(names, arguments, strict=True))
        env = os.environ if given["env"] is None else given["env"]
        if command := _without_isolation(given["args"]):
            given["args"], env = command, {key: value for key, value in env.items() if key[:6] != "PYTHON"}
        paths = [path for path in env.get("PYTHONPATH", "").split(os.pathsep) if path]
        if not set(roots) <= set(paths):
            given["env"] = {**env, "PYTHONPATH": os.pathsep.join(dict.fromkeys([*paths, *roots]))}
        return start(*given.values())

    subprocess.Popen._execute_child = start_in_copy  # type: ignore[attr-defined]


def _without_isolation(command: object) -> list[Any] | None:
    """The same Python command, made to heed PYTHONPATH. Under -S it can't see an installed copy anyway."""
    if not isinstance(command, list | tuple) or not command or os.fsdecode(command[0]) != sys.executable:
        return None
    count = next(
        (n for n, word in enumerate(command[1:]) if not re.fullmatch("-[bBdEIOPqsSuv]+", str(word))), 0
    )
    flags = "".join(word[1:] for word in command[1 : count + 1])
    if "S" in flags or not set(flags) & set(ISOLATING):
        return None
    kept = "".join(ISOLATING.get(flag, flag) for flag in flags)
    return [command[0], *(f"-{flag}" for flag in kept), *command[count + 1 :]]
