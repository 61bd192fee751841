"""Writes what changed between two runs, as Markdown for a pull request."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from doubleunder.model.results import MutantResult, Results, Scope, Verdict
from doubleunder.report import gfm, numbers, run_wording, tally
from doubleunder.report.markdown import equivalent_line, mutant_line

# A comment on GitHub holds 65,536 characters.
_MOST_ITEMS = 75
_MOST_DIFFS = 20


def markdown(old: Results, new: Results) -> str:
    """Compare two runs. Mutants are matched by id."""
    comparison = _RunComparison(old, new)
    sections = gfm.blocks(
        _section("New survivors", comparison.new_survivors(), "\n\n"),
        _section("Added to the known survivors", comparison.newly_known()),
        _section("New equivalents", comparison.new_equivalents()),
        _section("Catches that a suite lost", comparison.lost_catches()),
        _section("Mutants removed", comparison.removed()),
        _section("Now skipped", comparison.newly_skipped()),
    )
    runs = (("Old", old), ("New", new))
    return gfm.document(
        "# Mutation results compared",
        gfm.bullets(f"{age}: {gfm.text(run_wording.headline(run))}" for age, run in runs),
        *(f"> {age}: {gfm.text(note)}" for age, run in runs for note in run_wording.assumptions(run)),
        *comparison.caveats(),
        sections
        or "No new survivors, new equivalents, lost catches or removed mutants in what could be compared.",
    )


class _RunComparison:
    """Gives the items of each section, as Markdown."""

    def __init__(self, old: Results, new: Results) -> None:
        self.old = old
        self.new = new
        self.before = {mutant.id: mutant for mutant in old.mutants}
        self.counted = tally.counted(new.mutants)
        new_ids = {mutant.id for mutant in new.mutants} | {mutant.id for mutant in new.skipped}
        self.absent = [
            mutant for mutant in old.mutants if mutant.id not in new_ids and mutant.verdict != "invalid"
        ]

    def new_survivors(self) -> list[str]:
        survivors = [mutant for mutant in self._with_new_verdict("survived") if not mutant.known]
        return [
            gfm.blocks(
                f"{mutant_line(mutant)}. {self._history(mutant)}",
                gfm.diff(mutant.diff) if index < _MOST_DIFFS else "",
            )
            for index, mutant in enumerate(survivors)
        ]

    def newly_known(self) -> list[str]:
        known_before = {mutant.id for mutant in self.old.mutants if mutant.known}
        return [
            f"- {mutant_line(mutant)}. {self._history(mutant)}"
            for mutant in self.counted
            if tally.excuse(mutant) == "known" and mutant.id not in known_before
        ]

    def new_equivalents(self) -> list[str]:
        equivalents = self._with_new_verdict("equivalent")
        return [f"- {equivalent_line(mutant)} ({self._history(mutant)})" for mutant in equivalents]

    def lost_catches(self) -> list[str]:
        return [
            f"- {gfm.text(suite)} ({change}): {mutant_line(mutant)}"
            for mutant, suite, change in self._catches_in_doubt()
            if change
        ]

    def removed(self) -> list[str]:
        """List the mutants that have gone. Hand-written ones come first, since a guarded rule goes with each."""
        removed = [mutant for mutant in self.absent if _covers(self.new.scope, mutant)]
        removed.sort(key=lambda mutant: mutant.origin != "catalog")
        return [f"- {mutant_line(mutant)}. {self._history(mutant)}" for mutant in removed]

    def newly_skipped(self) -> list[str]:
        rules = {mutant.id: mutant.rule for mutant in self.new.skipped}
        return [
            f"- {mutant_line(mutant)}: {rules[mutant.id]}. {self._history(mutant)}"
            for mutant in self.old.mutants
            if mutant.id in rules
        ]

    def caveats(self) -> Iterator[str]:
        """Say what could not be compared."""
        if _part_of_project(self.old.scope) != _part_of_project(self.new.scope):
            yield "> The two runs cover different parts of the project, so their totals cannot be compared."
        if not_rerun := sum(not _covers(self.new.scope, mutant) for mutant in self.absent):
            yield (
                f"> Not compared: {numbers.plural(not_rerun, 'mutant')} of the old run that the new run lacks. "
                "The new run is partial, so that does not show a removal."
            )
        if unknown_cells := sum(change is None for _, _, change in self._catches_in_doubt()):
            yield (
                f"> Not compared: {numbers.plural(unknown_cells, 'cell')} with no result in one of the runs "
                "(`--first-catch`, or an error). A catch may have been lost there."
            )

    def _with_new_verdict(self, verdict: Verdict) -> list[MutantResult]:
        """Return the mutants that have this verdict now, and didn't in the old run or were controls there."""
        had_it = {mutant.id for mutant in tally.counted(self.old.mutants) if mutant.verdict == verdict}
        return [mutant for mutant in self.counted if mutant.verdict == verdict and mutant.id not in had_it]

    def _history(self, mutant: MutantResult) -> str:
        if earlier := self.before.get(mutant.id):
            return "Before: a control." if earlier.control else f"Before: {earlier.verdict}."
        return (
            "A new mutant." if _covers(self.old.scope, mutant) else "May not be new: the old run was partial."
        )

    def _catches_in_doubt(self) -> Iterator[tuple[MutantResult, str, str | None]]:
        """Yield each mutant and suite that may have been a catch before, and may not be now.

        The third item says what has changed. It is None if one of the runs has no result there.
        """
        for mutant in self.counted:
            if mutant.id not in self.before:
                continue
            for suite, old_cell in self.before[mutant.id].suites.items():
                now = mutant.suites[suite].result if suite in mutant.suites else None
                if old_cell.result in ("missed", "unreached") or now in ("caught", "timeout"):
                    continue
                if {old_cell.result, now} & {"not-run", "error"}:
                    yield mutant, suite, None
                else:
                    yield mutant, suite, f"now {now}" if now else "suite removed"


def _covers(scope: Scope, mutant: MutantResult) -> bool:
    """Say whether a run of this scope would certainly have held the mutant, had it existed."""
    is_chosen_otherwise = scope.since is not None or scope.shard or scope.survivors or scope.sample
    if is_chosen_otherwise or scope.only not in (None, mutant.origin):
        return False
    return not scope.targets or any(
        target in (mutant.subject, mutant.id) or PurePosixPath(mutant.file).is_relative_to(target)
        for target in scope.targets
    )


def _part_of_project(scope: Scope) -> tuple[object, ...]:
    """Return what in a scope chooses the mutants, as opposed to how they are run."""
    return frozenset(scope.targets), scope.only, scope.since, scope.shard, scope.survivors, scope.sample


def _section(title: str, items: Sequence[str], separator: str = "\n") -> str:
    more = f"And {len(items) - _MOST_ITEMS:,} more." if len(items) > _MOST_ITEMS else ""
    return gfm.section(f"{title} ({len(items):,})", gfm.blocks(separator.join(items[:_MOST_ITEMS]), more))
