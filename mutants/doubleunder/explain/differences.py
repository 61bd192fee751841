"""Compares what two versions gave, and puts a difference into words. Pure."""

import math
from dataclasses import dataclass
from typing import Any

from doubleunder.model.results import Difference
from doubleunder.report.text import visible
from doubleunder_worker.explain.protocol import (
    HOLE,
    RAISED,
    RAISED_TYPE,
    RESULT,
    STDERR,
    STDOUT,
    WARNED,
    Check,
    Expr,
    Facts,
    Key,
    Named,
    Script,
    mention,
)
from doubleunder_worker.explain.source import (
    COMPARISONS,
    HELPERS,
    INFIX,
    inline,
    name_of,
    script,
    spellings,
    spelt,
)
from doubleunder_worker.explain.values import Encoder, literal

RELATIVE, ABSOLUTE = 1e-9, 1e-12  # floats that are this close differ only by rounding
SHORT_FLOAT = 8  # characters
SHOWN = 160
# What a root other than the result is called, in a sentence and in source text.
CHANNELS = {
    RAISED: ("an exception", "error"),
    WARNED: ("warnings", "caught"),
    STDOUT: ("output", "out"),
    STDERR: ("error output", "err"),
}
_MESSAGE = (f"str({HOLE})", f"{HOLE}.args", f"{HOLE}.code")  # of an exception
_MISSING = object()


@dataclass(frozen=True)
class Witness:
    call: Expr
    wrapper: str  # what runs its generator or coroutine
    facts: Facts  # about the original, and the same wherever and whenever it runs
    lines: frozenset[int]
    check: Check  # true of the original, and false of the mutant
    found: str  # what the mutant has there, as source
    mutant_facts: Facts

    @property
    def checks(self) -> tuple[Check, ...]:
        """What its test asserts. An exception's class alone would say too little."""
        message = [check(key, self.facts[key]) for path in _MESSAGE if (key := (RAISED, path)) in self.facts][
            :1
        ]
        return tuple(dict.fromkeys((*message, self.check)))

    def in_words(self) -> Difference:
        key = self.check.key
        return worded(self.call, self.wrapper, key, self.facts, self.mutant_facts, self.found)


def agree(expected: Any, actual: Any) -> bool:
    """As the assertion that `check` writes would have it."""
    if isinstance(expected, bool) or expected is None:
        return actual is expected
    if isinstance(expected, float) and isinstance(actual, int | float):
        return math.isclose(expected, actual, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return bool(expected == actual)


def differing(original: Facts, mutant: Facts) -> list[Key]:
    """The most telling first: whether it raises, and then what both have."""
    if original == mutant:
        return []
    keys = [key for key, value in original.items() if not agree(value, mutant.get(key, _MISSING))]
    if (RAISED_TYPE in original) != (RAISED_TYPE in mutant):
        return sorted(keys, key=lambda key: key != RAISED_TYPE)
    return sorted(keys, key=lambda key: (key != RAISED_TYPE, key not in mutant, original[key] == ""))


def steady(facts: Facts, *others: Facts) -> Facts:
    """Those that all agree on. None, if they don't agree on whether the call raises."""
    if any(other.get(RAISED_TYPE) != facts.get(RAISED_TYPE) for other in others):
        return {}
    return {
        key: each for key, each in facts.items() if all(agree(each, one.get(key, _MISSING)) for one in others)
    }


def written(value: object) -> str:
    """A fact's value, as source."""
    return inline(literal(value) if isinstance(value, str | bytes) else Encoder().encode(value))


def check(key: Key, value: Any, other: Any = None) -> Check:
    """`other` is the value to be told apart from it, if that is known."""
    path = key[1]
    if isinstance(value, Named) and path.startswith("type("):
        return Check(key, f"isinstance({path.removeprefix('type(').removesuffix(')')}, {value.source})")
    if value is True and (" in " in path or "isnan(" in path or path.endswith("__file__")):
        return Check(key, path)
    if isinstance(value, bool | Named) or value is None:
        return Check(key, f"{path} is {written(value)}")
    if not isinstance(value, float) or math.isinf(value):
        return Check(key, f"{path} == {written(value)}")
    approx = f"{mention('pytest:')}.approx"
    if isinstance(other, float) and math.isclose(value, other, rel_tol=1e-5):
        return Check(key, f"{path} == {approx}({float(f'{value:.12g}')}, rel={RELATIVE / 10:g})")
    return Check(key, f"{path} == {approx}({float(f'{value:.{SHORT_FLOAT}g}')})")


def applied(path: str, source: str, call: Expr) -> str:
    """The path's text, with the call's in its hole."""
    is_loose = call.form == "method" and name_of(call.text) in INFIX and not source.startswith("list(")
    is_tighter = path.startswith(f"{HOLE} ==") and name_of(call.text) not in (*COMPARISONS, "__contains__")
    needs_brackets = is_loose and path != HOLE and f"({HOLE})" not in path and not is_tighter
    return path.replace(HOLE, f"({source})" if needs_brackets else source)


def wrapped(call: Expr, wrapper: str, kept: set[str]) -> Script:
    made = script(call, kept)
    made = made._replace(setup=HELPERS.get(wrapper, "") + made.setup)
    is_iter = name_of(call.text) == "__iter__" and wrapper != HOLE
    return made._replace(call=wrapper.replace(HOLE, made.call[len("iter(") : -1] if is_iter else made.call))


def worded(call: Expr, wrapper: str, key: Key, original: Facts, mutant: Facts, found: str = "") -> Difference:
    root, path = key
    made = wrapped(call, wrapper, {root})
    values = [written(original[key]), found or (written(mutant[key]) if key in mutant else "nothing")]
    source = made.call
    is_about_ending = key == RAISED_TYPE or (root == RAISED and path in _MESSAGE)
    if is_about_ending or (RAISED_TYPE in original) != (RAISED_TYPE in mutant):
        values = [_ending(original), _ending(mutant)]
    elif root == WARNED and not path.endswith("__file__"):
        values = [_warnings(original), _warnings(mutant)]
    elif root in (STDOUT, STDERR) and path == HOLE:
        values = [f"the {CHANNELS[root][0]} {each}" for each in values]
    elif root in CHANNELS:
        noun, name = CHANNELS[root]
        values = [f"{noun} for which `{path.replace(HOLE, name)}` is {values[0]}", values[1]]
    elif root == RESULT:
        source = applied(path, made.call, call)
    else:
        source = f"{made.call}\n{path.replace(HOLE, made.variables.get(root, root.strip('<>')))}"
    source = (made.setup + source).replace("\n\n", "\n")
    names = spellings([source, *values])
    return Difference(spelt(source, names), *_abridged(*(spelt(each, names) for each in values)))


def _ending(facts: Facts) -> str:
    if RAISED_TYPE in facts:
        found = [facts[RAISED, path] for path in _MESSAGE if (RAISED, path) in facts][:1]
        parts = found[0] if found and isinstance(found[0], tuple) else found
        return f"the exception {written(facts[RAISED_TYPE])}{_aside(*parts)}"
    if (RESULT, HOLE) in facts:
        return written(facts[RESULT, HOLE])
    if (text := facts.get((RESULT, f"repr({HOLE})"))) is not None:
        return visible(text)
    kind = facts.get((RESULT, f"type({HOLE})"))
    return f"an instance of {written(kind)}" if kind else "a result"


def _warnings(facts: Facts) -> str:
    paths = (f"{HOLE}[{number}]" for number in range(facts.get((WARNED, f"len({HOLE})"), 0)))
    found = [
        written(facts[WARNED, f"{path}.category"]) + _aside(facts.get((WARNED, f"str({path}.message)"), ""))
        for path in paths
        if (WARNED, f"{path}.category") in facts
    ]
    return f"the warning {' and '.join(found)}" if found else "no warning"


def _aside(*parts: object) -> str:
    """A message, in brackets."""
    text = ", ".join(visible(each) if isinstance(each, str) else written(each) for each in parts)
    return text and f" ({text})"


def _abridged(one: str, other: str) -> tuple[str, str]:
    """Long texts are cut around where they first differ."""
    shared = next(
        (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
    start = shared - SHOWN // 2 if max(len(one), len(other)) > SHOWN and shared > SHOWN * 3 // 4 else 0

    def cut(text: str) -> str:
        return (
            ("…" if start else "") + text[start : start + SHOWN] + ("…" if len(text) > start + SHOWN else "")
        )

    return cut(one), cut(other)
