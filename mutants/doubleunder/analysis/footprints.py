"""Asks the tests' Python for the traps and the swaps of the mutants that are about to run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from doubleunder.model.mutant import Mutant, by_file
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.protocol import Swap
from doubleunder_worker.source.footprints import EditsAtSite, footprints, swap
from doubleunder_worker.source.places import Footprint
from doubleunder_worker.source.text import Source


def footprints_of(
    python: Interpreter, sources: Mapping[str, Source], mutants: Sequence[Mutant]
) -> dict[str, list[Footprint]]:
    """Return each mutant's footprints by its id, one for each of its sites. This takes one call for each file."""
    wanted: dict[str, dict[str, EditsAtSite]] = defaultdict(dict)  # by file, and then by id
    for mutant in mutants:
        edits = by_file(mutant.edits)
        for site in mutant.sites:
            wanted[site.file][mutant.id] = EditsAtSite(site, tuple(edits[site.file]), mutant.shifts_lines)
    found: dict[str, dict[str, Footprint]] = {}
    for file, by_id in wanted.items():
        answers = python.call(footprints, sources[file], list(by_id.values()))
        found[file] = dict(zip(by_id, answers, strict=True))
    return {mutant.id: [found[site.file][mutant.id] for site in mutant.sites] for mutant in mutants}


def swap_for(
    python: Interpreter, sources: Mapping[str, Source], mutant: Mutant, footprint: Footprint
) -> Swap:
    """Return the instructions for making a mutant's edits to one file in the loaded module."""
    return python.call(swap, sources[footprint.file], footprint, by_file(mutant.edits)[footprint.file])
