"""This module says what is heard in a heat, and when."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import NamedTuple

from oracle.jumprope.events import Event

LEAD_IN_BEGINS = -5.5
JUDGES_READY = -3.75
PITCH = 578.3
TONE_SECONDS = 0.35


class Call(NamedTuple):
    """A call is a phrase, with the time at which it was due."""

    time: float
    text: str


class Tone(NamedTuple):
    """A tone is a note, with the time at which it was due."""

    time: float
    wave: str
    pitch: float
    duration: float


Cue = Call | Tone

SHORT_SHEET = (Call(10.0, "10"), Call(20.0, "20"), Call(30.0, "30"), Call(40.0, "40"), Call(50.0, "50"))


def programme(event: Event) -> tuple[Cue, ...]:
    """List an event's cues in order, all but the stop tone."""
    title = f"{event.name}, {event.duration} seconds" if event.is_timed else event.name
    return (
        Call(LEAD_IN_BEGINS, title),
        Call(JUDGES_READY, "Judges ready?"),
        Call(-2.5, "Athletes ready?"),
        Call(-1.25, "Set"),
        Tone(0.0, "square", PITCH, TONE_SECONDS),
        *_time_calls(event),
    )


def stop_tone(event: Event, time: float) -> Tone:
    """Give the tone that ends a heat."""
    return Tone(time, "square" if event.is_timed else "sine", PITCH, TONE_SECONDS)


def _time_calls(event: Event) -> list[Call]:
    """List the calls of the time elapsed, by reading down the caller's sheet until the time is up."""
    if not event.is_timed:
        return []
    sheet = SHORT_SHEET if event.duration <= 60 else _long_sheet()
    return list(takewhile(lambda call: call.time < event.duration, sheet))


def _long_sheet() -> Iterator[Call]:
    """Yield the calls of a heat that lasts over a minute, without end."""
    for minutes in count(1):
        minute_ends = 60.0 * minutes
        yield Call(minute_ends - 45, "15")
        yield Call(minute_ends - 30, "30")
        yield Call(minute_ends - 15, "45")
        yield Call(minute_ends, f"{minutes} minutes" if minutes > 1 else "1 minute")
