"""This module knows how to make each mutant's edit, and which traps tell when a test could notice it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from doubleunder.analysis.footprints import Footprints
from doubleunder.model.mutant import Footprint, Mutant, by_file, edited_files
from doubleunder.mutate.inventory import Inventory
from doubleunder_worker.protocol import Swap, Trap


@dataclass(frozen=True)
class Edits:
    """This makes a mutant's edit in either of two ways: in its files, or in a module that is already loaded."""

    footprints: Mapping[str, Sequence[Footprint]]  # by mutant id, one for each edited file
    on_disk: Callable[[Mutant], dict[str, bytes]]
    in_memory: Callable[[Mutant, Footprint], Swap]

    def traps(self, mutants: Sequence[Mutant]) -> list[Trap]:
        """Return the traps that a survey needs for these mutants, each one once."""
        footprints = (footprint for mutant in mutants for footprint in self.footprints[mutant.id])
        traps = (trap for footprint in footprints for trap in (footprint.reach, footprint.effect))
        return list(dict.fromkeys(traps))


def edits_of(inventory: Inventory) -> Edits:
    """Work out the footprints of an inventory's mutants."""

    @cache
    def footprints(file: str) -> Footprints:
        return Footprints(inventory.effects(file))

    def of(mutant: Mutant) -> list[Footprint]:
        changes = by_file(mutant.edits)
        return [
            footprints(site.file).of(site, changes[site.file], shifts_lines=mutant.shifts_lines)
            for site in mutant.sites
        ]

    def in_memory(mutant: Mutant, footprint: Footprint) -> Swap:
        return footprints(footprint.file).swap(footprint, by_file(mutant.edits)[footprint.file])

    return Edits(
        footprints={mutant.id: of(mutant) for mutant in inventory.mutants},
        on_disk=lambda mutant: edited_files(inventory.sources, [mutant]),
        in_memory=in_memory,
    )
