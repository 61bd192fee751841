"""This module takes a heat through its phases.

Time goes by in stretches of substeps. The legs act only in a stretch's first substep. A wait ends, a cue
is heard, the cord catches or the heat finishes only in its last. In between, only the cord moves.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from oracle.jumprope.cues import JUDGES_READY, LEAD_IN_BEGINS, Call, Cue, programme, stop_tone
from oracle.jumprope.events import EVENTS, Event
from oracle.jumprope.hop import Hop
from oracle.jumprope.judge import Judge, Tally
from oracle.jumprope.rhythm import ADVISED, ADVISED_PACE, SLOWEST_PACE, Rhythm, playable
from oracle.jumprope.rope import Cord, Rope, overhead, turn
from oracle.jumprope.timing import NEVER, SUBSTEPS_A_SECOND, split_frame, substep_of

BOUNCE_SECONDS = 0.15
READY_SUBSTEPS = substep_of(1.0)
STOPPED_SUBSTEPS = substep_of(1.2)
STANDING_STILL = ("idle", "finished")


class Heat(NamedTuple):
    """A heat is one attempt at an event, at one moment."""

    event: Event
    judge: Judge
    rope: Rope
    cues_to_come: tuple[tuple[int, Cue], ...]  # each with its substep
    phase: str = "idle"
    substep: int = substep_of(LEAD_IN_BEGINS)
    left_over: float = 0.0  # substeps
    wait_ends_at: int = NEVER
    bounced_at: int | None = None
    rhythm: Rhythm = ADVISED
    hop: Hop | None = None
    hop_lands_at: int = NEVER
    waiting: str | None = None
    slip: tuple[float, str] | None = None
    missed: bool = False
    tripped: bool = False
    latest_call: Call | None = None

    @classmethod
    def idle(cls, code: str, cord: Cord, duration: int | None = None) -> Heat:
        """Give a heat that waits for Both, of the event's standard duration unless told."""
        event = EVENTS[code] if duration is None else EVENTS[code]._replace(duration=duration)
        return cls.of(event, cord)

    @classmethod
    def of(cls, event: Event, cord: Cord) -> Heat:
        """Give a heat of any event, standard or not, that waits for Both."""
        cues = tuple((substep_of(cue.time), cue) for cue in programme(event))
        return cls(event, Judge(event), overhead(cord, 0.0), cues)

    @property
    def code(self) -> str:
        """Give the event's code."""
        return self.event.code

    @property
    def duration(self) -> int:
        """Give the event's length in seconds."""
        return self.event.duration

    @property
    def clock(self) -> float:
        """Give the seconds since the start tone."""
        return self.substep / SUBSTEPS_A_SECOND

    @property
    def soles(self) -> float:
        """Give the jumper's height in metres."""
        return 0.0 if self.hop is None else self.hop.soles(self.clock)

    @property
    def rate(self) -> float:
        """Give the handles' turns a second."""
        return self.rope.rate

    @property
    def cord(self) -> Cord:
        """Give the cord as it lies now."""
        return self.rope.cord

    @property
    def tally(self) -> Tally:
        """Give the judge's tally."""
        return self.judge.tally

    def press(self, foot: str) -> Heat:
        """Give the heat after a key for "left", "right" or "both"."""
        if self.phase == "idle" and foot == "both":
            return self._replace(phase="lead_in", wait_ends_at=0)
        if self.phase == "lead_in":
            is_free = foot == "both" and self.substep < substep_of(JUDGES_READY)
            return self if is_free else self._replace(judge=self.judge._replace(false_start=True))
        if self.phase == "ready":
            if self.bounced_at is None:
                return self._bounce(foot)
            since_bounce = (self.substep - self.bounced_at) / SUBSTEPS_A_SECOND
            return self._cast(playable(since_bounce))._replace(waiting=foot)
        if self.phase == "turning":
            most_passes = self.event.passes if foot == "both" else 1
            return self._replace(rhythm=self.rhythm.nudged(self.clock, most_passes), waiting=foot)
        return self

    def advance(self, seconds: Fraction) -> tuple[Heat, tuple[Cue, ...]]:
        """Give the heat after one frame, and the cues that fell due in it."""
        substeps, left_over = split_frame(seconds, self.left_over)
        frame_ends_at = self.substep + substeps
        heat = self if left_over == self.left_over else self._replace(left_over=left_over)
        heard: tuple[Cue, ...] = ()
        while heat.substep < frame_ends_at and heat.phase not in STANDING_STILL:
            first = heat.substep + 1
            heat = heat._move_legs(first)
            last = heat._end_of_stretch(first, frame_ends_at)
            heat = heat._turn(first, last) if heat.phase == "turning" else heat._wait(last)
            if heat.cues_to_come and heat.cues_to_come[0][0] <= heat.substep:
                heat, cue = heat._hear()
                heard += (cue,)
            if heat.substep >= heat.judge.ends_at:
                heat = heat._replace(phase="finished", hop=None)
                heard += (stop_tone(heat.event, heat.clock),)
        return heat, heard

    def _end_of_stretch(self, first: int, frame_ends_at: int) -> int:
        """Give the last substep of a stretch, once the legs have acted in its first."""
        if self.hop is not None:
            legs_act_at = self.hop_lands_at
        elif self.waiting is not None:
            legs_act_at = first + 1
        else:
            legs_act_at = NEVER
        next_cue_at = self.cues_to_come[0][0] if self.cues_to_come else NEVER
        last = min(frame_ends_at, legs_act_at - 1, self.wait_ends_at, next_cue_at, self.judge.ends_at)
        return last if last > first else first

    def _move_legs(self, substep: int) -> Heat:
        """Land a hop that is due, or else take off for a waiting key."""
        if self.hop is not None:
            return self._land(substep, self.hop) if substep >= self.hop_lands_at else self
        if self.waiting is None:
            return self
        hop = Hop(self.waiting, substep / SUBSTEPS_A_SECOND, self.rhythm.landing, 0)
        return self._replace(hop=hop, hop_lands_at=substep_of(hop.landing), waiting=None)

    def _land(self, substep: int, hop: Hop) -> Heat:
        """Put the jumper on the ground, and show the judge the hop."""
        fault = self.judge.fault_of_landing(hop)
        heat = self._replace(hop=None, judge=self.judge.after_landing(substep, hop))
        if fault is None:
            return heat
        return heat._replace(slip=(substep / SUBSTEPS_A_SECOND, fault), missed=False)

    def _turn(self, first: int, last: int) -> Heat:
        """Turn the cord through a stretch, which a miss cuts short."""
        hop = self.hop
        rope, passes, caught_at = turn(self.rope, self.rhythm, hop, first, last)
        if hop is not None and passes:
            hop = hop._replace(passes=hop.passes + passes)
        if caught_at is None:
            return self._replace(substep=last, rope=rope, hop=hop)
        return self._replace(substep=caught_at, rope=rope, hop=hop)._miss()

    def _miss(self) -> Heat:
        """Stop play, as the cord has caught the feet."""
        return self._replace(
            phase="stopped",
            wait_ends_at=self.substep + STOPPED_SUBSTEPS,
            judge=self.judge.after_miss(self.substep, self.hop),
            slip=(self.clock, self.rhythm.fault_of_miss(self.clock)),
            missed=True,
            tripped=True,
            rhythm=ADVISED,
            hop=None,
            waiting=None,
        )

    def _wait(self, last: int) -> Heat:
        """Let a stretch go by with the cord at rest, and end a wait that is up."""
        heat = self._replace(substep=last)
        if last < self.wait_ends_at:
            return heat
        return heat._cast(SLOWEST_PACE) if self.phase == "ready" else heat._get_ready()

    def _get_ready(self) -> Heat:
        """Hold the cord overhead, and wait for a bounce."""
        return self._replace(
            phase="ready",
            wait_ends_at=self.substep + READY_SUBSTEPS,
            rope=overhead(self.cord, 0.0),
            bounced_at=None,
            tripped=False,
        )

    def _bounce(self, foot: str) -> Heat:
        """Take off at once for a short hop, and wait for the key that casts the cord."""
        hop = Hop(foot, self.clock, self.clock + BOUNCE_SECONDS, 0)
        return self._replace(
            wait_ends_at=self.substep + READY_SUBSTEPS,
            bounced_at=self.substep,
            rhythm=Rhythm.at_pace(self.clock, ADVISED_PACE, 1),
            hop=hop,
            hop_lands_at=substep_of(hop.landing),
        )

    def _cast(self, pace: float) -> Heat:
        """Start the cord from overhead, at one turn a pace."""
        return self._replace(
            phase="turning",
            wait_ends_at=NEVER,
            rope=overhead(self.cord, 1 / pace),
            rhythm=Rhythm.at_pace(self.clock, pace, 1),
        )

    def _hear(self) -> tuple[Heat, Cue]:
        """Take the next cue off the programme."""
        _, cue = self.cues_to_come[0]
        latest_call = cue if isinstance(cue, Call) else self.latest_call
        return self._replace(cues_to_come=self.cues_to_come[1:], latest_call=latest_call), cue
