"""Best scores, in a file that is replaced whole or not at all. Trouble with it never stops a game."""

import json
import os
import sys
import zlib
from pathlib import Path

from filelock import BaseFileLock, FileLock
from platformdirs import user_data_path

FORMAT = 1


class Damaged(Exception):
    """The file doesn't hold best scores in any format."""


class LaterFormat(Exception):
    """The file is a later release's, and so is neither ours to write nor damaged."""


def default_path() -> Path:
    return user_data_path("doubleunder") / "best-scores.json"


class BestScores:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._best: dict[str, int] = {}
        try:
            self._best = _read_on_opening(path)
        except (OSError, LaterFormat) as error:
            _warn(f"Can't read the best scores in {path}: {error}")

    def best(self, contest: str) -> int:
        return self._best.get(contest, 0)

    def record(self, contest: str, score: int) -> None:
        """Keep the score if it is the best yet."""
        if score <= self.best(contest):
            return
        self._best[contest] = score
        try:
            with _lock(self._path):
                # Another window may have saved since this one opened.
                for name, saved in _read_or_set_aside(self._path).items():
                    self._best[name] = max(saved, self.best(name))
                _write(self._path, self._best)
        except (OSError, LaterFormat) as error:
            _warn(f"Can't save the best scores in {self._path}: {error}")


def _lock(path: Path) -> BaseFileLock:
    """Return the lock that a window holds from reading the file to changing it. Taking it makes the folder.

    The wait has no limit, since giving up could lose a score. The system frees the lock of a window that dies.
    """
    return FileLock(f"{path}.lock")


def _read_on_opening(path: Path) -> dict[str, int]:
    """Read the scores, and lock them only if they are damaged, so that they open in a read-only folder too."""
    try:
        return _read(path)
    except Damaged:
        with _lock(path):
            return _read_or_set_aside(path)  # another window may have replaced the damage by now


def _read_or_set_aside(path: Path) -> dict[str, int]:
    try:
        return _read(path)
    except Damaged:
        _set_aside(path)
        return {}


def _read(path: Path) -> dict[str, int]:
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError) as error:
        raise Damaged from error
    match document:
        case {"format": int(version)} if version > FORMAT:
            raise LaterFormat("a later release wrote them")
        case {"format": 1, "best": dict(best)} if all(type(score) is int for score in best.values()):
            return best
    raise Damaged


def _set_aside(path: Path) -> None:
    """Move a damaged file to a name drawn from its bytes, so that earlier damage is kept."""
    aside = path.replace(f"{path}.damaged-{zlib.crc32(path.read_bytes()):08x}")
    _warn(f"The best scores were damaged, and have been set aside as {aside}")


def _write(path: Path, best: dict[str, int]) -> None:
    draft = path.with_name(f"{path.name}.draft")
    try:
        with draft.open("w") as file:
            json.dump({"format": FORMAT, "best": best}, file)
            file.flush()
            os.fsync(file)  # or a power cut could leave the new name on an empty file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _warn(message: str) -> None:
    print(message, file=sys.stderr)
