"""Notes, synthesised when they are first played."""

from typing import NamedTuple

import numpy as np
import pygame
from numpy.typing import NDArray

from games.play.window import hushed

SAMPLE_RATE = 44_100
BUFFER = 512  # samples: 12 ms, as a late tick would spoil the beat
RAMP = 0.002  # seconds at each end of a note, which would otherwise click


class Note(NamedTuple):
    pitch: float  # Hz
    duration: float
    square: bool = False  # or else a sine
    volume: float = 0.4
    fades: bool = False  # like something struck


class Speaker:
    """Silent where there is no audio device."""

    def __init__(self) -> None:
        self._sounds: dict[Note, pygame.mixer.Sound] = {}
        try:
            with hushed():
                # With no changes allowed, SDL converts for the device, and a pitch stays what it was.
                pygame.mixer.init(SAMPLE_RATE, size=-16, channels=1, buffer=BUFFER, allowedchanges=0)
        except pygame.error:
            pass

    def play(self, note: Note) -> None:
        if not pygame.mixer.get_init():
            return
        if note not in self._sounds:
            self._sounds[note] = pygame.mixer.Sound(buffer=_samples(note).tobytes())
        self._sounds[note].play()


def _samples(note: Note) -> NDArray[np.int16]:
    time = np.arange(round(note.duration * SAMPLE_RATE)) / SAMPLE_RATE
    wave = np.sin(2 * np.pi * note.pitch * time)
    if note.square:
        wave = np.sign(wave)
    envelope = np.minimum(1, np.minimum(time, note.duration - time) / RAMP)
    if note.fades:
        envelope *= np.exp(-4 * time / note.duration)
    samples: NDArray[np.int16] = (wave * envelope * note.volume * np.iinfo(np.int16).max).astype(np.int16)
    return samples
