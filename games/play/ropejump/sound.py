"""What a pass sounds like. The ear keeps the beat better than the eye."""

from games.play.sound import Note
from games.ropejump import Pass

TICKS = (Note(660, 0.07, fades=True), Note(440, 0.07, fades=True))  # first rope, second rope
RING = Note(1320, 0.4, volume=0.2, fades=True)
THUD = Note(110, 0.35, square=True, volume=0.25, fades=True)


def notes_for(verdict: Pass) -> list[Note]:
    if not verdict.cleared:
        return [THUD]
    return [TICKS[verdict.rope], RING] if verdict.perfect else [TICKS[verdict.rope]]
