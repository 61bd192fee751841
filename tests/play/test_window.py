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
from tests.play.driver import click, errors, failing_with, finger
from tests.play.driver import sdl as sdl


def refusal():
    with pytest.raises(NoDisplay) as raised, window("Tag"):
        pass
    assert not pygame.display.get_init()
    assert raised.value.exit_code == 1
    return raised.value.message


def test_the_window_is_titled_and_resizable_and_closes_afterwards():
    with window("Tag"):
        surface = pygame.display.get_surface()
        assert (surface.size, pygame.display.get_caption()[0]) == ((960, 600), "Tag")
        assert surface.get_flags() & pygame.RESIZABLE
        assert pygame.font.get_init()
        assert pygame.key.get_repeat() == (0, 0)  # a key that is held is one press
        assert not pygame.event.get_blocked([pygame.KEYDOWN, pygame.FINGERDOWN, pygame.MOUSEMOTION])
    assert not pygame.display.get_init()


def test_an_error_inside_the_window_comes_out_as_itself_and_closes_everything(capfd):
    open_files = psutil.Process().num_fds()
    for error in errors():
        with pytest.raises(type(error)) as raised, window("Tag"), hushed(), hushed():
            raise error
        assert raised.value is error
        assert not (pygame.display.get_init() or pygame.font.get_init())
    os.write(2, b"a real error")
    assert (capfd.readouterr().err, psutil.Process().num_fds()) == ("a real error", open_files)


def test_only_sdls_refusal_of_a_display_or_a_window_is_no_display():
    refusable = ((pygame.display, "init"), (pygame.display, "set_icon"), (pygame.display, "set_mode"))
    for module, name in (*refusable, (pygame.display, "set_caption"), (pygame.font, "init")):
        for error in errors()[:3]:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(module, name, failing_with(error))
                with pytest.raises((NoDisplay, type(error))) as raised, window("{é} 100 %"):
                    pytest.fail("the window opened")
            if isinstance(error, pygame.error) and (module, name) in refusable:
                assert raised.value.message == "{é} 100 % needs a display, and none could be opened."
                assert raised.value.__cause__ is error
            else:
                assert raised.value is error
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


def test_any_other_driver_is_a_display_and_so_is_a_blind_one_that_was_asked_for(monkeypatch):
    unasked = [(driver, "") for driver in ("x11", "wayland", "KMSDRM", "cocoa", "windows")]
    for driver, asked in (*unasked, ("offscreen", "offscreen"), ("dummy", "x11,dummy")):
        pygame.display.init()
        with monkeypatch.context() as patch:
            patch.delenv("SDL_VIDEODRIVER")
            if asked:
                patch.setenv("SDL_VIDEODRIVER", asked)
            patch.setattr(pygame.display, "get_driver", lambda driver=driver: driver)
            environment = dict(os.environ)
            with window("Tag"):
                assert pygame.display.get_surface()
            assert os.environ == environment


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
        os.write(1, b"a result")
    os.write(2, b"a real error")
    assert capfd.readouterr() == ("a result", "a real error")
    assert psutil.Process().num_fds() == open_files


def test_a_message_that_was_still_in_the_buffer_is_not_hushed(capfd, monkeypatch):
    with open(2, "w", closefd=False) as buffered, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", buffered)
        buffered.write("an earlier warning")
        with hushed():
            buffered.flush()
    assert capfd.readouterr().err == "an earlier warning"
