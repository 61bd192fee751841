"""Answers the questions that a project's code asks about the platform and the Python version."""

import importlib
import importlib.util
import os
import platform
import sys
from typing import NamedTuple

from ..wire import message
from .syntax import FILENAME

# Compatibility code commonly imports newer names from these, and importing them here to look has no side effect.
SAFE_TO_IMPORT = (
    "collections",
    "collections.abc",
    "contextlib",
    "datetime",
    "enum",
    "functools",
    "importlib.metadata",
    "itertools",
    "typing",
    "warnings",
)
# If one of these is found, it imports. Another module may still lack the library that it wraps.
SELF_CONTAINED = (*sys.builtin_module_names, *SAFE_TO_IMPORT, "tomllib", "zoneinfo")


@message
class PlatformAnswer(NamedTuple):
    """Says what an expression about the platform comes to."""

    is_true: bool
    is_boolean: bool  # it is a test, and not a value like `sys.platform` itself


def evaluate(expression: str) -> PlatformAnswer | None:
    """Evaluate an expression that the `platform` rule has vetted. Return None if it raises."""
    modules = {"__builtins__": {}, "os": os, "platform": platform, "sys": sys}
    try:
        value = eval(compile(expression, FILENAME, "eval"), modules)
    except Exception:
        return None
    return PlatformAnswer(bool(value), isinstance(value, bool))


def would_import(module: str, names: tuple[str, ...]) -> bool | None:
    """Say whether `from module import names` works, or with no names, `import module`.

    Return None if that depends on more than the interpreter.
    """
    if names and module in SAFE_TO_IMPORT:
        return all(hasattr(importlib.import_module(module), name) for name in names)
    if module not in sys.stdlib_module_names:
        return None
    if importlib.util.find_spec(module) is None:
        return False
    return True if not names and module in SELF_CONTAINED else None
