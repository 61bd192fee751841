"""This module opens the log in which a run notes each trial."""

import contextlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path

from doubleunder.cache.state import state_folder
from doubleunder.engine import LackingError


@contextlib.contextmanager
def open_log(root: Path, name: str) -> Iterator[logging.Logger]:
    """Start a new log in the project's state folder. Each line begins with the seconds since it was opened."""
    log, began = logging.Logger("doubleunder"), time.monotonic()

    def stamp(record: logging.LogRecord) -> bool:
        record.elapsed = time.monotonic() - began
        return True

    handler = logging.FileHandler(state_folder(root) / name, "w", "utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(elapsed).2f %(message)s"))
    log.addFilter(stamp)
    log.addHandler(handler)
    with contextlib.closing(handler):
        try:
            yield log
        except LackingError:  # the run starts again with a fuller copy, so this is no fault
            raise
        except Exception:
            log.exception("stopped")
            raise
