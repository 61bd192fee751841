"""A mutant before it has run, and the source that it edits."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from doubleunder.core import edits
from doubleunder.core.edits import Edit
from doubleunder.core.equivalents import Claim
from doubleunder.results import Origin


@dataclass(frozen=True)
class Source:
    file: str  # relative to the project, with forward slashes
    text: str  # with its own line ends
    encoding: str

    @cached_property
    def line_starts(self) -> list[int]:
        return edits.line_starts(self.text)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The offsets that enclose these lines."""
        starts = self.line_starts
        return starts[first - 1], starts[last] if last < len(starts) else len(self.text)

    def shifts_lines(self, edit: Edit) -> bool:
        return len(edits.line_starts(self.text[edit.start : edit.end])) != len(edits.line_starts(edit.text))

    def diff(self, changes: Iterable[Edit]) -> str:
        mark = "\ufeff" if self.encoding == "utf-8-sig" else ""
        return edits.diff(self.file, mark + self.text, mark + edits.apply(self.text, changes))


@dataclass(frozen=True, slots=True)
class Site:
    """Where an edit takes effect: it changes nothing until the code on these lines begins to run.

    The lines are those of a statement, of a function's whole body, or of the whole module.
    """

    file: str
    first: int
    last: int
    at_load: bool  # swapping code can't make the edit. Unless it is contained, its site is the module
    is_contained: bool = False  # it replaces one node, and changes nothing outside that node's statement

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


@dataclass(frozen=True, slots=True)
class Mutant:
    id: str
    name: str
    origin: Origin
    subject: str
    edits: tuple[Edit, ...]
    sites: tuple[Site, ...]  # one for each edited file; none if the mutant doesn't compile
    diff: str
    control: bool = False
    why: str | None = None
    operator: str | None = None
    claim: Claim | None = None
    shifts_lines: bool = False  # the code below the edit gets other line numbers

    @property
    def file(self) -> str:
        return self.edits[0].file


def by_file(changes: Iterable[Edit]) -> dict[str, list[Edit]]:
    grouped: dict[str, list[Edit]] = {}
    for edit in changes:
        grouped.setdefault(edit.file, []).append(edit)
    return grouped


def edited_files(sources: Mapping[str, Source], mutants: Iterable[Mutant]) -> dict[str, bytes]:
    """What to put on disk for these mutants together."""
    grouped = by_file(edit for mutant in mutants for edit in mutant.edits)
    return {
        file: edits.apply(sources[file].text, changes).encode(sources[file].encoding)
        for file, changes in grouped.items()
    }
