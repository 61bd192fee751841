"""Says what would make a witness's test unfit to keep, though the witness itself is sound. It is pure."""

from collections import Counter
from collections.abc import Iterable

from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import (
    HOLE,
    RAISED,
    RESULT,
    STDERR,
    STDOUT,
    WARNED,
    FactKey,
    Facts,
    Leftover,
)

# Each completes the sentence "its test would ...".
LEAVES_STATE = "leave global state behind"
VACUOUS = "assert nothing of substance"
NOT_SHRUNK = "have an input that could not be shrunk"
FEWEST_CALLS_AS_EVIDENCE = 2


def is_vacuous(call: Expr, key: FactKey, facts: Facts) -> bool:
    """Tell whether the fact holds of nearly any code: a class builds its own instance, or a call prints nothing."""
    root, path = key
    if root in (STDOUT, STDERR, WARNED):
        return not facts[key]
    if root == RAISED:
        return False
    if root != RESULT:
        return path == f"type({HOLE})"  # no call changes the class of its argument
    return path == f"type({HOLE})" and last_name(facts[key].identity) == last_name(call.text)


def built_on_first_use(leftovers_of_calls: Iterable[Iterable[Leftover]]) -> set[Leftover]:
    """Return the leftovers that are harmless, as most calls that touch the variable fill it with the very same.

    A default parser that is built when it is first needed is one. A list of jobs or a chosen locale is not.
    """
    counts = Counter(leftover for leftovers in leftovers_of_calls for leftover in set(leftovers))
    changes = Counter(leftover.variable for leftover in counts.elements())
    return {
        leftover
        for leftover, count in counts.items()
        if leftover.filled_with
        and count >= FEWEST_CALLS_AS_EVIDENCE
        and 2 * count > changes[leftover.variable]
    }
