"""Defines a mutant as it is before it has run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from doubleunder.model.equivalents import Claim
from doubleunder.model.results import OperatorSet, Origin, Rule
from doubleunder_worker.source.edits import Edit, apply
from doubleunder_worker.source.places import Site
from doubleunder_worker.source.text import Source


@dataclass(frozen=True, slots=True)
class Mutant:
    """Describes one change to the source that the tests should notice. It may be generated or hand-written."""

    id: str
    name: str
    origin: Origin
    subject: str
    edits: tuple[Edit, ...]
    sites: tuple[Site, ...]  # one for each edited file, or none if the mutant doesn't compile
    diff: str
    has_twin: bool = False  # another mutant makes the same edit to an identical statement of its function
    control: bool = False  # it changes no behaviour, and must survive
    why: str | None = None  # the decision that a hand-written mutant undoes
    operator: str | None = None
    claim: Claim | None = None  # how the equivalents file would identify a generated mutant
    shifts_lines: bool = False  # the code below the edit gets other line numbers
    operator_set: OperatorSet | None = None
    function: str | None = None  # the qualified name of the function around the first edit
    skipped: Rule | None = None  # the rule that keeps it from running
    runs_if_captured: bool = (
        False  # it edits a logging call, and runs if a test that captures logs reaches that
    )

    @property
    def file(self) -> str:
        return self.edits[0].file


def by_file(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    grouped: dict[str, list[Edit]] = {}
    for edit in edits:
        grouped.setdefault(edit.file, []).append(edit)
    return grouped


def edited_files(sources: Mapping[str, Source], mutants: Iterable[Mutant]) -> dict[str, bytes]:
    """Return the content of each edited file, with all these mutants made together."""
    grouped = by_file(edit for mutant in mutants for edit in mutant.edits)
    return {
        file: apply(sources[file].text, edits).encode(sources[file].encoding)
        for file, edits in grouped.items()
    }
