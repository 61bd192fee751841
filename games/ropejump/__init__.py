"""Rope Jump: be in the air when the rope arrives. docs/ropejump.md has the rules."""

from .run import Pass as Pass
from .run import Run as Run
from .run import advance as advance
from .run import press as press
from .run import replay as replay
from .run import start as start
from .scene import crouch as crouch
from .scene import feet_height as feet_height
from .scene import rope_phases as rope_phases
