"""Keeps track of which test files reach each function, so that a round can leave the others out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from doubleunder.model.mutant import Mutant

Place = tuple[str, str | None]  # a source file, and a function in it; None stands for the rest of the file


class TestsByFunction:
    """Holds what runs have shown so far. It goes by function, since an edit gives mutants new ids."""

    def __init__(self) -> None:
        self._test_files: dict[Place, set[str]] = defaultdict(set)
        # The places for which a run of the whole suite has shown which tests reach them.
        self._known: set[Place] = set()
        # The source files for all of whose mutants a run of the whole suite has shown which tests reach them.
        self._surveyed: set[str] = set()

    def add_whole_run(self, mutants: Sequence[Mutant], reaching: Mapping[str, set[str]]) -> None:
        """Record which test files reach these mutants, as found by running a whole suite.

        `mutants` are all those of some source files. `reaching` has the test files, by mutant id.
        """
        seen = [mutant for mutant in mutants if mutant.id in reaching]
        for mutant in seen:
            self.add(mutant, reaching[mutant.id])
            self._known.add(_place(mutant))
        incomplete = {mutant.file for mutant in mutants if mutant.sites and _place(mutant) not in self._known}
        self._surveyed |= {mutant.file for mutant in seen} - incomplete

    def add(self, mutant: Mutant, test_files: Iterable[str]) -> None:
        """Note that these test files reach a mutant's function."""
        self._test_files[_place(mutant)].update(test_files)

    def is_unknown(self, mutant: Mutant) -> bool:
        """Say whether the whole suite must run to find the tests for this mutant."""
        is_known_function = mutant.function is not None and _place(mutant) in self._known
        return not is_known_function and mutant.file not in self._surveyed

    def test_files(self, mutant: Mutant) -> set[str]:
        """Return the test files to try a mutant against.

        For a new function, or code that runs at import, they are those that reach anything in its file.
        """
        if mutant.function and self._test_files[_place(mutant)]:
            return self._test_files[_place(mutant)]
        in_file = (tests for (file, _), tests in self._test_files.items() if file == mutant.file)
        return set().union(*in_file)


def _place(mutant: Mutant) -> Place:
    return mutant.file, mutant.function
