"""This module knows how to make each mutant's edit, and which traps tell when a test could notice it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from doubleunder.analysis.footprints import footprints_of, swap_for
from doubleunder.model.mutant import Mutant, edited_files
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.protocol import Swap, Trap
from doubleunder_worker.source.places import Footprint


@dataclass(frozen=True)
class Edits:
    """This makes a mutant's edit in either of two ways: in its files, or in a module that is already loaded."""

    footprints: Mapping[str, Sequence[Footprint]]  # by mutant id, one for each edited file
    on_disk: Callable[[Mutant], dict[str, bytes]]
    in_memory: Callable[[Mutant, Footprint], Swap]

    def traps(self, mutants: Sequence[Mutant]) -> list[Trap]:
        """Return the traps that a survey needs for these mutants, each one once."""
        footprints = [footprint for mutant in mutants for footprint in self.footprints[mutant.id]]
        traps = [trap for footprint in footprints for trap in (footprint.reach, footprint.effect)]
        traps += [trap for footprint in footprints for _, trap in footprint.function_starts]
        return list(dict.fromkeys(traps))


def edits_of(python: Interpreter, inventory: Inventory) -> Edits:
    """Work out the footprints of an inventory's mutants, in the tests' Python."""
    return Edits(
        footprints=footprints_of(python, inventory.sources, inventory.mutants),
        on_disk=lambda mutant: edited_files(inventory.sources, [mutant]),
        in_memory=partial(swap_for, python, inventory.sources),
    )
