"""Rope Jump's picture: a playground at dusk."""

from pygame import Surface

from games.play.drawing.pen import Pen
from games.play.inputs import Switches
from games.play.ropejump.drawing.scene import draw_scene
from games.play.ropejump.drawing.words import draw_words
from games.play.ropejump.game import RESTART_CELL, Game


def draw(surface: Surface, game: Game, switches: Switches, best: int) -> None:
    pen = Pen(surface)
    draw_scene(pen, game)
    draw_words(pen, game, best)
    pen.bar_button(RESTART_CELL, "R  Restart")
    pen.switches(switches)
