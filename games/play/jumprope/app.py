"""`python -m games jumprope`."""

from games.play.jumprope.drawing import draw
from games.play.jumprope.game import new_game
from games.play.shell import play


def main() -> None:
    play("Jump Rope", new_game(), draw)
