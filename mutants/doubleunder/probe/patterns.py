"""Regular expressions that the baseline compiled. A lead compiles them once, so that each fork needn't."""

import contextlib
import re
import warnings
from collections.abc import Iterable


def compiled() -> list[tuple[str, int]]:
    keys = list(vars(re).get("_cache", ()))
    return [(pattern, flags) for kind, pattern, flags in keys if kind is str]


def compile_all(patterns: Iterable[tuple[str, int]]) -> None:
    """One that gives a warning is left for the project to compile, as the warning may fail a test."""
    with warnings.catch_warnings(action="error"):
        for pattern, flags in patterns:
            with contextlib.suppress(Warning):
                re.compile(pattern, flags)
