"""What the Jump Rope suites share. It imports nothing of the game, so that no suite meets code it doesn't test."""

from contextlib import contextmanager
from functools import cache
from types import UnionType
from typing import get_origin, get_type_hints

import pytest


@contextmanager
def refused(message, error=ValueError):
    with pytest.raises(error) as raised:
        yield
    assert str(raised.value) == message


def assert_typed(record, but=()):
    """Check that each field holds what its annotation promises a caller."""
    for name, kind in _field_types(type(record)).items():
        assert name in but or isinstance(getattr(record, name), kind), name


@cache
def _field_types(record_type):
    hints = get_type_hints(record_type)
    return {name: _checkable(hint) for name, hint in hints.items()}


def _checkable(hint):
    if hint is float:
        return int | float
    return hint if isinstance(hint, UnionType) else get_origin(hint) or hint
