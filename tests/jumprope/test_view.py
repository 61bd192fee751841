"""What the player sees from the camera. `make test` runs these, and the gate doesn't."""

import numpy as np
import pygame
import pytest

from games.jumprope.events import Foot
from games.play.drawing.pen import GOLD
from games.play.inputs import Switches
from games.play.jumprope.camera import CLOSEST, LOWEST, WIDEST, Camera
from games.play.jumprope.drawing import draw
from games.play.jumprope.drawing.scene import FOOT_COLOURS
from games.play.jumprope.game import new_game
from tests.play.driver import SPACE, drive
from tests.play.driver import sdl as sdl


def places(game, colour, size=(960, 600)):
    """The x and y of each pixel of this colour, between the top bar and the foot buttons."""
    pygame.display.init()
    pygame.font.init()
    surface = pygame.display.set_mode(size)
    draw(surface, game, Switches(), 0)
    x, y = np.nonzero((pygame.surfarray.array3d(surface) == colour).all(axis=2))
    on_picture = (y > 0.09 * size[1]) & (y < 0.87 * size[1])
    return x[on_picture], y[on_picture]


@pytest.mark.parametrize("size", [(960, 600), (320, 640)])
def test_the_feet_are_in_view_and_clear_of_the_cards_at_every_zoom(size):
    told_to_go = drive(new_game(), SPACE, 5.6).game
    for elevation in (LOWEST, Camera().elevation, 40):
        shoes = []
        for zoom in (WIDEST, 1, CLOSEST):
            game = told_to_go._replace(camera=Camera(elevation=elevation, zoom=zoom))
            shoes.append(len(places(game, FOOT_COLOURS[Foot.LEFT], size)[0]) / zoom**2)
        assert min(shoes[1:]) > 0.7 * max(shoes) > 0


def test_the_opening_view_shows_the_whole_cord_above_the_shoes():
    game = new_game()
    _, cord = places(game, GOLD)
    _, shoe = places(game, FOOT_COLOURS[Foot.LEFT])
    assert 0.12 * 600 < cord.min() < shoe.min() - 0.4 * 600
