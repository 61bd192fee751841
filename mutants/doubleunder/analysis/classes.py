"""Works out the class of an expression, as far as `self`, annotations and constructor calls show it."""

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
METHODS_OF_THE_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")


class ProjectClass(NamedTuple):
    """Stands for a class that the project defines."""

    names: Names  # those of its module
    node: ast.ClassDef


# A class from outside the project is known only by its qualified name, or by that of the function that returns it.
AnyClass = ProjectClass | str


class DeclaredType(NamedTuple):
    """Holds an annotation, or a part of one, with what is needed to look up its names."""

    names: Names
    node: ast.expr  # parsed, if it was in quotes
    at: ast.AST  # the annotation as it stands in the module's tree

    def part(self, node: ast.expr) -> "DeclaredType":
        return self._replace(node=_unquoted(node))


class Classes:
    """Answers questions about classes for one file, following its imports into the rest of the project."""

    def __init__(self, imports: Imports) -> None:
        self.imports = imports
        self.members = cache(self._find_members)
        self.lineage = cache(self._find_lineage)
        self._by_first_binding: dict[ast.AST, AnyClass | None] = {}

    def of(self, names: Names, node: ast.AST) -> AnyClass | None:
        """Return the class of an expression's value, if it is known."""
        match node:
            case ast.Call(function):
                match self.definition(names, function):
                    case Definition(
                        module, [ast.FunctionDef(decorator_list=[], returns=ast.expr() as result)]
                    ):
                        return self._of_type(_declared_type(module, result))
                return self.named(names, function)
            case ast.BoolOp(ast.Or(), options):
                return self._of_any(names, options)
            case ast.IfExp(_, if_true, if_false):
                return self._of_any(names, [if_true, if_false])
        variable = self.definition(names, node)
        return self._of_variable(variable) if variable else None

    def definition(self, names: Names, node: ast.AST) -> Definition | None:
        """Return the definition of a name, or of an attribute of a module or of an object whose class is known."""
        if isinstance(node, ast.Attribute) and isinstance(owner := self.of(names, node.value), ProjectClass):
            return self.members(owner).get(node.attr)
        return self.imports.definition(names, node)

    def named(self, names: Names, node: ast.AST, at: ast.AST | None = None) -> AnyClass | None:
        """Return the class that a dotted name stands for. `at` is as for `Names.qualified`."""
        match self.imports.definition(names, node, at):
            case Definition(module, (ast.ClassDef() as found,)):
                return ProjectClass(module, found)
        return names.qualified(node, at) or None

    def type_of(self, variable: Definition) -> DeclaredType | None:
        """Return a variable's annotation. One that is only set straight from a parameter has that parameter's."""
        if declared := _own_annotation(variable):
            return declared
        names, bindings = variable
        if len(bindings) == 1 and isinstance(value := names.assigned(bindings[0]), ast.Name):
            match names.bindings(value.id, value):
                case [ast.arg() as parameter]:
                    return _own_annotation(Definition(names, (parameter,)))
        return None

    def _of_any(self, names: Names, options: list[ast.expr]) -> AnyClass | None:
        """Return the class of a value that may be any of these. Options of an unknown class are passed over."""
        classes = [self.of(names, option) for option in options]
        return _common([found for found in classes if found])

    def _of_variable(self, variable: Definition) -> AnyClass | None:
        names, bindings = variable
        first, known = bindings[0], self._by_first_binding
        if first not in known:
            known[first] = None  # in case the variable is defined by itself
            if declared := _own_annotation(variable):
                known[first] = self._of_type(declared)
            else:
                with_values = [binding for binding in bindings if not is_none(names.assigned(binding))]
                known[first] = _common([self._of_binding(names, binding) for binding in with_values])
        return known[first]

    def _of_binding(self, names: Names, binding: ast.AST) -> AnyClass | None:
        if owner := _class_of_self(names, binding):
            return ProjectClass(names, owner)
        if value := names.assigned(binding):
            return self.of(names, value)
        if isinstance(loop := names.parent[binding], ast.For | ast.comprehension):
            collection = self.definition(names, loop.iter)
            declared = self.type_of(collection) if collection else None
            return self._of_items(declared) if declared else None
        return None

    def _of_items(self, declared: DeclaredType) -> AnyClass | None:
        """Return the class of the items in a collection of this type."""
        names, node, at = declared
        if isinstance(node, ast.Subscript):
            collection = names.qualified(node.value, at).rpartition(".")[2].lower()
            match node.slice:
                case ast.Tuple([item, ast.Constant(rest)]) if collection == "tuple" and rest is ...:
                    return self._of_type(declared.part(item))
                case item if collection in COLLECTIONS:
                    return self._of_type(declared.part(item))
        return None

    def _of_type(self, declared: DeclaredType) -> AnyClass | None:
        """Return the class that an annotation names, seen through `| None`, `Optional` and the like."""
        names, node, at = declared
        match node:
            case ast.BinOp(left, ast.BitOr(), right):
                options = [side for side in (left, right) if not is_none(side)]
            case ast.Subscript(outer, inner) if names.qualified(outer, at) in WRAPPERS:
                options = inner.elts[:1] if isinstance(inner, ast.Tuple) else [inner]
            case ast.Subscript(generic):
                options = [generic]
            case _:
                return self.named(names, node, at)
        return _common([self._of_type(declared.part(option)) for option in options])

    def _find_lineage(self, heir: AnyClass) -> list[AnyClass]:
        """Return a class and all the bases that are known, nearest first."""
        lineage = [heir]
        for ancestor in lineage:
            if isinstance(ancestor, ProjectClass):
                bases = [self.named(ancestor.names, unsubscripted(base)) for base in ancestor.node.bases]
                lineage += [base for base in bases if base and base not in lineage]
        return lineage

    def _find_members(self, heir: ProjectClass) -> dict[str, Definition]:
        """Return a class's fields and methods in the order of their definition, those of its bases first."""
        members: dict[str, Definition] = {}
        for owner in reversed(self.lineage(heir)):
            if isinstance(owner, ProjectClass):
                for name, member in _own_members(owner).items():
                    inherited = members.get(name)
                    # An override without an annotation leaves the base's annotation in force.
                    if not inherited or _own_annotation(member) or not _own_annotation(inherited):
                        members[name] = member
        return members


def is_self(names: Names, node: ast.AST) -> bool:
    """Say whether the node names the instance that a method was called on, however it is spelt."""
    bindings = names.bindings(node.id, node) if isinstance(node, ast.Name) else []
    return len(bindings) == 1 and _class_of_self(names, bindings[0]) is not None


def unsubscripted(base: ast.expr) -> ast.expr:
    """Turn `Base[T]` into `Base`."""
    return base.value if isinstance(base, ast.Subscript) else base


def _class_of_self(names: Names, binding: ast.AST) -> ast.ClassDef | None:
    """Return the class if the binding is the first parameter of a method that takes an instance."""
    method = names.scope[binding]
    if not isinstance(method, Function) or not isinstance(owner := names.scope[method], ast.ClassDef):
        return None
    decorators = set(map(names.qualified, method.decorator_list))
    if method.name in METHODS_OF_THE_CLASS or decorators & {"builtins.staticmethod", "builtins.classmethod"}:
        return None
    parameters = [*method.args.posonlyargs, *method.args.args]
    return owner if parameters and parameters[0] is binding else None


def _own_members(owner: ProjectClass) -> dict[str, Definition]:
    bindings = defaultdict(list)
    for name, binding in _member_bindings(owner):
        bindings[name].append(binding)
    return {name: Definition(owner.names, tuple(own)) for name, own in bindings.items()}


def _member_bindings(owner: ProjectClass) -> Iterator[tuple[str, ast.AST]]:
    """Yield, in source order, each name that a class's body defines or that its methods set on `self`."""
    names = owner.names
    pending: list[ast.AST] = [*reversed(owner.node.body)]
    while pending:
        node = pending.pop()
        match node:
            case ast.ClassDef():
                continue
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                if names.scope[node] is owner.node:
                    yield name, node
            case ast.Attribute(receiver, name, ast.Store()) if is_self(names, receiver):
                yield name, node
        pending += reversed(list(ast.iter_child_nodes(node)))


def _own_annotation(variable: Definition) -> DeclaredType | None:
    """Return the first annotation among a variable's bindings. For a property, that is its return type."""
    names, bindings = variable
    for binding in bindings:
        annotation, parent = None, names.parent[binding]
        if isinstance(parent, ast.AnnAssign) and parent.target is binding:
            annotation = parent.annotation
        elif isinstance(binding, ast.arg) and isinstance(parent, ast.arguments):
            annotation = None if binding in (parent.vararg, parent.kwarg) else binding.annotation
        elif isinstance(binding, Function):
            is_property = any(
                names.qualified(decorator) in PROPERTIES for decorator in binding.decorator_list
            )
            annotation = binding.returns if is_property else None
        if annotation:
            return _declared_type(names, annotation)
    return None


def _declared_type(names: Names, annotation: ast.expr) -> DeclaredType:
    return DeclaredType(names, _unquoted(annotation), at=annotation)


def _unquoted(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with suppress(*UNCOMPILABLE):
            return ast.parse(node.value, FILENAME, "eval").body
    return node


def _common(classes: list[AnyClass | None]) -> AnyClass | None:
    """Return the class that all of these are, if there is one.

    A library's class and its factory go by different names, as `logging.Logger` and `logging.getLogger` do.
    So names from one library count as the same.
    """
    origins = {found.partition(".")[0] if isinstance(found, str) else found for found in classes}
    return classes[0] if len(origins) == 1 else None
