"""Finds the mutants that a change touches directly: in the source, the catalogue or the records of survivors."""

import ast
import contextlib
import io
import tokenize
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from doubleunder import pipeline
from doubleunder.analysis.parsing import read_source
from doubleunder.cache.generation import generated
from doubleunder.errors import InputError
from doubleunder.model.ids import catalog_id, squeeze
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Scope
from doubleunder.mutate.inventory import ChangeSinceRef
from doubleunder.project.config import Config, Subject
from doubleunder.project.copy import Project
from doubleunder.records import catalog, equivalents_file, known
from doubleunder.since.git_diff import GitDiff
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function, Outline, first_line, last_line
from doubleunder_worker.source.text import Source

PROSE_KEYS = ("why", "reason", "edit", "function")  # rewording these parts of an entry changes no verdict


def change_in(config: Config, scope: Scope, jobs: int) -> ChangeSinceRef | None:
    """Return what has changed since the scope's ref, or None if it has no ref. No test is run."""
    return (
        None if scope.since is None else find_change(config, GitDiff(config.root, scope.since), scope, jobs)
    )


def find_change(config: Config, diff: GitDiff, scope: Scope, jobs: int) -> ChangeSinceRef:
    """List the changed files, and the mutants whose own code or entry has changed."""
    project = pipeline.files_of(config)
    records = [file for file in diff.files if file in (equivalents_file.FILE, known.FILE)]
    touched = {str(entry.get("id")): str(entry.get("file")) for entry in _changed_entries(diff, records)}
    if scope.only != "generated":
        touched |= {mutant.id: mutant.file for mutant in _touched_in_catalog(config, project, diff)}
    if scope.only != "catalog":
        touched |= {mutant.id: mutant.file for mutant in _touched_in_source(config, project, diff, jobs)}
    relevant = (file for file in diff.files if config.is_test(file) or file.endswith(".py"))
    return ChangeSinceRef(frozenset(filter(diff.has_changed_lines, relevant)), touched)


def successors(
    diff: GitDiff,
    old: Iterable[Mutant],
    old_sources: Mapping[str, Source],
    new: Iterable[Mutant],
    new_sources: Mapping[str, Source],
) -> dict[str, Mutant]:
    """Map the id of each mutant at the ref to the same mutant today. One that can't be matched is left out.

    An id changes with the name of its file or function, and can pass from one twin to another. So a mutant is
    matched by its place in the file, and only failing that by its id.
    """
    by_place: dict[tuple[str, int | None, object], Mutant] = {}
    by_id = {}
    for mutant in new:
        by_id[mutant.id] = mutant
        by_place[mutant.file, *_place(mutant, new_sources[mutant.file])] = mutant
    found = {}
    for mutant in old:
        file = diff.new_name(mutant.file)
        line, edit = _place(mutant, old_sources[mutant.file])
        successor = by_place.get((file, diff.new_line_number(file, line), edit))
        namesake = by_id.get(mutant.id)
        if successor:
            found[mutant.id] = successor
        elif namesake and not namesake.has_twin and not mutant.has_twin:
            found[mutant.id] = namesake
    return found


def _place(mutant: Mutant, source: Source) -> tuple[int, object]:
    """Return the line of a mutant's edit, and what tells it from the others on that line."""
    edit = mutant.edits[0]
    line, column = source.position(edit.start)
    if mutant.origin == "catalog":
        return line, mutant.id
    return line, (column, squeeze(source.text[edit.start : edit.end]), edit.text.replace("\r", ""))


def _touched_in_catalog(config: Config, project: Project, diff: GitDiff) -> Iterator[Mutant]:
    """Yield the hand-written mutants whose entries have changed, or that edit a changed line."""
    files = [file for file in diff.files if file.startswith(f"{catalog.FOLDER}/")]
    changed_ids = {catalog_id(str(entry.get("name"))) for entry in _changed_entries(diff, files)}
    written = pipeline.take_inventory(config, project, Scope(only="catalog"))
    lines = {file: _gated_lines(diff, source) for file, source in written.sources.items()}
    for mutant in written.mutants:
        if mutant.id in changed_ids or _edits_any(mutant, lines, written.sources):
            yield mutant


def _touched_in_source(config: Config, project: Project, diff: GitDiff, jobs: int) -> Iterator[Mutant]:
    """Yield the generated mutants that edit a changed line, and those that the ref didn't run.

    The second kind are on lines that haven't changed, as when a pragma no longer hides them.
    """
    present = set(project.files)
    owners = {file: owner for file in diff.files if file in present and (owner := _owner(config, file))}
    sources = {file: read_source(project.root, file) for file in owners}
    # The cache holds one version of a file. The old one goes first, so that the run finds the new one there.
    old_versions = {file: _run_at_ref(config, project, diff, file) for file in owners}
    batches = generated(config, project, [(owners[file], sources[file]) for file in owners], jobs=jobs)
    for file, batch in zip(owners, batches, strict=True):
        lines = {file: _gated_lines(diff, sources[file])}
        ran_before = {
            mutant.id for mutant in successors(diff, *old_versions[file], batch.mutants, sources).values()
        }
        for mutant in batch.mutants:
            is_new = _may_run(mutant) and mutant.id not in ran_before
            if is_new or _edits_any(mutant, lines, sources):
                yield mutant


def _run_at_ref(
    config: Config, project: Project, diff: GitDiff, file: str
) -> tuple[list[Mutant], dict[str, Source]]:
    """Return the mutants that the file's old text has and that may run, together with that text."""
    old_name, data = diff.old_name(file), diff.old_text(file)
    owner = _owner(config, old_name)
    if owner and data:
        with contextlib.suppress(InputError, *UNCOMPILABLE):  # a text that can't be parsed has no mutants
            encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            source = Source(old_name, data.decode(encoding), encoding)
            [batch] = generated(config, project, [(owner, source)])
            return list(filter(_may_run, batch.mutants)), {old_name: source}
    return [], {}


def _may_run(mutant: Mutant) -> bool:
    return not mutant.skipped or mutant.runs_if_captured


def _owner(config: Config, file: str) -> Subject | None:
    return next((subject for subject in config.subjects if subject.generates_from(file)), None)


def _edits_any(mutant: Mutant, lines: Mapping[str, set[int]], sources: Mapping[str, Source]) -> bool:
    return any(not lines[edit.file].isdisjoint(sources[edit.file].lines_of(edit)) for edit in mutant.edits)


def _gated_lines(diff: GitDiff, source: Source) -> set[int]:
    """Return a file's changed lines, and all the lines of each function that has lost code."""
    lines = diff.changed_lines(source.file)
    lost = diff.lost_lines(source.file)
    if not lost:
        return lines
    try:
        old_tree, outline = ast.parse(diff.old_text(source.file), FILENAME), Outline(source)
    except UNCOMPILABLE:
        return lines
    for name, old in _outermost_functions(old_tree):
        if lost.isdisjoint(_lines_of(old)):
            continue
        definitions = outline.definitions(name)
        if any(_size(new) < _size(old) for new in definitions):  # reformatting loses lines, but no code
            lines.update(line for new in definitions for line in _lines_of(new))
    return lines


def _outermost_functions(tree: ast.Module) -> Iterator[tuple[str, Function]]:
    """Yield each function that isn't inside another, with its qualified name."""
    pending: list[tuple[str, ast.AST]] = [("", tree)]
    while pending:
        prefix, node = pending.pop()
        if isinstance(node, Function):
            yield prefix + node.name, node
            continue
        if isinstance(node, ast.ClassDef):
            prefix += f"{node.name}."
        pending += [(prefix, child) for child in ast.iter_child_nodes(node)]


def _lines_of(statement: ast.stmt) -> range:
    return range(first_line(statement), last_line(statement) + 1)


def _size(node: ast.AST) -> int:
    return sum(1 for _ in ast.walk(node))


def _changed_entries(diff: GitDiff, files: list[str]) -> list[dict[str, Any]]:
    """Return the entries of these TOML files that are new, edited or gone. Moving to another file is no change."""
    old = _entries_by_content(map(diff.at_ref, files))
    new = _entries_by_content(map(diff.now, files))
    both = old | new
    return [both[content] for content in old.keys() ^ new.keys()]


def _entries_by_content(texts: Iterable[bytes | None]) -> dict[str, dict[str, Any]]:
    entries = {}
    for text in filter(None, texts):
        try:
            document = tomllib.loads(text.decode("utf-8-sig"))
        except ValueError:
            continue  # so every entry of the other version differs
        arrays = (value for value in document.values() if isinstance(value, list))
        for table in (item for array in arrays for item in array if isinstance(item, dict)):
            entry = {key: value for key, value in table.items() if key not in PROSE_KEYS}
            entries[repr(sorted(entry.items()))] = entry
    return entries
