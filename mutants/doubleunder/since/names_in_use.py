"""Collects the names that tests and their helpers already use, which a new definition could take over."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from doubleunder.analysis.mentions import names_in
from doubleunder.since.statements import Import, Statement, statements_of

ALWAYS_LASTING = frozenset({"environ", "globals"})  # as in `os.environ[...] = ` and `globals()[...] = `


@dataclass(frozen=True)
class NamesInUse:
    """Holds the names in all the Python files that have no mutants. All but `requested_now` are as at the ref.

    They are only ever used to make an edit count for more tests, so a name that is here by chance costs only time.
    """

    mentioned: frozenset[str]  # in any way, but for their own definitions
    looked_up: frozenset[str]  # those that may be found in another file: attributes, strings, star imports
    modules: frozenset[str]  # every part of the names that imports ask for
    inheritable: frozenset[str]  # the members of each class that is the base of another
    fixtures: frozenset[str]
    requested: frozenset[str]  # asked for as fixtures
    requested_now: frozenset[str]
    lasting: frozenset[str]  # what outlives a test: variables, helpers, classes and fixtures of a wider scope
    stateful: frozenset[str]  # the helpers that modify something lasting, or use a helper that does

    def changes_shared_state(self, statement: Statement) -> bool:
        """Say whether a statement may change something that other tests read."""
        return _changes_state(statement, self.lasting, self.stateful)


def names_in_use(old_texts: Iterable[bytes], new_texts: Iterable[bytes]) -> NamesInUse:
    """Collect the names from the text of each file, at the ref and now."""
    old_files = [statements_of(text) or [] for text in old_texts]
    old = [statement for file in old_files for statement in file]
    new = [statement for text in new_texts for statement in statements_of(text) or ()]
    nodes = _nodes_of(old)

    looked_up = _attributes_and_strings(nodes)
    for file in old_files:
        if "*" in defined_by(file):
            looked_up |= variables_in(file)
    bases = _mentioned_in(node for node in nodes if isinstance(node, ast.ClassDef))  # these have no bodies

    helpers = [statement for statement in old if _is_helper(statement)]
    wider_fixtures = [statement for statement in old if statement.fixture_scope != "function"]
    lasting = defined_by([*helpers, *wider_fixtures]) | ALWAYS_LASTING
    return NamesInUse(
        mentioned=_mentioned_in(statement.node for statement in old) | looked_up,
        looked_up=looked_up,
        modules=_mentioned_in(node for node in nodes if isinstance(node, Import)),
        inheritable=defined_by(statement for statement in old if bases.intersection(statement.classes)),
        fixtures=defined_by(statement for statement in old if statement.is_fixture),
        requested=frozenset(name for statement in old for name in statement.requested_fixtures),
        requested_now=frozenset(name for statement in new for name in statement.requested_fixtures),
        lasting=lasting,
        stateful=_stateful(helpers, lasting),
    )


def defined_by(statements: Iterable[Statement]) -> frozenset[str]:
    return frozenset(name for statement in statements for name in statement.names)


def variables_in(statements: Iterable[Statement]) -> frozenset[str]:
    """Return the bare names that these statements use, builtins included."""
    return frozenset(node.id for node in _nodes_of(statements) if isinstance(node, ast.Name))


def _is_helper(statement: Statement) -> bool:
    return not (statement.is_import or statement.is_fixture or statement.is_test)


def _stateful(helpers: list[Statement], lasting: frozenset[str]) -> frozenset[str]:
    stateful = frozenset[str]()
    while True:
        found = defined_by(helper for helper in helpers if _changes_state(helper, lasting, stateful))
        if found == stateful:
            return stateful
        stateful = found


def _changes_state(statement: Statement, lasting: frozenset[str], stateful: frozenset[str]) -> bool:
    if not lasting.isdisjoint(statement.modified):
        return True
    return bool(stateful) and not stateful.isdisjoint(names_in(statement.node))


def _mentioned_in(nodes: Iterable[ast.AST]) -> frozenset[str]:
    return frozenset(name for node in nodes for name in names_in(node))


def _attributes_and_strings(nodes: Iterable[ast.AST]) -> frozenset[str]:
    found = set()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            found.add(node.attr)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.add(node.value)
    return frozenset(found)


def _nodes_of(statements: Iterable[Statement]) -> list[ast.AST]:
    return [node for statement in statements for node in ast.walk(statement.node)]
