"""Compares the facts that two runs of a call have given. It is pure."""

import math
from collections.abc import Iterator
from typing import Any

from doubleunder_worker.explain.protocol import RAISED_TYPE, FactKey, Facts
from doubleunder_worker.explain.source import as_source
from doubleunder_worker.explain.values import ValueEncoder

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
    mutant = with_items(mutant) if original.keys() - mutant.keys() else mutant
    keys = [key for key in original if not _agrees(original[key], mutant.get(key, _MISSING))]
    if only_one_raises(original, mutant):
        return sorted(keys, key=lambda key: key != RAISED_TYPE)
    return sorted(keys, key=lambda key: (key != RAISED_TYPE, key not in mutant, original[key] == ""))


def only_one_raises(one: Facts, other: Facts) -> bool:
    return (RAISED_TYPE in one) != (RAISED_TYPE in other)


def common_facts(facts: Facts, *repeats: Facts) -> Facts:
    """Return the facts that every repeat agrees with. There are none unless all raise the same, or none raises.

    Of a container that varies, such as a dict with a timestamp in it, the items that don't are kept.
    """
    if any(repeat.get(RAISED_TYPE) != facts.get(RAISED_TYPE) for repeat in repeats):
        return {}
    itemised_repeats = [with_items(repeat) for repeat in repeats if repeat != facts]
    common = {}
    unchecked = list(reversed(facts.items()))
    while unchecked:
        key, value = unchecked.pop()
        if all(_agrees(value, repeat.get(key, _MISSING)) for repeat in itemised_repeats):
            common[key] = value
        else:
            unchecked += reversed(list(_items_of(key, value)))
    return common


def with_items(facts: Facts) -> Facts:
    """Return the facts, with one more for the length and for each item of every container among them."""
    itemised = dict(facts)
    for key, value in facts.items():
        if type(value) in (list, tuple, dict):
            itemised |= with_items(dict(_items_of(key, value)))
    return itemised


def _items_of(key: FactKey, value: Any) -> Iterator[tuple[FactKey, Any]]:
    """Yield the facts that the sandbox would have given for the container, had it been a large one."""
    if type(value) not in (list, tuple, dict):
        return
    root, path = key
    yield (root, f"len({path})"), len(value)
    for index, item in value.items() if type(value) is dict else enumerate(value):
        subscript = index if type(index) is int else as_source(ValueEncoder().encode(index))
        yield (root, f"{path}[{subscript}]"), item


def _agrees(expected: Any, actual: Any) -> bool:
    """Compare two values as the assertion from `witness.check_for` would."""
    if isinstance(expected, bool) or expected is None:
        return actual is expected
    if isinstance(expected, float) and isinstance(actual, int | float):
        return math.isclose(expected, actual, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    return bool(expected == actual)
