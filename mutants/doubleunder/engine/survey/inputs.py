"""What the unmutated runs of a suite depended on, apart from the contents of the copy's files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.project import layout
from doubleunder_worker.protocol import BYTECODE
from doubleunder_worker.system.outside import is_outside

OUR_EXTENSIONS = ("coverage.", "psutil.")


@dataclass(frozen=True)
class Inputs:
    paths: frozenset[str]  # read outside the copy, or listed or asked about; from the root, if in the copy
    is_complete: bool  # false if C code may have read others
    lacking: frozenset[str]  # what it used of the repository that the copy only links to


def of(workspace: Workspace, plain: Outcome, mapped: Outcome) -> Inputs:
    """Every copy is made the same way, so its links can be followed in the pristine one."""
    scratch, pristine, facts = str(workspace.scratch), workspace.pristine, mapped.facts

    def named(path: str) -> str | None:
        """None for our own scratch files."""
        if not (path + os.sep).startswith(scratch + os.sep):
            return path
        area, _, inside = path.removeprefix(scratch + os.sep).replace(os.sep, "/").partition("/p/")
        return (
            layout.from_root(pristine.root, workspace.scratch / "pristine" / inside)
            if area.isdigit()
            else None
        )

    def outside(paths: Iterable[str]) -> set[str]:
        names = filter(None, {named(BYTECODE.sub(r"\1.py", path)) for path in paths})
        real = (name if os.path.isabs(name) else os.path.realpath(pristine.root / name) for name in names)
        return {path for path in real if is_outside(path, scratch) and "/.git/" not in path}

    modules = plain.facts.get("modules", {})
    opened = outside([*(plain.heard or ()), *facts.get("opened", ()), *modules.values()])
    listed, asked = (set(filter(None, map(named, facts.get(kind, ())))) for kind in ("listed", "paths"))
    files = {path for path in opened if pristine.borrowed and not os.path.isdir(path)}
    used = files | outside([*facts.get("listed", ()), *facts.get("changed", ())])
    has_extensions = any(
        "-packages" in file and file.endswith((".so", ".pyd")) and not name.startswith(OUR_EXTENSIONS)
        for name, file in modules.items()
    )
    is_complete = plain.heard is not None or not has_extensions
    return Inputs(frozenset(opened | asked | listed), is_complete, frozenset(pristine.lacks(used, listed)))
