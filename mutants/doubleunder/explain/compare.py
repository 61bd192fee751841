"""Compares the facts that two runs of a call have given. It is pure."""

import math
from typing import Any

from doubleunder_worker.explain.protocol import RAISED_TYPE, FactKey, Facts

# Floats that are this close differ only by rounding.
RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-12
_MISSING = object()


def differing_keys(original: Facts, mutant: Facts) -> list[FactKey]:
    """Return the keys of the original's facts that the mutant lacks or contradicts, the most telling first.

    The class of an exception tells most, and a fact that both have tells more than one that is missing.
    """
    if original == mutant:
        return []
    keys = [key for key in original if not _agrees(original[key], mutant.get(key, _MISSING))]
    if only_one_raises(original, mutant):
        return sorted(keys, key=lambda key: key != RAISED_TYPE)
    return sorted(keys, key=lambda key: (key != RAISED_TYPE, key not in mutant, original[key] == ""))


def only_one_raises(one: Facts, other: Facts) -> bool:
    return (RAISED_TYPE in one) != (RAISED_TYPE in other)


def common_facts(facts: Facts, *repeats: Facts) -> Facts:
    """Return the facts that every repeat agrees with. There are none unless all raise the same, or none raises."""
    if any(repeat.get(RAISED_TYPE) != facts.get(RAISED_TYPE) for repeat in repeats):
        return {}
    return {
        key: value
        for key, value in facts.items()
        if all(_agrees(value, repeat.get(key, _MISSING)) for repeat in repeats)
    }


def _agrees(expected: Any, actual: Any) -> bool:
    """Compare two values as the assertion from `witness.check_for` would."""
    if isinstance(expected, bool) or expected is None:
        return actual is expected
    if isinstance(expected, float) and isinstance(actual, int | float):
        return math.isclose(expected, actual, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    return bool(expected == actual)
