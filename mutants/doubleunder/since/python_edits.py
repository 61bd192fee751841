"""Works out which tests may be affected by an edit to a test file or a helper. It reads and writes nothing.

The rule fails closed. An edit counts for every test that loads the file, unless it is one of these:

- A new test, import or definition counts for no test, if it replaces nothing and changes nothing that tests share.
- An edit inside a test function's body counts for that test.
- A test function that is removed, or gets other decorators or parameters, counts for the tests of its file.
"""

import ast
import re
import unittest
from dataclasses import dataclass

from doubleunder.since.names_in_use import NamesInUse, defined_by, variables_in
from doubleunder.since.statements import Statement, statements_of

# pytest, unittest or Python acts on a definition with such a name, though no code mentions it.
ACTS_BY_NAME = re.compile(r"pytest_\w+|pytestmark|collect_ignore\w*|__\w+__|(set|tear)_?(up|down)\w*", re.I)
TEST_CASE_MEMBERS = frozenset(dir(unittest.TestCase()))
# Test files often start with these calls. They can only skip that file, or change which files are loaded.
USUAL_PREAMBLE = re.compile(r"pytest\.(importorskip|skip)|sys\.path\.\w+")
SCOPES_WITHIN_A_FILE = ("function", "class", "module")


@dataclass(frozen=True)
class Impact:
    """Says which tests the edits to one file may affect. With the defaults, they affect none."""

    edited: frozenset[str] = frozenset()  # test functions, by their names within the file
    # The test functions that look new. Only a run shows if one overrides an inherited test.
    added: frozenset[str] = frozenset()
    own_tests: bool = False  # all the tests in the file
    every_user: bool = False  # every test that loads or opens the file


EVERY_USER = Impact(every_user=True)


def impact_of_new_test_file(text: bytes, names: NamesInUse) -> Impact:
    """Judge a test file that the ref lacked. It holds no older test, so it can only weaken those of other files."""
    statements = statements_of(text)
    if statements is None or any(_affects_other_files(statement, names) for statement in statements):
        return EVERY_USER
    return Impact()


def impact_of_edit(old_text: bytes, new_text: bytes, names: NamesInUse) -> Impact:
    """Judge the difference between two versions of a file. Comments and layout don't count."""
    old_statements, new_statements = statements_of(old_text), statements_of(new_text)
    if old_statements is None or new_statements is None:
        return EVERY_USER
    old, new = _by_identity(old_statements), _by_identity(new_statements)
    is_reordered = [key for key in old if key in new] != [key for key in new if key in old]
    added = [statement for key, statement in new.items() if key not in old]
    if is_reordered or not _change_nothing_old(added, old_statements, names):
        return EVERY_USER

    edited, own_tests = set(), False
    for key, before in old.items():
        after = new.get(key)
        if after and after.code == before.code:
            continue
        if not _is_self_contained_test(before, names) or not _is_self_contained_test(after or before, names):
            return EVERY_USER
        edited.add(before.test_name)
        if after is None or after.heading != before.heading:
            own_tests = True
    added_tests = frozenset(statement.test_name for statement in added if statement.is_test)
    return Impact(frozenset(edited), added_tests, own_tests)


def _by_identity(statements: list[Statement]) -> dict[tuple[str, ...], Statement]:
    """Key each statement so that it is found in the other version. Only a test keeps its key through an edit."""
    keyed: dict[tuple[str, ...], Statement] = {}
    for statement in statements:
        key = (*statement.classes, statement.test_name if statement.is_test else statement.code)
        while key in keyed:
            key += ("again",)
        keyed[key] = statement
    return keyed


def _is_self_contained_test(statement: Statement, names: NamesInUse) -> bool:
    """Say whether this is a test function that no other test calls, inherits or takes its state from."""
    return (
        statement.is_test
        and names.mentioned.isdisjoint({*statement.names, *statement.classes})
        and not names.changes_shared_state(statement)
    )


def _change_nothing_old(added: list[Statement], old: list[Statement], names: NamesInUse) -> bool:
    """Say whether all the old statements of a file still do what they did, beside the added ones."""
    old_scopes = {()} | {
        (*statement.classes, *statement.names)
        for statement in old
        if isinstance(statement.node, ast.ClassDef)
    }
    variables = variables_in(old)
    for statement in added:
        if _affects_other_files(statement, names):
            return False
        if statement.classes not in old_scopes:
            continue  # it is a member of a new class
        if _acts_unasked(statement, names):
            return False
        siblings = defined_by(other for other in old if other.classes == statement.classes)
        if statement.names & (siblings | variables) or _hides_a_name_from_elsewhere(statement, names):
            return False
    return True


def _affects_other_files(statement: Statement, names: NamesInUse) -> bool:
    """Say whether a new statement may change what the tests of another file do."""
    return (
        "pytest_plugins" in statement.names
        or names.changes_shared_state(statement)
        or (statement.is_autouse and statement.fixture_scope not in SCOPES_WITHIN_A_FILE)
        or not (statement.is_definition or USUAL_PREAMBLE.fullmatch(statement.called))
    )


def _acts_unasked(statement: Statement, names: NamesInUse) -> bool:
    """Say whether a new statement may act on the tests around it, though none of them mentions it."""
    # A fixture that no test asks for is there for a plugin, as `anyio_backend` is.
    is_for_a_plugin = statement.is_fixture and names.requested_now.isdisjoint(statement.names)
    return (
        not statement.is_definition
        or statement.is_autouse
        or is_for_a_plugin
        or any(ACTS_BY_NAME.fullmatch(name) for name in statement.names)
    )


def _hides_a_name_from_elsewhere(statement: Statement, names: NamesInUse) -> bool:
    """Say whether a new definition may take the place of a fixture, an inherited member or an optional name."""
    imported = {node.name for node in ast.walk(statement.node) if isinstance(node, ast.alias)}
    if statement.classes and statement.names & (names.inheritable | TEST_CASE_MEMBERS):
        return True
    if statement.is_import:
        return bool(imported & names.fixtures)
    if statement.is_fixture:
        return bool(statement.names & (names.fixtures | names.requested))
    return bool(statement.names & names.looked_up)
