"""Puts any value into the words that a report shows."""

import contextlib
import re

from .expressions import literal
from .introspect import is_a
from .names import SubjectNames
from .source import as_source
from .values import ValueEncoder

MEMORY_ADDRESS = re.compile("0x[0-9a-f]{6}")


def in_words(value: object, names: SubjectNames) -> str:
    """Return source that builds the value, or else its `repr`, or else the name of its class."""
    if type(value) in (str, bytes):  # the encoder gives up on long text
        return as_source(literal(value))
    encoded = ValueEncoder(names).encode(value)
    if encoded.is_writable():
        return as_source(encoded)
    if is_a(value, type):
        return str(type.__getattribute__(value, "__qualname__"))
    with contextlib.suppress(Exception):
        text = repr(value)
        if text and text.isprintable() and not MEMORY_ADDRESS.search(text):
            return text
    return f"an instance of {type(value).__qualname__}"
