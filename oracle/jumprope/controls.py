"""This module says what each key, tap, drag and notch asks for."""

from fractions import Fraction

from oracle.shell import Action, Drag, Key, Tap, Wheel, bar_cell

Camera = tuple[float, float, float]  # bearing, elevation, zoom

OPENING_CAMERA: Camera = (45.0, 15.0, 1.0)
DEGREES_A_PIXEL = 0.375
ZOOM_A_NOTCH = 1.1
PICTURE_TOP = Fraction(9, 100)
BUTTONS_TOP = Fraction(87, 100)
FOOT_BUTTONS = ("left", "both", "right")
FOOT_KEYS = {"f": "left", "left": "left", "space": "both", "j": "right", "right": "right"}
TABS = ("SRSS", "SRSE", "SRDR", "SRTU")
EVENT_KEYS = dict(zip("1234", TABS, strict=True))


def foot_of(action: Action) -> str | None:
    """Give the foot that an action presses, if any."""
    if isinstance(action, Key):
        return FOOT_KEYS.get(action.name)
    if isinstance(action, Tap) and action.y >= BUTTONS_TOP:
        return FOOT_BUTTONS[min(int(action.x * 3), 2)]
    return None


def event_of(action: Action, current: str) -> str | None:
    """Give the code of the event of which an action asks for an idle heat, if any."""
    if isinstance(action, Key):
        return current if action.name == "r" else EVENT_KEYS.get(action.name)
    cell = bar_cell(action)
    return TABS[cell] if cell is not None and cell < len(TABS) else None


def camera_after(action: Action, camera: Camera) -> Camera:
    """Give the camera after an action, which may orbit or zoom it."""
    bearing, elevation, zoom = camera
    if isinstance(action, Drag) and PICTURE_TOP <= action.y < BUTTONS_TOP:
        bearing -= DEGREES_A_PIXEL * action.right
        elevation = _within(elevation + DEGREES_A_PIXEL * action.down, 0.0, 89.0)
    if isinstance(action, Wheel):
        zoom = _within(zoom * ZOOM_A_NOTCH**action.notches, 0.5, 1.6)
    return bearing, elevation, zoom


def _within(value: float, least: float, most: float) -> float:
    """Bring a value within its limits."""
    return min(max(value, least), most)
