"""Everything that a run is about: the subjects, mutants and exemptions within a scope."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from doubleunder.analysis.parsing import parse, read_source
from doubleunder.errors import InputError
from doubleunder.model import equivalents
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Exemption, Problem, Scope
from doubleunder.mutate import targets, unmutated
from doubleunder.mutate.generate import Generated
from doubleunder.project.config import Config, Subject
from doubleunder.project.copy import Project
from doubleunder.records import catalog, equivalents_file, known
from doubleunder.since.changed_mutants import ChangedMutants
from doubleunder.since.git_diff import Changes
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Source

Generator = Callable[[list[tuple[Subject, Source]]], list[Generated]]


@dataclass(frozen=True)
class Recalled:
    """The parts of a scope that take a run to know. Each gives mutants' files by their ids."""

    checked: Mapping[str, str] = field(default_factory=dict)  # for --since: by tests that have changed
    open: Mapping[str, str] = field(default_factory=dict)  # for --survivors


@dataclass(frozen=True)
class Inventory:
    subjects: tuple[Subject, ...]  # those with mutants in scope, in any shard, or with changes under --since
    mutants: tuple[Mutant, ...]  # this shard's
    skipped: tuple[Mutant, ...]  # over all shards
    in_scope: int  # the mutants that compile, over all shards
    edited_by_hand: dict[str, set[str]]  # by subject, over all shards
    sources: dict[str, Source]
    outline: Callable[[str], Outline]
    hidden_lines: dict[str, int]
    exemptions: dict[str, Exemption]
    known: frozenset[str]
    unchanged: frozenset[str]  # under --since, those that are in scope only because a test has changed
    unmatched: tuple[Problem, ...]
    equivalents_note: str | None
    unmutated: dict[str, str]


def gather(
    config: Config, project: Project, scope: Scope, generate: Generator, recalled: Recalled | None = None
) -> Inventory:
    recalled = recalled or Recalled()
    unmutated.check(config, project)
    sources: dict[str, Source] = {}

    def source(file: str) -> Source:
        return sources.get(file) or sources.setdefault(file, read_source(project.root, file))

    @cache
    def outline(file: str) -> Outline:
        return parse(source(file), config.python)

    def batches(files: list[str]) -> dict[str, Generated]:
        return dict(zip(files, generate([(owners[file], source(file)) for file in files]), strict=True))

    changed = None if scope.since is None else ChangedMutants(Changes(config.root, scope.since), outline)
    wanted = targets.parse(scope.targets, config, project, outline)
    accepted, deferred = equivalents_file.load(project.root), known.load(project.root)
    written = catalog.load(config, project, outline) if scope.only != "generated" else []
    owners = {
        file: subject for subject in config.subjects for file in project.files if subject.generates_from(file)
    }
    recorded = {entry.claim.id: entry.claim.file for entry in accepted.entries}
    filed = recorded | {entry.id: entry.file for entry in deferred}

    generated: dict[str, Generated] = {}
    if scope.only != "catalog":
        files = [file for file, subject in owners.items() if wanted.reach_into(subject.name, file)]
        if changed:  # an equivalent can also lapse through a constant of another file
            has_changes = any(map(changed.changes.touch, owners))
            also = {*recalled.checked.values(), *(recorded.values() if has_changes else ())}
            files = [file for file in files if file in also or changed.reach_into(file)]
        generated = batches([file for file in files if not scope.survivors or file in recalled.open.values()])
        generated |= _holders(wanted.ids - {each.id for each in written}, owners, generated, filed, batches)
    mutants = [
        *written,
        *(mutant for file in owners if file in generated for mutant in generated[file].mutants),
    ]
    by_id = {mutant.id: mutant for mutant in mutants}
    if len(by_id) < len(mutants):
        raise InputError("Two mutants share an id, against long odds. Run each subject or folder on its own.")
    for word in sorted(wanted.ids - by_id.keys()):
        names = ", ".join(subject.name for subject in config.subjects)
        raise InputError(f"{word} is not a subject ({names}), a path in the project or a mutant's id.")

    def is_missing(file: str) -> bool:
        """Whether a generated mutant of this file would have been found."""
        return file in generated or (file not in owners and scope.only != "catalog")

    exemptions = equivalents.exemptions(
        accepted.entries, {each.id: each.claim for each in mutants if each.claim}
    )
    excused = {
        each.id for each in deferred if each.id in by_id and known.excuses(each, by_id[each.id], sources)
    }
    unmatched = [
        Problem("equivalent-unmatched", claim.id, claim.file)
        for claim in equivalents.unmatched(accepted.entries, exemptions)
        if is_missing(claim.file)
    ] + [
        Problem("known-unmatched", id, file)
        for id, file in {each.id: each.file for each in deferred if each.id not in excused}.items()
        if is_missing(file) and (scope.only is None or id in by_id)
    ]

    chosen = [mutant for mutant in mutants if wanted.cover(mutant, sources[mutant.file])]
    chosen = [mutant for mutant in chosen if not scope.survivors or mutant.id in recalled.open]
    unchanged, touched = set[str](), set[str]()
    if changed:
        lapsed = {id for id, exemption in exemptions.items() if exemption.lapsed}
        unchanged = {each.id for each in chosen if not changed.include(each, sources)}
        chosen = [each for each in chosen if each.id not in unchanged - lapsed or each.id in recalled.checked]
        touched = {
            each.name for each in config.subjects if _is_touched(each, config, changed.changes, wanted)
        }
    order = [subject.name for subject in config.subjects]
    chosen.sort(key=lambda mutant: order.index(mutant.subject))
    running = [mutant for mutant in chosen if not mutant.skipped]
    present = {mutant.subject for mutant in chosen} | touched
    return Inventory(
        subjects=tuple(subject for subject in config.subjects if subject.name in present),
        # Dealt like cards, since neighbours cost about the same to run.
        mutants=tuple(running[scope.shard.index - 1 :: scope.shard.count] if scope.shard else running),
        skipped=tuple(mutant for mutant in chosen if mutant.skipped),
        in_scope=sum(bool(mutant.sites) for mutant in running),
        edited_by_hand={
            name: {edit.file for each in written if each.subject == name for edit in each.edits}
            for name in present
        },
        sources=sources,
        outline=outline,
        hidden_lines={file: batch.hidden_lines for file, batch in generated.items()},
        exemptions=exemptions,
        known=frozenset(excused),
        unchanged=frozenset(unchanged),
        unmatched=tuple(unmatched),
        equivalents_note=accepted.note,
        unmutated=unmutated.find(config, project, present | {subject.name for subject in owners.values()}),
    )


def _is_touched(subject: Subject, config: Config, changes: Changes, wanted: targets.Targets) -> bool:
    """Then its suites must pass, even if the change leaves no mutant to run."""
    own = (file for file in changes.files if subject.owns(file) and wanted.reach_into(subject.name, file))
    tests = (file for file in changes.files if config.is_test(file) and not wanted)
    return any(map(changes.touch, (*own, *tests)))


def _holders(
    ids: frozenset[str],
    files: Iterable[str],
    generated: Mapping[str, Generated],
    filed: Mapping[str, str],
    batches: Callable[[list[str]], dict[str, Generated]],
) -> dict[str, Generated]:
    """The other files that hold these ids. An id doesn't say which, so files are tried until all are found.

    Those tried in vain are left out, so that what a run reports doesn't depend on the order.
    """
    missing = ids - {mutant.id for batch in generated.values() for mutant in batch.mutants}
    likely = {filed.get(id) for id in missing}
    untried = sorted((file for file in files if file not in generated), key=lambda file: file not in likely)
    holders, count = {}, 1
    while missing and untried:
        for file, batch in batches(untried[:count]).items():
            if found := missing & {mutant.id for mutant in batch.mutants}:
                holders[file] = batch
                missing -= found
        untried, count = untried[count:], count * 2  # larger batches can be generated in parallel
    return holders
