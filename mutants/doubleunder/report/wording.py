"""Writes what the reports say of one mutant or problem. Each sentence is plain text on one line."""

import ast
import contextlib

from doubleunder.model.results import (
    Cause,
    Difference,
    Explanation,
    MutantResult,
    Origin,
)
from doubleunder.report import tally
from doubleunder.report.entries import Entry
from doubleunder.report.numbers import plural
from doubleunder.report.problem_kinds import KINDS
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import one_line, prose

ORIGINS: dict[Origin, str] = {"catalog": "hand-written", "generated": "generated"}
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


def label_name(label: str, has_old_survivors: bool, *, is_plural: bool = False) -> str:
    """Return the words that a tag or a table has for a label."""
    noun = "new survivor" if label == "survived" and has_old_survivors else _LABEL_NOUNS.get(label)
    return f"{noun}{'s' if is_plural else ''}" if noun else label


def statement(entry: Entry) -> str:
    """Refer to an entry's statement. A diff shows only part of a long one, so that comes with its lines."""
    lines = entry.lines
    return f"this statement (lines {lines[0]}–{lines[-1]})" if len(lines) > 1 else "this statement"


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
