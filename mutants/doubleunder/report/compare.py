"""What changed between two runs, as Markdown for a pull request."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from doubleunder.model.results import MutantResult, Results, Scope
from doubleunder.report import gfm, tally, wording
from doubleunder.report.markdown import equivalent_line, mutant_line

# A comment on GitHub holds 65,536 characters.
_MOST_ITEMS = 75
_MOST_DIFFS = 20


class _Change(NamedTuple):
    suite: str
    mutant: MutantResult
    now: str | None  # what the suite makes of it now, if that is a lost catch; None if there is no telling


def markdown(old: Results, new: Results) -> str:
    before = {mutant.id: mutant for mutant in old.mutants}
    after = {each.id for each in new.mutants} | {each.id for each in new.skipped}

    def newly(verdict: str) -> list[MutantResult]:
        now = (mutant for mutant in tally.counted(new.mutants) if mutant.verdict == verdict)
        return [
            m for m in now if m.id not in before or before[m.id].verdict != verdict or before[m.id].control
        ]

    def history(mutant: MutantResult) -> str:
        if was := before.get(mutant.id):
            return "Before: a control." if was.control else f"Before: {was.verdict}."
        return "A new mutant." if _covers(old.scope, mutant) else "May not be new: the old run was partial."

    survivors = [
        gfm.blocks(f"{mutant_line(m)}. {history(m)}", gfm.diff(m.diff) if index < _MOST_DIFFS else "")
        for index, m in enumerate(m for m in newly("survived") if not m.known)
    ]
    deferred = [
        f"- {mutant_line(m)}. {history(m)}"
        for m in tally.counted(new.mutants)
        if tally.excuse(m) == "known" and not (m.id in before and before[m.id].known)
    ]
    skipped = {each.id: each.rule for each in new.skipped}
    newly_skipped = [
        f"- {mutant_line(m)}: {skipped[m.id]}. {history(m)}" for m in old.mutants if m.id in skipped
    ]
    equivalents = [f"- {equivalent_line(m)} ({history(m)})" for m in newly("equivalent")]
    absent = [mutant for mutant in old.mutants if mutant.id not in after and mutant.verdict != "invalid"]
    # Hand-written ones first: removing one drops a guarded rule.
    removed = sorted((m for m in absent if _covers(new.scope, m)), key=lambda m: m.origin != "catalog")
    changes = [
        change for m in tally.counted(new.mutants) if m.id in before for change in _lost(before[m.id], m)
    ]
    lost = [f"- {gfm.text(suite)} ({now}): {mutant_line(m)}" for suite, m, now in changes if now]
    sections = [
        _section("New survivors", survivors, "\n\n"),
        _section("Added to the known survivors", deferred),
        _section("New equivalents", equivalents),
        _section("Catches that a suite lost", lost),
        _section("Mutants removed", [f"- {mutant_line(m)}. {history(m)}" for m in removed]),
        _section("Now skipped", newly_skipped),
    ]
    runs = (("Old", old), ("New", new))
    return gfm.document(
        "# Mutation results compared",
        gfm.bullets(f"{age}: {gfm.text(wording.headline(run))}" for age, run in runs),
        *(f"> {age}: {gfm.text(note)}" for age, run in runs for note in wording.terms(run)),
        *_caveats(old.scope, new.scope, len(absent) - len(removed), len(changes) - len(lost)),
        gfm.blocks(*sections)
        or "No new survivors, new equivalents, lost catches or removed mutants in what could be compared.",
    )


def _covers(scope: Scope, mutant: MutantResult) -> bool:
    """Whether a run of this scope would certainly have held the mutant, had it existed."""
    if scope.since is not None or scope.shard or scope.survivors or scope.only not in (None, mutant.origin):
        return False
    return not scope.targets or any(
        target in (mutant.subject, mutant.id) or PurePosixPath(mutant.file).is_relative_to(target)
        for target in scope.targets
    )


def _lost(old: MutantResult, new: MutantResult) -> Iterator[_Change]:
    """The suites that may have caught a mutant before, and may not now."""
    for suite, cell in old.suites.items():
        now = new.suites[suite].result if suite in new.suites else None
        if cell.result in ("missed", "unreached") or now in ("caught", "timeout"):
            continue
        if {cell.result, now} & {"not-run", "error"}:
            yield _Change(suite, new, None)
        else:
            yield _Change(suite, new, f"now {now}" if now else "suite removed")


def _caveats(old: Scope, new: Scope, not_rerun: int, unknown_cells: int) -> Iterator[str]:
    if (
        len(
            {
                (frozenset(each.targets), each.only, each.since, each.shard, each.survivors)
                for each in (old, new)
            }
        )
        > 1
    ):
        yield "> The two runs cover different parts of the project, so their totals cannot be compared."
    if not_rerun:
        yield (
            f"> Not compared: {wording.plural(not_rerun, 'mutant')} of the old run that the new run lacks. "
            "The new run is partial, so that does not show a removal."
        )
    if unknown_cells:
        yield (
            f"> Not compared: {wording.plural(unknown_cells, 'cell')} with no result in one of the runs "
            "(`--first-catch`, or an error). A catch may have been lost there."
        )


def _section(title: str, items: Sequence[str], joint: str = "\n") -> str:
    more = f"And {len(items) - _MOST_ITEMS:,} more." if len(items) > _MOST_ITEMS else ""
    return gfm.section(f"{title} ({len(items):,})", gfm.blocks(joint.join(items[:_MOST_ITEMS]), more))
