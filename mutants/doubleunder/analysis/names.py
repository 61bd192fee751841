"""Works out what the names in one module are bound to, by Python's rules of scope.

A *binding* is a node that gives a name its value: a target, a parameter, an import's alias or a definition.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from doubleunder_worker.source.syntax import Comprehension, Function

OpensScope = ast.Module | ast.ClassDef | Function | ast.Lambda | Comprehension
Variable = tuple[ast.AST, str]  # its scope, and its name
MAX_ALIASES = 8  # a longer chain of aliases or imports is taken for a cycle


class Names:
    """Indexes one module's tree by parent, by scope and by variable."""

    def __init__(self, file: str, tree: ast.Module) -> None:
        self.file, self.tree = file, tree
        self.nodes: list[ast.AST] = []  # each parent comes before its children
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, ast.AST] = {tree: tree}  # the scope in which each node is evaluated
        self._declared: dict[Variable, ast.Global | ast.Nonlocal] = {}
        self._bindings: dict[Variable, list[ast.AST]] = defaultdict(list)
        self._reads: dict[Variable, list[ast.Name]] = defaultdict(list)
        self._index_tree()

        bound = [(node, name) for node in self.nodes if (name := _bound_name(node))]
        self._locals = {(self._binding_scope(node), name) for node, name in bound} - self._declared.keys()
        for node, name in bound:
            self._bindings[self._resolve(name, self._binding_scope(node))].append(node)
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._reads[self.variable(node.id, node)].append(node)

    def variable(self, name: str, at: ast.AST) -> Variable:
        """Return the variable that a name means at this node."""
        return self._resolve(name, self.scope[at])

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """Return every binding of the variable that a name means at this node. A builtin has none."""
        return self._bindings.get(self.variable(name, at), [])

    def bound_in(self, scope: ast.AST, name: str) -> list[ast.AST]:
        """Return every binding of a scope's own variable."""
        return self._bindings.get((scope, name), [])

    def read_in(self, scope: ast.AST, name: str) -> list[ast.Name]:
        """Return every read of a scope's own variable, those from inner scopes too."""
        return self._reads.get((scope, name), [])

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the nodes around this one, innermost first."""
        while node in self.parent:
            node = self.parent[node]
            yield node

    def is_interpolated(self, node: ast.AST) -> bool:
        """Say whether the node lies in an f-string, where its position can't be trusted."""
        return any(isinstance(ancestor, ast.JoinedStr) for ancestor in self.ancestors(node))

    def assigned(self, binding: ast.AST) -> ast.expr | None:
        """Return the assigned value, if the binding is the whole target of an assignment."""
        parent = self.parent[binding]
        return parent.value if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None

    def only_value(self, node: ast.expr) -> ast.expr | None:
        """Return the value of a variable, or of an attribute in a class's body, if this module sets it just once."""
        bindings: list[ast.AST] = []
        match node:
            case ast.Name(name):
                bindings = self.bindings(name, node)
            case ast.Attribute(ast.Name("self" | "cls"), name):
                classes = (outer for outer in self.ancestors(node) if isinstance(outer, ast.ClassDef))
                bindings = next((self.bound_in(owner, name) for owner in classes), [])
            case ast.Attribute(ast.Name(owner_name), name):
                classes = (
                    found for found in self.bindings(owner_name, node) if isinstance(found, ast.ClassDef)
                )
                bindings = [binding for owner in classes for binding in self.bound_in(owner, name)]
        return self.assigned(bindings[0]) if len(bindings) == 1 else None

    def qualified(self, node: ast.AST, at: ast.AST | None = None, aliases: int = 0) -> str:
        """Return what a dotted name was imported as, such as `typing.cast` or `builtins.min`, or else nothing.

        If the node is not in the tree, as when it was parsed from a quoted annotation, `at` is the node to look its
        names up from. `aliases` counts the assignments such as `cast = typing.cast` that were followed so far.
        """
        if isinstance(node, ast.Attribute):
            owner = self.qualified(node.value, at, aliases)
            return f"{owner}.{node.attr}" if owner else ""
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
        """Return the qualified name that an import binds. A relative import is spelt from the project's root."""
        statement = self.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            package = PurePosixPath(self.file).parts[: -statement.level] if statement.level else ()
            module = statement.module.split(".") if statement.module else []
            parts = [*package, *module, alias.name]
        elif alias.asname:
            parts = alias.name.split(".")
        else:
            parts = alias.name.split(".")[:1]  # `import a.b` binds only `a`
        if parts[0] == "typing_extensions":
            parts[0] = "typing"
        return ".".join(parts)

    def _is_fallback(self, binding: ast.AST) -> bool:
        """Say whether the binding is what follows a failed import: another import, or `name = None`."""
        return isinstance(binding, ast.alias) or is_none(self.assigned(binding))

    def _index_tree(self) -> None:
        pending: list[ast.AST] = [self.tree]
        while pending:
            node = pending.pop()
            self.nodes.append(node)
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._declared |= {(self.scope[node], name): node for name in node.names}
            children = [child for child in ast.iter_child_nodes(node) if not _is_shared(child)]
            for child in children:
                self.parent[child] = node
                self.scope[child] = self._scope_of(child, node)
            pending += reversed(children)

    def _scope_of(self, child: ast.AST, parent: ast.AST) -> ast.AST:
        """Return the scope in which a child is evaluated.

        Decorators, defaults, bases, annotations and a comprehension's first iterable belong to the scope outside.
        """
        if isinstance(child, ast.arg):  # a parameter belongs to its function
            return self.parent[parent]
        if isinstance(parent, ast.arg):  # its annotation doesn't
            return self.scope[self.scope[parent]]
        if isinstance(parent, ast.comprehension) and child is parent.iter:
            owner = self.parent[parent]
            is_first = isinstance(owner, Comprehension) and parent is owner.generators[0]
            return self.scope[owner] if is_first else owner
        is_body = isinstance(child, ast.stmt) or child is getattr(parent, "body", None)
        is_inside = isinstance(parent, Comprehension) or (is_body and isinstance(parent, OpensScope))
        return parent if is_inside else self.scope[parent]

    def _binding_scope(self, binding: ast.AST) -> ast.AST:
        """Return the scope that a binding writes to. A `:=` in a comprehension writes to the scope around it."""
        scope = self.scope[binding]
        while isinstance(scope, Comprehension) and isinstance(self.parent[binding], ast.NamedExpr):
            scope = self.scope[scope]
        return scope

    def _resolve(self, name: str, start: ast.AST) -> Variable:
        """Look a name up from one scope outwards. As in Python, inner scopes can't see a class's variables."""
        scope = start
        while scope is not self.tree and not isinstance(self._declared.get((scope, name)), ast.Global):
            if (scope, name) in self._locals and (scope is start or not isinstance(scope, ast.ClassDef)):
                return scope, name
            scope = self.scope[scope]
        return self.tree, name


def is_none(node: ast.AST | None) -> bool:
    """Say whether the node is the literal `None`."""
    return isinstance(node, ast.Constant) and node.value is None


def _is_shared(node: ast.AST) -> bool:
    """Say whether the node is an operator or a context, of which the parser uses one object throughout a tree."""
    return not node._fields and not hasattr(node, "lineno")


def _bound_name(node: ast.AST) -> str | None:
    """Return the name that a node binds, if it is a binding."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.alias(name, asname):
            return asname or name.partition(".")[0]
        case ast.MatchMapping(rest=rest):
            return rest
    if isinstance(node, Function | ast.ClassDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
        return node.name
    return None
