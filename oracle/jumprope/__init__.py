"""This package models Jump Rope from its docs, and takes only the cord as given.

>>> Rhythm.at_pace(beat=2.0, pace=0.5, passes=2).next_beat
2.75
"""

from oracle.jumprope.cues import Call, Tone
from oracle.jumprope.game import JumpRope
from oracle.jumprope.heat import Heat
from oracle.jumprope.hop import Hop
from oracle.jumprope.judge import Tally
from oracle.jumprope.rhythm import Rhythm
from oracle.jumprope.rope import Cord

__all__ = ["Call", "Cord", "Heat", "Hop", "JumpRope", "Rhythm", "Tally", "Tone"]
