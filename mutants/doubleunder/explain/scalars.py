"""Finds numbers and strings that are near a given one, or simpler than it."""

import math
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

MAX_TEXT_LENGTH = 80
MAX_MAGNITUDE = 10**15
FLOAT_STEPS = (1, 0.5, 0.1, 0.01, 0.001)
CHARACTERS = "-+.,:_/= 0159aZé\n"  # these tend to matter to parsers
FRACTION_DIGITS = ("5", "25", "1234567", "9999999")
TOKEN = re.compile(r"\d+|[A-Z]?[a-z]+|[A-Z]{3,}|\s+|.", re.DOTALL)
FEW_TOKENS = 30  # text with no more is shrunk in finer steps


def near(value: Any, landmarks: Sequence[Any], random: Random) -> Any:
    """Return a random value of the same type, which is close to this one or to a landmark.

    The landmarks are the constants around the edit, or the call's other arguments.
    """
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        numbers = [landmark for landmark in landmarks if type(landmark) in (int, float)]
        number = _near_number(value, numbers, random)
        return type(value)(number) if abs(number) < max(MAX_MAGNITUDE, 10 * abs(value)) else value
    if isinstance(value, bytes):
        return _near_text(_as_text(value), landmarks, random).encode("latin-1", "ignore")
    if isinstance(value, str):
        return _near_text(value, landmarks, random)
    return value


def simpler(value: Any) -> Iterator[Any]:
    """Yield values of the same type that may be easier to read: rounder numbers, and text with pieces left out."""
    if isinstance(value, bool) or value is None:
        return
    if isinstance(value, int | float):
        exponent = math.floor(math.log10(abs(value))) if value else 0
        rounded = [round(value, decimals - exponent) for decimals in range(4)]
        yield from map(type(value), (1, 2, 0, abs(value), *rounded, value // 10, value // 2))
        if isinstance(value, int):  # these close in on the boundary at which the difference begins
            yield from (value - (value >> shift) for shift in range(1, min(value.bit_length(), 12)))
    elif isinstance(value, bytes):
        yield from (text.encode("latin-1") for text in simpler(_as_text(value)))
    else:
        tokens = TOKEN.findall(value)
        lengths = [
            length for length in (len(tokens) // 2, len(tokens) // 4, len(tokens) // 8, 3, 2, 1) if length
        ]
        for length in dict.fromkeys(lengths):
            for start in range(0, len(tokens), length if length > 3 or len(tokens) > FEW_TOKENS else 1):
                yield "".join(tokens[:start] + tokens[start + length :])
        for index, token in enumerate(tokens[:FEW_TOKENS]):
            for plainer in _plainer_tokens(token):
                yield "".join([*tokens[:index], plainer, *tokens[index + 1 :]])


def _plainer_tokens(token: str) -> tuple[str, ...]:
    if token.isdecimal():
        return "1", token[:-1] or "1"
    if token.isspace():
        return (" ",)
    return ("a",) if token.isalpha() else ()


def _as_text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _near_number(value: float, landmarks: Sequence[float], random: Random) -> float:
    landmark = random.choice(landmarks or [1])
    other = random.choice(landmarks or [1])
    step: float = random.choice((1, -1))
    if not isinstance(value, int):
        step *= random.choice(FLOAT_STEPS)
    # Boundaries are what edits move most often, so the landmark and the next values are listed more than once.
    choices = (
        landmark, landmark, landmark, landmark + step,
        value + step, value + step,
        value + landmark, value - landmark, landmark + other,
        value + landmark + step, value - landmark + step,
        -value, 0, 1, value * 2, value / 2, value * 10,
        landmark * other, landmark / 2, random.randint(2, 60),
    )  # fmt: skip
    number = random.choice(choices)
    return float(f"{number:.12g}") if isinstance(number, float) else number


def _near_text(text: str, landmarks: Sequence[Any], random: Random) -> str:
    texts = [_as_text(landmark) for landmark in landmarks] or ["a"]
    tokens = TOKEN.findall(text) or [""]
    landmark = random.choice(texts)
    index = random.randrange(len(tokens))
    landmark_token = random.choice(TOKEN.findall(landmark) or [""])
    piece = random.choice((landmark, landmark, landmark_token, random.choice(CHARACTERS)))
    match random.randrange(12):
        case 0 | 1:
            tokens = [landmark]
        case 2:
            tokens[index] = piece
        case 3:
            tokens.insert(index, piece)
        case 4:
            tokens.insert(random.choice((0, len(tokens))), piece)
        case 5:
            del tokens[index : index + random.randint(1, 3)]
        case 6:
            with_token_doubled = tokens[: index + 1] + tokens[index:]
            tokens = random.choice((tokens[:index], tokens[index:], with_token_doubled, [text.swapcase()]))
        case 7:  # put one landmark in place of another
            present = random.choice([other for other in texts if other in text] or [text])
            tokens = [text.replace(present or text, landmark, 1)]
        case _:
            _change_a_number(tokens, index, texts, random)
    changed = "".join(tokens)
    return changed if len(changed) <= max(MAX_TEXT_LENGTH, len(text) + 10) else text


def _change_a_number(
    tokens: list[str], fallback_index: int, landmarks: Sequence[str], random: Random
) -> None:
    """Change one of the tokens that are numbers. If there is none, change the case of the fallback token."""
    indexes = [
        index for index, token in enumerate(tokens) if token.isdecimal() and len(token) < MAX_TEXT_LENGTH
    ]
    index = random.choice(indexes or [fallback_index])
    tokens[index] = _near_digits(tokens[index], landmarks, random) if indexes else tokens[index].swapcase()


def _near_digits(digits: str, landmarks: Sequence[str], random: Random) -> str:
    numbers = [int(landmark) for landmark in landmarks if landmark.isdecimal()]
    number = str(abs(int(_near_number(int(digits), numbers, random))))
    padded = number.zfill(len(digits))
    fraction = random.choice(FRACTION_DIGITS)
    with_fraction = f"{digits}{random.choice('..,')}{fraction}"
    return random.choice((padded, padded, padded, number, with_fraction, "9" * len(digits)))
