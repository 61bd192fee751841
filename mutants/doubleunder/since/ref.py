"""The half of `--since` that runs at the ref: what the changed tests used to check, and what survived there."""

import contextlib
import posixpath
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from doubleunder import assemble, pipeline
from doubleunder.engine import Assignment, StepSet, SurveyedSuite, Workspace
from doubleunder.errors import BaselineError, IncompleteError, InputError
from doubleunder.model import gate
from doubleunder.model.ids import squeeze
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Results, Scope
from doubleunder.mutate.inventory import Inventory, Recalled
from doubleunder.pipeline import Options
from doubleunder.project import pytest_settings, settings
from doubleunder.project.config import Config
from doubleunder.report import wording
from doubleunder.report.progress import Progress
from doubleunder.since import changed_tests, static_reach
from doubleunder.since.changed_tests import EVERY_TEST, Named
from doubleunder.since.git_diff import Changes
from doubleunder_worker.source.text import Source

LOG = "since.log"


class Ref:
    """The project as it was. Mutants go in and come out under the ids that they have now."""

    def __init__(self, config: Config, options: Options, progress: Progress) -> None:
        assert options.scope.since is not None
        self.config, self.options, self.progress = config, options, progress
        self.name, self.changes = options.scope.since, Changes(config.root, options.scope.since)
        self.words: Named | None = None  # what the changed tests name

    def formerly_checked(self) -> dict[str, str]:
        """By id, the file of each mutant that a test which has since changed could notice."""
        if not (tests := self._changed_tests()):
            return {}
        shown = (
            "any test" if EVERY_TEST in tests else ", ".join(tests[:3]) + (" and more" if tests[3:] else "")
        )
        self.progress.say(f"The change may weaken {shown}. Finding what that checked at {self.name}.")
        files = tuple(dict.fromkeys(test.partition("::")[0] for test in tests))
        # A test that needs others fails alone, and then its file or its whole suite must do.
        for only in () if EVERY_TEST in tests else dict.fromkeys([tuple(tests), files]):
            with contextlib.suppress(BaselineError, InputError):
                return self._at_ref(self._noticed, only=only)
        return self._in_whole_suites(self._noticed)

    def with_inherited(self, results: Results, recalled: Recalled) -> Results:
        """Excuses each mutant that is outside the changed code, and survived at the ref too."""
        failing = {each.id for each in results.problems if each.kind in ("survivor", "equivalent-lapsed")}
        if not failing:
            return results
        now = self._inventory_now(replace(self.options.scope, shard=None), recalled)
        if not (
            doubted := {each.id: each.file for each in now.mutants if each.id in failing & now.unchanged}
        ):
            return results
        self.progress.say(
            f"Trying {wording.plural(len(doubted), 'survivor')} of unchanged code at {self.name}."
        )
        old = self._in_whole_suites(self._survivors, among=doubted)
        mutants = tuple(replace(each, inherited=True) if each.id in old else each for each in results.mutants)
        return gate.regated(replace(results, mutants=mutants))

    def _changed_tests(self) -> list[str]:
        changes, config = self.changes, self.config
        if any(changes.at_ref(file) for file in sorted({*changes.files} - {*self._relevant()})):
            pipeline.learn_needs(config, self.options, self.progress, config.subjects)
        versions = {
            file: (changes.at_ref(file) or b"", changes.now(file) or b"") for file in self._relevant()
        }
        changed = {
            file: pair for file, pair in versions.items() if pair[0].splitlines() != pair[1].splitlines()
        }
        if any(
            pytest_settings.said_in(file, old) != pytest_settings.said_in(file, new)
            for file, (old, new) in changed.items()
        ):
            return [EVERY_TEST]
        project = pipeline.survey_of(config)
        files = {
            file for file in (*project.files, *project.around, *changed) if changed and file.endswith(".py")
        }
        support = {
            file: text
            for file in files
            if (config.is_test(file) or not any(each.owns(file) for each in config.subjects))
            and (text := changes.at_ref(file))
        }
        patterns = {pattern for subject in config.subjects for pattern in subject.test_patterns}
        tests = sorted(changed_tests.affected(support, changed, patterns))
        self.words = changed_tests.named_by(tests, support, patterns)
        return tests

    def _relevant(self) -> Iterator[str]:
        """The changed files but for those in parts of the repository that no suite is known to use."""
        project = pipeline.survey_of(self.config)
        folders = {"", *project.folders, *map(posixpath.dirname, project.around)}
        for file in self.changes.files:
            is_borrowed = any(f"{file}/".startswith(f"{link}/") for link in project.borrowed)
            if not file.startswith("../") or (
                not is_borrowed and (posixpath.dirname(file) in folders or self.changes.now(file) is None)
            ):
                yield file

    def _noticed(self, workspace: Workspace, inventory: Inventory, assignment: Assignment) -> list[Mutant]:
        """Those that run only before the tests are tried, if the tests rely on their code, and kept if caught.

        So are all, where the tests are declared independent, as no other can then have caught one in their place.
        """
        found: list[Mutant] = []
        tried: list[tuple[str, Mutant]] = []

        def choose(column: SurveyedSuite) -> list[Mutant]:
            steps = {each: column.steps_noticing(each) for each in column.mutants}
            in_tests = [each for each, own in steps.items() if own - column.map.setup]
            found.extend([] if column.is_independent else in_tests)
            taken = set(found)
            relied_on = self._relied_on(inventory, column)
            chosen = [each for each in in_tests if each not in taken] + [
                each
                for each, own in steps.items()
                if own and not own - column.map.setup and each not in taken and relied_on(each)
            ]
            tried.extend((column.suite.name, each) for each in chosen)
            return chosen

        assignment = replace(assignment, choose=choose)
        cells = pipeline.fill_matrix(workspace, inventory, assignment, _Counting(self.progress)).cells
        return found + [
            each for suite, each in tried if cells[each.id][suite].result not in ("missed", "unreached")
        ]

    def _relied_on(self, inventory: Inventory, column: SurveyedSuite) -> Callable[[Mutant], bool]:
        if self.words is None:
            return lambda _: True
        by_tests: dict[str, set[int]] = {}
        for mutant in column.mutants:
            for site, footprint in zip(mutant.sites, column.edits.footprints[mutant.id], strict=True):
                if column.map.hits.get(footprint.reach, StepSet()) & column.map.tests:
                    by_tests.setdefault(site.file, set()).update(site.lines)
        outlines = {file: inventory.outline(file) for file in column.baseline.target.files}
        lines = static_reach.relied_on(outlines, self.words, column.baseline.lines_run, by_tests)
        return lambda mutant: any(
            not lines[edit.file].isdisjoint(inventory.sources[edit.file].lines_of(edit))
            for edit in mutant.edits
        )

    def _survivors(self, workspace: Workspace, inventory: Inventory, assignment: Assignment) -> list[Mutant]:
        assignment = replace(assignment, first_catch=True)
        filled = pipeline.fill_matrix(workspace, inventory, assignment, _Counting(self.progress))
        verdicts = {
            each: assemble.judged(each, filled.cells[each.id], inventory).verdict
            for each in inventory.mutants
        }
        return [each for each, verdict in verdicts.items() if verdict == "survived"]

    def _in_whole_suites(self, ask: "Question", among: Collection[str] | None = None) -> dict[str, str]:
        """Tests that failed at the ref checked nothing, so it goes on without them."""
        failed = set[str]()
        while True:
            try:
                return self._at_ref(ask, among=among, without=tuple(sorted(failed)))
            except (BaselineError, InputError) as error:
                if isinstance(error, BaselineError) and not failed.issuperset(error.failed):
                    failed.update(error.failed)
                    continue
                reason = str(error).partition("\nTo go on")[0]
                raise IncompleteError(
                    f"{reason}\nThat was at {self.name}, so there is no telling what the changed tests used to "
                    "catch. Run the gate without --since."
                ) from error

    def _at_ref(
        self,
        ask: "Question",
        *,
        among: Collection[str] | None = None,
        only: tuple[str, ...] = (),
        without: tuple[str, ...] = (),
    ) -> dict[str, str]:
        """`among` narrows the mutants, and `only` and `without` the tests."""
        options, scope = self.options, self.options.scope

        def attempt() -> dict[str, str]:
            with pipeline.prepared(self.config, options, log_name=LOG) as workspace:
                contents = {file: self.changes.at_ref(file) for file in self._relevant()}
                project = workspace.pristine.with_contents(contents)
                then = settings.load(
                    project.root, scope.pytest_arguments, top=project.top, python=workspace.config.python
                )
                config = replace(then, root=self.config.root, top=self.config.top, ignore=self.config.ignore)
                workspace = replace(workspace, config=config, pristine=project)
                whole = pipeline.take_inventory(config, project, Scope(only=scope.only), jobs=options.jobs)
                now = self._successors(whole)
                chosen = tuple(
                    each
                    for each in whole.mutants
                    if each.id in now and (among is None or now[each.id].id in among)
                )
                names = {each.subject for each in chosen}
                subjects = tuple(each for each in whole.subjects if each.name in names)
                inventory = replace(whole, mutants=chosen, subjects=subjects)
                assignment = Assignment(options.engine, scope.independent_tests, only=only, without=without)
                return {now[each.id].id: now[each.id].file for each in ask(workspace, inventory, assignment)}

        return pipeline.with_all_it_needs(self.config, attempt)

    def _successors(self, then: Inventory) -> dict[str, Mutant]:
        """By its id then, what each mutant is now, unless its line has changed or gone.

        An id changes with its file's name, its function's, its statement and its twins, so this goes by place.
        """
        changes, subjects = self.changes, self.config.subjects
        changed = (file for file in changes.files if file in changes.old_names or changes.touch(file))
        renamed = {
            changes.old_names.get(file, file): file
            for file in changed
            if file not in changes.old_names.values()
        }
        files = tuple(
            new
            for old, new in renamed.items()
            if old in then.sources and changes.now(new) and any(each.generates_from(new) for each in subjects)
        )
        at: dict[object, Mutant] = {}
        if files:
            now = self._inventory_now(Scope(files, "generated"), None)
            at = {(each.file, *_place(each, now.sources[each.file])): each for each in now.mutants}

        def successor(mutant: Mutant) -> Mutant | None:
            if mutant.origin == "catalog" or mutant.file not in renamed:
                return mutant
            file, (line, edit) = renamed[mutant.file], _place(mutant, then.sources[mutant.file])
            return at.get((file, changes.new_number(file, line), edit))

        return {each.id: found for each in then.mutants if (found := successor(each))}

    def _inventory_now(self, scope: Scope, recalled: Recalled | None) -> Inventory:
        return pipeline.take_inventory(self.config, pipeline.survey_of(self.config), scope, recalled=recalled)


Question = Callable[[Workspace, Inventory, Assignment], list[Mutant]]


class _Counting(Progress):
    """Shows how far the work at the ref has come, but none of its findings, which are of other code."""

    def __init__(self, shown: Progress) -> None:
        self.counting, self.waiting = shown.counting, shown.waiting  # type: ignore[method-assign]


def _place(mutant: Mutant, source: Source) -> tuple[int, object]:
    """The line of its edit, and what tells it from the others there."""
    edit = mutant.edits[0]
    line, column = source.position(edit.start)
    return line, (column, squeeze(source.text[edit.start : edit.end]), edit.text.replace("\r", ""))
