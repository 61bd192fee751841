"""This module reads a heat's captions and the beat's dots."""

from oracle.jumprope.events import Event
from oracle.jumprope.heat import Heat
from oracle.jumprope.rhythm import reach
from oracle.jumprope.timing import same, under

CALL_OUT_SECONDS = 1.25
EXPLANATION_SECONDS = 2.5
REMEDIES = {
    "too fast": "Slow down to three keys a second",
    "too slow": "The rope came before your key",
    "off the beat": "Press as the two dots meet",
    "wrong foot": "Left and Right in turn for speed, Both for a high jump",
    "too few passes": "Build the rope's speed with Left, Right",
}


def call_out(heat: Heat) -> str:
    """Give the latest call while it is fresh, or else an empty string."""
    call = heat.latest_call
    if call is not None and under(heat.clock, call.time + CALL_OUT_SECONDS):
        return call.text
    return ""


def dots(heat: Heat) -> float:
    """Give the share of the way that the dots have gone from one meeting to the next."""
    now = heat.clock
    beat = heat.rhythm.beat
    period = heat.rhythm.period
    beats = (now - beat) / period
    nearest_meeting = beat + round(beats) * period
    return 0.0 if same(now, nearest_meeting) else beats % 1.0


def instruction(heat: Heat) -> tuple[str, str] | None:
    """Give the headline and detail that say what to do next, if there are any."""
    event = heat.event
    if heat.phase == "idle":
        return "Press Space to start a heat", f"Left, Right, three keys a second. {_method(event)}"
    if heat.phase == "lead_in":
        return "Wait for the tone", "The dots meet on the beat"
    if heat.phase == "ready":
        return "Go! Left, Right, Left, Right", _method(event)
    if heat.phase == "turning" and heat.rhythm.passes < event.passes:
        in_reach = reach(heat.rhythm.pace, event.passes) == event.passes
        return ("Now jump high: Both" if in_reach else "Faster: Left, Right"), ""
    return None


def explanation(heat: Heat) -> tuple[str, str] | None:
    """Give the headline and detail that say what went wrong, if there are any."""
    if heat.phase == "finished" and not heat.event.is_timed and heat.tally.clicks == 0:
        return "No triple under in time", REMEDIES["too few passes"]
    if heat.slip is None:
        return None
    time, fault = heat.slip
    if not under(heat.clock, time + EXPLANATION_SECONDS):
        return None
    headline = f"Miss: {fault}" if heat.missed else fault.capitalize()
    instruction_advises = heat.phase == "turning" and not heat.event.is_speed
    return headline, ("" if instruction_advises else REMEDIES[fault])


def _method(event: Event) -> str:
    """Say how an event is jumped."""
    return "Only the right foot counts" if event.is_speed else "That builds speed. Then jump high with Both"
