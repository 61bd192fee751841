"""The window, with and without the devices that it wants."""

import os
import sys

import psutil
import pygame
import pytest

from games.play.drawing.icon import icon
from games.play.inputs import Point, tap
from games.play.sound import Note, Speaker
from games.play.window import NoDisplay, hushed, window
from tests.play.driver import click, finger
from tests.play.driver import sdl as sdl


def refusal():
    with pytest.raises(NoDisplay) as raised, window("Tag"):
        pass
    assert not pygame.display.get_init()
    return raised.value.message


def test_the_window_is_titled_and_resizable_and_closes_afterwards():
    with window("Tag"):
        surface = pygame.display.get_surface()
        assert (surface.size, pygame.display.get_caption()[0]) == ((960, 600), "Tag")
        assert surface.get_flags() & pygame.RESIZABLE
        assert pygame.font.get_init()
    assert not pygame.display.get_init()


def test_the_window_has_the_games_icon(monkeypatch):
    icons = []
    monkeypatch.setattr(pygame.display, "set_icon", icons.append)
    with window("Tag"):
        assert [image.get_buffer().raw for image in icons] == [icon().get_buffer().raw]


def test_a_driver_that_fails_is_no_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "missing")
    assert refusal() == "Tag needs a display, and none could be opened."


@pytest.mark.parametrize(("driver", "empty"), [("dummy", False), ("offscreen", False), ("dummy", True)])
def test_so_is_a_blind_driver_that_nobody_asked_for(driver, empty, monkeypatch):
    monkeypatch.setattr(pygame.display, "get_driver", lambda: driver)
    pygame.display.init()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    if empty:  # which SDL takes as unset
        monkeypatch.setenv("SDL_VIDEODRIVER", "")
    assert refusal() == "Tag needs a display, and none could be opened."


def test_any_other_driver_is_a_display(monkeypatch):
    pygame.display.init()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    monkeypatch.setattr(pygame.display, "get_driver", lambda: "x11")
    with window("Tag"):
        assert pygame.display.get_surface()


def test_a_tap_is_placed_in_shares_of_the_window():
    with window("Tag"):
        assert tap(click(240, 450)) == tap(finger(0.25, 0.75)) == Point(x=0.25, y=0.75)


def test_with_no_audio_device_the_speaker_is_silent(monkeypatch, capfd):
    monkeypatch.setenv("SDL_AUDIODRIVER", "missing")
    Speaker().play(Note(440, 0.1))
    assert (pygame.mixer.get_init(), capfd.readouterr().err) == (None, "")


def test_what_a_driver_writes_as_it_starts_is_dropped(monkeypatch, capfd):
    for module in (pygame.display, pygame.mixer):

        def complain(*arguments, init=module.init, **options):
            os.write(2, b"no such device")
            init(*arguments, **options)

        monkeypatch.setattr(module, "init", complain)
    with window("Tag"):
        Speaker()
    assert capfd.readouterr().err == ""


def test_only_what_is_written_while_hushed_is_dropped(capfd):
    open_files = psutil.Process().num_fds()
    with hushed():
        os.write(2, b"no sound card")
    os.write(2, b"a real error")
    assert capfd.readouterr().err == "a real error"
    assert psutil.Process().num_fds() == open_files


def test_a_message_that_was_still_in_the_buffer_is_not_hushed(capfd, monkeypatch):
    with open(2, "w", closefd=False) as buffered, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", buffered)
        buffered.write("an earlier warning")
        with hushed():
            buffered.flush()
    assert capfd.readouterr().err == "an earlier warning"
