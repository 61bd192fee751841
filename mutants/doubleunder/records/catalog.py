"""Hand-written mutants, read from the catalogue and checked against today's source."""

import ast
import difflib
import io
import tokenize
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from doubleunder.analysis.sites import Effects
from doubleunder.analysis.syntax import FILENAME, UNCOMPILABLE, Outline, first_line, last_line
from doubleunder.errors import InputError
from doubleunder.model import edits, ids
from doubleunder.model.edits import Edit
from doubleunder.model.mutant import Mutant, Site, by_file
from doubleunder.project import layout
from doubleunder.project.config import Subject
from doubleunder.project.copy import Project
from doubleunder.project.documents import MAX_FAULTS, Table, read_toml, validate

FOLDER = "mutants/catalog"
NEAR_MISSES = ("mutants/catalogue", "mutants/catalog.toml", "mutants/catalogue.toml")
MAX_MUTANTS = 10_000
MAX_NEAREST_LINES = 10


class EditTable(Table):
    file: str | None = None
    within: str | None = None
    find: Annotated[str, Field(min_length=1)] | None = None
    replace: str | None = None


class MutantTable(EditTable):
    name: str = Field(pattern=r"\S")
    edits: list[EditTable] = Field(default=[])
    subject: str | None = None
    why: str | None = None
    expect: Literal["caught", "survived"] = "caught"


class CatalogTable(Table):
    format: Literal[1] = 1
    mutant: list[MutantTable] = Field(default=[], max_length=MAX_MUTANTS)


def load(project: Project, subjects: tuple[Subject, ...], effects: Callable[[str], Effects]) -> list[Mutant]:
    """The catalogue's faults are reported together, up to a screenful."""
    mutants, faults = [], []
    named_in: dict[str, str] = {}
    for file, table in _tables(project.root):
        try:
            if table.name in named_in:
                raise InputError(f"the name is already used in {named_in[table.name]}.")
            named_in[table.name] = file
            mutants.append(_mutant(table, project, subjects, effects))
        except InputError as error:
            faults.append(f'{file}: "{table.name}": {error}')
            if len(faults) == MAX_FAULTS:
                faults.append("There may be more.")
                break
    if faults:
        raise InputError("\n".join(faults))
    return mutants


def files(root: Path) -> list[str]:
    """Passing over a file that was meant for the catalogue would let the gate pass without it."""
    if misplaced := next((path for path in NEAR_MISSES if (root / path).exists()), None):
        raise InputError(f"{misplaced} would not be read. Hand-written mutants go in {FOLDER}/*.toml.")
    names = (path.relative_to(root).as_posix() for path in (root / FOLDER).rglob("*"))
    return sorted(name for name in names if name.lower().endswith(".toml") and "/." not in name)


def _tables(root: Path) -> Iterator[tuple[str, MutantTable]]:
    for file in files(root):
        yield from ((file, table) for table in validate(CatalogTable, read_toml(root, file), file).mutant)


def _mutant(
    table: MutantTable, project: Project, subjects: tuple[Subject, ...], effects: Callable[[str], Effects]
) -> Mutant:
    if table.edits and (table.find is not None or table.replace is not None):
        raise InputError("give either `find` and `replace`, or `edits`.")
    changes = []
    for entry in table.edits or [table]:
        if entry.find is None or entry.replace is None:
            raise InputError("`find` and `replace` are both required.")
        if entry.find == entry.replace:
            raise InputError("`find` and `replace` are the same.")
        outline = effects(_file(project, entry.file or table.file)).outline
        changes.append(_edit(outline, entry.find, entry.replace, entry.within or table.within))
    if any(edits.overlap(one, other) for one, other in combinations(changes, 2)):
        raise InputError("two of its edits overlap or touch. Make them one.")
    grouped, is_control = by_file(changes), table.expect == "survived"
    return Mutant(
        id=ids.catalog_id(table.name),
        name=table.name,
        origin="catalog",
        subject=_subject(table.subject, changes[0].file, subjects),
        edits=tuple(changes),
        sites=tuple(_site(effects(file), own, is_control=is_control) for file, own in grouped.items()),
        diff="".join(effects(file).source.diff(own) for file, own in grouped.items()),
        control=is_control,
        why=table.why,
        shifts_lines=any(effects(edit.file).source.shifts_lines(edit) for edit in changes),
        function=effects(changes[0].file).outline.function_at(changes[0].start),
    )


def _file(project: Project, path: str | None) -> str:
    if path is None:
        raise InputError("`file` is required.")
    file = layout.relative(project.root, project.root / path.replace("\\", "/"))
    if file is None or file not in project.files:
        raise InputError(f"{path} is not a file of the project.")
    if not file.endswith(".py"):
        raise InputError(f"{path} is not a .py file.")
    return file


def _subject(named: str | None, file: str, subjects: tuple[Subject, ...]) -> str:
    if named is not None:
        owners = [subject for subject in subjects if subject.name == named]
    else:
        owners = [subject for subject in subjects if subject.owns(file) or len(subjects) == 1]
    if not owners:
        names = ", ".join(subject.name for subject in subjects)
        raise InputError(f"set `subject` to the one whose suites should catch it: {names}.")
    return owners[0].name


def _edit(outline: Outline, find: str, replace: str, within: str | None) -> Edit:
    source = outline.source
    regions = _regions(outline, within)
    spans = [
        (start, end)
        for start, end in edits.occurrences(source.text, find)
        if any(low <= start and end <= high for low, high in regions)
    ]
    place = f"{within} in {source.file}" if within else source.file
    if not spans:
        raise InputError(f"`find` matches nothing in {place}.{_nearest(outline, regions, find)}")
    if len(spans) > 1:
        lines = ", ".join(str(source.position(start)[0]) for start, _ in spans[:10])
        raise InputError(
            f"`find` matches {len(spans)} times in {place} (lines {lines}). Lengthen it, or use `within`."
        )
    [(start, end)] = spans
    return edits.narrowest(
        source.file, start, source.text[start:end], edits.with_line_ends_of(source.text, replace)
    )


def _regions(outline: Outline, within: str | None) -> list[tuple[int, int]]:
    if within is None:
        return [(0, len(outline.source.text))]
    found = outline.definitions(within)
    if not found:
        close = difflib.get_close_matches(within, [name for name, _ in outline.named], n=1, cutoff=0)
        hint = f" The nearest is {close[0]}." if close else ""
        raise InputError(f"{outline.source.file} defines no {within}.{hint}")
    return [outline.source.span(first_line(statement), last_line(statement)) for statement in found]


def _nearest(outline: Outline, regions: list[tuple[int, int]], find: str) -> str:
    """The passage that holds the most of `find`. By similarity, a short stray line would beat a long right one."""
    source, lines = outline.source, find.strip().splitlines()[:MAX_NEAREST_LINES]
    wanted = _trigrams("".join(lines))
    passages = [
        (line, source.text[start : source.span(line, line + len(lines) - 1)[1]].rstrip())
        for line, start in enumerate(source.line_starts, 1)
        if any(low <= start < high for low, high in regions)
    ]
    shared = {(line, passage): len(wanted & _trigrams(passage)) for line, passage in passages}
    if not any(shared.values()):
        return ""
    line, passage = max(shared, key=lambda each: (shared[each], -len(each[1])))
    return f" The nearest is at line {line}:" + "".join(f"\n  | {text}" for text in passage.splitlines())


def _trigrams(code: str) -> set[str]:
    text = ids.squeeze(code)
    return {text[start : start + 3] for start in range(len(text) - 2)}


def _site(effects: Effects, changes: list[Edit], *, is_control: bool) -> Site:
    source = effects.source
    text = edits.apply(source.text, changes)
    try:
        text.encode(source.encoding)
        site = effects.site(changes, one_node=False)
        unchanged = ast.dump(ast.parse(text, FILENAME)) == effects.outline.dump
    except UNCOMPILABLE as error:
        raise InputError(
            f"{source.file} doesn't compile with the edit: {error}".replace(f"{FILENAME}, ", "")
        ) from error
    # A test can read a comment, through `inspect.getsource`, so taking one away is a real edit.
    if unchanged and (is_control or not _comments(source.text) - _comments(text)):
        raise InputError(f"the edit leaves the syntax tree of {source.file} as it was.")
    return site


def _comments(text: str) -> Counter[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return Counter(token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT)
