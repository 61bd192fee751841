"""This module says what is heard in a heat, and when."""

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
    """List the calls of the time elapsed."""
    if not event.is_timed:
        return []
    gap = 10 if event.duration <= 60 else 15
    return [Call(float(elapsed), _spoken(elapsed)) for elapsed in range(gap, event.duration, gap)]


def _spoken(elapsed: int) -> str:
    """Put so many elapsed seconds into words."""
    minutes, seconds = divmod(elapsed, 60)
    if seconds:
        return str(seconds)
    return "1 minute" if minutes == 1 else f"{minutes} minutes"
