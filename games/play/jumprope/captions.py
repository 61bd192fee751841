"""What the game tells the player: what to do now, what went wrong, and when the next key is due."""

from typing import NamedTuple

from games.jumprope.faults import Fault
from games.jumprope.heat import Heat, Phase
from games.jumprope.ties import at_least

SLIP_SHOWN_FOR = 2.5  # seconds

REMEDIES = {
    Fault.TOO_FAST: "Slow down to three keys a second",
    Fault.TOO_SLOW: "The rope came before your key",
    Fault.OFF_THE_BEAT: "Press as the two dots meet",
    Fault.WRONG_FOOT: "Left and Right in turn for speed, Both for a high jump",
    Fault.TOO_FEW_PASSES: "Build the rope's speed with Left, Right",
}


class Caption(NamedTuple):
    headline: str
    detail: str = ""


def instruction(heat: Heat) -> Caption | None:
    event = heat.judge.event
    method = "Only the right foot counts" if event.is_speed else "That builds speed. Then jump high with Both"
    match heat.phase:
        case Phase.IDLE:
            return Caption("Press Space to start a heat", f"Left, Right, three keys a second. {method}")
        case Phase.LEAD_IN:
            return Caption("Wait for the tone", "The dots meet on the beat")
        case Phase.READY:
            return Caption("Go! Left, Right, Left, Right", method)
        case Phase.TURNING if heat.rhythm.passes < event.passes:
            fast_enough = heat.rhythm.reach(event.passes).passes == event.passes
            return Caption("Now jump high: Both" if fast_enough else "Faster: Left, Right")
    return None


def explanation(heat: Heat) -> Caption | None:
    """The latest slip, for long enough to read. The clock stops with the heat, so the last one stays."""
    if heat.phase == Phase.FINISHED and not heat.judge.event.is_timed and not heat.judge.clicks:
        return Caption("No triple under in time", REMEDIES[Fault.TOO_FEW_PASSES])
    if not heat.slip or at_least(heat.clock, heat.slip.time + SLIP_SHOWN_FOR):
        return None
    fault = heat.slip.fault
    headline = f"Miss: {fault}" if heat.missed else fault.capitalize()
    # Here the instruction follows the rope's speed key by key, and older advice could contradict it.
    coached = heat.phase == Phase.TURNING and not heat.judge.event.is_speed
    return Caption(headline) if coached else Caption(headline, REMEDIES[fault])


def beat_phase(heat: Heat) -> float:
    """From 0 on a beat to 1 on the next: the jumper's own while the cord turns, or else the advised one."""
    return (heat.clock - heat.rhythm.beat) / heat.rhythm.period % 1
