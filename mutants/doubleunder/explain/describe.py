"""Puts a difference into words: the call as source, and what each version of the code gives for it. It is pure."""

from doubleunder.explain.compare import only_one_raises
from doubleunder.explain.witness import (
    MESSAGE_KEYS,
    Witness,
    driven_script,
    fill_hole,
    message_key,
    value_source,
)
from doubleunder.model.results import Difference
from doubleunder.report.text import visible
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.mentions import spell_out, spellings
from doubleunder_worker.explain.protocol import (
    HOLE,
    RAISED,
    RAISED_TYPE,
    RESULT,
    STDERR,
    STDOUT,
    WARNED,
    WARNING_COUNT,
    FactKey,
    Facts,
)

MAX_SHOWN = 160  # characters of a value
# What these roots are called in a sentence, and as a variable.
NOUNS = {RAISED: "an exception", WARNED: "warnings", STDOUT: "output", STDERR: "error output"}
VARIABLES = {RAISED: "error", WARNED: "caught", STDOUT: "out", STDERR: "err"}


def describe_witness(witness: Witness) -> Difference:
    return _describe(
        witness.call,
        witness.driver,
        witness.check.key,
        witness.facts,
        witness.mutant_facts,
        witness.found_in_mutant,
    )


def describe_unchecked(test: str, call: Expr, key: FactKey, original: Facts, mutant: Facts) -> Difference:
    """Describe, on one line, a fact that differs in a call which a test makes. Either version may lack the fact."""
    if key in original:
        described = _describe(call, HOLE, key, original, mutant)
        values = described.original, described.mutant
    else:
        described = _describe(call, HOLE, key, mutant, original)
        values = described.mutant, described.original
    return Difference("; ".join(line.strip() for line in described.call.splitlines()), *values, test)


def _describe(
    call: Expr, driver: str, key: FactKey, original: Facts, mutant: Facts, found_in_mutant: str = ""
) -> Difference:
    root, path = key
    script = driven_script(call, driver, {root})
    source = script.call
    expected = value_source(original[key])
    found = found_in_mutant or (value_source(mutant[key]) if key in mutant else "nothing")
    if key == RAISED_TYPE or key in MESSAGE_KEYS or only_one_raises(original, mutant):
        expected, found = _ending(original), _ending(mutant)
    elif root == WARNED and not path.endswith("__file__"):
        expected, found = _warnings(original), _warnings(mutant)
    elif root in (STDOUT, STDERR) and path == HOLE:
        expected, found = f"the {NOUNS[root]} {expected}", f"the {NOUNS[root]} {found}"
    elif root in NOUNS:
        expected = f"{NOUNS[root]} for which `{path.replace(HOLE, VARIABLES[root])}` is {expected}"
    elif root == RESULT:
        source = fill_hole(path, source, call)
    else:  # the call has left it in an argument, a global or a file
        variable = script.variables.get(root, root.strip("<>"))
        source += "\n" + path.replace(HOLE, variable)
    source = (script.setup + source).replace("\n\n", "\n")
    spelling_of = spellings([source, expected, found])
    values = _abridge(spell_out(expected, spelling_of), spell_out(found, spelling_of))
    return Difference(spell_out(source, spelling_of), *values)


def _ending(facts: Facts) -> str:
    """Say what the call raised or returned."""
    if RAISED_TYPE in facts:
        key = message_key(facts)
        message = facts[key] if key else ()
        parts = message if isinstance(message, tuple) else (message,)
        return f"the exception {value_source(facts[RAISED_TYPE])}{_in_brackets(*parts)}"
    if (RESULT, HOLE) in facts:
        return value_source(facts[RESULT, HOLE])
    if (RESULT, f"repr({HOLE})") in facts:
        return visible(facts[RESULT, f"repr({HOLE})"])
    if (RESULT, f"type({HOLE})") in facts:
        return f"an instance of {value_source(facts[RESULT, f'type({HOLE})'])}"
    return "a result"


def _warnings(facts: Facts) -> str:
    described = []
    for number in range(facts.get(WARNING_COUNT, 0)):
        if category := facts.get((WARNED, f"{HOLE}[{number}].category")):
            message = facts.get((WARNED, f"str({HOLE}[{number}].message)"), "")
            described.append(value_source(category) + _in_brackets(message))
    return f"the warning {' and '.join(described)}" if described else "no warning"


def _in_brackets(*parts: object) -> str:
    text = ", ".join(visible(part) if isinstance(part, str) else value_source(part) for part in parts)
    return f" ({text})" if text else ""


def _abridge(one: str, other: str) -> tuple[str, str]:
    """Cut two long texts down to the stretch in which they first differ."""
    shared_length = 0
    while shared_length < min(len(one), len(other)) and one[shared_length] == other[shared_length]:
        shared_length += 1
    start = 0
    if max(len(one), len(other)) > MAX_SHOWN and shared_length > MAX_SHOWN * 3 // 4:
        start = shared_length - MAX_SHOWN // 2
    end = start + MAX_SHOWN

    def cut(text: str) -> str:
        return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")

    return cut(one), cut(other)
