"""Writes the sentences that the reports share. Each is plain text on one line."""

import ast
import contextlib
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from doubleunder.model import sampling
from doubleunder.model.results import (
    Cause,
    Difference,
    Explanation,
    MutantResult,
    Origin,
    ProblemKind,
    Results,
    Rule,
    Scope,
    Skipped,
    SubjectResult,
)
from doubleunder.report import tally
from doubleunder.report.entries import Entry
from doubleunder.report.problem_kinds import KINDS
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import one_line, prose

ORIGINS: dict[Origin, str] = {"catalog": "hand-written", "generated": "generated"}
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
CAUSES: dict[Cause, str] = {
    "unreached": "No test runs the code.",
    "no-difference": "Tests run the code, and on their inputs get the same results with the edit.",
    "unchecked": "A test gets a different result with the edit, but doesn't check it.",
}
_LABEL_NOUNS = {"known": "known survivor", "inherited": "inherited survivor", "lapsed": "lapsed equivalent"}
REFUTED = "It is listed as equivalent, but its witness shows that it is not."
_LAPSED = (
    "It was accepted as equivalent (no test could catch it), but the code has changed since. The reason was"
)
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


def label_name(label: str, has_old_survivors: bool, *, is_plural: bool = False) -> str:
    """Return the words that a tag or a table has for a label."""
    noun = "new survivor" if label == "survived" and has_old_survivors else _LABEL_NOUNS.get(label)
    return f"{noun}{'s' if is_plural else ''}" if noun else label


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


def statement(entry: Entry) -> str:
    """Refer to an entry's statement. A diff shows only part of a long one, so that comes with its lines."""
    lines = entry.lines
    return f"this statement (lines {lines[0]}–{lines[-1]})" if len(lines) > 1 else "this statement"


def counts(mutants: Iterable[MutantResult]) -> str:
    """Count mutants by label, as in "12 mutants: 11 caught, 1 survived"."""
    found = tally.labels(mutants)
    return f"{plural(found.total(), 'mutant')}: {_breakdown(found)}" if found else "No mutants"


def title(reported: ReportedProblem) -> str:
    return KINDS[reported.problem.kind].title


def place(reported: ReportedProblem) -> str:
    """Say where a problem is: at its mutant's line, or else in its file."""
    problem, mutant = reported
    return location(mutant) if mutant else one_line(problem.file or "")


def location(mutant: MutantResult) -> str:
    return f"{one_line(mutant.file)}:{mutant.line}"


def operator_set(mutant: MutantResult) -> str:
    """Name the set that a mutant is from. Results from before there were several sets name none, and mean mutmut's."""
    return ORIGINS["catalog"] if mutant.origin == "catalog" else mutant.operator_set or "mutmut"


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


def grounds(mutant: MutantResult) -> str:
    """Say why a mutant has its verdict."""
    sentences = [_evidence(mutant)]
    if mutant.control:
        sentences.append(
            "It is a control: it changes no behaviour, so a suite must reach it and none catch it."
        )
    if mutant.exemption and tally.witness(mutant):
        # The entry's reason says that the edit changes nothing, so it isn't repeated.
        sentences.append(REFUTED)
    elif mutant.exemption:
        state = _LAPSED if mutant.exemption.lapsed else "Listed as equivalent"
        sentences.append(f"{state}: {prose(mutant.exemption.reason)}")
    if excuse := tally.excuse(mutant):
        why = "It is a known survivor" if excuse == "known" else "It survived before the change too"
        sentences.append(f"{why}, so it doesn't fail the gate.")
    return " ".join(sentences)


def findings_of_explain(explanation: Explanation | None) -> list[str]:
    """Say what `explain` found: the cause, and then the witness or how hard it looked for one."""
    if explanation is None:
        return []
    cause = explanation.cause
    sentences = [
        f"Cause: {cause}. {CAUSES[cause]}" if cause else f"Cause: unknown, since {explanation.why_unknown}."
    ]
    if seen := explanation.unchecked:
        sentences.append(f"In {seen.test or 'a test'}, {difference(seen)}")
    if explanation.witness:
        sentences.append(f"Witness: {difference(explanation.witness)}")
    elif explanation.unexplored:
        sentences.append(f"Not explored: {explanation.unexplored.removesuffix('.')}.")
    else:
        exception = ", apart from what varies from run to run" if explanation.varies else ""
        sentences.append(f"{plural(explanation.inputs, 'input')} gave no difference{exception}.")
    return [*map(one_line, sentences)]


def best_evidence(mutant: MutantResult) -> str:
    """Give the witness, or else the result that a test doesn't check, or nothing if `explain` found neither."""
    if witness := tally.witness(mutant):
        return f"Witness: {difference(witness)}"
    if seen := mutant.explanation and mutant.explanation.unchecked:
        return f"In {one_line(seen.test or 'a test')}, {difference(seen)}"
    return ""


def difference(found: Difference) -> str:
    """Say what a call gives with and without the edit."""
    call = found.call
    joined = call.replace("\n", "; ")
    # Steps read better on one line, if that is still Python.
    with contextlib.suppress(SyntaxError, ValueError):
        ast.parse(joined)
        call = joined
    return one_line(f"{call} gives {found.original}, but {found.mutant} with this edit.")


def plural(count: int, noun: str) -> str:
    """Give a count with its noun, as in "1 test" or "2 tests"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(run: int, total: int) -> str:
    """Give a share, as in "66% (2/3)"."""
    return f"{percentage(run, total)} ({run}/{total})" if total else "n/a"


def percentage(run: int, total: int) -> str:
    """Give a share rounded down, so that 100% means all."""
    return f"{100 * run // total}%" if total else "n/a"


def _skipped_of(results: Results, subject: SubjectResult | None) -> list[Skipped]:
    return [mutant for mutant in results.skipped if subject is None or mutant.subject == subject.name]


def _counts_by_rule(skipped: Iterable[Skipped]) -> str:
    return ", ".join(
        f"{count:,} {_SKIPPED_PLACES[rule]}" for rule, count in tally.skipped_by_rule(skipped).items()
    )


def _evidence(mutant: MutantResult) -> str:
    def suites(result: str) -> str:
        return ", ".join(one_line(name) for name, cell in mutant.suites.items() if cell.result == result)

    match mutant.verdict:
        case "caught":
            return f"Caught by {suites('caught')}."
        case "timeout":
            return f"It runs past the time limit in {suites('timeout')}, which counts as a catch."
        case "invalid":
            return "The edit does not compile, so it is not counted."
        case "error":
            return "doubleunder could not decide."
        case _ if tally.unreached(mutant):
            return "No test runs this code."
        case _:
            return "All the tests pass with this edit."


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
