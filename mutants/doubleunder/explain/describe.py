"""Puts a difference into words: the call as source, and what each version of the code gives for it. It is pure.

A call is written out only if that very source has been run on both versions. Any other has `...` for its arguments.
"""

import ast
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doubleunder.explain.compare import common_facts, only_one_raises, with_items
from doubleunder.explain.witness import (
    MESSAGE,
    MESSAGE_KEYS,
    driven_script,
    fill_hole,
    message_key,
    value_source,
)
from doubleunder.model.results import Difference
from doubleunder.report.text import visible
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.mentions import mention, spell_out, spellings
from doubleunder_worker.explain.protocol import (
    HOLE,
    IS_COPIED,
    RAISED,
    RAISED_TYPE,
    RECEIVER,
    RESULT,
    RESULT_VALUE,
    STDERR,
    STDOUT,
    WARNED,
    WARNING_COUNT,
    FactKey,
    Facts,
    RecordedCall,
    ScriptResult,
)
from doubleunder_worker.explain.source import is_statement

MAX_SHOWN = 160  # characters of a value
# What these roots are called in a sentence, and as a variable.
NOUNS = {RAISED: "an exception", WARNED: "warnings", STDOUT: "output", STDERR: "error output"}
VARIABLES = {RAISED: "error", WARNED: "caught", STDOUT: "out", STDERR: "err"}


class Observation(NamedTuple):
    """Holds what one version of the code gave for a call."""

    facts: Facts
    shown: Mapping[FactKey, str]  # the values of some paths, in words


def observed(result: ScriptResult, repeats: Sequence[ScriptResult], *more_facts: Facts) -> Observation:
    """Keep the parts of a result that its repeats, and any other facts of the same call, bear out."""
    steady = common_facts(result.facts, *(repeat.facts for repeat in repeats), *more_facts)
    varying = result.facts.keys() - steady.keys()
    shown = {
        (root, path): words
        for (root, path), words in result.shown
        if all(dict(repeat.shown).get((root, path), words) == words for repeat in repeats)
        if not any(root == varying_root and path in varying_path for varying_root, varying_path in varying)
    }
    return Observation(steady, shown)


def describe_replayed(
    call: Expr, driver: str, key: FactKey, original: Observation, mutant: Observation
) -> Difference | None:
    """Describe a call that was run on both versions, or return None if the two results read the same."""
    root, path = key
    script = driven_script(call, driver, {root})
    source = script.call
    if is_statement(call):
        original, mutant = _without_result(original), _without_result(mutant)
    values = _two_values(key, original, mutant, missing="a value that varies")
    if not _is_about_the_whole_call(key, original.facts, mutant.facts):
        if root == RESULT:
            source = fill_hole(path, source, call)
        elif path == IS_COPIED:
            source = f"result = {source}\n{path.replace(HOLE, script.variables[root])}"
        else:  # the call has left it in an argument
            errors = (facts[RAISED_TYPE] for facts, _ in (original, mutant) if RAISED_TYPE in facts)
            if caught := ", ".join(dict.fromkeys(map(value_source, errors))):
                source = (
                    f"with {mention('contextlib:suppress')}({caught}):\n{textwrap.indent(source, '    ')}"
                )
            source += "\n" + path.replace(HOLE, script.variables[root])
    difference = _spelled_out((script.setup + source).replace("\n\n", "\n"), *values)
    return None if difference.original == difference.mutant else difference


def describe_recorded(call: RecordedCall, key: FactKey, mutant_facts: Facts) -> Difference:
    """Describe a call that gives this difference only inside its test, so that its source alone would mislead."""
    root, path = key
    name = call.expr.text.partition(":")[2] if call.expr.form == "call" else call.function
    source = f"{name}(...)"
    if not _is_about_the_whole_call(key, call.facts, mutant_facts):
        variable = "self" if root == RECEIVER else root.strip("<>").replace("argument ", "argument_")
        source = path.replace(HOLE, source) if root == RESULT else f"{source}\n{path.replace(HOLE, variable)}"
    original, mutant = _from_facts_alone(call.facts), _from_facts_alone(mutant_facts)
    return _spelled_out(source, *_two_values(key, original, mutant, missing="something else"))


def _from_facts_alone(facts: Facts) -> Observation:
    shown = {key: value_source(value) for key, value in with_items(facts).items()}
    for (root, path), words in list(shown.items()):
        if path.startswith("type("):
            shown.setdefault((root, path.removeprefix("type(")[:-1]), f"an instance of {words}")
    return Observation(facts, shown)


def _without_result(observation: Observation) -> Observation:
    return observation._replace(
        shown={key: words for key, words in observation.shown.items() if key != RESULT_VALUE}
    )


def _is_about_the_whole_call(key: FactKey, original: Facts, mutant: Facts) -> bool:
    """Tell whether the difference is in how the call ends or in what it emits, and not in a value that it leaves."""
    return key[0] in NOUNS or only_one_raises(original, mutant)


def _two_values(key: FactKey, original: Observation, mutant: Observation, missing: str) -> tuple[str, str]:
    """Say what each version gives. `missing` stands for a value that has no words."""
    root, path = key
    if key == RAISED_TYPE or key in MESSAGE_KEYS or only_one_raises(original.facts, mutant.facts):
        return _ending(original), _ending(mutant)
    if root == WARNED and not path.endswith("__file__"):
        return _warnings(original.facts), _warnings(mutant.facts)
    expected, found = original.shown.get(key, missing), mutant.shown.get(key, missing)
    if root in (STDOUT, STDERR) and path == HOLE:
        return f"the {NOUNS[root]} {expected}", f"the {NOUNS[root]} {found}"
    if root in NOUNS:
        subject = f"{NOUNS[root]} for which `{path.replace(HOLE, VARIABLES[root])}` is"
        return f"{subject} {expected}", f"{subject} {found}"
    return expected, found


def _spelled_out(source: str, original: str, mutant: str) -> Difference:
    spelling_of = spellings([source, original, mutant])
    values = _abridge(spell_out(original, spelling_of), spell_out(mutant, spelling_of))
    imports = sorted({spelling.import_line for spelling in spelling_of.values()} - {""})
    return Difference(spell_out(source, spelling_of), *values, imports=tuple(imports))


def _ending(observation: Observation) -> str:
    """Say what the call raised or returned."""
    facts, shown = observation
    if RAISED_TYPE not in facts:
        return shown.get(RESULT_VALUE, "no exception")
    # A recording runs no `__str__`, so it has only the arguments. If those are steady, the message reads better.
    has_arguments = isinstance(facts.get((RAISED, f"{HOLE}.args")), tuple)
    if has_arguments and shown.get(MESSAGE, "").startswith(('"', "'")):
        facts = facts | {MESSAGE: ast.literal_eval(shown[MESSAGE])}
    return f"the exception {exception_in(facts)}"


def exception_in(facts: Facts) -> str:
    """Name the exception that a call raised, with its message."""
    key = message_key(facts)
    message = facts[key] if key else ()
    parts = message if isinstance(message, tuple) else (message,)
    return value_source(facts[RAISED_TYPE]) + _in_brackets(*parts)


def _warnings(facts: Facts) -> str:
    described = []
    for number in range(facts.get(WARNING_COUNT, 0)):
        if category := facts.get((WARNED, f"{HOLE}[{number}].category")):
            message = facts.get((WARNED, f"str({HOLE}[{number}].message)"), "")
            described.append(value_source(category) + _in_brackets(message))
    return f"the warning {' and '.join(described)}" if described else "no warning"


def _in_brackets(*parts: object) -> str:
    text = ", ".join(
        visible(part) if isinstance(part, str) and len(parts) == 1 else value_source(part) for part in parts
    )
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
