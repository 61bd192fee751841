"""Works out what runs of a suite depended on, apart from the contents of the copy's files.

A path in the copy is named from the project's root, so that it is the same for every copy. Any other is absolute.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.project import layout
from doubleunder_worker.protocol import BYTECODE, BaselineFacts, Lookups, MapFacts
from doubleunder_worker.system.changes import is_outside, is_within

# The compiled modules of these read no file or variable that could matter to a test.
HARMLESS_EXTENSIONS = ("coverage.", "psutil.", "hypothesis.")


@dataclass(frozen=True)
class Inputs:
    """Lists what the unmutated suite looked for."""

    paths: frozenset[str] = frozenset()  # read outside the copy, or listed or asked about anywhere
    listed: frozenset[str] = frozenset()  # the folders among those whose entries it saw
    variables: frozenset[str] = frozenset()
    lists_variables: bool = False
    has_extensions: bool = False  # it loaded a package's compiled code, whose lookups Python doesn't hear of
    is_complete: bool = False  # false if compiled code may have read files that aren't in `paths`
    lacking: frozenset[str] = frozenset()  # what it used of the repository that the copy only links to


def of_survey(workspace: Workspace, baseline: Outcome, mapped: Outcome) -> Inputs:
    """Combine what the baseline and the map's run have seen."""
    modules = baseline.facts.modules if isinstance(baseline.facts, BaselineFacts) else {}
    facts = (
        mapped.facts
        if isinstance(mapped.facts, MapFacts)
        else MapFacts([], [], Lookups(), *[frozenset()] * 2)
    )
    heard_opened = baseline.heard.opened if baseline.heard else None
    heard_changed = baseline.heard.changed if baseline.heard else ()

    opened = _outside(workspace, [*(heard_opened or ()), *facts.opened, *modules.values()])
    opened_folders = set(filter(os.path.isdir, opened))
    listed = _named(workspace, facts.lookups.listed)
    used = (opened - opened_folders) | _outside(
        workspace, [*facts.lookups.listed, *facts.changed, *heard_changed]
    )
    # C code opens a folder to list it. So does Python as it starts, before we have moved its path into the copy.
    top = str(workspace.config.top)
    listed_by_c = {folder for folder in opened_folders if not is_within(folder, [top])}
    has_extensions = any(
        "-packages" in file and file.endswith((".so", ".pyd")) and not name.startswith(HARMLESS_EXTENSIONS)
        for name, file in modules.items()
    )
    return Inputs(
        paths=frozenset(opened | listed | _named(workspace, facts.lookups.paths)),
        listed=frozenset(listed | listed_by_c),
        variables=facts.lookups.variables,
        lists_variables=facts.lookups.lists_variables,
        has_extensions=has_extensions,
        is_complete=heard_opened is not None or not has_extensions,
        lacking=frozenset(workspace.pristine.lacks(used, listed)),
    )


def beyond_baseline(workspace: Workspace, known: Inputs, outcome: Outcome) -> Outcome:
    """Return a mutant's outcome with only those of its lookups that the unmutated suite doesn't make.

    The next run's baseline will notice if the others change. Nothing would notice a change to a path outside the
    copy that only this mutant looks at, so then its result can't be stored.
    """
    paths = _named(workspace, outcome.lookups.paths) - known.paths
    lookups = Lookups(
        # Installed packages are left out, since a stored result already depends on their versions.
        paths=frozenset(path for path in paths if "-packages" not in path),
        listed=frozenset(_named(workspace, outcome.lookups.listed) - known.listed),
        variables=outcome.lookups.variables - known.variables,
        lists_variables=outcome.lookups.lists_variables,
    )
    leaves_copy = any(
        os.path.isabs(path) or _outside(workspace, [str(workspace.pristine.root / path)])
        for path in lookups.paths | lookups.listed
    )
    return replace(outcome, lookups=lookups, is_reusable=outcome.is_reusable and not leaves_copy)


def _named(workspace: Workspace, paths: Iterable[str]) -> set[str]:
    """Return the names of these paths. Bytecode stands for its source, and our own scratch files are left out."""
    scratch, pristine = str(workspace.scratch), workspace.scratch / "pristine"
    names = set()
    for given in paths:
        path = BYTECODE.sub(r"\1.py", os.path.normpath(given))
        if not is_within(path, [scratch]):
            names.add(path)
            continue
        area, _, inside = path.removeprefix(scratch + os.sep).replace(os.sep, "/").partition("/p/")
        if area.isdigit() or area.startswith("pristine/"):
            place = pristine / inside if area.isdigit() else path
            names.add(layout.from_root(workspace.pristine.root, place))
    return names


def _outside(workspace: Workspace, paths: Iterable[str]) -> set[str]:
    """Return those of the paths that lead out of the copy. Every copy has the same links as the pristine one."""
    real = (
        name if os.path.isabs(name) else os.path.realpath(workspace.pristine.root / name)
        for name in _named(workspace, paths)
        if "\0" not in name
    )
    return {path for path in real if is_outside(path, [str(workspace.scratch)]) and "/.git/" not in path}
