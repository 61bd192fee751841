"""Splits a Python file into statements that can be compared one by one, and says what each does. Pure."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function, dump

Import = ast.Import | ast.ImportFrom
# The methods that change a list, a set or a dict in place.
MUTATORS = frozenset(
    {"add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove", "reverse"}
    | {"setdefault", "sort", "update"}
)


@dataclass(frozen=True)
class Statement:
    """Holds one statement of a module or a class.

    An import of several names is split into one statement for each. A class is held without its members.
    """

    node: ast.stmt
    classes: tuple[str, ...]  # those around it, outermost first

    @cached_property
    def code(self) -> str:
        """Return a text that is the same for two statements if only their comments or layout differ."""
        return dump(self.node)

    @cached_property
    def heading(self) -> str:
        """Return `code` without the body. For a function, that leaves its decorators, name and parameters."""
        return dump(_with(self.node, body=[]))

    @cached_property
    def names(self) -> frozenset[str]:
        """Return the names that the statement defines. A fixture may have a second one, by which tests ask for it."""
        if isinstance(self.node, Function | ast.ClassDef):
            return frozenset({self.node.name, self._fixture_option("name") or self.node.name})
        names = set()
        for node in ast.walk(self.node):
            if isinstance(node, ast.alias):
                names.add(node.asname or node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
        return frozenset(names)

    @property
    def test_name(self) -> str:
        """Return pytest's name for a test function within its file, such as `TestCart::test_total`."""
        return "::".join((*self.classes, *self.names))

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, Import)

    @property
    def is_test(self) -> bool:
        return isinstance(self.node, Function) and self.node.name.startswith("test") and not self.is_fixture

    @cached_property
    def is_fixture(self) -> bool:
        return any("fixture" in _dotted_parts(node) for node in self._decoration)

    @property
    def is_autouse(self) -> bool:
        return self._fixture_option("autouse") not in (None, "False")

    @property
    def fixture_scope(self) -> str:
        return self._fixture_option("scope") or "function"

    @property
    def is_definition(self) -> bool:
        """Say whether the statement only defines names, and doesn't call something for its effect."""
        return _only_defines(self.node)

    @property
    def called(self) -> str:
        """Return the dotted name that the statement calls, or "" if it isn't a bare call."""
        match self.node:
            case ast.Expr(ast.Call(function)):
                return ".".join(_dotted_parts(function))
        return ""

    @cached_property
    def requested_fixtures(self) -> frozenset[str]:
        """Return the fixtures that it may ask for: its parameters, and strings given to `usefixtures` and the like."""
        is_called_by_pytest = self.is_test or self.is_fixture
        names = set()
        for node in ast.walk(self.node):
            if isinstance(node, ast.arg) and is_called_by_pytest:
                names.add(node.arg)
            elif isinstance(node, ast.Call) and "fixture" in "".join(_dotted_parts(node.func)[-1:]):
                names.update(str(given.value) for given in node.args if isinstance(given, ast.Constant))
        return frozenset(names)

    @cached_property
    def modified(self) -> frozenset[str]:
        """Return the names that lead to each object that the statement changes in place, apart from its own locals.

        For `helpers.CASES.clear()` these are `helpers` and `CASES`.
        """
        nodes = list(ast.walk(self.node))
        declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        assigned = {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
        local = assigned - declared if isinstance(self.node, Function) else set()
        paths = (path for node in nodes for path in _paths_changed_by(node))
        return frozenset(declared).union(*(path for path in paths if path and path[0] not in local))

    @cached_property
    def _decoration(self) -> list[ast.AST]:
        """Return the nodes that could make it a fixture: those of its decorators, or of the assignment that it is."""
        roots = [self.node] if isinstance(self.node, ast.Assign) else getattr(self.node, "decorator_list", [])
        return [node for root in roots for node in ast.walk(root)]

    def _fixture_option(self, option: str) -> str | None:
        """Return an argument of `pytest.fixture` as text: None if it isn't given, and `?` if it isn't a literal."""
        for node in self._decoration:
            if isinstance(node, ast.keyword) and node.arg == option and self.is_fixture:
                return str(node.value.value) if isinstance(node.value, ast.Constant) else "?"
        return None


def statements_of(text: bytes) -> list[Statement] | None:
    """Return a file's statements in order, each class followed by its members. Return None if it isn't Python."""
    try:
        return list(_split(ast.parse(text, FILENAME).body, ()))
    except UNCOMPILABLE:
        return None


def has_same_statements(one: bytes, other: bytes) -> bool:
    """Say whether two texts are the same Python, apart from comments and layout."""
    first, second = statements_of(one), statements_of(other)
    if first is None or second is None:
        return False
    return [(own.classes, own.code) for own in first] == [(own.classes, own.code) for own in second]


def _split(body: list[ast.stmt], classes: tuple[str, ...]) -> Iterator[Statement]:
    for node in body:
        if isinstance(node, Import):
            yield from (Statement(_with(node, names=[alias]), classes) for alias in node.names)
        elif isinstance(node, ast.ClassDef):
            yield Statement(_with(node, body=[]), classes)
            yield from _split(node.body, (*classes, node.name))
        elif not isinstance(node, ast.Pass):
            yield Statement(node, classes)


def _with(node: ast.stmt, **fields: object) -> ast.stmt:
    """Return a copy of the node with these fields replaced."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _only_defines(node: ast.AST) -> bool:
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), orelse=[]):
            return True  # pytest never runs this block
        case ast.If() | ast.Try() | ast.ExceptHandler():
            # These often guard an import. Anything else in them isn't looked into.
            inner = (child for child in ast.walk(node) if isinstance(child, ast.stmt) and child is not node)
            return all(isinstance(child, Import | ast.Assign) and _only_defines(child) for child in inner)
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            return all(alias.name != "*" for alias in aliases)
        case ast.Assign(targets):
            return all(isinstance(target, ast.Name) for target in targets)
        case ast.AnnAssign(ast.Name()) | ast.Expr(ast.Constant()):
            return True
    return isinstance(node, Function | ast.ClassDef)


def _paths_changed_by(node: ast.AST) -> list[list[str]]:
    """Return the dotted path, as a list of names, of each thing that this one node changes in place."""
    match node:
        case ast.Attribute(ast.Name("self"), ctx=ast.Store() | ast.Del()):
            return []  # each test gets its own instance
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            return [_dotted_parts(node)]
        case ast.Call(ast.Attribute(owner, method)) if method in MUTATORS:
            return [_dotted_parts(owner)]
        case ast.Call(ast.Name("setattr" | "delattr"), [owner, ast.Constant(str(attribute)), *_]):
            return [[*_dotted_parts(owner), attribute]]
    # A decorator such as `@CHECKS.register` changes the object that it is a method of.
    return [_dotted_parts(decorator)[:-1] for decorator in getattr(node, "decorator_list", ())]


def _dotted_parts(node: ast.AST) -> list[str]:
    """Return the names along an expression, skipping calls and subscripts: `a.b[0].c()` gives a, b and c."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Name):
        parts.append(node.id)
    return parts[::-1]
