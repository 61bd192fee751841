"""The class of an expression, as far as `self`, annotations and constructor calls tell it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from doubleunder.analysis.imports import Definition, Imports
from doubleunder.analysis.names import Names, is_none
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function

PROPERTIES = ("builtins.property", "functools.cached_property", "django.utils.functional.cached_property")
WRAPPERS = ("typing.Optional", "typing.Final", "typing.ClassVar", "typing.Annotated")
COLLECTIONS = ("list", "set", "frozenset", "deque", "sequence", "iterable", "iterator", "collection")


class Class(NamedTuple):
    """One of the project's."""

    names: Names
    node: ast.ClassDef


class Annotation(NamedTuple):
    names: Names
    node: ast.expr  # without its quotes
    at: ast.AST  # where its names are looked up


Kind = Class | str  # from outside the project, the qualified name of a class or of the function that made it


class Classes:
    def __init__(self, imports: Imports) -> None:
        self.imports = imports
        self.members, self.lineage = cache(self._members), cache(self._lineage)
        self._kinds: dict[ast.AST, Kind | None] = {}

    def of(self, names: Names, node: ast.AST) -> Kind | None:
        match node:
            case ast.Call(function):
                match self.definition(names, function):
                    case Definition(
                        module, [ast.FunctionDef(decorator_list=[], returns=ast.expr() as result)]
                    ):
                        return self._of_annotation(Annotation(module, _unquoted(result), result))
                return self.named(names, function)
            case ast.BoolOp(ast.Or(), options):
                return _agreed([kind for each in options if (kind := self.of(names, each))])
            case ast.IfExp(_, one, other):
                return _agreed([kind for each in (one, other) if (kind := self.of(names, each))])
        found = self.definition(names, node)
        return self._of_variable(found) if found else None

    def definition(self, names: Names, node: ast.AST) -> Definition | None:
        """Of a variable, or of an attribute of an object whose class is known."""
        if isinstance(node, ast.Attribute) and isinstance(owner := self.of(names, node.value), Class):
            return self.members(owner).get(node.attr)
        return self.imports.definition(names, node)

    def named(self, names: Names, node: ast.AST, at: ast.AST | None = None) -> Kind | None:
        """The class that a dotted name stands for."""
        match self.imports.definition(names, node, at):
            case Definition(module, (ast.ClassDef() as found,)):
                return Class(module, found)
        return names.qualified(node, at) or None

    def annotation(self, member: Definition) -> Annotation | None:
        """A field that `__init__` sets straight from a parameter has that parameter's."""
        names, bindings = member
        if declared := _declared(member):
            return declared
        if len(bindings) == 1 and isinstance(value := names.assigned(bindings[0]), ast.Name):
            match names.bindings(value.id, value):
                case [ast.arg() as parameter]:
                    return _declared(Definition(names, (parameter,)))
        return None

    def _of_variable(self, variable: Definition) -> Kind | None:
        names, bindings = variable
        if bindings[0] not in self._kinds:
            self._kinds[bindings[0]] = None  # in case it is defined by itself
            if declared := _declared(variable):
                self._kinds[bindings[0]] = self._of_annotation(declared)
            else:
                values = [each for each in bindings if not is_none(names.assigned(each))]
                self._kinds[bindings[0]] = _agreed([self._of_binding(names, each) for each in values])
        return self._kinds[bindings[0]]

    def _of_binding(self, names: Names, binding: ast.AST) -> Kind | None:
        if owner := class_of_self(names, binding):
            return Class(names, owner)
        if value := names.assigned(binding):
            return self.of(names, value)
        if isinstance(loop := names.parent[binding], ast.For | ast.comprehension):
            collection = self.definition(names, loop.iter)
            annotation = self.annotation(collection) if collection else None
            return self._of_items(annotation) if annotation else None
        return None

    def _of_items(self, annotation: Annotation) -> Kind | None:
        names, node, at = annotation
        if isinstance(node, ast.Subscript):
            kind = names.qualified(node.value, at).rpartition(".")[2].lower()
            match node.slice:
                case ast.Tuple([item, ast.Constant(rest)]) if kind == "tuple" and rest is ...:
                    return self._of_annotation(Annotation(names, _unquoted(item), at))
                case item if kind in COLLECTIONS:
                    return self._of_annotation(Annotation(names, _unquoted(item), at))
        return None

    def _of_annotation(self, annotation: Annotation) -> Kind | None:
        names, node, at = annotation
        match node:
            case ast.BinOp(left, ast.BitOr(), right):
                options = [each for each in (left, right) if not is_none(each)]
            case ast.Subscript(outer, inner) if names.qualified(outer, at) in WRAPPERS:
                options = inner.elts[:1] if isinstance(inner, ast.Tuple) else [inner]
            case ast.Subscript(generic):
                options = [generic]
            case _:
                return self.named(names, node, at)
        return _agreed([self._of_annotation(Annotation(names, _unquoted(each), at)) for each in options])

    def _lineage(self, heir: Class) -> list[Kind]:
        """The class and its bases, nearest first."""
        found: list[Kind] = [heir]
        for each in found:
            if isinstance(each, Class):
                bases = [self.named(each.names, unsubscripted(base)) for base in each.node.bases]
                found += [base for base in bases if base and base not in found]
        return found

    def _members(self, heir: Class) -> dict[str, Definition]:
        """In the order of their definition, a base's first."""
        members: dict[str, Definition] = {}
        for owner in reversed(self.lineage(heir)):
            if isinstance(owner, Class):
                own = defaultdict(list)
                for name, binding in _own_members(owner):
                    own[name].append(binding)
                for name, bindings in own.items():
                    member = Definition(owner.names, tuple(bindings))
                    if name not in members or _declared(member) or not _declared(members[name]):
                        members[name] = member
        return members


def class_of_self(names: Names, binding: ast.AST) -> ast.ClassDef | None:
    """If the binding is a method's first parameter, and that is an instance."""
    method = names.scope[binding]
    if not isinstance(method, Function) or not isinstance(owner := names.scope[method], ast.ClassDef):
        return None
    decorators = set(map(names.qualified, method.decorator_list))
    takes_instance = method.name not in ("__new__", "__init_subclass__", "__class_getitem__") and (
        decorators.isdisjoint({"builtins.staticmethod", "builtins.classmethod"})
    )
    is_first = [binding] == [*method.args.posonlyargs, *method.args.args][:1]
    return owner if takes_instance and is_first else None


def is_self(names: Names, node: ast.AST) -> bool:
    bindings = names.bindings(node.id, node) if isinstance(node, ast.Name) else []
    return len(bindings) == 1 and class_of_self(names, bindings[0]) is not None


def unsubscripted(base: ast.expr) -> ast.expr:
    return base.value if isinstance(base, ast.Subscript) else base


def _own_members(owner: Class) -> Iterator[tuple[str, ast.AST]]:
    names, pending = owner.names, list[ast.AST](reversed(owner.node.body))
    while pending:
        match node := pending.pop():
            case ast.ClassDef():
                continue
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                if names.scope[node] is owner.node:
                    yield name, node
            case ast.Attribute(receiver, name, ast.Store()) if is_self(names, receiver):
                yield name, node
        pending += reversed(list(ast.iter_child_nodes(node)))


def _declared(variable: Definition) -> Annotation | None:
    names, bindings = variable
    for binding in bindings:
        annotation, parent = None, names.parent[binding]
        if isinstance(parent, ast.AnnAssign) and parent.target is binding:
            annotation = parent.annotation
        elif isinstance(binding, ast.arg) and isinstance(parent, ast.arguments):
            annotation = None if binding in (parent.vararg, parent.kwarg) else binding.annotation
        elif isinstance(binding, Function):
            is_property = any(names.qualified(each) in PROPERTIES for each in binding.decorator_list)
            annotation = binding.returns if is_property else None
        if annotation:
            return Annotation(names, _unquoted(annotation), annotation)
    return None


def _unquoted(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with suppress(*UNCOMPILABLE):
            return ast.parse(node.value, FILENAME, "eval").body
    return node


def _agreed(kinds: list[Kind | None]) -> Kind | None:
    """Outside the project, a class and its factory have different names, so any of those will do."""
    return kinds[0] if len(set(kinds)) == 1 or (kinds and _of_one_module(kinds)) else None


def _of_one_module(kinds: list[Kind | None]) -> bool:
    modules = {kind.partition(".")[0] if isinstance(kind, str) else None for kind in kinds}
    return len(modules) == 1 and None not in modules
