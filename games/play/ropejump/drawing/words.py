"""The score, the captions and the prompts."""

from games.play.drawing.pen import GOLD, GREY, RED, WHITE, Pen
from games.play.inputs import BAR_END
from games.play.ropejump.captions import announcement, hint, praise
from games.play.ropejump.drawing.playground import HORIZON
from games.play.ropejump.game import Game

KEYS = "Space, click or tap: jump      P: pause"


def draw_words(pen: Pen, game: Game, best: int) -> None:
    run = game.run
    tally = f"{run.cleared} cleared, {run.perfect} perfect"
    pen.write(str(run.score), 92, pen.at(0, BAR_END, 18, 8), anchor="topleft")
    pen.write(tally, 22, pen.at(0, BAR_END, 20, 72), GREY, "topleft")
    pen.write(f"Level {run.stage.level}", 40, pen.at(1, BAR_END, -20, 14), anchor="topright")
    pen.write(f"Best {best}", 24, pen.at(1, BAR_END, -20, 48), GREY, "topright")
    pen.write(KEYS, 20, pen.at(0.5, 1, 0, -16), GREY)
    band = pen.at(0.5, 0, 0, 58) if pen.roomy else pen.at(0.5, BAR_END, 0, 140)
    if not game.started:
        pen.card(band, ("Rope Jump", 56, WHITE), ("Press Space or tap to start", 26, GOLD))
    elif run.over:
        verdict = ("Your best!", 56, GOLD) if 0 < best == run.score else ("Tripped", 56, RED)
        pen.card(band, verdict, ("Press Space or tap to go again", 26, WHITE if game.can_start else GREY))
    else:
        pen.card(band, (announcement(run), 38, WHITE), (hint(run), 28, GOLD))
        pen.card(
            pen.at(0.5, HORIZON, 0, 176), (praise(run), 32, GOLD)
        )  # on the ground, below the ropes' reach
