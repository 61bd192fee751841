"""Adds the steps of `--since` to a run: choosing the mutants before it, and excusing old survivors after it."""

from dataclasses import replace

from doubleunder import pipeline
from doubleunder.errors import IncompleteError
from doubleunder.model import gate
from doubleunder.model.results import Results
from doubleunder.pipeline import Options
from doubleunder.project.config import Config
from doubleunder.report import numbers
from doubleunder.report.progress import Progress
from doubleunder.since.changed_mutants import find_change
from doubleunder.since.changed_tests import ChangedTests
from doubleunder.since.git_diff import GitDiff
from doubleunder.since.retest import mutants_to_retest
from doubleunder.since.versions import BrokenRefError, Versions


class Ref:
    """Compares the project with a git ref, for one run."""

    def __init__(self, config: Config, options: Options, progress: Progress) -> None:
        assert options.scope.since is not None
        self._config, self._progress = config, progress
        self._diff = GitDiff(config.root, options.scope.since)
        self._versions = Versions(config, options, self._diff, progress)
        self.change = find_change(config, self._diff, options.scope, options.jobs)

    def to_retest(self) -> dict[str, str]:
        """Return the mutants that a change to the tests may have left unchecked: each one's file, by its id."""
        project = pipeline.files_of(self._config)
        changed = ChangedTests(self._diff, self._config, (*project.files, *project.around))
        ids = mutants_to_retest(changed, self._versions, self._diff.ref, self._progress)
        if not ids:
            return {}
        return {mutant.id: mutant.file for mutant in self._versions.inventory.mutants if mutant.id in ids}

    def with_inherited(self, results: Results) -> Results:
        """Excuse each survivor that the change didn't touch, if it survived at the ref too."""
        failing = {
            problem.id for problem in results.problems if problem.kind in ("survivor", "equivalent-lapsed")
        }
        untouched = {
            mutant.id for mutant in results.mutants if mutant.id in failing
        } - self.change.mutants.keys()
        if not untouched:
            return results
        ref = self._diff.ref
        self._progress.say(f"Trying {numbers.plural(len(untouched), 'survivor')} of unchanged code at {ref}.")
        try:
            inherited = self._versions.survivors_at_ref(untouched)
        except BrokenRefError as error:
            raise IncompleteError(
                f"{error}\nThat was at {ref}, so there is no telling which survivors are new. "
                "Run the gate without --since."
            ) from error
        mutants = tuple(replace(mutant, inherited=mutant.id in inherited) for mutant in results.mutants)
        return gate.regated(replace(results, mutants=mutants))
