"""Writes what the reports say of a whole run or subject. Each sentence is plain text on one line."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from doubleunder.model import sampling
from doubleunder.model.results import (
    MutantResult,
    ProblemKind,
    Results,
    Rule,
    Scope,
    Skipped,
    SubjectResult,
)
from doubleunder.report import tally
from doubleunder.report.entries import Entry
from doubleunder.report.numbers import percentage, plural, share
from doubleunder.report.problem_kinds import KINDS
from doubleunder.report.text import one_line
from doubleunder.report.wording import ORIGINS

# Where each rule's mutants are, in words that include its name.
_SKIPPED_PLACES: dict[Rule, str] = {
    "typing": "in typing code",
    "metadata": "in package metadata",
    "generated": "in generated files",
    "platform": "of no effect on this platform",
    "logging": "in logging calls",
    "wording": "in the wording of messages",
    "tables": "in long tables",
}
FIRST_CATCH = (
    "With --first-catch each mutant stopped at its first catch, "
    "so a suite's catches are a lower bound and what it alone catches is unknown."
)
DECLARATIONS = {
    "independent-tests": "no test depends on another",
    "isolated-services": "each worker has its own database, and that each test leaves it as it found it",
}
UNDECIDED = {"error", "no-mutants", "withdrawn"}  # the kinds of problem that leave the gate without a result


def headline(results: Results) -> str:
    """Give the gate's result on one line."""
    scope = results.scope
    part = ", ".join(_scope_phrases(scope, most_targets=5))
    where = f" for part of the project ({part})" if part else ""
    kinds = Counter(problem.kind for problem in results.problems)
    if "withdrawn" in kinds:
        return (
            f"The gate has no result{where}: a later run ended without one, so these results are withdrawn."
        )
    reasons = _reasons(kinds, results.mutants)
    if scope.shard:
        so_far = reasons or _outcome(results.mutants)
        return f"The gate has no result until the shards are merged: in this part ({part}), {so_far}."
    if scope.sample:
        return (
            f"A sample doesn't decide the gate. In this one ({part}): {reasons or _outcome(results.mutants)}."
        )
    if results.passed:
        return f"The gate passed{where}: {_outcome(results.mutants)}."
    state = "failed" if kinds.keys() - UNDECIDED else "is incomplete"
    return f"The gate {state}{where}: {reasons or 'no reason was recorded'}."


def is_partial(scope: Scope) -> bool:
    """Say whether the scope leaves out some of the project's mutants."""
    return bool(_scope_phrases(scope))


def notes(results: Results, subject: SubjectResult | None = None) -> list[str]:
    """Say what a reader must know of a run, or one subject of it: what it left out, and what it took on trust."""
    sentences = []
    if is_partial(results.scope):
        sentences.append(
            f"This run covers only part of the project: {', '.join(_scope_phrases(results.scope))}."
        )
    if share_caught := _share_caught_in_sample(results):
        sentences.append(share_caught)
    if any(shown.measured is not None for shown in ([subject] if subject else results.subjects)):
        sentences.append("Coverage counts only the files in scope.")
    if results.scope.first_catch:
        sentences.append(FIRST_CATCH)
    return sentences + assumptions(results, subject)


def assumptions(results: Results, subject: SubjectResult | None = None) -> list[str]:
    """Say what a run's verdicts depend on, whatever its scope."""
    sentences = []
    if arguments := one_line(shlex.join(results.scope.pytest_arguments)):
        sentences.append(f"Every suite was run with these pytest arguments: {arguments}")
    sentences += _declarations(results, subject)
    if skipped := _skipped_of(results, subject):
        sentences.append(skipped_by_rule(skipped))
    return sentences


def skipped_by_rule(skipped: Sequence[Skipped]) -> str:
    return f"Skipped by rule, and not counted: {plural(len(skipped), 'mutant')} ({_counts_by_rule(skipped)})."


def _declarations(results: Results, subject: SubjectResult | None) -> Iterator[str]:
    """Say what the project has declared about its tests, and for which subjects."""
    subjects = [subject] if subject else results.subjects
    for setting, assumption in DECLARATIONS.items():
        field = setting.replace("-", "_")
        names = ", ".join(one_line(shown.name) for shown in subjects if getattr(shown, field))
        if names or getattr(results.scope, field):
            yield f"{setting} was declared for {names or 'every subject'}: the verdicts assume that {assumption}."


def share_caught(results: Results) -> str:
    """Say what share of the mutants the tests catch. A sample's is among its notes, with its interval."""
    caught, size = tally.caught_of(results.mutants)
    if results.scope.sample or not size:
        return ""
    found = tally.labels(results.mutants)
    left_out = [plural(found[label], label) for label in ("equivalent", "error") if found[label]]
    aside = f", including {plural(found['timeout'], 'timeout')}" if found["timeout"] else ""
    aside += f", not counting {' and '.join(left_out)}" if left_out else ""
    return f"The tests catch {percentage(caught, size)} of the mutants: {caught:,} of {size:,}{aside}."


def _share_caught_in_sample(results: Results) -> str:
    """Say what a sample suggests of all the mutants, or return nothing if the run is no sample."""
    caught, size = tally.caught_of(results.mutants)
    if not results.scope.sample or not size:
        return ""
    lowest, highest = sampling.interval(caught, size)
    return (
        f"The tests catch {share(caught, size)} of the sample, and so probably {lowest:.0%} to {highest:.0%} "
        f"of all {results.sampled_from:,} mutants (a 95% interval)."
    )


def survivor_noun(mutants: Iterable[MutantResult]) -> str:
    """Return what to call a survivor that fails the gate, in a run of these mutants."""
    return "new survivor" if tally.has_old_survivors(mutants) else "survivor"


def spread(found: Sequence[Entry], noun: str) -> list[str]:
    """Say how many places the survivors come down to, and how many have a witness, as far as either is news."""
    survivors = [survivor for entry in found for survivor in entry.survivors]
    functions = sum(entry.function is not None for entry in found)
    statements = plural(len(found) - functions, "statement")
    whole_functions = f"{plural(functions, 'function')} that no test runs"
    if not functions:
        places = statements
    elif functions == len(found):
        places = whole_functions
    else:
        places = f"{len(found):,} places: {statements}, plus {whole_functions}"
    sentences = []
    if len(survivors) > len(found):
        sentences.append(f"The {plural(len(survivors), noun)} are in {places}.")
    if exposed := sum(tally.witness(survivor) is not None for survivor in survivors):
        searched = sum(survivor.explanation is not None for survivor in survivors)
        sentences.append(f"Witnesses found: {exposed:,}, for the {plural(searched, noun)} searched so far.")
    return sentences


def counts(mutants: Iterable[MutantResult]) -> str:
    """Count mutants by label, as in "12 mutants: 11 caught, 1 survived"."""
    found = tally.labels(mutants)
    return f"{plural(found.total(), 'mutant')}: {_breakdown(found)}" if found else "No mutants"


def left_out(subject: SubjectResult, results: Results) -> list[tuple[str, str]]:
    """Say what of a subject is not gated, as pairs of a file (or nothing) and the rest of a sentence."""
    items = [(file, "is excluded from generation.") for file in sorted(subject.excluded)]
    items += [
        (file, f"has {plural(lines, 'line')} under a no-mutate pragma.")
        for file, lines in sorted(subject.hidden_lines.items())
        if lines
    ]
    skipped = tally.grouped(_skipped_of(results, subject), lambda mutant: mutant.file)
    items += [
        (file, f"has mutants that are skipped: {_counts_by_rule(in_file)}.")
        for file, in_file in sorted(skipped.items())
    ]
    invalid = sum(
        mutant.verdict == "invalid" and mutant.subject == subject.name for mutant in results.mutants
    )
    if invalid:
        items.append(("", f"Not counted: {plural(invalid, 'generated edit')} that would not compile."))
    return items


def unmutated(results: Results) -> list[str]:
    """Say which source gets no mutants though no subject's page lists it, and why."""
    return [f"{one_line(path)} is not mutated: {one_line(why)}." for path, why in results.unmutated.items()]


def test_counts(passed: int, skipped: int, deselected: int) -> str:
    """Say how a suite did on the unmutated code."""
    others = ", ".join(
        f"{count:,} {what}" for what, count in (("skipped", skipped), ("deselected", deselected)) if count
    )
    return f"{plural(passed, 'test')} passed on the unmutated code" + (f" ({others})" if others else "")


def _skipped_of(results: Results, subject: SubjectResult | None) -> list[Skipped]:
    return [mutant for mutant in results.skipped if subject is None or mutant.subject == subject.name]


def _counts_by_rule(skipped: Iterable[Skipped]) -> str:
    return ", ".join(
        f"{count:,} {_SKIPPED_PLACES[rule]}" for rule, count in tally.skipped_by_rule(skipped).items()
    )


def _scope_phrases(scope: Scope, most_targets: int | None = None) -> list[str]:
    """Return a phrase for each way in which the scope is narrowed."""
    parts = [one_line(target) for target in scope.targets[:most_targets]]
    if more := len(scope.targets) - len(parts):
        parts.append(f"{more:,} more")
    if scope.only:
        parts.append(f"{ORIGINS[scope.only]} mutants only")
    if scope.since is not None:
        parts.append(f"changes since {one_line(scope.since)}")
    if scope.survivors:
        parts.append("earlier survivors only")
    if scope.sample:
        parts.append(f"a sample of {scope.sample:,}")
    if scope.shard:
        parts.append(f"shard {scope.shard.index} of {scope.shard.count}")
    return parts


def _reasons(kinds: Counter[ProblemKind], mutants: Sequence[MutantResult]) -> str:
    """Count the problems by kind. If there are any, also count the survivors that are no problem."""
    found = tally.labels(mutants)
    old = " and ".join(
        f"{label} survivors ({found[label]:,})" for label in ("known", "inherited") if found[label]
    )
    phrases = {kind: _count_of_kind(kind, kinds[kind]) for kind in KINDS if kind in kinds}
    if old and "survivor" in phrases:
        phrases["survivor"] = plural(kinds["survivor"], "new survivor")
    reasons = ", ".join(phrases.values())
    return f"{reasons}. The {old} don't fail the gate" if reasons and old else reasons


def _count_of_kind(kind: ProblemKind, count: int) -> str:
    words = KINDS[kind]
    return words.one if kind == "no-mutants" else f"{count:,} {words.one if count == 1 else words.many}"


def _outcome(mutants: tuple[MutantResult, ...]) -> str:
    """Sum up the mutants of a run that has no problem."""
    found = tally.labels(mutants)
    if not found:
        return "there are only controls and invalid mutants" if mutants else "there are no mutants to test"
    none = "no new survivors" if found["known"] or found["inherited"] else "no survivors"
    return f"{none} among {plural(found.total(), 'mutant')} ({_breakdown(found)})"


def _breakdown(found: Counter[str]) -> str:
    words = {"timeout": "timed out", "error": "without a verdict", "inherited": "survived before too"}
    if found["known"] or found["inherited"]:
        words["survived"] = "new"
    return ", ".join(f"{found[name]:,} {words.get(name, name)}" for name in tally.LABELS if found[name])
