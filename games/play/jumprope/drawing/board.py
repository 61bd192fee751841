"""The scoreboard, the call-outs, the event tabs and the foot buttons."""

from pygame import Rect

from games.jumprope.events import EVENTS, Foot
from games.jumprope.heat import Heat, Phase
from games.jumprope.parameters import FALSE_START_PENALTY
from games.play.drawing.pen import GOLD, GREY, NIGHT, RED, WHITE, Colour, Pen
from games.play.jumprope.controls import BUTTONS, BUTTONS_START, TABS_END
from games.play.jumprope.drawing.scene import FOOT_COLOURS
from games.play.jumprope.game import Game

SLATE = (40, 48, 88)
LABELS = {
    Foot.LEFT: ("Left", "F or left arrow"),
    Foot.BOTH: ("Both", "Space"),
    Foot.RIGHT: ("Right", "J or right arrow"),
}
KEYS = "R: reset      P: pause      M: mute      Drag: orbit      Wheel: zoom"


def draw_board(pen: Pen, game: Game, best: int) -> None:
    heat = game.heat
    _tabs(pen, heat)
    _buttons(pen, heat)
    _figures(pen, heat, best)
    pen.card(pen.at(0.5, TABS_END, 0, 30), (game.call_out, 36, GOLD))
    pen.card(pen.at(0.5, BUTTONS_START, 0, -44), *_prompt(heat, best))


def _tabs(pen: Pen, heat: Heat) -> None:
    pen.surface.fill(NIGHT, (0, 0, pen.width, TABS_END * pen.height))
    for index, event in enumerate(EVENTS):
        rect = _cell(pen, index, len(EVENTS), 0, TABS_END)
        chosen = event == heat.judge.event
        pen.panel(rect, GOLD if chosen else SLATE, 255)
        pen.write(f"{index + 1}  {event.title}", 25, rect.center, NIGHT if chosen else GREY)


def _buttons(pen: Pen, heat: Heat) -> None:
    pen.surface.fill(NIGHT, (0, BUTTONS_START * pen.height, pen.width, pen.height))
    for index, foot in enumerate(BUTTONS):
        rect = _cell(pen, index, len(BUTTONS), BUTTONS_START, 1)
        lit, (name, keys) = heat.hop is not None and heat.hop.foot == foot, LABELS[foot]
        pen.panel(rect, FOOT_COLOURS[foot] if lit else SLATE, 255)
        pen.write(name, 34, (rect.centerx, rect.centery - 9 * pen.unit), NIGHT if lit else FOOT_COLOURS[foot])
        pen.write(keys, 20, (rect.centerx, rect.centery + 16 * pen.unit), NIGHT if lit else GREY)


def _cell(pen: Pen, index: int, count: int, top: float, bottom: float) -> Rect:
    width = pen.width / count
    return Rect(index * width, top * pen.height, width, (bottom - top) * pen.height).inflate(
        -10 * pen.unit, -12 * pen.unit
    )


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
        ("COUNT", 20, 16, GREY),
        (str(judge.clicks), 72, 34, WHITE),
        (f"Misses {judge.misses}      Best {best}", 24, 90, GREY),
        (f"False start: {FALSE_START_PENALTY} off" if judge.false_start else "", 24, 118, RED),
    ]
    for text, size, down, colour in left:
        pen.write(text, size, pen.at(0, TABS_END, 24, down), colour, "topleft")
    for text, size, down, colour in right:
        pen.write(text, size, pen.at(1, TABS_END, -24, down), colour, "topright")


def _prompt(heat: Heat, best: int) -> list[tuple[str, float, Colour]]:
    judge = heat.judge
    beat = "Left, Right, Left, Right" if judge.event.is_speed else "Both, Both, Both"
    match heat.phase:
        case Phase.IDLE:
            return [("Press Space to start a heat", 30, WHITE), (KEYS, 20, GREY)]
        case Phase.LEAD_IN:
            return [("Wait for the tone", 26, GREY)]
        case Phase.READY:
            return [(f"Go! Keep a steady beat: {beat}", 30, WHITE)]
        case Phase.STOPPED:
            return [("Miss", 40, RED)]
        case Phase.FINISHED:
            record = ": your best!" if 0 < best == judge.score else ""
            return [(f"Score {judge.score}{record}", 40, GOLD), ("Press R, or choose an event", 20, GREY)]
    return []
