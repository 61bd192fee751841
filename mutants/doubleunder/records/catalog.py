"""Reads the hand-written mutants from the catalogue, and checks each against today's source."""

import io
import tokenize
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from doubleunder.errors import InputError
from doubleunder.model import ids
from doubleunder.model.diffs import diff_of
from doubleunder.model.edits import overlap
from doubleunder.model.mutant import Mutant, by_file
from doubleunder.project import layout
from doubleunder.project.config import Config, Subject
from doubleunder.project.copy import Project
from doubleunder.project.documents import MAX_FAULTS, Table, read_toml, validate
from doubleunder.project.interpreter import Interpreter
from doubleunder.records.locate import locate_edit
from doubleunder_worker.source.edits import Edit, apply
from doubleunder_worker.source.places import Site
from doubleunder_worker.source.sites import written_site
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Source

FOLDER = "mutants/catalog"
NEAR_MISSES = ("mutants/catalogue", "mutants/catalog.toml", "mutants/catalogue.toml")
MAX_MUTANTS = 10_000


class EditTable(Table):
    """Describes one item of a mutant's `edits`."""

    file: str | None = None
    within: str | None = None
    find: Annotated[str, Field(min_length=1)] | None = None
    replace: str | None = None


class MutantTable(EditTable):
    """Describes one `[[mutant]]` table. With a single edit, it holds that edit's keys itself."""

    name: str = Field(pattern=r"\S")
    edits: list[EditTable] = Field(default=[])
    subject: str | None = None
    why: str | None = None
    expect: Literal["caught", "survived"] = "caught"


class CatalogTable(Table):
    """Describes one file of the catalogue."""

    format: Literal[1] = 1
    mutant: list[MutantTable] = Field(default=[], max_length=MAX_MUTANTS)


def load(config: Config, project: Project, outline: Callable[[str], Outline]) -> list[Mutant]:
    """Return the catalogue's mutants. If any is faulty, raise one error that lists the faults, up to a screenful."""
    mutants, faults = [], []
    files_by_name: dict[str, str] = {}
    for file, table in _tables(project.root):
        try:
            if table.name in files_by_name:
                raise InputError(f"the name is already used in {files_by_name[table.name]}.")
            files_by_name[table.name] = file
            mutants.append(_mutant(table, config, project, outline))
        except InputError as error:
            faults.append(f'{file}: "{table.name}": {error}')
            if len(faults) == MAX_FAULTS:
                faults.append("There may be more.")
                break
    if faults:
        raise InputError("\n".join(faults))
    return mutants


def files(root: Path) -> list[str]:
    """List the catalogue's files. A misplaced catalogue is an error, as the gate would pass without its mutants."""
    for path in NEAR_MISSES:
        if (root / path).exists():
            raise InputError(f"{path} would not be read. Hand-written mutants go in {FOLDER}/*.toml.")
    names = (path.relative_to(root).as_posix() for path in (root / FOLDER).rglob("*"))
    return sorted(name for name in names if name.lower().endswith(".toml") and "/." not in name)


def _tables(root: Path) -> Iterator[tuple[str, MutantTable]]:
    """Yield each mutant's table with the file that it stands in."""
    for file in files(root):
        for table in validate(CatalogTable, read_toml(root, file), file).mutant:
            yield file, table


def _mutant(
    table: MutantTable, config: Config, project: Project, outline: Callable[[str], Outline]
) -> Mutant:
    edits = _edits(table, project, outline)
    first = edits[0]
    subject = _subject(table.subject, first.file, config.subjects)
    is_control = table.expect == "survived"
    by_source = {outline(file).source: own for file, own in by_file(edits).items()}
    return Mutant(
        id=ids.catalog_id(table.name),
        name=table.name,
        origin="catalog",
        subject=subject,
        edits=tuple(edits),
        sites=tuple(
            _site(config.python, source, own, is_control=is_control) for source, own in by_source.items()
        ),
        diff="".join(diff_of(source, own) for source, own in by_source.items()),
        control=is_control,
        why=table.why,
        shifts_lines=any(outline(edit.file).source.shifts_lines(edit) for edit in edits),
        function=outline(first.file).function_at(first.start),
    )


def _edits(table: MutantTable, project: Project, outline: Callable[[str], Outline]) -> list[Edit]:
    if table.edits and (table.find is not None or table.replace is not None):
        raise InputError("give either `find` and `replace`, or `edits`.")
    edits = []
    for entry in table.edits or [table]:
        if entry.find is None or entry.replace is None:
            raise InputError("`find` and `replace` are both required.")
        if entry.find == entry.replace:
            raise InputError("`find` and `replace` are the same.")
        file = _file(project, entry.file or table.file)
        edits.append(locate_edit(outline(file), entry.find, entry.replace, entry.within or table.within))
    if any(overlap(one, other) for one, other in combinations(edits, 2)):
        raise InputError("two of its edits overlap or touch. Make them one.")
    return edits


def _file(project: Project, path: str | None) -> str:
    """Check the value of a `file` key, and return it as the project spells it."""
    if path is None:
        raise InputError("`file` is required.")
    file = layout.relative(project.root, project.root / path.replace("\\", "/"))
    if file is None or file not in project.files:
        raise InputError(f"{path} is not a file of the project.")
    if not file.endswith(".py"):
        raise InputError(f"{path} is not a .py file.")
    return file


def _subject(named: str | None, file: str, subjects: tuple[Subject, ...]) -> str:
    """Return the subject whose suites are to run: the one that is named, or else the one that owns the file."""
    if named is not None:
        owners = [subject for subject in subjects if subject.name == named]
    else:
        owners = [subject for subject in subjects if subject.owns(file) or len(subjects) == 1]
    if not owners:
        names = ", ".join(subject.name for subject in subjects)
        raise InputError(f"set `subject` to the one whose suites should catch it: {names}.")
    return owners[0].name


def _site(python: Interpreter, source: Source, edits: list[Edit], *, is_control: bool) -> Site:
    """Return where the edits to one file take effect. They must compile, and must change something."""
    answer = python.call(written_site, source, edits)
    if isinstance(answer, str):
        raise InputError(f"{source.file} doesn't compile with the edit: {answer}")
    if answer.changes_tree:
        return answer.site
    # A test can read a comment through `inspect.getsource`, so taking one away is a real edit.
    lost_comments = _comments(source.text) - _comments(apply(source.text, edits))
    if is_control or not lost_comments:
        raise InputError(f"the edit leaves the syntax tree of {source.file} as it was.")
    return answer.site


def _comments(text: str) -> Counter[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return Counter(token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT)
