"""The tick machine: a run is a frozen value that `press` and `advance` move on."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from .clock import before, check_seconds, tick_at_or_after
from .jumper import PERFECT, Jumper
from .schedule import STAGES, Stage, announced, gap_after, next_rope


class Pass(NamedTuple):
    """A rope's arrival at the feet, and the verdict on it."""

    time: float
    rope: int  # 0 for the first, 1 for the second
    cleared: bool
    perfect: bool


class Run(NamedTuple):
    due: float  # when the next rope arrives
    time: float = 0.0  # stops at the trip
    jumper: Jumper = Jumper()
    cleared: int = 0
    perfect: int = 0
    over: bool = False
    passes: tuple[Pass, ...] = ()  # every one so far, the trip included

    @property
    def score(self) -> int:
        return self.cleared + self.perfect

    @property
    def stage(self) -> Stage:
        """The stage last announced."""
        return announced(self.cleared)


def start() -> Run:
    """The figure is ready, and the rope leaves its feet for a whole turn."""
    return Run(due=1 / STAGES[0].speed)


def press(run: Run) -> Run:
    """Press the button now."""
    return run if run.over else run._replace(jumper=run.jumper.press(run.time))


def advance(run: Run, dt: float) -> Run:
    """Let `dt` seconds go by. One long step gives the same run as many short ones."""
    check_seconds("dt", dt)
    return _advance_to(run, run.time + dt)


def replay(press_times: Iterable[float], hz: float = 60) -> Run:
    """Play presses, in seconds, to the trip. A press between two ticks is seen at the later one."""
    if not 0 < hz < math.inf:
        raise ValueError(f"hz must be finite and positive, got {hz}")
    times = sorted(press_times)
    for time in times:
        check_seconds("a press time", time)
    run = start()
    for time in times:
        # The ticks between two presses make one exact step.
        run = press(_advance_to(run, tick_at_or_after(time, hz)))
    return _advance_to(run, math.inf)


def _advance_to(run: Run, end: float) -> Run:
    if run.over:
        return run
    # A pass due exactly at `end` is left to the next step, so that a press at that moment comes first.
    if not before(run.due, end):
        return run._replace(time=end)
    verdict = _judge(run, run.due)
    if not verdict.cleared:
        return run._replace(time=run.due, over=True, passes=(*run.passes, verdict))
    # Never deep: without another press only two hops are left, and each holds two passes at most.
    return _advance_to(_count(run, verdict), end)


def _judge(run: Run, time: float) -> Pass:
    hop = run.jumper.hop_at(time)
    # No grace on either side: a figure drawn on the ground must never be told that it cleared.
    cleared = before(time, hop.landing)
    perfect = not before(PERFECT, abs(time - hop.peak))
    return Pass(run.due, next_rope(run.cleared), cleared, perfect)


def _count(run: Run, verdict: Pass) -> Run:
    cleared = run.cleared + 1
    return run._replace(
        due=run.due + gap_after(cleared),
        cleared=cleared,
        perfect=run.perfect + verdict.perfect,
        passes=(*run.passes, verdict),
    )
