"""Folds survivors into entries, for the terminal, the page and the annotations. It is pure.

One missing test often lets a dozen edits of a statement survive. A reader needs to see that gap once.
"""

import contextlib
import io
import tokenize
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from doubleunder.model.results import MutantResult, UnreachedFunction
from doubleunder.report import tally
from doubleunder.report.tally import ReportedProblem

# The operators, by how much a survivor of theirs tells. One that is not here ranks with those that change a decision.
OPERATORS_BY_RANK = (
    # These take a whole statement or safeguard away, so no test depends on it at all.
    "statement.deletion decorator.removal with.removal condition.false",
    # These throw its result away.
    "return.none assignment lambda match yield.none yield.empty",
    # These take away one part of what it does.
    "condition.true operand.removal if_expression except.removal copy.removal cleaning.removal regex.anchor",
    # These change a decision or a calculation.
    "operator operator.unary keyword name slice.start slice.stop regex.quantifier",
    # These change one value.
    "number argument.removal argument.keyword string.wrap format.spec format.conversion",
    # These often change nothing that matters.
    "string.lower string.upper",
)
_RANKS = {
    operator: rank for rank, operators in enumerate(OPERATORS_BY_RANK) for operator in operators.split()
}
_USUAL_RANK = _RANKS["operator"]
_BETWEEN_STATEMENTS = {tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT}


class Entry(NamedTuple):
    """Holds the survivors of one statement, or of one function that no test runs. The most telling is first."""

    survivors: tuple[MutantResult, ...]
    lines: range  # all of a statement's, or the first of a function

    @property
    def lead(self) -> MutantResult:
        return self.survivors[0]

    @property
    def folded(self) -> tuple[MutantResult, ...]:
        return self.survivors[1:]

    @property
    def function(self) -> UnreachedFunction | None:
        """Return the function that no test runs, or None if the entry is for a statement."""
        return self.lead.unreached_function


def entries(survivors: Iterable[MutantResult], sources: Mapping[str, str]) -> list[Entry]:
    """Fold survivors into entries, with the best to start on first. `sources` has the text of their files.

    Hand-written mutants lead, then survivors with a witness, and statements that no test runs come last.
    Within those, functions take turns, the worst first, so that the first few entries differ the most.
    """
    survivors = list(survivors)
    groups = tally.grouped(
        survivors, lambda survivor: (survivor.subject, survivor.file, _lines(survivor, sources))
    )
    found = [Entry(tuple(sorted(group, key=_how_telling)), lines) for (_, _, lines), group in groups.items()]
    in_function = Counter(map(_function, survivors))
    found.sort(key=lambda entry: (-in_function[_function(entry.lead)], -len(entry.survivors)))
    return sorted(tally.in_turns(found, lambda entry: _function(entry.lead)), key=_how_urgent)


def of_problems(
    reported: Sequence[ReportedProblem], sources: Mapping[str, str]
) -> tuple[list[ReportedProblem], list[Entry]]:
    """Return the problems that aren't survivors, with their kinds taking turns, and the survivors as entries."""
    others = [item for item in reported if item.problem.kind != "survivor"]
    survivors = [mutant for problem, mutant in reported if problem.kind == "survivor" and mutant]
    return tally.in_turns(others, lambda item: item.problem.kind), entries(survivors, sources)


def statement_lines(source: str, line: int) -> range:
    """Return the lines of the statement that a line is part of.

    A decorator and a clause's heading, such as `elif ready:`, each count as a statement.
    """
    return _statements_by_line(source).get(line, range(line, line + 1))


@lru_cache(maxsize=64)
def _statements_by_line(source: str) -> dict[int, range]:
    statements: dict[int, range] = {}
    first = None
    # Results may come from a newer Python, whose source this one can't read. Each line then stands alone.
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(io.StringIO(source, newline=None).readline):
            line, _ = token.start
            if token.type == tokenize.NEWLINE and first:
                lines = range(first, line + 1)
                statements |= dict.fromkeys(lines, lines)
                first = None
            elif token.type not in _BETWEEN_STATEMENTS:
                first = first or line
    return statements


def _lines(survivor: MutantResult, sources: Mapping[str, str]) -> range:
    """Return the lines at which a survivor's entry stands."""
    if function := survivor.unreached_function:
        return range(function.line, function.line + 1)
    return statement_lines(sources.get(survivor.file, ""), survivor.line)


def _function(survivor: MutantResult) -> tuple[str, str | None]:
    return survivor.file, survivor.function


def _how_telling(survivor: MutantResult) -> tuple[bool, bool, bool, bool, int]:
    """Return a key that sorts first the survivor which best shows what the tests miss.

    What is known of the survivor counts for more than its operator: `explain` proves that it is a real gap.
    """
    is_seen_by_a_test = survivor.explanation is not None and survivor.explanation.unchecked is not None
    return (
        survivor.origin != "catalog",
        tally.witness(survivor) is None,
        not is_seen_by_a_test,
        tally.unreached(survivor),
        _RANKS.get(survivor.operator or "", _USUAL_RANK),
    )


def _how_urgent(entry: Entry) -> tuple[bool, bool, bool]:
    is_unreached_statement = tally.unreached(entry.lead) and not entry.function
    return entry.lead.origin != "catalog", tally.witness(entry.lead) is None, is_unreached_statement
