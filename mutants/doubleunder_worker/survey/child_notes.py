"""Lets the processes that the map's run starts tell it what they do, through a file of notes."""

from typing import Any, NamedTuple

from ..protocol import Places
from ..system import audit, log, stack
from ..system.changes import is_outside
from ..system.events import (
    CLASSIFIED_EVENTS,
    ChangesFiles,
    ListsFolder,
    StartsProcess,
    UsesSocket,
    classify,
    is_native_client,
    reached_through_links,
)
from ..system.originals import os
from ..wire import message


@message
class ChildStarted(NamedTuple):
    """Says that a Python has started, and will report all that it does."""

    pid: int


@message
class ChildStrayed(NamedTuple):
    """Says that a child has done something that may last outside the copy."""

    changed: tuple[str, ...] = ()


@message
class ChildListed(NamedTuple):
    """Says that a child has listed a folder, or may have."""

    folder: str


def notes_file(places: Places) -> str:
    return places.log + ".notes"


def report_to_map(places: Places) -> None:
    """Note from now on what this process does. Each Python that a test starts calls this."""
    notes = notes_file(places)

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import" and is_native_client(arguments[0]):
            log.append(notes, ChildStrayed())
        match classify(event, arguments):
            case ChangesFiles(changes):
                paths = tuple(change.path for change in changes if is_outside(change.path, places.private))
                if paths:
                    log.append(notes, ChildStrayed(paths))
            case UsesSocket():
                log.append(notes, ChildStrayed())
            case StartsProcess() as process:
                log.append(notes, ChildStrayed())
                for path in reached_through_links(process, places.private, places.original):
                    log.append(notes, ChildListed(path))
            case ListsFolder(path) if not stack.caller(audit.source_of_event()).startswith(stack.IMPORTLIB):
                log.append(notes, ChildListed(path))

    log.append(notes, ChildStarted(os.getpid()))
    audit.listen({*CLASSIFIED_EVENTS, "import"}, hear)
