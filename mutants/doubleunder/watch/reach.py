"""This module keeps track of which test files reach each function, so that a round can leave the others out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from doubleunder.model.mutant import Mutant
from doubleunder_worker.protocol import STARTUP

Place = tuple[str, str | None]  # a source file, and a function in it; None stands for the rest of the file


class TestsByFunction:
    """This holds what runs have shown so far. It goes by function, since an edit gives mutants new ids."""

    def __init__(self) -> None:
        self._test_files: dict[Place, set[str]] = defaultdict(
            set
        )  # with STARTUP, if the place runs at import
        self._known: set[Place] = set()  # a run of the whole suite has had a mutant there
        self._surveyed: set[str] = set()  # source files in which every place is known

    def add_whole_run(self, mutants: Sequence[Mutant], reaching: Mapping[str, set[str]]) -> None:
        """Take in what whole suites have shown of all the mutants of some files. `reaching` is by mutant id."""
        seen = [mutant for mutant in mutants if mutant.id in reaching]
        for mutant in seen:
            self.add(mutant, reaching[mutant.id])
            self._known.add(_place(mutant))
        incomplete = {mutant.file for mutant in mutants if mutant.sites and _place(mutant) not in self._known}
        self._surveyed |= {mutant.file for mutant in seen} - incomplete

    def add(self, mutant: Mutant, test_files: Iterable[str]) -> None:
        """Note that these test files reach a mutant's function."""
        self._test_files[_place(mutant)].update(test_files)

    def forget_moved_tests(self, files: Iterable[str]) -> None:
        """Forget each place that a test file reached which is not among these files, as it may have a new name."""
        present = {*files, STARTUP}
        for place in [place for place, tests in self._test_files.items() if tests - present]:
            del self._test_files[place]
            self._known.discard(place)
            self._surveyed.discard(place[0])

    def is_unknown(self, mutant: Mutant) -> bool:
        """Say whether the whole suite must run to find the tests for this mutant."""
        is_known_function = mutant.function is not None and _place(mutant) in self._known
        return not is_known_function and mutant.file not in self._surveyed

    def test_files(self, mutant: Mutant, every_test_file: set[str]) -> set[str]:
        """Return the test files to try a mutant against.

        For a new function, or code that runs at import, they are those that reach anything in its file. If the file
        runs only at import, as one of constants does, any test may depend on it.
        """
        if mutant.function and (own := self._test_files[_place(mutant)] - {STARTUP}):
            return own
        in_file = set().union(
            *(tests for (file, _), tests in self._test_files.items() if file == mutant.file)
        )
        return every_test_file if in_file == {STARTUP} else in_file - {STARTUP}


def _place(mutant: Mutant) -> Place:
    return mutant.file, mutant.function
