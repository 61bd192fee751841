"""A mutant before it has run, and the source that it edits."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

from doubleunder.model import edits
from doubleunder.model.edits import Edit
from doubleunder.model.equivalents import Claim
from doubleunder.model.results import OperatorSet, Origin, Rule
from doubleunder_worker.protocol import Trap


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

    def lines_of(self, edit: Edit) -> range:
        return range(self.position(edit.start)[0], self.position(max(edit.start, edit.end - 1))[0] + 1)

    def shifts_lines(self, edit: Edit) -> bool:
        return len(edits.line_starts(self.text[edit.start : edit.end])) != len(edits.line_starts(edit.text))

    def diff(self, changes: Iterable[Edit]) -> str:
        """Looks only at the lines around the changes, so its cost doesn't grow with the file."""
        changes, starts = sorted(changes), self._git_line_starts
        above = max(bisect_right(starts, changes[0].start) - 2 - edits.CONTEXT_LINES, 0)
        start, last = starts[above], bisect_right(starts, changes[-1].end)
        mark = "\ufeff" if self.encoding == "utf-8-sig" and not above else ""
        moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in changes]
        margin = edits.CONTEXT_LINES
        while True:
            end = starts[min(last + margin, len(starts) - 1)]
            text = self.text[start:end]
            shown = edits.diff(self.file, mark + text, mark + edits.apply(text, moved), above + 1)
            # Among repeated lines a change drifts down, and may use up the context below it.
            below = shown.rsplit("\n", edits.CONTEXT_LINES + 1)[1:-1]
            if end == len(self.text) or all(line.startswith(" ") for line in below):
                return shown
            margin *= 2

    @cached_property
    def _git_line_starts(self) -> list[int]:
        """And then the end of the text."""
        return [0, *accumulate(map(len, edits.git_lines(self.text)))]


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
class Footprint:
    """How a session can come to notice the edit at one site."""

    reach: Trap  # the edited code runs
    effect: Trap  # the edit makes no difference until this fires
    swap: Literal["code", "default"] | None  # what to replace in a loaded module, if that can be done
    shifts_lines: bool

    @property
    def file(self) -> str:
        return self.reach.file


@dataclass(frozen=True, slots=True)
class Mutant:
    id: str
    name: str
    origin: Origin
    subject: str
    edits: tuple[Edit, ...]
    sites: tuple[Site, ...]  # one for each edited file; none if the mutant doesn't compile
    diff: str
    has_twin: bool = False  # another has the same edit in a like statement of its function
    control: bool = False
    why: str | None = None
    operator: str | None = None
    claim: Claim | None = None
    shifts_lines: bool = False  # the code below the edit gets other line numbers
    operator_set: OperatorSet | None = None
    function: str | None = None  # the qualified name of the one around the first edit
    skipped: Rule | None = None  # the rule that keeps it from running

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
