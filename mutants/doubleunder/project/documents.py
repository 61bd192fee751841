"""Reads the TOML that users write, and turns whatever is wrong with it into one message."""

import difflib
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from doubleunder.errors import InputError

MAX_FILE_BYTES = 5 * 2**20
MAX_FAULTS = 20
PLAIN_WORDS = {
    "missing": "this key is required",
    "model_type": "must be a table",
    "dict_type": "must be a table",
    "list_type": 'must be a list, as in ["…"]',
    "string_type": "must be text, in quotes",
    "float_type": "must be a number",
    "bool_type": "must be true or false, without quotes",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
    "string_pattern_mismatch": "must not be blank",
    "too_long": "is over the limit of {max_length:,} in one file",
}


class Table(BaseModel):
    """Describes a TOML table. An unknown key is a fault, and no value is converted to fit."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


T = TypeVar("T", bound=Table)


def read_bytes(root: Path, file: str) -> bytes:
    """Read one of the user's files, or raise an InputError that names it."""
    try:
        if (root / file).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MiB for one file.")
        return (root / file).read_bytes()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error


def read_text(root: Path, file: str) -> str:
    """Read a UTF-8 file, with or without a byte-order mark."""
    try:
        return read_bytes(root, file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 (at byte {error.start}). Save it as UTF-8.") from error


def read_toml(root: Path, file: str) -> dict[str, Any]:
    """Read a TOML file, or raise an InputError that says where it is wrong."""
    try:
        return tomllib.loads(read_text(root, file))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}") from error


def value_at(document: object, *keys: str) -> object:
    """Return the value at a path of keys in nested tables, or None if it isn't there."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def validate(table: type[T], data: object, file: str, *prefix: str) -> T:
    """Check data against a table, or raise an InputError with a line for each fault. `prefix` is the table's key."""
    try:
        return table.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
        if any(fault["loc"] == ("format",) and type(fault["input"]) is int for fault in faults):
            raise InputError(f"{file}: format: this doubleunder reads only format 1. Upgrade it.") from error
        lines = [
            f"{file}: {_key((*prefix, *fault['loc']))}: {_words(table, fault)}"
            for fault in faults[:MAX_FAULTS]
        ]
        raise InputError("\n".join(lines)) from error


def _words(table: type[Table], fault: ErrorDetails) -> str:
    """Say what is wrong in TOML's terms, and not in pydantic's."""
    if fault["type"] == "extra_forbidden":
        *table_path, key = fault["loc"]
        close = difflib.get_close_matches(str(key).lower(), _keys(table, table_path), n=1)
        return f"unknown key. Did you mean `{close[0]}`?" if close else "unknown key"
    if fault["type"] == "list_type" and isinstance(fault["input"], dict):
        return "must be a list: give each of its tables [[double brackets]]"
    if words := PLAIN_WORDS.get(fault["type"]):
        return words.format_map(fault.get("ctx", {}))
    return fault["msg"].replace("Input should", "must")


def _keys(table: type[Table], path: Sequence[str | int]) -> list[str]:
    """Return the keys that the table at this path takes. An index or a user's own name in the path is passed over."""
    for step in path:
        if isinstance(step, str) and step in table.model_fields:
            table = _table_in(table.model_fields[step].annotation) or table
    return [field.alias or name for name, field in table.model_fields.items()]


def _table_in(annotation: Any) -> type[Table] | None:
    """Return the kind of table that a type such as `list[MutantTable] | None` holds."""
    if isinstance(annotation, type) and issubclass(annotation, Table):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def _key(path: tuple[str | int, ...]) -> str:
    """Write a path as in `mutant[2].find`, counting from 1."""
    steps = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)
    return "".join(steps).removeprefix(".")
