"""What the names in one module are bound to, by Python's rules of scope."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from doubleunder_worker.source.syntax import Comprehension, Function

Scope = ast.Module | ast.ClassDef | Function | ast.Lambda | Comprehension
Variable = tuple[ast.AST, str]  # its scope, and its name
MAX_ALIASES = 8  # in a row; more is taken for a cycle


class Names:
    """A binding is the node that gives a name its value: a target, a parameter, an import's alias or a definition."""

    def __init__(self, file: str, tree: ast.Module) -> None:
        self.file, self.tree = file, tree
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, ast.AST] = {tree: tree}  # where each node is evaluated
        self.nodes: list[ast.AST] = []  # a parent before its children
        self._declared: dict[Variable, ast.Global | ast.Nonlocal] = {}
        self._bindings: dict[Variable, list[ast.AST]] = defaultdict(list)
        self._uses: dict[Variable, list[ast.Name]] = defaultdict(list)
        self._walk()
        bound = [(node, name) for node in self.nodes if (name := _bound_name(node))]
        self._locals = {(self._binding_scope(node), name) for node, name in bound} - self._declared.keys()
        for node, name in bound:
            self._bindings[self._variable(name, self._binding_scope(node))].append(node)
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._uses[self.variable(node.id, node)].append(node)

    def variable(self, name: str, at: ast.AST) -> Variable:
        return self._variable(name, self.scope[at])

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        return self._bindings.get(self.variable(name, at), [])

    def bound_in(self, scope: ast.AST, name: str) -> list[ast.AST]:
        return self._bindings.get((scope, name), [])

    def read_in(self, scope: ast.AST, name: str) -> list[ast.Name]:
        """Every read of that scope's variable, those from inner scopes too."""
        return self._uses.get((scope, name), [])

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def is_interpolated(self, node: ast.AST) -> bool:
        """Whether it lies in an f-string, where positions can't be trusted."""
        return any(isinstance(each, ast.JoinedStr) for each in self.ancestors(node))

    def assigned(self, binding: ast.AST) -> ast.expr | None:
        """The value, if the binding is the whole target of an assignment."""
        parent = self.parent[binding]
        return parent.value if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None

    def qualified(self, node: ast.AST, at: ast.AST | None = None, aliases: int = 0) -> str:
        """What a dotted name was imported as, such as `typing.cast` or `builtins.min`. Empty if it wasn't.

        `at` places a node that is not in the tree, as when it was parsed from a quoted annotation.
        """
        if isinstance(node, ast.Attribute):
            owner = self.qualified(node.value, at, aliases)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name):
            return ""
        match self.bindings(node.id, at or node):
            case []:
                return f"builtins.{node.id}"
            case [ast.Name() as only] if (value := self.assigned(only)) and aliases < MAX_ALIASES:
                return self.qualified(value, None, aliases + 1)
            case [ast.alias() as first, *others] if all(map(self._is_fallback, others)):
                return self.imported(first)
        return ""

    def imported(self, alias: ast.alias) -> str:
        """A relative import is spelt as a path from the project's root."""
        statement = self.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            package = PurePosixPath(self.file).parts[: -statement.level] if statement.level else ()
            parts = [*package, *filter(None, (statement.module or "").split(".")), alias.name]
        else:
            parts = alias.name.split(".")[: None if alias.asname else 1]
        return ".".join(["typing" if parts[0] == "typing_extensions" else parts[0], *parts[1:]])

    def _is_fallback(self, binding: ast.AST) -> bool:
        return isinstance(binding, ast.alias) or is_none(self.assigned(binding))

    def _walk(self) -> None:
        pending: list[ast.AST] = [self.tree]
        while pending:
            self.nodes.append(node := pending.pop())
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._declared |= {(self.scope[node], name): node for name in node.names}
            children = [child for child in ast.iter_child_nodes(node) if child._fields or _has_place(child)]
            for child in children:
                self.parent[child] = node
                self.scope[child] = self._scope_of(child, node)
            pending += reversed(children)

    def _scope_of(self, child: ast.AST, parent: ast.AST) -> ast.AST:
        """Decorators, defaults, bases, annotations and a comprehension's first iterable belong to the scope outside."""
        if isinstance(child, ast.arg):
            return self.parent[parent]
        if isinstance(parent, ast.arg):
            return self.scope[self.scope[parent]]
        if isinstance(parent, ast.comprehension) and child is parent.iter:
            owner = self.parent[parent]
            return (
                self.scope[owner]
                if isinstance(owner, Comprehension) and parent is owner.generators[0]
                else owner
            )
        is_body = isinstance(child, ast.stmt) or child is getattr(parent, "body", None)
        is_inside = isinstance(parent, Comprehension) or (is_body and isinstance(parent, Scope))
        return parent if is_inside else self.scope[parent]

    def _binding_scope(self, binding: ast.AST) -> ast.AST:
        scope = self.scope[binding]
        while isinstance(scope, Comprehension) and isinstance(self.parent[binding], ast.NamedExpr):
            scope = self.scope[scope]
        return scope

    def _variable(self, name: str, start: ast.AST) -> Variable:
        scope = start
        while scope is not self.tree and not isinstance(self._declared.get((scope, name)), ast.Global):
            if (scope, name) in self._locals and (scope is start or not isinstance(scope, ast.ClassDef)):
                return scope, name
            scope = self.scope[scope]
        return self.tree, name


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _has_place(node: ast.AST) -> bool:
    """Operators and contexts have none, and are shared between nodes."""
    return hasattr(node, "lineno")


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.alias(name, asname):
            return asname or name.partition(".")[0]
        case ast.MatchMapping(rest=rest):
            return rest
    is_named = isinstance(node, Function | ast.ClassDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar)
    return getattr(node, "name", None) if is_named else None
