"""What a project that comes from mutmut has: its settings, and the scratch copy that it leaves behind."""

import configparser
import glob
import re
from dataclasses import dataclass
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project.documents import read_text

TAKEN = ("source_paths", "paths_to_mutate", "do_not_mutate", "paths_to_exclude", "only_mutate")
SCRATCH = "mutants"
OURS = ("catalog", "equivalent.toml", "known.toml")


@dataclass(frozen=True)
class MutmutSettings:
    file: str
    section: str
    values: dict[str, object]

    def paths(self, *keys: str) -> list[str]:
        """Those of the first key that has any. In setup.cfg they are one text."""
        key = next(filter(self.values.get, keys), keys[0])
        value = self.values.get(key, [])
        items = re.split(r"[,\n]", value) if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise InputError(f"{self.file}: {self.section}.{key}: must be a list of paths.")
        return [item.strip() for item in items if item.strip()]

    def account(self) -> str:
        taken = ", ".join(f"{key} ({', '.join(self.paths(key))})" for key in TAKEN if self.paths(key))
        ignored = ", ".join(key for key in self.values if key not in TAKEN)
        return f"From [{self.section}] in {self.file}, took {taken or 'nothing'}, and ignored {ignored or 'nothing'}."


def read(root: Path, in_pyproject: object) -> MutmutSettings | None:
    if isinstance(in_pyproject, dict):
        return MutmutSettings("pyproject.toml", "tool.mutmut", in_pyproject)
    if not (root / "setup.cfg").is_file() or b"[mutmut]" not in (root / "setup.cfg").read_bytes():
        return None
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(read_text(root, "setup.cfg").splitlines(), "setup.cfg")
    except configparser.Error as error:
        raise InputError(f"setup.cfg can't be read: {error}") from error
    return MutmutSettings("setup.cfg", "mutmut", dict(parser["mutmut"])) if "mutmut" in parser else None


def leftovers(root: Path, settings: MutmutSettings | None) -> list[str]:
    """As globs. mutmut copies the project's own files and folders there, and keeps its records beside them."""
    scratch = root / str(settings.values.get("mutants_dir", SCRATCH) if settings else SCRATCH)
    if root not in scratch.parents or not (any(scratch.glob("mutmut-*")) or any(scratch.rglob("*.py.meta"))):
        return []

    def is_left(entry: Path) -> bool:
        is_record = entry.name.startswith("mutmut-") or entry.suffix == ".meta"
        return is_record or (root / entry.name).exists() or any(entry.rglob("*.py.meta"))

    left = (entry for entry in scratch.iterdir() if entry.name not in OURS and is_left(entry))
    return sorted(glob.escape(entry.relative_to(root).as_posix()) for entry in left)
