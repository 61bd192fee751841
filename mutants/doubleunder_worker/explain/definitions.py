"""Copies a small function, lambda or class out of a test, so that a made-up call can use it too."""

import ast
import builtins
import contextlib
import copy
import functools
import inspect
import re
import symtable
import sys
from collections import ChainMap
from collections.abc import Callable, Iterator
from typing import Any

from .expressions import FUNCTION, Expr
from .source import as_source

MAX_LINES = 14
DefinitionNode = ast.FunctionDef | ast.ClassDef | ast.Lambda
_being_copied: set[int] = set()  # the ids, so that definitions which refer to each other end the recursion


def copy_definition(original: Any, encode: Callable[[object], Expr]) -> Expr | None:
    """Return the source of a test's function or class, with the values of the outer names that it uses put in.

    Return None if it is long, makes assertions of its own, or uses a value that has no name or literal.
    """
    node = _node_of(original)
    if node is None or id(original) in _being_copied:
        return None
    text = _text_to_copy(node)
    if text is None:
        return None
    scope = ChainMap(_closure_variables(original), vars(sys.modules[original.__module__]))
    outer_names = [name for name in _outer_names(text) if name != original.__name__]
    if any(name not in scope and not hasattr(builtins, name) for name in outer_names):
        return None
    _being_copied.add(id(original))
    try:
        values = {name: encode(scope[name]) for name in outer_names if name in scope}
    finally:
        _being_copied.remove(id(original))
    if any(value.form not in ("verbatim", "literal", "definition") for value in values.values()):
        return None
    text = _substitute(text, tuple((name, as_source(value)) for name, value in values.items()))
    used_definitions = tuple(value for value in values.values() if value.form == "definition")
    if isinstance(node, ast.Lambda):
        return None if used_definitions else Expr("verbatim", text, type_name=FUNCTION)
    return Expr("definition", text, used_definitions, original.__name__)


@functools.cache
def _text_to_copy(node: DefinitionNode) -> str | None:
    """Return the node's source, if it is fit to copy.

    A function loses its decorators, since the object that we copy is the one that they were given.
    """
    if any(isinstance(inner, ast.Assert | ast.Nonlocal | ast.Global) for inner in ast.walk(node)):
        return None
    if isinstance(node, ast.FunctionDef):
        node = copy.copy(node)
        node.decorator_list = []
    text = ast.unparse(node)
    return text if text.count("\n") < MAX_LINES else None


@functools.cache
def _outer_names(text: str) -> list[str]:
    """Return the names that the source reads and doesn't define."""
    return sorted(set(_global_reads(symtable.symtable(text, "<test>", "exec"))))


def _global_reads(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global() and not symbol.is_assigned():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _global_reads(child)


@functools.cache
def _substitute(text: str, replacements: tuple[tuple[str, str], ...]) -> str:
    """Replace names in the source with other source, and drop the blank line that follows a `class` line."""
    tree = ast.parse(text)
    source_of = dict(replacements)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = source_of.get(node.id, node.id)
    return re.sub(r"(?m)^(class .*:)\n\n", r"\1\n", ast.unparse(tree).strip())


def _node_of(original: Any) -> DefinitionNode | None:
    """Find a function or class in its file. Return None if there is any doubt which definition it is."""
    file = str(sys.modules[original.__module__].__file__)
    nodes = _nodes_by_qualified_name(file).get(original.__qualname__, [])
    if not inspect.isclass(original):
        first_line = original.__code__.co_firstlineno
        nodes = [node for node in nodes if first_line in (part.lineno for part in (node, *_decorators(node)))]
    return nodes[0] if len(nodes) == 1 and "__wrapped__" not in vars(original) else None


def _decorators(node: DefinitionNode) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])


@functools.cache
def _nodes_by_qualified_name(file: str) -> dict[str, list[DefinitionNode]]:
    nodes: dict[str, list[DefinitionNode]] = {}
    with contextlib.suppress(OSError, SyntaxError), open(file, "rb") as source:
        for name, node in _definitions_below(ast.parse(source.read()), ""):
            nodes.setdefault(name, []).append(node)
    return nodes


def _definitions_below(parent: ast.AST, prefix: str) -> Iterator[tuple[str, DefinitionNode]]:
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, DefinitionNode):
            yield from _definitions_below(node, prefix)
            continue
        name = prefix + getattr(node, "name", "<lambda>")
        yield name, node
        for decorator in _decorators(node):
            yield from _definitions_below(decorator, prefix)
        separator = "." if isinstance(node, ast.ClassDef) else ".<locals>."
        yield from _definitions_below(node, name + separator)


def _closure_variables(original: Any) -> dict[str, object]:
    if inspect.isclass(original) or not original.__closure__:
        return {}
    cells = zip(original.__code__.co_freevars, original.__closure__, strict=True)
    try:
        return {name: cell.cell_contents for name, cell in cells}
    except ValueError:  # one of them has not been assigned yet
        return {}
