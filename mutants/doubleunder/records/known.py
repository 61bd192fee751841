"""The known survivors' file: debt that is on record, and doesn't fail the gate."""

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
HEAD = """\
# Known survivors: no test catches these mutants yet. `doubleunder defer` writes this file anew.
# Each line stands alone, so in a merge, keep the lines of both sides.
format = 1
"""


class Entry(Table):
    file: str
    function: str | None = None  # this and `edit` are only for the reader
    edit: str = ""
    id: str
    fingerprint: str | None = None  # where the id alone could come to mean another mutant


class KnownTable(Table):
    format: Literal[1] = 1
    known: list[Entry] = Field(default=[])


def load(root: Path) -> list[Entry]:
    return validate(KnownTable, read_toml(root, FILE), FILE).known if (root / FILE).exists() else []


def entry_for(mutant: Mutant, sources: Mapping[str, Source]) -> Entry:
    """Twins are numbered by their order, and a hand-written mutant's id is only its name's."""
    if mutant.claim:
        fingerprint = mutant.claim.fingerprint if mutant.has_twin else None
    else:
        removed = (sources[edit.file].text[edit.start : edit.end] for edit in mutant.edits)
        fingerprint = digest(*map(squeeze, (*removed, *(edit.text for edit in mutant.edits))))
    return Entry(
        file=mutant.file, function=mutant.function, edit=mutant.name, id=mutant.id, fingerprint=fingerprint
    )


def excuses(entry: Entry, mutant: Mutant, sources: Mapping[str, Source]) -> bool:
    own = entry_for(mutant, sources)
    return (entry.id, entry.file, entry.fingerprint) == (own.id, own.file, own.fingerprint)


def write(root: Path, entries: Iterable[Entry]) -> None:
    """A line for each, sorted by what doesn't change when code moves. With none, there is no file."""
    path = (root / FILE).resolve()
    if ordered := sorted(set(entries), key=lambda each: (each.file, each.function or "", each.id)):
        write_whole(
            path, "".join([HEAD, "known = [\n", *map(_line, ordered), "]\n"]).encode(errors="replace")
        )
    else:
        path.unlink(missing_ok=True)


def _line(entry: Entry) -> str:
    """JSON's strings are TOML's too, but for DEL."""
    fields = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry if value is not None)
    return f"    {{ {', '.join(fields)} }},\n".replace("\x7f", r"\u007f")
