"""Moves this process, and any Python that it starts, from the user's project into a copy."""

import importlib.util
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..protocol import Spec

ISOLATING = {"I": "sP", "E": ""}  # flags that ignore PYTHONPATH, and what else they stand for
_OUTSIDE = (Path(__file__).parents[1] / "system/outside.py").read_text("utf-8")


def enter(spec: Spec) -> None:
    root = spec["root"]
    roots = [os.path.normpath(os.path.join(root, folder)) for folder in spec["import_roots"]]
    editable = [_in_copy(path, spec) for path in sys.path if _in_copy(path, spec) != path]
    inherited = [_in_copy(path, spec) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    # A child gets our paths only in place of others, or they could make up for a mutant's breaking its own.
    exported = [*roots, *editable] if editable or any(map(_is_installed, spec["packages"])) else []
    if exported:
        _redirect_children([*exported, _site(spec)])
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys([*exported, *inherited, _site(spec)]))
    os.environ.update(spec["variables"], PWD=root, TMPDIR=spec["tmp"])
    tempfile.tempdir = None
    shutil.rmtree(_site(spec), ignore_errors=True)  # an earlier session's
    os.mkdir(_site(spec))
    os.chdir(root)
    sys.path[:] = dict.fromkeys([root, *roots, *(_in_copy(path, spec) for path in sys.path)])
    importlib.invalidate_caches()


def tell_children(spec: Spec, call: Callable[..., None], *arguments: object) -> None:
    """Has each Python that starts from now on call a function of `outside`."""
    text = f"{_OUTSIDE}\n{call.__name__}(*{arguments!r})\ngive_way({_site(spec)!r})\n"
    with open(os.path.join(_site(spec), "sitecustomize.py"), "w", encoding="utf-8") as file:
        file.write(text)


def _in_copy(path: str, spec: Spec) -> str:
    real = os.path.realpath(path)
    if not (real + os.sep).startswith(spec["original"] + os.sep):
        return path
    moved = spec["top"] + real.removeprefix(spec["original"])
    return moved if os.path.exists(moved) and "-packages" not in moved else path  # no environment is copied


def _is_installed(package: str) -> bool:
    return package not in sys.stdlib_module_names and importlib.util.find_spec(package) is not None


def _site(spec: Spec) -> str:
    return spec["log"] + ".site"


def _redirect_children(roots: list[str]) -> None:
    """An install leads to other files than ours, so a child that drops our PYTHONPATH would miss the mutant."""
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
