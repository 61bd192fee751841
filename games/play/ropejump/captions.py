"""What the game tells the player during a run. Each is empty when there is nothing to say."""

from games.ropejump import Run
from games.ropejump.clock import before
from games.ropejump.schedule import STAGES

ANNOUNCED_FOR = 3  # passes
PRAISED_FOR = 0.5  # seconds
LEVELS = {1: "Level 1: one rope", 2: "Level 2: two ropes", 3: "Level 3: close together"}
FIRST_ROWS = {stage.level: stage for stage in reversed(STAGES)}


def announcement(run: Run) -> str:
    stage = run.stage
    if run.cleared - stage.announced_at >= ANNOUNCED_FOR:
        return ""
    return LEVELS[stage.level] if stage == FIRST_ROWS[stage.level] else "Faster"


def hint(run: Run) -> str:
    """Explain the double tap from a whole stage before the first close pair, to the end of that pair's stage."""
    pairs = STAGES.index(FIRST_ROWS[3])
    return "In level 3, tap twice to jump high" if run.stage in (STAGES[pairs - 1], STAGES[pairs]) else ""


def praise(run: Run) -> str:
    match run.passes:
        case (*_, last) if last.perfect and before(run.time, last.time + PRAISED_FOR):
            return "Perfect!"
    return ""
