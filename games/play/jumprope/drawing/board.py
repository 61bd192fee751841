"""The scoreboard, the call-outs, the beat, the captions, the event tabs and the foot buttons."""

import pygame
from pygame import Rect

from games.jumprope.events import EVENTS, Foot
from games.jumprope.heat import Heat, Phase
from games.jumprope.parameters import FALSE_START_PENALTY
from games.play.drawing.pen import GOLD, GREY, NIGHT, RED, SLATE, WHITE, Colour, Line, Pen
from games.play.inputs import BAR_END
from games.play.jumprope.captions import beat_phase, explanation, instruction
from games.play.jumprope.controls import BUTTONS, BUTTONS_START
from games.play.jumprope.drawing.scene import FOOT_COLOURS
from games.play.jumprope.game import Game

LABELS = {
    Foot.LEFT: ("Left", "F or left arrow"),
    Foot.BOTH: ("Both", "Space"),
    Foot.RIGHT: ("Right", "J or right arrow"),
}
KEYS = "R: reset      P: pause      Drag: orbit      Wheel: zoom"


def draw_board(pen: Pen, game: Game, best: int) -> None:
    heat = game.heat
    _tabs(pen, heat)
    _buttons(pen, heat)
    _figures(pen, heat, best)
    band = pen.at(0.5, BAR_END, 0, 6 if pen.roomy else 140)
    pen.card(band, (game.call_out, 36, GOLD), *_slip(heat), anchor="midtop")
    beating = heat.phase not in (Phase.IDLE, Phase.FINISHED)
    if beating:
        _beat(pen, beat_phase(heat))
    pen.card(pen.at(0.5, BUTTONS_START, 0, -40 if beating else -6), *_prompt(game, best), anchor="midbottom")


def _tabs(pen: Pen, heat: Heat) -> None:
    pen.surface.fill(NIGHT, (0, 0, pen.width, BAR_END * pen.height))
    for index, event in enumerate(EVENTS):
        pen.bar_button(index, f"{index + 1}  {event.title}", lit=event == heat.judge.event)


def _buttons(pen: Pen, heat: Heat) -> None:
    pen.surface.fill(NIGHT, (0, BUTTONS_START * pen.height, pen.width, pen.height))
    for index, foot in enumerate(BUTTONS):
        rect = pen.cell(index, len(BUTTONS), BUTTONS_START, 1)
        lit, (name, keys) = heat.hop is not None and heat.hop.foot == foot, LABELS[foot]
        pen.panel(rect, FOOT_COLOURS[foot] if lit else SLATE, 255)
        pen.write(name, 34, (rect.centerx, rect.centery - 9 * pen.unit), NIGHT if lit else FOOT_COLOURS[foot])
        pen.write(keys, 20, (rect.centerx, rect.centery + 16 * pen.unit), NIGHT if lit else GREY)


def _beat(pen: Pen, phase: float) -> None:
    """Two dots close on a ring, which lights as they meet."""
    track = Rect(0, 0, 300 * pen.unit, 30 * pen.unit)
    track.center = pen.at(0.5, BUTTONS_START, 0, -20)
    pen.panel(track)
    pygame.draw.aacircle(
        pen.surface, GOLD if phase < 0.2 else GREY, track.center, 12 * pen.unit, 0 if phase < 0.2 else 2
    )
    for side in (-1, 1):
        place = track.centerx + side * 135 * (1 - phase) * pen.unit, track.centery
        pygame.draw.aacircle(pen.surface, WHITE, place, 7 * pen.unit)


def _figures(pen: Pen, heat: Heat, best: int) -> None:
    judge, event = heat.judge, heat.judge.event
    elapsed = max(0, heat.clock)
    minutes, tenths = divmod(round(10 * (event.duration - elapsed if event.is_timed else elapsed)), 600)
    rate = heat.cord.rate if heat.phase == Phase.TURNING else 0
    left: list[tuple[str, float, float, Colour]] = [
        ("TIME LEFT" if event.is_timed else "TIME", 20, 16, GREY),
        (f"{minutes}:{tenths / 10:04.1f}", 72, 34, WHITE),
        (f"{rate:.1f} turns a second", 24, 90, GREY),
    ]
    right: list[tuple[str, float, float, Colour]] = [
        ("RIGHT FOOT" if event.is_speed else "COUNT", 20, 16, GREY),
        (str(judge.clicks), 72, 34, WHITE),
        (f"Misses {judge.misses}      Best {best}", 24, 90, GREY),
        (f"False start: {FALSE_START_PENALTY} off" if judge.false_start else "", 24, 118, RED),
    ]
    for text, size, down, colour in left:
        pen.write(text, size, pen.at(0, BAR_END, 24, down), colour, "topleft")
    for text, size, down, colour in right:
        pen.write(text, size, pen.at(1, BAR_END, -24, down), colour, "topright")


def _slip(heat: Heat) -> list[Line]:
    caption = explanation(heat)
    return [(caption.headline, 36, RED), (caption.detail, 22, WHITE)] if caption else []


def _prompt(game: Game, best: int) -> list[Line]:
    heat = game.heat
    if heat.phase == Phase.FINISHED:
        record = ": your best!" if 0 < best == heat.judge.score else ""
        again = (
            "Press Space for another heat, or choose an event" if game.can_go_again else "The heat is over"
        )
        return [(f"Score {heat.judge.score}{record}", 40, GOLD), (again, 20, GREY)]
    if caption := instruction(heat):
        keys = KEYS if heat.phase == Phase.IDLE else ""
        return [(caption.headline, 30, WHITE), (caption.detail, 22, GOLD), (keys, 20, GREY)]
    return []
