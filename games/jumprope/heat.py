"""A heat: the judge, the jumper and the cord on one clock.

`new_heat` makes one, `press` gives it a key, and `advance` gives it time and returns what is heard.
A heat is a value, which none of these changes.
"""

from enum import StrEnum, auto
from typing import NamedTuple

from games.jumprope import parameters
from games.jumprope.cord import Cord, cast, step
from games.jumprope.cues import Cue, call_outs, start_sequence, stop_tone
from games.jumprope.events import Event, Foot, find_event
from games.jumprope.faults import Slip, landing_fault, miss_fault
from games.jumprope.feet import passed_under, trips
from games.jumprope.judge import Judge
from games.jumprope.jumper import Hop, Rhythm, follow, single_hop
from games.jumprope.rope import Rope, require_non_negative
from games.jumprope.shape import Shape, steady_shape
from games.jumprope.ties import at_least

ADVISED = Rhythm(0, parameters.ADVISED_PACE)  # the beat that a jumper without one is shown


class Phase(StrEnum):
    IDLE = auto()  # until Both is pressed
    LEAD_IN = auto()  # the start sequence; a hop now is a false start
    READY = auto()  # the clock runs, and the cord waits overhead for two keys to give it a cadence
    TURNING = auto()
    STOPPED = auto()  # by a miss
    FINISHED = auto()


class Heat(NamedTuple):
    judge: Judge  # has the event, clicks, misses and score
    shape: Shape  # that the cord is cast in
    cord: Cord
    script: tuple[Cue, ...]  # the cues still to come
    tick: int  # substeps since the start tone
    phase: Phase = Phase.IDLE
    wait_until: int = 0  # the tick that ends a lead-in, a stoppage or the wait for a key
    spare: float = 0  # the fraction of a substep that the frames so far have left over
    rhythm: Rhythm = ADVISED
    bounced: bool = False  # whether the first of the two keys that cast the cord has come
    hop: Hop | None = None  # None on the ground
    next_foot: Foot | None = None  # a key that waits for the jumper to come down
    slip: Slip | None = None  # the latest
    missed: bool = False  # whether that slip was a miss, and not a landing that didn't count
    tripped: bool = False  # whether the cord lies where it caught the feet

    @property
    def clock(self) -> float:
        """Seconds since the start tone, and so negative before it."""
        return self.tick / parameters.SUBSTEPS_PER_SECOND

    @property
    def soles(self) -> float:
        """The jumper's height above the floor."""
        return self.hop.height(self.clock) if self.hop else 0


def new_heat(code: str) -> Heat:
    """An idle heat of the event with this code."""
    return idle_heat(find_event(code), Rope())


def idle_heat(event: Event, rope: Rope) -> Heat:
    """Make an idle heat of any event, such as a shorter one, with any rope."""
    shape = steady_shape(rope, parameters.CORD_SEGMENTS)
    script = start_sequence(event) + call_outs(event)
    return Heat(Judge(event), shape, cast(shape, 0), script, _ticks(script[0].time))


def press(heat: Heat, foot: Foot) -> Heat:
    """Hop, to land on `foot`. Both feet also start an idle heat."""
    foot, event = Foot(foot), heat.judge.event
    if heat.phase == Phase.IDLE and foot == Foot.BOTH:
        return heat._replace(phase=Phase.LEAD_IN)
    if heat.phase == Phase.LEAD_IN:
        # Until the judges are called, Both only repeats the request for a heat.
        repeated = foot == Foot.BOTH and heat.clock < start_sequence(event)[1].time
        return heat if repeated else heat._replace(judge=heat.judge.start_early())
    if heat.phase not in (Phase.READY, Phase.TURNING):
        return heat
    if heat.phase == Phase.READY and not heat.bounced:
        bounce = Hop(foot, heat.clock, heat.clock + parameters.MIN_PACE)
        heat = heat._replace(bounced=True, hop=bounce, rhythm=ADVISED._replace(beat=heat.clock))
        return _wait(heat, parameters.CAST_WAIT)
    heat = heat._replace(next_foot=foot)
    if heat.phase == Phase.READY:
        return _cast(heat, heat.clock - heat.rhythm.beat)
    rhythm = heat.rhythm.after_key(heat.clock)
    return heat._replace(rhythm=rhythm.reach(event.passes) if foot == Foot.BOTH else rhythm)


def advance(heat: Heat, dt: float) -> tuple[Heat, list[Cue]]:
    """The heat a frame of `dt` seconds later, and the cues that fell due. A long frame is cut short."""
    require_non_negative("dt", dt)
    due = heat.spare + min(dt, parameters.MAX_FRAME_TIME) * parameters.SUBSTEPS_PER_SECOND
    heard: list[Cue] = []
    for _ in range(round(due)):
        if heat.phase in (Phase.IDLE, Phase.FINISHED):
            break
        heat = _substep(heat._replace(tick=heat.tick + 1))
        if heat.script and heat.script[0].time <= heat.clock:
            heard.append(heat.script[0])
            heat = heat._replace(script=heat.script[1:])
        if heat.judge.is_finished(heat.clock):
            heard.append(stop_tone(heat.judge.event, heat.clock))
            heat = heat._replace(phase=Phase.FINISHED, hop=None)
    return heat._replace(spare=due - round(due)), heard


def _substep(heat: Heat) -> Heat:
    heat = _move_legs(heat)
    if heat.phase == Phase.TURNING:
        return _turn_rope(heat)
    if heat.tick < heat.wait_until:
        return heat
    if heat.phase == Phase.READY:
        return _cast(heat, parameters.MAX_PACE)
    return _wait(heat, parameters.CAST_WAIT)._replace(
        phase=Phase.READY, cord=cast(heat.shape, 0), tripped=False
    )


def _cast(heat: Heat, interval: float) -> Heat:
    rhythm = single_hop(heat.clock, interval)
    return heat._replace(phase=Phase.TURNING, rhythm=rhythm, cord=cast(heat.shape, rhythm.rate))


def _move_legs(heat: Heat) -> Heat:
    hop, now = heat.hop, heat.clock
    if hop and at_least(now, hop.landing):
        if fault := landing_fault(heat.judge, hop):
            heat = heat._replace(slip=Slip(now, fault), missed=False)
        return heat._replace(judge=heat.judge.land(now, hop.foot, hop.passes), hop=None)
    if heat.next_foot and not hop:
        return heat._replace(hop=Hop(heat.next_foot, now, heat.rhythm.landing), next_foot=None)
    return heat


def _turn_rope(heat: Heat) -> Heat:
    began = heat.clock - parameters.SUBSTEP  # where the cord still is
    wanted = heat.rhythm.wanted_rate(began, heat.cord.angle - heat.shape.lag)
    heat = heat._replace(cord=step(heat.cord, follow(heat.cord.rate, wanted)))
    if trips(heat.cord, heat.soles):
        return _stop(heat)
    if heat.hop and passed_under(heat.cord):
        return heat._replace(hop=heat.hop._replace(passes=heat.hop.passes + 1))
    return heat


def _stop(heat: Heat) -> Heat:
    jump = (heat.hop.foot, heat.hop.passes + 1) if heat.hop else None
    return _wait(heat, parameters.STOPPAGE)._replace(
        phase=Phase.STOPPED,
        judge=heat.judge.miss(heat.clock, jump),
        rhythm=ADVISED,
        bounced=False,
        hop=None,
        next_foot=None,
        slip=Slip(heat.clock, miss_fault(heat.rhythm, heat.clock)),
        missed=True,
        tripped=True,
    )


def _wait(heat: Heat, seconds: float) -> Heat:
    return heat._replace(wait_until=heat.tick + _ticks(seconds))


def _ticks(seconds: float) -> int:
    return round(seconds * parameters.SUBSTEPS_PER_SECOND)
