"""Marks the importable names in source text, so that how to spell and import them can be decided later.

A key names something importable, as `module:qualified.name`, or `module:` for the module itself.
A mention is a key between two NUL characters. No `repr` holds a raw NUL, so a user's text is never taken for one.
"""

import builtins
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

MENTION = re.compile("\0([^\0]*)\0")
_RUN_BY_PYTEST = re.compile("[tT]est|pytest|set[uU]p|tear[dD]own")  # if a test file imports such a name
_DATABASE_LIBRARY = re.compile(
    "sql|psycopg|libpq|asyncpg|pg8000|mariadb|odbc|oracle|mongo|redis|duckdb|peewee|django.db", re.IGNORECASE
)


class Spelling(NamedTuple):
    name: str  # as it is written in the code
    import_line: str  # empty for a built-in


def mention(key: str) -> str:
    return f"\0{key}\0"


def last_name(key: str) -> str:
    """Return the last word of a key or a mention: `add` for `shop.cart:Cart.add`."""
    return re.split("[.:]", key.strip("\0"))[-1]


def is_public(key: str) -> bool:
    """Tell whether no word of the key is private, or as unreachable as `<locals>`."""
    return not any(word.startswith(("_", "<")) for word in re.split("[.:]", key))


def is_database_library(module: str) -> bool:
    """Tell by its name whether a module or a library, which is not the subject's, talks to a database."""
    return bool(_DATABASE_LIBRARY.search(module))


def spellings(texts: Iterable[str], imported: Mapping[str, str] | None = None) -> dict[str, Spelling]:
    """Decide how to write each key that the texts mention.

    A name is imported from its module, unless it clashes with another name or a built-in, or pytest would run it.
    `imported` gives the module of each name that the file imports already.
    """
    found = {}
    module_of = dict(imported or {})
    for key in sorted({key for text in texts for key in MENTION.findall(text)}):
        module, _, path = key.partition(":")
        name = path.partition(".")[0]
        if module == "builtins":
            found[key] = Spelling(path, "")
        elif not path:
            found[key] = Spelling(module, f"import {module}")
        elif _RUN_BY_PYTEST.match(name) or hasattr(builtins, name) or module_of.get(name, module) != module:
            found[key] = Spelling(f"{module}.{path}", f"import {module}")
        else:
            module_of[name] = module
            found[key] = Spelling(path, f"from {module} import {name}")
    return found


def spell_out(text: str, spelling_of: Mapping[str, Spelling] | None = None) -> str:
    """Replace the mentions in the text with names, which leaves ordinary source."""
    known = spellings([text]) if spelling_of is None else spelling_of
    return MENTION.sub(lambda match: known[match[1]].name, text)
