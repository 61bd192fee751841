"""Works out what the targets on a command line name: a subject, a path, a line, a function or a mutant's id."""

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

# Matches `a.py:12`, `a.py:12:5:` as editors print it, and `a.py::name`.
WITHIN_FILE = re.compile(r"(?P<path>.+?\.py)(?::(?P<line>\d{1,9})(?::\d+)?:?|::(?P<name>.+))")


@dataclass(frozen=True)
class Targets:
    """Holds the targets by kind. If there are none at all, they cover everything."""

    subjects: frozenset[str]
    paths: tuple[str, ...]
    lines: tuple[tuple[str, range], ...]  # each with its file
    ids: frozenset[str]  # every other word, which is an error if no mutant turns out to have it

    def __bool__(self) -> bool:
        return bool(self.subjects or self.paths or self.lines or self.ids)

    def cover_file(self, subject: str | None, file: str) -> bool:
        """Say whether the targets take in the whole of a file."""
        return (
            not self or subject in self.subjects or any(layout.is_within(file, path) for path in self.paths)
        )

    def reach_into(self, subject: str, file: str) -> bool:
        """Say whether the targets take in any part of a file. Ids don't count, as an id doesn't say its file."""
        return self.cover_file(subject, file) or any(file == named for named, _ in self.lines)

    def cover(self, mutant: Mutant, source: Source) -> bool:
        """Say whether the targets take in a mutant. `source` is the file of its first edit."""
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
    """Sort the words of a command line into kinds of target. Paths must be relative to the project's root."""
    subject_names = {subject.name for subject in config.subjects}
    subjects, paths, lines, ids = set(), [], [], set()
    for word in words:
        within = WITHIN_FILE.fullmatch(word)
        if word in subject_names:
            subjects.add(word)
        elif word == "." or word in project.folders or word in project.files:
            paths.append(word)
        elif within and (file := within["path"]) in project.files:
            if within["line"]:
                lines.append((file, _single_line(outline(file).source, int(within["line"]))))
            else:
                lines += [(file, span) for span in _lines_of_definitions(outline(file), within["name"])]
        else:
            ids.add(word)
    return Targets(frozenset(subjects), tuple(paths), tuple(lines), frozenset(ids))


def _single_line(source: Source, line: int) -> range:
    if not 1 <= line <= len(source.line_starts):
        raise InputError(f"{source.file} has no line {line}.")
    return range(line, line + 1)


def _lines_of_definitions(outline: Outline, name: str) -> list[range]:
    """Return the lines of each function or class of this name.

    A method may be named without its class, or with pytest's `Class::method`.
    """
    dotted = name.replace("::", ".")
    found = outline.definitions(dotted)
    if not found:
        found = [node for qualified, node in outline.named if qualified.endswith(f".{dotted}")]
    if not found:
        close = difflib.get_close_matches(
            dotted, [qualified for qualified, _ in outline.named], n=1, cutoff=0
        )
        hint = f" The nearest is {close[0]}." if close else ""
        raise InputError(f"{outline.source.file} defines no {dotted}.{hint}")
    return [range(first_line(node), last_line(node) + 1) for node in found]
