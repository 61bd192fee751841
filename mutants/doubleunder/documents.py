"""Reads the TOML that users write, and turns whatever is wrong with it into one message."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from doubleunder.errors import InputError

MAX_FILE_BYTES = 5 * 2**20
PLAIN_WORDS = {
    "extra_forbidden": "unknown key",
    "missing": "this key is required",
    "model_type": "must be a table",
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
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}") from error


def validate(table: type[T], data: object, file: str, *prefix: str) -> T:
    try:
        return table.model_validate(data)
    except ValidationError as error:
        faults = (
            f"{file}: {_key((*prefix, *fault['loc']))}: {PLAIN_WORDS.get(fault['type'], fault['msg'])}"
            for fault in error.errors()
        )
        raise InputError("\n".join(faults)) from error


def _key(path: tuple[str | int, ...]) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(
        "."
    )
