"""Drawing and the commands themselves. These are slow, and `make test` runs them where the gate doesn't."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

from games.jumprope.heat import Phase
from games.play.drawing.pen import GOLD, RED, Pen
from games.play.inputs import Switches
from games.play.jumprope import drawing as jumprope
from games.play.jumprope.camera import Camera
from games.play.jumprope.game import new_game as new_heat
from games.play.ropejump import drawing as ropejump
from games.play.ropejump.captions import praise
from games.play.ropejump.drawing.scene import JUMPER, ROPE_COLOURS
from games.play.ropejump.game import Game, new_game
from games.play.window import SIZE
from games.ropejump import Run
from tests.play.driver import SPACE, drive, key
from tests.play.driver import sdl as sdl

F, J = key(pygame.K_f), key(pygame.K_j)
SIZES = [(1, 1), (40, 900), (1700, 30), (480, 800), (1920, 1080)]
PLAYING, STILL = Switches(), Switches(paused=True, muted=True)


def picture(drawing, game, size=SIZE, switches=PLAYING):
    pygame.display.init()
    pygame.font.init()
    surface = pygame.display.set_mode(size)
    surface.fill((255, 0, 255))
    drawing.draw(surface, game, switches, 0)
    return pygame.surfarray.array3d(surface)


def rows(pixels, colour, columns=slice(None)):
    """The rows, from the top, that hold this colour."""
    return np.flatnonzero((pixels[columns] == colour).all(axis=2).any(axis=0))


def runs():
    yield new_game()
    yield drive(new_game(), SPACE, 1.0, SPACE, 0.2).game
    yield drive(new_game(), SPACE, 2).game
    yield drive(Game(Run(0.1, cleared=92), True), SPACE, SPACE, 0.2).game


def heats():
    game = new_heat()
    yield game
    for script in [(SPACE, 0.1, F), (5.5,), (F, 0.3, J, 0.15), (0.8,), (30,)]:
        game = drive(game, *script).game
        yield game


def test_the_heats_drawn_here_are_in_every_phase():
    assert [game.heat.phase for game in heats()] == list(Phase)


@pytest.mark.parametrize(
    ("drawing", "games"), [(ropejump, runs), (jumprope, heats)], ids=["ropejump", "jumprope"]
)
def test_every_state_fills_a_window_of_any_size(drawing, games):
    states = list(games())
    for size in SIZES:
        for game in states:
            assert not rows(picture(drawing, game, size, STILL), (255, 0, 255)).size


@pytest.mark.parametrize(
    ("drawing", "games"), [(ropejump, runs), (jumprope, heats)], ids=["ropejump", "jumprope"]
)
def test_in_a_narrow_window_every_label_is_large_enough_to_read_and_fits(drawing, games, monkeypatch):
    labels, lettering = [], Pen._lettering

    def record(pen, text, size, colour, width):
        image = lettering(pen, text, size, colour, width)
        labels.append((text, size * pen.unit, image.width <= width))
        return image

    monkeypatch.setattr(Pen, "_lettering", record)
    for game in list(games()):
        picture(drawing, game, (320, 640))
    assert "M  Sound on" in [text for text, *_ in labels]
    assert [text for text, pixels, fits in labels if pixels < 13 or not fits] == []


def test_the_beat_moves_on_screen():
    lead_in = drive(new_heat(), SPACE, 2).game
    now, later = (picture(jumprope, game)[:, 487:517] for game in (lead_in, drive(lead_in, 0.1).game))
    assert (now != later).any()


def test_a_missed_triple_leaves_a_red_cord_at_the_feet():
    game = drive(new_heat(), key(pygame.K_4), SPACE, 5.6, F, 0.35, J, 0.35, SPACE, 1.5).game
    assert game.final_score == 1
    assert rows(picture(jumprope, game), RED).max() > 380


def test_the_figure_is_drawn_off_the_ground_just_while_the_rules_have_it_in_the_air():
    def soles(*script):
        game = drive(Game(Run(due=1), True), *script).game
        return rows(picture(ropejump, game), JUMPER.shoes[0], slice(440, 520)).max()

    standing = soles(0.1)
    assert soles(SPACE, SPACE, 0.22) < soles(SPACE, 0.14) < soles(SPACE, 0.26) < standing
    assert soles(SPACE, 0.3) == standing


@pytest.mark.parametrize("size", [SIZE, (320, 640), (900, 300)], ids=str)
def test_no_words_cover_a_rope(size, monkeypatch):
    game = drive(
        Game(Run(0.14, cleared=74), True), SPACE
    ).game  # announced, with the hint, and about to be perfect
    for _ in range(9):
        game = drive(game, 0.054, *[SPACE] * (0.3 < game.run.time < 0.35)).game
        whole = picture(ropejump, game, size)
        with monkeypatch.context() as patch:
            patch.setattr(ropejump, "draw_words", lambda *_: None)
            bare = picture(ropejump, game, size)
        ropes = (bare == ROPE_COLOURS[0][0]).all(axis=2) | (bare == ROPE_COLOURS[1][0]).all(axis=2)
        assert ropes.any()
        assert (whole[ropes] == bare[ropes]).all()
    assert praise(game.run)


def test_the_second_rope_appears_in_level_two():
    second = ROPE_COLOURS[1][0]
    assert not rows(picture(ropejump, Game(Run(0.2, cleared=42), True)), second).size
    assert rows(picture(ropejump, Game(Run(0.2, cleared=43), True)), second).size


def test_the_cord_is_drawn_where_the_simulation_has_it():
    def cord_rows(game):
        found = rows(picture(jumprope, game), GOLD)
        return found[found > 60]  # below the tabs

    overhead = drive(new_heat(), SPACE, 5.6).game
    underfoot = drive(overhead, F, 0.3, J, 0.15).game
    assert cord_rows(overhead).min() < 130 < 250 < cord_rows(underfoot).min()


def test_the_cord_can_be_seen_from_every_side():
    for bearing in range(0, 360, 45):
        for elevation, zoom in [(0, 0.5), (0, 1.6), (89, 0.5), (89, 1.6)]:
            game = new_heat()._replace(camera=Camera(bearing, elevation, zoom))
            assert rows(picture(jumprope, game), GOLD).max() > 60


@pytest.mark.parametrize(("command", "title"), [("ropejump", "Rope Jump"), ("jumprope", "Jump Rope")])
def test_with_no_display_the_command_says_so_in_one_line(command, title, tmp_path):
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "SDL_VIDEODRIVER": "missing"}
    done = subprocess.run(
        [sys.executable, "-m", "games", command],
        cwd=Path(__file__).parents[2],
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == f"Error: {title} needs a display, and none could be opened.\n"
