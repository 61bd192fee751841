"""Reads what a project that comes from mutmut has: its settings, and the scratch copy that mutmut leaves behind."""

import configparser
import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project.documents import read_text

TAKEN_KEYS = ("source_paths", "paths_to_mutate", "do_not_mutate", "paths_to_exclude", "only_mutate")
DEFAULT_SCRATCH = "mutants"
OUR_ENTRIES = ("catalog", "equivalent.toml", "known.toml")  # doubleunder keeps these in mutants/ too


@dataclass(frozen=True)
class MutmutSettings:
    """Holds mutmut's section of a file, as it was written."""

    file: str
    section: str
    values: dict[str, object]

    def paths(self, key: str) -> list[str]:
        """Return a setting that lists paths. In setup.cfg it is one text, with commas or line ends between them."""
        value = self.values.get(key, [])
        items = re.split(r"[,\n]", value) if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise InputError(f"{self.file}: {self.section}.{key}: must be a list of paths.")
        return [item.strip() for item in items if item.strip()]

    def source(self) -> list[str]:
        """Return the paths to mutate, under the key of mutmut 3 or that of mutmut 2."""
        return self.paths("source_paths") or self.paths("paths_to_mutate")

    def exclusions(self, root: Path, source: Sequence[str]) -> list[str]:
        """Return, as our globs, what mutmut would leave out of this source.

        mutmut matches `do_not_mutate` against whole paths, as we do. It matches `paths_to_exclude` against the name
        of every file and folder in the source, at any depth.
        """
        globs = self.paths("do_not_mutate") + self.paths("paths_to_exclude")
        if names := [pattern.rstrip("/") for pattern in self.paths("paths_to_exclude")]:
            entries = sorted(entry for path in source for entry in (root / path).rglob("*"))
            globs += [
                _as_glob(root, entry)
                for entry in entries
                if any(fnmatchcase(entry.name, name) for name in names)
            ]
        return globs

    def account(self) -> str:
        """Return the sentence that tells the user which of the settings are used."""
        taken = ", ".join(f"{key} ({', '.join(self.paths(key))})" for key in TAKEN_KEYS if self.paths(key))
        ignored = ", ".join(key for key in self.values if key not in TAKEN_KEYS)
        return f"From [{self.section}] in {self.file}, took {taken or 'nothing'}, and ignored {ignored or 'nothing'}."


def read(root: Path, pyproject_table: object) -> MutmutSettings | None:
    """Return mutmut's settings: `[tool.mutmut]` if there is such a table, or else `[mutmut]` in setup.cfg."""
    if isinstance(pyproject_table, dict):
        return MutmutSettings("pyproject.toml", "tool.mutmut", pyproject_table)
    if not (root / "setup.cfg").is_file() or b"[mutmut]" not in (root / "setup.cfg").read_bytes():
        return None
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(read_text(root, "setup.cfg").splitlines(), "setup.cfg")
    except configparser.Error as error:
        raise InputError(f"setup.cfg can't be read: {error}") from error
    return MutmutSettings("setup.cfg", "mutmut", dict(parser["mutmut"])) if "mutmut" in parser else None


def leftovers(root: Path, settings: MutmutSettings | None) -> list[str]:
    """Return globs for what mutmut has left in its scratch folder, so that pytest doesn't collect it.

    mutmut copies the project's own files and folders there, and keeps its records beside them.
    """
    values = settings.values if settings else {}
    scratch = root / str(values.get("mutants_dir", DEFAULT_SCRATCH))
    if root not in scratch.parents:
        return []
    if not any(scratch.glob("mutmut-*")) and not any(scratch.rglob("*.py.meta")):
        return []

    def is_mutmuts(entry: Path) -> bool:
        is_record = entry.name.startswith("mutmut-") or entry.suffix == ".meta"
        is_copy = (root / entry.name).exists() or any(entry.rglob("*.py.meta"))
        return entry.name not in OUR_ENTRIES and (is_record or is_copy)

    return sorted(_as_glob(root, entry) for entry in scratch.iterdir() if is_mutmuts(entry))


def _as_glob(root: Path, path: Path) -> str:
    return glob.escape(path.relative_to(root).as_posix())
