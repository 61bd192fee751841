"""Everything that a player or a caller can observe of Jump Rope, compared with what the model says."""

import pygame

from games.jumprope.cues import Cue
from games.jumprope.heat import advance
from games.play.jumprope.captions import beat_phase, explanation, instruction
from games.play.jumprope.drawing.board import draw_board
from oracle.jumprope.cues import Call, programme
from tests.jumprope.support import assert_typed
from tests.play.sitting import Notepad


def assert_close(ours, theirs):
    """`pytest.approx` would take longer than the frame that it checks."""
    for one, other in zip(ours, theirs, strict=True):
        assert abs(one - other) < 1e-7, (ours, theirs)


def as_the_game_keeps(rhythm):
    return rhythm.beat, rhythm.pace, rhythm.passes


def compare_heats(heat, model):
    judge, rhythm = heat.judge, heat.rhythm
    assert (judge.event.code, heat.next_foot, heat.phase, heat.missed, heat.tripped) == (
        model.code,
        model.waiting,
        model.phase,
        model.missed,
        model.tripped,
    )
    assert (judge.clicks, judge.misses, judge.false_start, judge.counted, judge.score) == model.tally
    assert_close((heat.clock, heat.soles, heat.cord.rate), (model.clock, model.soles, model.rate))
    assert_close(
        (*rhythm, rhythm.next_beat, rhythm.overhead),
        (*as_the_game_keeps(model.rhythm), model.rhythm.next_beat, model.rhythm.overhead),
    )
    if model.hop:
        assert heat.hop.foot == model.hop.foot
        assert_close(heat.hop[1:], model.hop[1:])
    else:
        assert heat.hop is None
    if model.slip:
        assert heat.slip.fault == model.slip[1]
        assert_close([heat.slip.time], model.slip[:1])
    else:
        assert heat.slip is None
    assert model.cord.matches(heat.cord)


def compare_details(heat, model):
    """Compare what the rules remember or derive, which would take too long in every frame."""
    event, rhythm = heat.judge.event, heat.rhythm
    assert (event.code, event.title, event.passes, event.duration, event.is_timed) == model.event
    assert heat.script == tuple(cue for _, cue in model.cues_to_come)
    assert heat.judge.is_finished(heat.clock) == (model.phase == "finished")
    assert not event.is_speed or heat.judge.last_foot == model.judge.last_foot
    assert_close(
        (heat.spare, rhythm.period, rhythm.landing),
        (model.left_over, model.rhythm.period, model.rhythm.landing),
    )
    assert heat.shape.rope == heat.cord.rope
    if model.phase in ("lead_in", "ready", "stopped"):
        assert heat.wait_until == model.wait_ends_at
    if model.phase != "finished":
        assert heat.bounced == (model.bounced_at is not None and not model.tripped)


def compare_memories(game, model):
    """Compare what a game keeps besides its heat."""
    cues = programme(model.heat.event)
    heard = cues[: len(cues) - len(model.heat.cues_to_come)]
    assert game.calls == tuple(cue for cue in heard if isinstance(cue, Call))
    assert_close([game.rested], [model.rested])


def compare_games(game, model):
    heat = game.heat
    compare_heats(heat, model.heat)
    assert (game.contest, game.final_score, game.can_go_again) == (
        model.contest,
        model.final_score,
        model.can_go_again,
    )
    assert (game.call_out, instruction(heat), explanation(heat)) == (
        model.call_out,
        model.instruction,
        model.explanation,
    )
    assert_close(game.camera, model.camera)
    dots = beat_phase(heat)
    assert 0 <= dots <= 1
    assert_close([(dots - model.dots + 0.5) % 1], [0.5])  # on the beat, 0 and 1 are the same


def check_types(game):
    heat = game.heat
    assert_typed(game)
    assert_typed(heat, but=("shape", "cord"))  # which may be a puppet
    for part in (heat.judge, heat.judge.event, heat.rhythm, heat.hop, heat.slip):
        if part:
            assert_typed(part)


def compare_cues(heat, model, seconds):
    """Give both heats a frame, as a caller would, who gets each cue with its time."""
    (heat, cues), (model, expected) = advance(heat, float(seconds)), model.advance(seconds)
    assert [type(cue).__name__ for cue in cues] == [type(cue).__name__ for cue in expected]
    assert all(isinstance(cue, Cue) for cue in cues)
    assert [cue[1:] for cue in cues] == [cue[1:] for cue in expected]
    assert_close([cue.time for cue in cues], [cue.time for cue in expected])
    compare_heats(heat, model)
    compare_details(heat, model)
    return heat, model


class WordsOnly(Notepad):
    def panel(self, *_):
        pass


def compare_board(game, model, best):
    """The board must show the model's captions and figures."""
    pen = WordsOnly(pygame.Surface((48, 60)), set())
    draw_board(pen, game, best)
    tally = model.heat.tally
    shown = {model.call_out, *(model.instruction or ()), *(model.explanation or ()), str(tally.clicks)}
    shown.add(f"Misses {tally.misses}      Best {best}")
    if model.final_score is not None:
        shown.add(f"Score {tally.score}: your best!" if 0 < tally.score == best else f"Score {tally.score}")
    assert shown - {""} <= pen.words
    assert ("False start: 10 off" in pen.words) == tally.false_start
    assert any("another heat" in words for words in pen.words) == model.can_go_again
