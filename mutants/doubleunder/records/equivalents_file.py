"""Reads and writes the file of equivalents: generated mutants that the project says change no promised behaviour."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from doubleunder.errors import InputError
from doubleunder.model.edits import with_line_ends_of
from doubleunder.model.equivalents import Claim, Entry
from doubleunder.project.documents import Table, read_text, read_toml, validate
from doubleunder.project.ownership import write_whole

FILE = "mutants/equivalent.toml"


class EntryTable(Table):
    """Describes one `[[equivalent]]` table."""

    id: str
    file: str
    before: str
    after: str
    fingerprint: str
    constants: str | None = None
    reason: str = Field(pattern=r"\S")


class EquivalentsTable(Table):
    """Describes the whole file of equivalents."""

    format: Literal[1] = 1
    note: str | None = None
    equivalent: list[EntryTable] = Field(default=[])


@dataclass(frozen=True)
class Accepted:
    """Holds the equivalents that the project has accepted."""

    entries: tuple[Entry, ...]
    note: str | None  # how the reasons were arrived at


def load(root: Path) -> Accepted:
    if not (root / FILE).exists():
        return Accepted((), None)
    table = validate(EquivalentsTable, read_toml(root, FILE), FILE)
    entries: dict[str, Entry] = {}
    for row in table.equivalent:
        if row.id in entries:
            raise InputError(f"{FILE}: {row.id} has two entries.")
        entries[row.id] = Entry(Claim(**row.model_dump(exclude={"reason"})), row.reason)
    return Accepted(tuple(entries.values()), table.note)


def record(root: Path, *entries: Entry) -> None:
    """Add each entry, or renew the one with its id. The rest of the file, comments included, is kept."""
    import tomlkit  # slow to import, and only needed for writing

    path = (root / FILE).resolve()
    text = read_text(root, FILE) if path.exists() else "format = 1\n"
    last_line_end = "" if text.endswith("\n") else "\n"  # without one, a new entry would join the last line
    document: Any = tomlkit.parse(text + last_line_end)
    rows = {row["id"]: row for row in document.get("equivalent", ())}
    distinct = {entry.claim.id: entry for entry in entries}
    for claim, reason in distinct.values():
        fields = {key: value for key, value in claim._asdict().items() if value is not None}
        fields["reason"] = reason
        if claim.id in rows:
            rows[claim.id].update(fields)
            if claim.constants is None:
                rows[claim.id].pop("constants", None)
        elif document.get("equivalent"):
            document["equivalent"].append(fields)
        else:
            document["equivalent"] = [fields]
    has_byte_order_mark = path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8)
    new_text = with_line_ends_of(text, tomlkit.dumps(document))
    write_whole(path, new_text.encode("utf-8-sig" if has_byte_order_mark else "utf-8"))
