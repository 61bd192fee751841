"""Writes a session's events to the file from which the controller reads its outcome."""

from ..protocol import LOG_FAILED
from ..wire import encode
from .originals import os


class Log:
    """Appends events for one process, its `owner`. A fork that a test makes has the log too, but must stay silent."""

    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.owner = os.getpid()

    def emit(self, event: object) -> None:
        """Write the event, or else end the process, as a log with a gap could give a wrong verdict."""
        if os.getpid() != self.owner:
            return
        line = encode(event)
        try:
            is_written = os.write(self.descriptor, line) == len(line)
        except OSError:
            is_written = False
        if not is_written:
            os._exit(LOG_FAILED)


def append(path: str, event: object) -> None:
    """Add one event to a log, from any process."""
    with open(path, "ab") as file:
        file.write(encode(event))
