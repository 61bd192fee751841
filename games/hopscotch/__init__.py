"""Hopscotch: toss the stone by a sweeping meter, then hop the court. docs/hopscotch.md has the rules."""

from .game import State as State
from .game import hop as hop
from .game import meter as meter
from .game import restart as restart
from .game import start as start
from .game import tick as tick
from .game import toss as toss
