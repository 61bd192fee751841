"""Turns witnesses into the names and bodies of pytest tests. It is pure."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from doubleunder.explain.witness import Witness, driven_script, fill_hole, value_source
from doubleunder_worker.explain.expressions import MEMBER_FORMS, Expr
from doubleunder_worker.explain.mentions import last_name, mention, spell_out
from doubleunder_worker.explain.protocol import (
    HOLE,
    IS_COPIED,
    RAISED,
    RAISED_TYPE,
    RESULT,
    STDERR,
    STDOUT,
    WARNED,
    WARNING_COUNT,
    FactCheck,
    Facts,
)
from doubleunder_worker.explain.source import is_statement, snake_case

LINE_WIDTH = 100
INDENT = "    "
MAX_CASES_IN_A_TEST = 8
READ_OUTPUT = "printed = capsys.readouterr()"
# How a test refers to each of these roots.
ROOT_SOURCE = {
    RESULT: "result",
    RAISED: "raised.value",
    WARNED: "caught",
    STDOUT: "printed.out",
    STDERR: "printed.err",
}
NAME_ENDINGS = {WARNED: "warnings", STDOUT: "output", STDERR: "output"}


@dataclass(frozen=True)
class WrittenTest:
    name: str
    body: str  # not indented, and with the names that it imports still marked as mentions
    witnesses: tuple[Witness, ...] = ()

    @property
    def fixtures(self) -> list[str]:
        return ["capsys"] if READ_OUTPUT in self.body.split("\n") else []


class _Case(NamedTuple):
    """Holds the source of one call and of all that is asserted of it."""

    witnesses: Sequence[Witness]
    text: str


def as_tests(witnesses: Iterable[Witness], taken_names: Collection[str]) -> list[WrittenTest]:
    """Write the tests. Witnesses with the same call share a case, and short cases of one function share a test."""
    by_call: dict[Expr, list[Witness]] = defaultdict(list)
    for witness in witnesses:
        by_call[witness.call].append(witness)
    by_name: dict[str, list[_Case]] = defaultdict(list)
    for group in by_call.values():
        by_name[_plain_name(group[0])].append(_Case(group, _case_text(group)))
    tests: list[WrittenTest] = []
    for plain_name in sorted(by_name):
        for cases in _shared_out(by_name[plain_name]):
            name = _free_name(plain_name, cases, {*taken_names, *(test.name for test in tests)})
            has_long_case = any(case.text.count("\n") > 1 for case in cases)
            separator = "\n" if has_long_case else ""
            body = separator.join(case.text for case in cases)
            tests.append(
                WrittenTest(name, body, tuple(witness for case in cases for witness in case.witnesses))
            )
    return tests


def _shared_out(cases: Iterable[_Case]) -> list[list[_Case]]:
    """Divide cases among tests. One that sets up variables stands alone, as the next might seem to use them."""
    tests: list[list[_Case]] = []
    shared: list[_Case] = []
    for case in cases:
        sets_nothing_up = all(
            line.startswith(("assert", "with", " ", ")")) for line in case.text.splitlines()
        )
        if not sets_nothing_up:
            tests.append([case])
        elif 0 < len(shared) < MAX_CASES_IN_A_TEST:
            shared.append(case)
        else:
            shared = [case]
            tests.append(shared)
    return tests


# Bodies


def _case_text(witnesses: Sequence[Witness]) -> str:
    """Write the statements that make the witnesses' one call, and assert all of their checks."""
    first = witnesses[0]
    checks = list(dict.fromkeys(check for witness in witnesses for check in witness.checks))
    script = driven_script(first.call, first.driver, {check.key[0] for check in checks})
    checks = [check for check in checks if check.key != RAISED_TYPE]  # `pytest.raises` sees to that
    roots = {check.key[0] for check in checks}
    forbids_warnings = WARNED in roots and not first.facts[WARNING_COUNT]
    if forbids_warnings:
        checks = [check for check in checks if check.key[0] != WARNED]
    if is_statement(first.call):
        checks = [check for check in checks if check.key[0] != RESULT]
    managers = _context_managers(first.facts, roots)

    if not managers and [check.key[0] for check in checks] == [RESULT]:
        one_liner = f"assert {fill_hole(checks[0].assertion, script.call, first.call)}"
        if _fits(one_liner):
            return f"{script.setup}{one_liner}\n"
    lines = [_call_statement(script.call, first.call, checks)]
    if forbids_warnings:  # `catch_warnings(action=...)` would need Python 3.11
        lines.insert(0, f'{mention("warnings:")}.simplefilter("error")')
    if managers:
        lines = [f"with {', '.join(managers)}:", *(INDENT + line for line in lines)]
    if roots & {STDOUT, STDERR}:
        lines.append(READ_OUTPUT)
    source_of = script.variables | ROOT_SOURCE
    lines += [_assert_statement(check.assertion.replace(HOLE, source_of[check.key[0]])) for check in checks]
    return script.setup + "".join(f"{line}\n" for line in lines)


def _context_managers(facts: Facts, checked_roots: Collection[str]) -> list[str]:
    """Return what must surround a call that warns or raises, or that must not warn."""
    pytest, managers = mention("pytest:"), []
    if facts.get(WARNING_COUNT):
        category = facts.get((WARNED, f"{HOLE}[0].category"))
        manager = f"{pytest}.warns({value_source(category) if category else ''})"
        managers.append(f"{manager} as caught" if WARNED in checked_roots else manager)
    elif WARNED in checked_roots:
        managers.append(f"{mention('warnings:')}.catch_warnings()")
    if RAISED_TYPE in facts:
        manager = f"{pytest}.raises({value_source(facts[RAISED_TYPE])})"
        managers.append(f"{manager} as raised" if RAISED in checked_roots else manager)
    return managers


def _call_statement(source: str, call: Expr, checks: Iterable[FactCheck]) -> str:
    if any(root == RESULT or path == IS_COPIED for (root, path), _ in checks):
        return f"result = {source}"
    name = last_name(call.text)
    is_written_as_a_call = call.form == "call" or name == "__call__" or not name.startswith("__")
    if is_statement(call) or (is_written_as_a_call and source.endswith(")")):
        return source
    return f"_ = {source}"  # linters take any other expression that stands alone for a mistake


def _assert_statement(condition: str) -> str:
    """Write an assertion. Expected text that makes the line too long gets a line of its own."""
    statement = f"assert {condition}"
    left, _, right = statement.partition(" == ")
    is_simple_comparison = re.fullmatch(r"[\w ().\[\]]+", left) and right.startswith(('"', "'"))
    if is_simple_comparison and not _fits(statement):
        return f"{left} == (\n{INDENT}{right}\n)"
    return statement


def _fits(statement: str) -> bool:
    return len(INDENT + spell_out(statement)) <= LINE_WIDTH


# Names


def _free_name(plain_name: str, cases: Iterable[_Case], taken_names: Collection[str]) -> str:
    """Return the plain name if it is free. Otherwise add what is special about the cases, and then a number."""
    specialities = {_speciality(case.witnesses[0]) for case in cases}
    longer_name = plain_name + specialities.pop() if len(specialities) == 1 else plain_name
    numbered_names = (f"{longer_name}_{number}" for number in itertools.count(2))
    names = itertools.chain((plain_name, longer_name), numbered_names)
    return next(name for name in names if name not in taken_names)


def _plain_name(witness: Witness) -> str:
    """Name a test after the function that it calls, as in `test_cart_add_raises`."""
    if witness.call.form == "verbatim":
        return "test_constants"
    words = ["test", *(snake_case(word) for word in _words_for_callee(witness) if word.isidentifier())]
    root, _ = witness.check.key
    if RAISED_TYPE in witness.facts:
        words.append("raises")
    elif root in NAME_ENDINGS:
        words.append(NAME_ENDINGS[root])
    return "_".join(words)


def _words_for_callee(witness: Witness) -> list[str]:
    call = witness.call
    while last_name(call.text) == "__call__" and call.parts[0].form in ("call", "method"):
        call = call.parts[0]  # the function that returned what is being called
    words = call.text.partition(":")[2].split(".")
    if call.form in MEMBER_FORMS:
        receiver_type = call.parts[0].type_name
        if not receiver_type and call.parts[0].form == "call":  # the function that builds it says most
            receiver_type = call.parts[0].text
        is_informative = receiver_type and not receiver_type.startswith("builtins:")
        owner = last_name(receiver_type) if is_informative else words[0]
        return [owner, "set", words[-1]] if call.form == "setter" else [owner, words[-1]]
    root, path = witness.check.key
    is_constructor = last_name(call.type_name) == words[-1]
    if is_constructor and root == RESULT:  # the test is really about what it reads of the new object
        words += (_attributes_read(witness) + re.findall(r"^(str|repr)\(", path))[:1]
    return words


def _speciality(witness: Witness) -> str:
    """Return an ending for a name, which sets this test apart from the others of the same function."""
    if RAISED_TYPE in witness.facts:
        return "_" + snake_case(last_name(witness.facts[RAISED_TYPE].identity))
    if attributes := _attributes_read(witness):
        return f"_{attributes[0]}"
    for passed in witness.call.arguments():
        if passed.form == "keyword" and passed.text.isidentifier():
            return f"_with_{passed.text}"
    return ""


def _attributes_read(witness: Witness) -> list[str]:
    _, path = witness.check.key
    return re.findall(rf"{HOLE}\.([a-z]\w*)", path)
