"""Makes up text for code that parses it: from the source's own tokens, and from its regular expressions."""

import contextlib
import importlib
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any

LONGEST_TOKEN = 20  # characters
LONGEST_EXAMPLE = 60
EXAMPLES_OF_A_PATTERN = 8
LONGEST_TEXT_EDITED = 40
TOKEN_COUNTS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 5)  # one of these is drawn for each string
WORD_OR_SIGN = re.compile(r"[^\W\d]+|\d+|\s|.")
ORDINARY_TOKENS = ("a", "b", "1", " ", "\n")
_LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dswbDSWZA.]|\(\?|\][*+?{]|\)[*+?]|\.[*+]|^\^|\$$")
_CHARACTER_OF_CLASS = {
    "DIGIT": "1",
    "SPACE": " ",
    "WORD": "a",
    "NOT_DIGIT": "a",
    "NOT_SPACE": "a",
    "NOT_WORD": "-",
}
_PARSER = importlib.import_module("re._parser")  # nothing public gives a pattern's structure


def inputs_like(text: str) -> list[str]:
    """Return what a string in the source suggests as input: matches if it is a pattern, or else itself if short."""
    if _LOOKS_LIKE_A_PATTERN.search(text):
        with (
            contextlib.suppress(re.error, RecursionError, OverflowError),
            warnings.catch_warnings(action="ignore"),
        ):
            is_verbose = "\n" in text.strip()
            tree, random = _PARSER.parse(text, re.VERBOSE if is_verbose else 0), Random(0)
            examples = dict.fromkeys(_example(tree, random) for _ in range(EXAMPLES_OF_A_PATTERN))
            return [example for example in examples if len(example) <= LONGEST_EXAMPLE]
    return [text] if len(text) <= LONGEST_TOKEN else []


def tokens_in(texts: Iterable[str]) -> list[str]:
    """Return the short texts themselves, and the words and signs of all of them, each once."""
    tokens = (token for text in texts for token in (text, *WORD_OR_SIGN.findall(text)))
    return list(dict.fromkeys(token for token in tokens if 0 < len(token) <= LONGEST_TOKEN))


def made_of_tokens(pools: Sequence[Sequence[str]], random: Random) -> str:
    """Join a few tokens. Each pool is as likely as any other, however many tokens it has."""
    pools = [pool for pool in (*pools, ORDINARY_TOKENS) if pool]
    tokens = [random.choice(random.choice(pools)) for _ in range(random.choice(TOKEN_COUNTS))]
    return random.choice(("", " ")).join(tokens)


def with_tokens_inside(text: str, pools: Sequence[Sequence[str]], random: Random) -> str:
    """Put a token from the pools between two of the text's own, or in place of one."""
    own = WORD_OR_SIGN.findall(text)
    index = random.randint(0, len(own))
    token = random.choice(random.choice([pool for pool in (*pools, ORDINARY_TOKENS) if pool]))
    own[index : index + random.randint(0, 1)] = [random.choice((token, token, f" {token} "))]
    return "".join(own)


def edge_cases(text: str) -> Iterator[str]:
    """Yield the small changes that expose a lost `strip`, `lower`, anchor or quantifier."""
    if len(text) > LONGEST_TEXT_EDITED:
        return
    yield from (f" {text} ", text.swapcase(), f"{text}x", f"x{text}", f"{text}\n", f"{text}!", text * 2, "")
    for index in range(len(text)):
        yield text[:index] + text[index + 1 :]
        yield text[: index + 1] + text[index:]


def with_numbers(text: str, numbers: Sequence[int]) -> Iterator[str]:
    """Yield the text with each number in place of each of its own, as "10:30" becomes "24:30"."""
    for digits in re.finditer(r"\d+", text[:LONGEST_TEXT_EDITED]):
        for number in numbers:
            yield text[: digits.start()] + str(abs(number)).zfill(len(digits[0])) + text[digits.end() :]


def _example(nodes: Any, random: Random) -> str:
    """Return text that is likely to match a parsed pattern. Anchors and lookarounds are passed over."""
    pieces = []
    for operation, value in nodes:
        match operation.name:
            case "LITERAL":
                pieces.append(chr(value))
            case "ANY" | "NOT_LITERAL":
                pieces.append("a")
            case "RANGE":
                pieces.append(chr(random.choice(value)))
            case "CATEGORY":
                pieces.append(_CHARACTER_OF_CLASS.get(value.name.removeprefix("CATEGORY_"), "a"))
            case "IN":
                pieces.append(
                    "a" if value[0][0].name == "NEGATE" else _example([random.choice(value)], random)
                )
            case "BRANCH":
                pieces.append(_example(random.choice(value[1]), random))
            case "SUBPATTERN":
                pieces.append(_example(value[-1], random))
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, repeated = value
                count = min(least + random.choice((0, 1, 1, 2)), most, LONGEST_EXAMPLE + 1)
                pieces += [_example(repeated, random) for _ in range(count)]
    return "".join(pieces)
