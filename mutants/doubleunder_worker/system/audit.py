"""Shares one audit hook among all who listen, since Python calls every hook for every event, thousands a test."""

import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

Hearer = Callable[[str, tuple[Any, ...]], None]
_hearers: dict[str, list[Hearer]] = {}  # by event


def listen(events: Iterable[str], hear: Hearer) -> None:
    """Have `hear` called with each of these events, and its arguments, for as long as the process lives."""
    if not _hearers:
        sys.addaudithook(_pass_on)
    for event in events:
        _hearers.setdefault(event, []).append(hear)


def source_of_event() -> FrameType | None:
    """Return the frame that raised the event which the caller, a hearer, is dealing with."""
    return sys._getframe(2).f_back


def _pass_on(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _hearers:
        for hear in _hearers[event]:
            hear(event, arguments)
