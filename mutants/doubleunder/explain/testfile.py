"""Writes witnesses as ordinary pytest tests. Pure."""

import ast
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from doubleunder.explain.differences import Witness, applied, wrapped, written
from doubleunder_worker.explain.protocol import (
    HOLE,
    RAISED,
    RAISED_TYPE,
    RESULT,
    STDERR,
    STDOUT,
    WARNED,
    Check,
    mention,
)
from doubleunder_worker.explain.source import is_statement, name_of, snake_case, spellings, spelt

MARK = "Written by `doubleunder explain`."
HEADER = f'''"""{MARK}

These tests record what the code does today, which may not be what it should do. Check each before you keep it.
The comments name mutants that the other tests missed; `doubleunder show ID` has their edits.
"""
'''
WIDTH = 100
CASES_IN_A_TEST = 8
PYTEST = mention("pytest:")
ROOTS = {RAISED: "raised.value", WARNED: "caught", STDOUT: "printed.out", STDERR: "printed.err"}


@dataclass(frozen=True)
class Test:
    name: str
    body: str  # with the names that it imports still marked
    witnesses: tuple[Witness, ...]


def is_ours(text: str) -> bool:
    return text.startswith(f'"""{MARK}')


def tests(witnesses: Iterable[Witness], earlier: str) -> list[Test]:
    """Those about one call share its lines, and short ones about one function share a test."""
    by_call: dict[object, list[Witness]] = defaultdict(list)
    for witness in witnesses:
        by_call[witness.call].append(witness)
    by_name: dict[str, list[list[tuple[str, list[Witness]]]]] = defaultdict(list)
    for group in by_call.values():
        case = _case(group), group
        drafts = by_name[_name(group[0])]
        shared = next((each for each in drafts if _can_share(each, case[0])), None)
        drafts.append([case]) if shared is None else shared.append(case)
    taken, found = set(re.findall(r"^def (\w+)", earlier, re.MULTILINE)), []
    for name, drafts in sorted(by_name.items()):
        for cases in drafts:
            aspects = {_aspect(group[0]) for _, group in cases}
            fuller = name + (aspects.pop() if len(aspects) == 1 else "")
            wishes = (name, fuller, *(f"{fuller}_{n}" for n in range(2, len(taken) + 3)))
            taken.add(chosen := next(each for each in wishes if each not in taken))
            body = ("\n" if any(text.count("\n") > 1 for text, _ in cases) else "").join(
                text for text, _ in cases
            )
            found.append(Test(chosen, body, tuple(each for _, group in cases for each in group)))
    return found


def text(
    earlier: str,
    written_tests: Sequence[Test],
    claims: Mapping[str, Sequence[str]],
    own: Collection[str],
) -> str:
    """`earlier` is the file so far, all of which is kept. `claims` gives each test's mutants.

    `own` holds the project's top-level modules, whose imports come last.
    """
    tree = ast.parse(head := earlier or HEADER)
    imports = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    bound = {
        alias.asname or alias.name: getattr(each, "module", None) or ""
        for each in imports
        for alias in each.names
    }
    names = spellings((each.body for each in written_tests), bound)
    present = {line for each in imports for line in _single_imports(each)}
    needed = {line for _, line in names.values() if line} - present
    lines = head.splitlines(keepends=True)
    end = (imports or tree.body[:1])[-1].end_lineno or 0
    block = _import_block(needed, own)
    top = (
        "".join([*lines[:end], "\n" if block and not imports else "", block, *lines[end:]]).rstrip("\n")
        + "\n"
    )
    return top + "".join(f"\n\n{_function(each, claims.get(each.name, ()), names)}" for each in written_tests)


def _case(group: Sequence[Witness]) -> str:
    first, checks = group[0], list(dict.fromkeys(one for each in group for one in each.checks))
    roots = {each.key[0] for each in checks}
    made = wrapped(first.call, first.wrapper, roots)
    checks = [each for each in checks if each.key != RAISED_TYPE]
    contexts = _contexts(first, checks)
    checks = [
        each for each in checks if not (each.key[0] == WARNED and not first.facts[WARNED, f"len({HOLE})"])
    ]
    of_result = [each for each in checks if each.key[0] == RESULT]
    names = {**made.variables, **ROOTS, RESULT: "result"}
    lines = [_folded(f"assert {each.assertion.replace(HOLE, names[each.key[0]])}") for each in checks]
    if roots & {STDOUT, STDERR}:
        lines.insert(0, "printed = capsys.readouterr()")
    if is_statement(first.call):
        return (
            made.setup
            + _within(contexts, made.call)
            + "".join(f"{each}\n" for each in lines if "result" not in each)
        )
    if len(checks) == len(of_result) == 1 and not contexts:
        line = f"assert {applied(of_result[0].assertion, made.call, first.call)}"
        if len(spelt(line)) <= WIDTH - 4:
            return f"{made.setup}{line}\n"
    call = (
        f"result = {made.call}"
        if of_result
        else made.call
        if _is_a_call(made.call, first)
        else f"_ = {made.call}"
    )
    return made.setup + _within(contexts, call) + "".join(f"{each}\n" for each in lines)


def _folded(assertion: str) -> str:
    """Long expected text gets a line of its own."""
    left, _, right = assertion.partition(" == ")
    is_long = (
        len(spelt(assertion)) > WIDTH - 4
        and right.startswith(('"', "'"))
        and re.fullmatch(r"[\w ().\[\]]+", left)
    )
    return f"{left} == (\n    {right}\n)" if is_long else assertion


def _is_a_call(source: str, witness: Witness) -> bool:
    """Linters take any other expression that stands alone for a mistake."""
    name = name_of(witness.call.text)
    return source.endswith(")") and (
        witness.call.form == "call" or name == "__call__" or not name.startswith("__")
    )


def _contexts(witness: Witness, checks: Sequence[Check]) -> list[str]:
    facts, roots = witness.facts, {each.key[0] for each in checks}
    found = []
    if facts.get((WARNED, f"len({HOLE})")):
        category = facts.get((WARNED, f"{HOLE}[0].category"))
        found.append(
            f"{PYTEST}.warns({written(category) if category else ''}){' as caught' * (WARNED in roots)}"
        )
    elif WARNED in roots:
        found.append(f'{mention("warnings:")}.catch_warnings(action="error")')
    if RAISED_TYPE in facts:
        found.append(f"{PYTEST}.raises({written(facts[RAISED_TYPE])}){' as raised' * (RAISED in roots)}")
    return found


def _within(contexts: Sequence[str], line: str) -> str:
    return f"with {', '.join(contexts)}:\n    {line}\n" if contexts else f"{line}\n"


def _can_share(cases: Sequence[tuple[str, object]], case: str) -> bool:
    """Only cases that set nothing up, which couldn't be mistaken for steps of one story."""
    texts = [case, *(text for text, _ in cases)]
    is_simple = all(
        line.startswith(("assert", "with", " ", ")")) for text in texts for line in text.splitlines()
    )
    return is_simple and len(cases) < CASES_IN_A_TEST


def _name(witness: Witness) -> str:
    call = witness.call
    if call.form == "name":
        return "test_constants"
    while name_of(call.text) == "__call__" and call.parts[0].form in ("call", "method"):
        call = call.parts[0]
    path = call.text.strip("\0").partition(":")[2].split(".")
    if call.form in ("method", "property", "setter"):
        owner = call.parts[0].kind if not call.parts[0].kind.startswith("builtins:") else ""
        path = [name_of(owner) or path[0], *(["set"] if call.form == "setter" else []), path[-1]]
    elif witness.check.key[0] == RESULT and name_of(call.kind) == path[-1]:  # a constructor
        path += (*_looked_at(witness), *re.findall(r"^(str|repr)\(", witness.check.key[1]))[:1]
    words = [snake_case(each) for each in path if each.isidentifier()]
    root = witness.check.key[0]
    ending = (
        "raises"
        if RAISED_TYPE in witness.facts
        else {WARNED: "warnings", STDOUT: "output", STDERR: "output"}.get(root)
    )
    return "_".join(["test", *words, *filter(None, [ending])])


def _looked_at(witness: Witness) -> list[str]:
    return re.findall(rf"{HOLE}\.([a-z]\w*)", witness.check.key[1])


def _aspect(witness: Witness) -> str:
    """What sets a test apart from another of the same function."""
    keywords = [
        part.text for part in witness.call.parts if part.form == "keyword" and part.text.isidentifier()
    ]
    looked_at = _looked_at(witness)
    if RAISED_TYPE in witness.facts:
        return "_" + snake_case(name_of(witness.facts[RAISED_TYPE].identity))
    return f"_{looked_at[0]}" if looked_at else f"_with_{keywords[0]}" if keywords else ""


def _function(test: Test, claims: Sequence[str], names: dict[str, tuple[str, str]]) -> str:
    sentence = f"Catches {', '.join(claims)}."
    comment = (
        textwrap.wrap(sentence, WIDTH - 6, break_long_words=False, break_on_hyphens=False) if claims else []
    )
    body = "".join(f"# {line}\n" for line in comment) + spelt(test.body, names)
    lines = (part for line in body.split("\n")[:-1] for part in _broken(f"    {line}" if line else ""))
    indented = "".join(f"{line}\n" for line in lines)
    return f"def {test.name}({'capsys' if 'printed = capsys' in test.body else ''}):\n{indented}"


def _broken(line: str) -> list[str]:
    """A long call's arguments go on a line of their own."""
    text = line.lstrip()
    try:
        statement = ast.parse(text).body[0] if len(line) > WIDTH else None
    except (SyntaxError, IndexError):  # part of a statement, or a comment
        return [line]
    call = getattr(statement, "value", None)
    if not isinstance(call, ast.Call) or not (call.args or call.keywords):
        return [line]
    data, margin = text.encode(), line.removesuffix(text)
    opening = data.index(b"(", call.func.end_col_offset) + 1
    return [margin + data[:opening].decode(), f"{margin}    {data[opening:-1].decode()}", f"{margin})"]


def _single_imports(statement: ast.Import | ast.ImportFrom) -> Iterable[str]:
    start = f"from {statement.module} import" if isinstance(statement, ast.ImportFrom) else "import"
    return (f"{start} {alias.name}" for alias in statement.names if not alias.asname)


def _import_block(lines: Iterable[str], own: Collection[str]) -> str:
    """In the order and the groups that isort would give."""
    taken: dict[tuple[int, bool, str], list[str]] = defaultdict(list)
    for line in lines:
        _, module, *rest = line.split()
        top = module.partition(".")[0]
        taken[2 if top in own else 0 if top in sys.stdlib_module_names else 1, bool(rest), module] += rest[1:]
    groups: dict[int, str] = defaultdict(str)
    for (group, _, module), names in sorted(taken.items()):
        names.sort(key=lambda name: (not name.isupper(), not name[0].isupper(), name.lower()))
        line = f"from {module} import {', '.join(names)}" if names else f"import {module}"
        if len(line) > WIDTH:
            line = f"from {module} import (\n{''.join(f'    {name},' + chr(10) for name in names)})"
        groups[group] += f"{line}\n"
    return "\n".join(groups.values())
