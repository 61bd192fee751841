"""Combines the results of a mutant's suites into its verdict."""

from collections.abc import Iterable

from doubleunder.model.results import Cell, Exemption, Verdict

DETECTED = frozenset({"caught", "timeout"})


def verdict(cells: Iterable[Cell], exemption: Exemption | None) -> Verdict:
    """Return the verdict of a mutant that compiles. It survives only if every suite is known to stay green."""
    results = {cell.result for cell in cells}
    if "caught" in results:
        return "caught"
    if "timeout" in results:
        return "timeout"
    if not results or results - {"missed", "unreached"}:
        return "error"
    return "equivalent" if exemption and not exemption.lapsed else "survived"
