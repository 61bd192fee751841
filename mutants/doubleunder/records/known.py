"""Reads and writes the file of known survivors: mutants that no test catches yet, and that don't fail the gate."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from doubleunder.model.ids import digest, squeeze
from doubleunder.model.mutant import Mutant
from doubleunder.project.documents import Table, read_toml, validate
from doubleunder.project.ownership import write_whole
from doubleunder_worker.source.text import Source

FILE = "mutants/known.toml"
PREAMBLE = """\
# Known survivors: no test catches these mutants yet. `doubleunder defer` writes this file anew.
# Each line stands alone, so in a merge, keep the lines of both sides.
format = 1
"""


class KnownSurvivor(Table):
    """Describes one entry of the file of known survivors."""

    file: str
    function: str | None = None  # this and `edit` are only for the reader
    edit: str = ""
    id: str
    fingerprint: str | None = None  # only where the id alone could come to mean another mutant


class KnownTable(Table):
    """Describes the whole file of known survivors."""

    format: Literal[1] = 1
    known: list[KnownSurvivor] = Field(default=[])


def load(root: Path) -> list[KnownSurvivor]:
    if not (root / FILE).exists():
        return []
    return validate(KnownTable, read_toml(root, FILE), FILE).known


def entry_for(mutant: Mutant, sources: Mapping[str, Source]) -> KnownSurvivor:
    """Return the entry that would put this mutant on record."""
    return KnownSurvivor(
        file=mutant.file,
        function=mutant.function,
        edit=mutant.name,
        id=mutant.id,
        fingerprint=_fingerprint(mutant, sources),
    )


def excuses(entry: KnownSurvivor, mutant: Mutant, sources: Mapping[str, Source]) -> bool:
    """Say whether the entry was written for this very mutant."""
    return (entry.id, entry.file, entry.fingerprint) == (
        mutant.id,
        mutant.file,
        _fingerprint(mutant, sources),
    )


def write(root: Path, entries: Iterable[KnownSurvivor]) -> None:
    """Write the file anew, or delete it if there are no entries.

    Each entry has one line, and their order doesn't change when code moves, so that merges are easy.
    """
    path = (root / FILE).resolve()
    ordered = sorted(set(entries), key=lambda entry: (entry.file, entry.function or "", entry.id))
    if ordered:
        text = "".join([PREAMBLE, "known = [\n", *map(_line, ordered), "]\n"])
        write_whole(path, text.encode(errors="replace"))
    else:
        path.unlink(missing_ok=True)


def _fingerprint(mutant: Mutant, sources: Mapping[str, Source]) -> str | None:
    """Return a digest that pins the mutant down, if its id doesn't.

    A hand-written mutant's id comes only from its name, and the ids of twins depend on their order.
    """
    if mutant.claim:
        return mutant.claim.fingerprint if mutant.has_twin else None
    removed = [sources[edit.file].text[edit.start : edit.end] for edit in mutant.edits]
    inserted = [edit.text for edit in mutant.edits]
    return digest(*map(squeeze, removed + inserted))


def _line(entry: KnownSurvivor) -> str:
    """Format an entry as an inline table. A JSON string is valid TOML too, once the DEL character is escaped."""
    fields = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry if value is not None)
    return f"    {{ {', '.join(fields)} }},\n".replace("\x7f", r"\u007f")
