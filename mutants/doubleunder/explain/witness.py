"""Defines a witness, and writes its call and its assertions as source. It is pure."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from doubleunder.explain.compare import RELATIVE_TOLERANCE
from doubleunder.model.results import Difference
from doubleunder_worker.explain.expressions import Expr, literal
from doubleunder_worker.explain.mentions import last_name, mention
from doubleunder_worker.explain.protocol import (
    HOLE,
    IS_COPIED,
    RAISED,
    CallScript,
    FactCheck,
    FactKey,
    Facts,
    NamedValue,
)
from doubleunder_worker.explain.source import COMPARISONS, DRIVER_HELPERS, as_script, as_source, is_operator
from doubleunder_worker.explain.values import ValueEncoder

MESSAGE = RAISED, f"str({HOLE})"
# An exception's message is the first of these facts that it has.
MESSAGE_KEYS = (MESSAGE, (RAISED, f"{HOLE}.args"), (RAISED, f"{HOLE}.code"))
TOO_CLOSE_FOR_APPROX = 1e-5  # `pytest.approx` may not tell such floats apart with its default tolerance


@dataclass(frozen=True)
class Witness:
    """Holds a call of the public interface, and an assertion about it that is true only without the edit."""

    call: Expr
    driver: str  # the source that runs its result, if that is lazy
    facts: Facts  # those of the original that are the same wherever and whenever it runs
    check: FactCheck
    description: Difference
    flaw: str = ""  # why no test is to be written for it

    @property
    def checks(self) -> tuple[FactCheck, ...]:
        """Return all that the witness's test asserts.

        That includes an exception's message, as its class alone says too little.
        """
        key = message_key(self.facts)
        if key is None:
            return (self.check,)
        return tuple(dict.fromkeys((check_for(key, self.facts[key]), self.check)))


def message_key(facts: Facts) -> FactKey | None:
    return next((key for key in MESSAGE_KEYS if key in facts), None)


def value_source(value: object) -> str:
    """Write a fact's value as source. Text is written out however long it is."""
    return as_source(literal(value) if isinstance(value, str | bytes) else ValueEncoder().encode(value))


def check_for(key: FactKey, value: Any, mutant_value: Any = None) -> FactCheck:
    """Write a fact as an assertion. `mutant_value` is the value that it must reject, if that is known."""
    return FactCheck(key, _assertion(key[1], value, mutant_value))


def _assertion(path: str, value: Any, mutant_value: Any) -> str:
    if isinstance(value, NamedValue) and path.startswith("type("):
        return f"isinstance({path.removeprefix('type(').removesuffix(')')}, {value.source})"
    is_condition = path == IS_COPIED or " in " in path or "isnan(" in path or path.endswith("__file__")
    if value is True and is_condition:
        return path
    if isinstance(value, bool | NamedValue) or value is None:
        return f"{path} is {value_source(value)}"
    if not isinstance(value, float) or math.isinf(value):
        return f"{path} == {value_source(value)}"
    approx = f"{mention('pytest:')}.approx"
    if isinstance(mutant_value, float) and math.isclose(value, mutant_value, rel_tol=TOO_CLOSE_FOR_APPROX):
        return f"{path} == {approx}({_rounded(value, digits=12)}, rel={RELATIVE_TOLERANCE / 10:g})"
    return f"{path} == {approx}({_rounded(value, digits=8)})"


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def driven_script(call: Expr, driver: str, roots: Collection[str]) -> CallScript:
    """Write the call inside its driver, with variables for the arguments that `roots` names.

    A driver is the source that runs a lazy result, such as `list(...)` around a generator.
    """
    script = as_script(call, roots)
    source = script.call
    if last_name(call.text) == "__iter__" and driver != HOLE:  # `list(x)` reads better than `list(iter(x))`
        source = source.removeprefix("iter(").removesuffix(")")
    return script._replace(
        setup=DRIVER_HELPERS.get(driver, "") + script.setup, call=driver.replace(HOLE, source)
    )


def fill_hole(template: str, call_source: str, call: Expr) -> str:
    """Put the source of a call into the hole of a path or an assertion, in brackets if it needs them."""
    is_bare_operator = is_operator(call) and not call_source.startswith("list(")
    is_enclosed = template == HOLE or f"({HOLE})" in template
    is_arithmetic = last_name(call.text) not in (*COMPARISONS, "__contains__")
    binds_tighter = is_arithmetic and template.startswith(f"{HOLE} ==")
    if is_bare_operator and not is_enclosed and not binds_tighter:
        call_source = f"({call_source})"
    return template.replace(HOLE, call_source)
