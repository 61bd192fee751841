"""The rulebook's tones."""

from games.jumprope.cues import Tone, Wave
from games.play.sound import Note


def note_for(tone: Tone) -> Note:
    square = tone.wave == Wave.SQUARE
    return Note(tone.pitch, tone.duration, square, volume=0.2 if square else 0.4)  # a square wave is louder
