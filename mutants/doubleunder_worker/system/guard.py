"""Decides which changes a trial may make outside its copy.

A trial may change what the unmutated suite changes. In the folders that its rules name, it may also make new files,
which the controller removes afterwards. Anything else is refused, and then the trial's outcome counts for nothing.

On Linux the supervisor's listener asks here about every call, in any language. Elsewhere an audit hook does.
"""

import errno
from collections.abc import Collection, Iterable
from typing import Any

from ..protocol import GuardRules, Made, Places, Refused
from ..wire import decode, decode_all, select_lines
from . import audit, log
from .changes import Change, is_outside, is_within
from .events import CLASSIFIED_EVENTS, ChangesFiles, StartsProcess, classify, reached_through_links
from .originals import os


def rules_in(log_file: str) -> GuardRules | None:
    """Return the rules that the controller has put first in the log. With none, no mutant is running."""
    with open(log_file, "rb") as file:
        first = file.readline()
    return decode(first) if select_lines(first, GuardRules) else None


def admits(places: Places, changes: Iterable[Change]) -> bool:
    """Say whether a call may go ahead, and write to the log what it makes or why it may not."""
    outside = [change for change in changes if is_outside(change.path, places.private)]
    rules = rules_in(places.log) if outside else None
    if rules is None:
        return True
    unusual = [change for change in outside if change.path not in rules.allowed]
    if not unusual:
        return True
    with open(places.log, "rb") as file:
        earlier = decode_all(select_lines(file.read(), Made, Refused))
    own = [*places.private, *(event.path for event in earlier if isinstance(event, Made))]
    for change in unusual:
        if refusal := refusal_of(change, rules, own):
            if refusal not in earlier:  # a mutant may try again without end
                log.append(places.log, refusal)
            return False
    for change in unusual:
        if change.is_new:
            log.append(places.log, Made(change.path, with_contents=change.source is not None))
    return True


def refusal_of(change: Change, rules: GuardRules, own: Collection[str]) -> Refused | None:
    """Return why a change that the unmutated suite doesn't make is refused. `own` is what belongs to the trial."""
    if change.source and not is_within(change.source, own):  # we would remove it with the trial's own files
        return Refused(f"it would move {change.source}, outside its copy", None)
    if is_within(change.path, own):
        return None
    if not change.is_new:
        return Refused(f"it would change {change.path}, outside its copy", None)
    folder = os.path.dirname(change.path)
    if folder not in rules.folders:
        return Refused(f"it would make {change.path}, outside its copy", folder)
    return None


def guard_python(places: Places) -> None:
    """Guard what Python itself does to files in this process, for want of a listener that would hear C code too."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        action = classify(event, arguments)
        if isinstance(action, ChangesFiles) and not admits(places, action.changes):
            raise PermissionError(
                errno.EACCES, "doubleunder keeps mutants from changing files outside the copy"
            )
        if isinstance(action, StartsProcess):
            # We can't hear what a command does, so refuse one that names a link into the user's repository. The
            # unmutated suite's commands name no such link, since whatever they name is copied.
            paths = reached_through_links(action, places.private, places.original)
            if paths and rules_in(places.log):
                log.append(
                    places.log, Refused(f"it would hand {paths[0]}, outside its copy, to a command", None)
                )
                raise PermissionError(errno.EACCES, "doubleunder keeps mutants from changing your repository")

    audit.listen(CLASSIFIED_EVENTS, hear)
