"""Gathers everything that a run is about: the subjects, mutants and records of survivors within its scope."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from doubleunder.analysis.parsing import parse, read_source
from doubleunder.errors import InputError
from doubleunder.model import equivalents, sampling
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Exemption, Problem, Scope
from doubleunder.mutate import targets, unmutated
from doubleunder.mutate.generate import Generated
from doubleunder.project.config import Config, Subject
from doubleunder.project.copy import Project
from doubleunder.records import catalog, equivalents_file, known
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Source

Generator = Callable[[list[tuple[Subject, Source]]], list[Generated]]
# Maps the ids of some mutants to their files. An id alone doesn't say which file to generate mutants from.
FilesById = Mapping[str, str]


@dataclass(frozen=True)
class ChangeSinceRef:
    """Says what differs from the ref of `--since`."""

    files: frozenset[str]  # the Python files and tests whose lines have changed
    mutants: FilesById  # those whose own code or entry has changed


@dataclass(frozen=True)
class Recalled:
    """Holds the parts of a scope that only git or a run of the tests can tell."""

    change: ChangeSinceRef | None = None  # for --since
    to_retest: FilesById = field(default_factory=dict)  # for --since: those that a changed test used to check
    open: FilesById = field(default_factory=dict)  # for --survivors
    captured: frozenset[str] = frozenset()  # the ids of the logging mutants that a log-capturing test reaches


@dataclass(frozen=True)
class Inventory:
    """Holds the mutants of one run, with all that is needed to test and judge them."""

    subjects: tuple[Subject, ...]  # those with mutants in scope in any shard, or with changes under --since
    mutants: tuple[Mutant, ...]  # this shard's
    skipped: tuple[Mutant, ...]  # over all shards
    in_scope: int  # the number of mutants that compile, over all shards
    sampled_from: int  # for a sample, that number without it
    files_in_scope: frozenset[str] | None  # in a narrow run, the files that mutants edit, over all shards
    edited_by_hand: dict[str, set[str]]  # by subject, the files that the catalogue edits
    sources: dict[str, Source]
    outline: Callable[[str], Outline]
    hidden_lines: dict[str, int]  # by file, the number of lines under a no-mutate pragma
    exemptions: dict[str, Exemption]  # by id, for the mutants that are recorded as equivalent
    known: frozenset[str]  # the ids of the known survivors
    unchanged: frozenset[str]  # under --since, the mutants whose own code and entry haven't changed
    unmatched: tuple[Problem, ...]  # the recorded equivalents and known survivors that match no mutant
    equivalents_note: str | None
    unmutated: dict[str, str]  # the source files that can have no mutants, each with the reason


def gather(
    config: Config, project: Project, scope: Scope, generate: Generator, recalled: Recalled | None = None
) -> Inventory:
    """Find the mutants in scope. Only the files that can hold some are given to `generate`, as that is slow."""
    unmutated.check(config, project)
    return _Gatherer(config, project, scope, generate, recalled or Recalled()).inventory()


class _Gatherer:
    """Holds what the steps of `gather` share: the targets, the records, and the files that have been read."""

    def __init__(
        self, config: Config, project: Project, scope: Scope, generate: Generator, recalled: Recalled
    ) -> None:
        assert scope.since is None or recalled.change is not None
        self.config, self.project, self.scope, self.recalled = config, project, scope, recalled
        self.generate = generate
        self.change = None if scope.since is None else recalled.change
        self.sources: dict[str, Source] = {}
        self.outline = cache(self._parse)
        self.targets = targets.parse(scope.targets, config, project, self.outline)
        self.accepted = equivalents_file.load(project.root)
        self.deferred = known.load(project.root)
        self.owners = {
            file: subject
            for subject in config.subjects
            for file in project.files
            if subject.generates_from(file)
        }

    def inventory(self) -> Inventory:
        config, scope = self.config, self.scope
        written = [] if scope.only == "generated" else catalog.load(config, self.project, self.outline)
        generated = {} if scope.only == "catalog" else self._generated(written)
        in_file_order = (generated[file] for file in self.owners if file in generated)
        by_id = self._by_id([*written, *(mutant for batch in in_file_order for mutant in batch.mutants)])

        by_id |= {key: replace(by_id[key], skipped=None) for key in self.recalled.captured & by_id.keys()}

        claims = {mutant.id: mutant.claim for mutant in by_id.values() if mutant.claim}
        exemptions = equivalents.exemptions(self.accepted.entries, claims)
        known_ids = frozenset(
            entry.id
            for entry in self.deferred
            if entry.id in by_id and known.excuses(entry, by_id[entry.id], self.sources)
        )

        chosen = [mutant for mutant in by_id.values() if self._is_in_scope(mutant, exemptions.get(mutant.id))]
        subject_order = [subject.name for subject in config.subjects]
        chosen.sort(key=lambda mutant: subject_order.index(mutant.subject))
        running = [mutant for mutant in chosen if not mutant.skipped]
        compiling = [mutant for mutant in running if mutant.sites]
        if scope.sample:
            running = sampling.spread_evenly(compiling, scope.sample)
        is_narrow = scope.targets or scope.since is not None or scope.survivors or scope.sample
        present = {mutant.subject for mutant in chosen} | self._changed_subjects()
        with_source = {subject.name for subject in self.owners.values()}
        return Inventory(
            subjects=tuple(subject for subject in config.subjects if subject.name in present),
            # Shards are dealt mutants in turn, since neighbours cost about the same to run.
            mutants=tuple(running[scope.shard.index - 1 :: scope.shard.count] if scope.shard else running),
            skipped=tuple(mutant for mutant in chosen if mutant.skipped),
            in_scope=sum(bool(mutant.sites) for mutant in running),
            sampled_from=len(compiling) if scope.sample else 0,
            files_in_scope=self._files_of(running) if is_narrow else None,
            edited_by_hand={name: _files_edited(written, name) for name in present},
            sources=self.sources,
            outline=self.outline,
            hidden_lines={file: batch.hidden_lines for file, batch in generated.items()},
            exemptions=exemptions,
            known=known_ids,
            unchanged=frozenset(by_id.keys() - self.change.mutants.keys() if self.change else ()),
            unmatched=self._unmatched_entries(generated, by_id, exemptions, known_ids),
            equivalents_note=self.accepted.note,
            unmutated=unmutated.find(config, self.project, present | with_source),
        )

    def _files_of(self, mutants: Sequence[Mutant]) -> frozenset[str]:
        """Return the files that these mutants edit, and those that a target takes in whole."""
        edited = {edit.file for mutant in mutants for edit in mutant.edits}
        if not self.targets or self.change or self.scope.survivors:
            return frozenset(edited)
        named = (file for file, subject in self.owners.items() if self.targets.cover_file(subject.name, file))
        return frozenset({*edited, *named})

    def _source(self, file: str) -> Source:
        if file not in self.sources:
            self.sources[file] = read_source(self.project.root, file)
        return self.sources[file]

    def _parse(self, file: str) -> Outline:
        return parse(self._source(file), self.config.python)

    def _generated(self, written: Sequence[Mutant]) -> dict[str, Generated]:
        """Generate the mutants of each file that the scope may reach into."""
        files = [file for file, subject in self.owners.items() if self.targets.reach_into(subject.name, file)]
        if self.change:
            affected = self._files_affected_by(self.change)
            files = [file for file in files if file in affected]
        if self.scope.survivors:
            with_survivors = set(self.recalled.open.values())
            files = [file for file in files if file in with_survivors]
        generated = self._generate(files)
        found = {mutant.id for mutant in written} | _ids_in(*generated.values())
        return generated | self._search_for_ids(self.targets.ids - found, already_tried=set(generated))

    def _generate(self, files: list[str]) -> dict[str, Generated]:
        batches = self.generate([(self.owners[file], self._source(file)) for file in files])
        return dict(zip(files, batches, strict=True))

    def _files_affected_by(self, change: ChangeSinceRef) -> set[str]:
        affected = {*change.files, *change.mutants.values(), *self.recalled.to_retest.values()}
        # An equivalent can lapse through a constant in any other source file.
        if not change.files.isdisjoint(self.owners):
            affected.update(entry.claim.file for entry in self.accepted.entries)
        return affected

    def _search_for_ids(self, missing: frozenset[str], already_tried: set[str]) -> dict[str, Generated]:
        """Generate more files until these ids are found, starting with any that the records give for them.

        The files that were tried in vain are left out, so that what a run reports doesn't depend on the order.
        """
        likely = {entry.claim.file for entry in self.accepted.entries if entry.claim.id in missing}
        likely |= {entry.file for entry in self.deferred if entry.id in missing}
        untried = [file for file in self.owners if file not in already_tried]
        untried.sort(key=lambda file: file not in likely)
        holders, count = {}, 1
        while missing and untried:
            for file, batch in self._generate(untried[:count]).items():
                if found := missing & _ids_in(batch):
                    holders[file] = batch
                    missing -= found
            untried = untried[count:]
            count *= 2  # several files can be generated in parallel
        return holders

    def _by_id(self, mutants: list[Mutant]) -> dict[str, Mutant]:
        """Index the mutants, and check that every target which isn't a subject or a path is one of their ids."""
        by_id = {mutant.id: mutant for mutant in mutants}
        if len(by_id) < len(mutants):
            raise InputError(
                "Two mutants share an id, against long odds. Run each subject or folder on its own."
            )
        if unknown := self.targets.ids - by_id.keys():
            names = ", ".join(subject.name for subject in self.config.subjects)
            raise InputError(
                f"{min(unknown)} is not a subject ({names}), a path in the project or a mutant's id."
            )
        return by_id

    def _is_in_scope(self, mutant: Mutant, exemption: Exemption | None) -> bool:
        if not self.targets.cover(mutant, self.sources[mutant.file]):
            return False
        if self.scope.survivors and mutant.id not in self.recalled.open:
            return False
        if self.change is None:
            return True
        has_lapsed = exemption is not None and bool(exemption.lapsed)
        return has_lapsed or mutant.id in self.change.mutants or mutant.id in self.recalled.to_retest

    def _changed_subjects(self) -> set[str]:
        """Return the subjects whose source or tests have changed. They must pass, even with no mutant to run."""
        files = self.change.files if self.change else frozenset()
        if not self.targets and any(map(self.config.is_test, files)):
            return {subject.name for subject in self.config.subjects}
        return {
            subject.name
            for subject in self.config.subjects
            if any(subject.owns(file) and self.targets.reach_into(subject.name, file) for file in files)
        }

    def _unmatched_entries(
        self,
        generated: Mapping[str, Generated],
        by_id: Mapping[str, Mutant],
        exemptions: dict[str, Exemption],
        known_ids: frozenset[str],
    ) -> tuple[Problem, ...]:
        """Return a problem for each recorded mutant that would have been found by now, if it still existed."""

        def was_searched(file: str) -> bool:
            return file in generated or (file not in self.owners and self.scope.only != "catalog")

        problems = [
            Problem("equivalent-unmatched", claim.id, claim.file)
            for claim in equivalents.unmatched(self.accepted.entries, exemptions)
            if was_searched(claim.file)
        ]
        stale = {entry.id: entry.file for entry in self.deferred if entry.id not in known_ids}
        for mutant_id, file in stale.items():
            if mutant_id in by_id and by_id[mutant_id].skipped:
                continue
            # With --only, an entry that isn't found may be that of a mutant of the other kind.
            if was_searched(file) and (self.scope.only is None or mutant_id in by_id):
                problems.append(Problem("known-unmatched", mutant_id, file))
        return tuple(problems)


def _ids_in(*batches: Generated) -> set[str]:
    return {mutant.id for batch in batches for mutant in batch.mutants}


def _files_edited(mutants: Sequence[Mutant], subject: str) -> set[str]:
    return {edit.file for mutant in mutants if mutant.subject == subject for edit in mutant.edits}
