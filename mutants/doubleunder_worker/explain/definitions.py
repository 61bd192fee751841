"""Copies a small function, lambda or class out of a test, so that a witness can use it too."""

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

from .protocol import Expr
from .source import inline

MAX_LINES = 14
Definition = ast.FunctionDef | ast.ClassDef | ast.Lambda
_in_progress: set[int] = set()


def definition(thing: Any, encode: Callable[[object], Expr]) -> Expr | None:
    """None if it is long, checks things itself, or needs something that can't be written out."""
    node = _find(thing)
    if node is None or id(thing) in _in_progress:
        return None
    if (text := _copyable(node)) is None:
        return None
    scope = ChainMap(_closure(thing), vars(sys.modules[thing.__module__]))
    needed = [name for name in _needs(text) if name != thing.__name__]
    if any(name not in scope and not hasattr(builtins, name) for name in needed):
        return None
    _in_progress.add(id(thing))
    try:
        values = {name: encode(scope[name]) for name in needed if name in scope}
    finally:
        _in_progress.remove(id(thing))
    if any(each.form not in ("name", "literal", "definition") for each in values.values()):
        return None
    text = _respelt(text, tuple((name, inline(value)) for name, value in values.items()))
    parts = tuple(each for each in values.values() if each.form == "definition")
    if isinstance(node, ast.Lambda):
        return None if parts else Expr("name", text, kind="builtins:function")
    return Expr("definition", text, parts, thing.__name__)


@functools.cache
def _copyable(node: Definition) -> str | None:
    """A function is copied as its decorators get it, without them."""
    if any(isinstance(each, ast.Assert | ast.Nonlocal | ast.Global) for each in ast.walk(node)):
        return None
    if isinstance(node := copy.copy(node), ast.FunctionDef):
        node.decorator_list = []
    text = ast.unparse(node)
    return text if text.count("\n") < MAX_LINES else None


@functools.cache
def _needs(text: str) -> list[str]:
    return sorted(set(_free_names(symtable.symtable(text, "<test>", "exec"))))


@functools.cache
def _respelt(text: str, spellings: tuple[tuple[str, str], ...]) -> str:
    tree, known = ast.parse(text), dict(spellings)
    for each in ast.walk(tree):
        if isinstance(each, ast.Name):
            each.id = known.get(each.id, each.id)
    return re.sub(r"(?m)^(class .*:)\n\n", r"\1\n", ast.unparse(tree).strip())


def _find(thing: Any) -> Definition | None:
    found = _definitions(str(sys.modules[thing.__module__].__file__)).get(thing.__qualname__, [])
    if not inspect.isclass(thing):
        line = thing.__code__.co_firstlineno
        found = [node for node in found if line in (each.lineno for each in (node, *_decorators(node)))]
    return found[0] if len(found) == 1 and "__wrapped__" not in vars(thing) else None


def _decorators(node: Definition) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])


@functools.cache
def _definitions(file: str) -> dict[str, list[Definition]]:
    """By qualified name."""

    def below(parent: ast.AST, prefix: str) -> Iterator[tuple[str, Definition]]:
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, Definition):
                yield from below(node, prefix)
                continue
            name = prefix + getattr(node, "name", "<lambda>")
            yield name, node
            for decorator in _decorators(node):
                yield from below(decorator, prefix)
            yield from below(node, name + ("." if isinstance(node, ast.ClassDef) else ".<locals>."))

    found: dict[str, list[Definition]] = {}
    with contextlib.suppress(OSError, SyntaxError), open(file, "rb") as source:
        for name, node in below(ast.parse(source.read()), ""):
            found.setdefault(name, []).append(node)
    return found


def _closure(thing: Any) -> dict[str, object]:
    if inspect.isclass(thing) or not thing.__closure__:
        return {}
    try:
        cells = zip(thing.__code__.co_freevars, thing.__closure__, strict=True)
        return {name: cell.cell_contents for name, cell in cells}
    except ValueError:  # one isn't assigned yet
        return {}


def _free_names(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global() and not symbol.is_assigned():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _free_names(child)
