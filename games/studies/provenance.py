"""Reads the tags off Jump Rope's parameters."""

from typing import get_args, get_type_hints

from games.jumprope import parameters
from games.jumprope.parameters import Tag


def names_by_tag() -> dict[Tag, list[str]]:
    hints = get_type_hints(parameters, include_extras=True)
    return {tag: [name for name, hint in hints.items() if tag in get_args(hint)] for tag in Tag}
