"""What the athlete hears: the start sequence, the tones and the call-outs, as timed events."""

from enum import StrEnum, auto
from typing import NamedTuple

from games.jumprope import parameters
from games.jumprope.events import Event

MINUTE = 60


class Wave(StrEnum):
    SQUARE = auto()  # the rulebook's start-BEEP
    SINE = auto()  # its soft-BEEP


class Call(NamedTuple):
    time: float  # since the start tone
    text: str


class Tone(NamedTuple):
    time: float
    wave: Wave
    pitch: float = parameters.TONE_PITCH
    duration: float = parameters.TONE_TIME


Cue = Call | Tone


def start_sequence(event: Event) -> tuple[Cue, ...]:
    title = f"{event.title}, {event.duration} seconds" if event.is_timed else event.title
    gap = parameters.PHRASE_TIME + parameters.SILENCE_AFTER_CALL
    return (
        Call(-3 * gap - parameters.SILENCE_AFTER_TITLE - parameters.PHRASE_TIME, title),
        Call(-3 * gap, "Judges ready?"),
        Call(-2 * gap, "Athletes ready?"),
        Call(-gap, "Set"),
        Tone(0, Wave.SQUARE),
    )


def call_outs(event: Event) -> tuple[Call, ...]:
    """The time elapsed, counted afresh each minute."""
    if not event.is_timed:
        return ()
    every = parameters.SHORT_CALL_INTERVAL if event.duration <= MINUTE else parameters.LONG_CALL_INTERVAL
    return tuple(Call(time, _spoken(time)) for time in range(every, event.duration, every))


def stop_tone(event: Event, time: float) -> Tone:
    """The start tone also ends a timed event. The soft one, to end a run, is our choice."""
    return Tone(time, Wave.SQUARE if event.is_timed else Wave.SINE)


def _spoken(time: int) -> str:
    minutes, seconds = divmod(time, MINUTE)
    if seconds:
        return str(seconds)
    return "1 minute" if minutes == 1 else f"{minutes} minutes"
