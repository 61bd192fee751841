"""Reads the TOML that users write, and turns whatever is wrong with it into one message."""

import difflib
import tomllib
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
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


T = TypeVar("T", bound=Table)


def read_bytes(root: Path, file: str) -> bytes:
    try:
        if (root / file).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MiB for one file.")
        return (root / file).read_bytes()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error


def read_text(root: Path, file: str) -> str:
    try:
        return read_bytes(root, file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 (at byte {error.start}). Save it as UTF-8.") from error


def read_toml(root: Path, file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(root, file))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}") from error


def value_at(document: object, *keys: str) -> object:
    """None if it isn't there."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def validate(table: type[T], data: object, file: str, *prefix: str) -> T:
    try:
        return table.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
        if any(fault["loc"] == ("format",) and type(fault["input"]) is int for fault in faults):
            raise InputError(f"{file}: format: this doubleunder reads only format 1. Upgrade it.") from error
        shown = [
            f"{file}: {_key((*prefix, *each['loc']))}: {_words(table, each)}" for each in faults[:MAX_FAULTS]
        ]
        raise InputError("\n".join(shown)) from error


def _words(table: type[Table], fault: ErrorDetails) -> str:
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(fault["loc"][-1]).lower(), _keys(table, fault["loc"][:-1]), n=1)
        return f"unknown key. Did you mean `{close[0]}`?" if close else "unknown key"
    if fault["type"] == "list_type" and isinstance(fault["input"], dict):
        return "must be a list: give each of its tables [[double brackets]]"
    words = PLAIN_WORDS.get(fault["type"])
    return words.format_map(fault.get("ctx", {})) if words else fault["msg"].replace("Input should", "must")


def _keys(table: type[Table], path: tuple[str | int, ...]) -> list[str]:
    """The keys that the table at this path takes. The path also has steps into lists and by users' own names."""
    for step in path:
        kinds = [table.model_fields[step].annotation] if step in table.model_fields else []
        for kind in kinds:
            kinds += get_args(kind)
        table = next((kind for kind in kinds if type(kind) is type(Table)), table)
    return [field.alias or name for name, field in table.model_fields.items()]


def _key(path: tuple[str | int, ...]) -> str:
    steps = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)
    return "".join(steps).removeprefix(".")
