"""What the targets on a command line name: a subject, a path, a line, a function or an id."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from doubleunder.errors import InputError
from doubleunder.model.mutant import Mutant
from doubleunder.project import layout
from doubleunder.project.config import Config
from doubleunder.project.copy import Project
from doubleunder_worker.source.syntax import Outline, first_line, last_line
from doubleunder_worker.source.text import Source

WITHIN_FILE = re.compile(r"(?P<path>.+?\.py)(?::(?P<line>\d{1,9})(?::\d+)?:?|::(?P<name>.+))")


@dataclass(frozen=True)
class Targets:
    """With none at all, they cover everything."""

    subjects: frozenset[str]
    paths: tuple[str, ...]
    lines: tuple[tuple[str, range], ...]
    ids: frozenset[str]  # or words that name nothing

    def __bool__(self) -> bool:
        return bool(self.subjects or self.paths or self.lines or self.ids)

    def cover_file(self, subject: str | None, file: str) -> bool:
        return (
            not self or subject in self.subjects or any(layout.is_within(file, path) for path in self.paths)
        )

    def reach_into(self, subject: str, file: str) -> bool:
        """Apart from the ids."""
        return self.cover_file(subject, file) or any(file == own for own, _ in self.lines)

    def cover(self, mutant: Mutant, source: Source) -> bool:
        if mutant.id in self.ids or self.cover_file(mutant.subject, mutant.file):
            return True
        edited = source.lines_of(mutant.edits[0])
        return any(
            file == mutant.file and edited[0] <= lines[-1] and lines[0] <= edited[-1]
            for file, lines in self.lines
        )


def parse(
    words: Iterable[str], config: Config, project: Project, outline: Callable[[str], Outline]
) -> Targets:
    names = {subject.name for subject in config.subjects}
    subjects, paths, lines, ids = set(), [], [], set()
    for word in words:
        inner = WITHIN_FILE.fullmatch(word)
        if word in names:
            subjects.add(word)
        elif word == "." or word in project.folders or word in project.files:
            paths.append(word)
        elif inner and inner["path"] in project.files:
            lines += [
                (inner["path"], each) for each in _lines(outline(inner["path"]), inner["line"], inner["name"])
            ]
        else:
            ids.add(word)
    return Targets(frozenset(subjects), tuple(paths), tuple(lines), frozenset(ids))


def _lines(outline: Outline, line: str | None, name: str | None) -> list[range]:
    """A method may go without its class's name, and pytest's `Class::method` will do."""
    file = outline.source.file
    if line:
        if not 1 <= int(line) <= len(outline.source.line_starts):
            raise InputError(f"{file} has no line {line}.")
        return [range(int(line), int(line) + 1)]
    dotted = str(name).replace("::", ".")
    found = outline.definitions(dotted) or [node for own, node in outline.named if own.endswith(f".{dotted}")]
    if not found:
        close = difflib.get_close_matches(dotted, [own for own, _ in outline.named], n=1, cutoff=0)
        raise InputError(f"{file} defines no {dotted}." + (f" The nearest is {close[0]}." if close else ""))
    return [range(first_line(node), last_line(node) + 1) for node in found]
