"""`python -m games ropejump`."""

from games.play.ropejump.drawing import draw
from games.play.ropejump.game import new_game
from games.play.shell import play


def main() -> None:
    play("Rope Jump", new_game(), draw)
