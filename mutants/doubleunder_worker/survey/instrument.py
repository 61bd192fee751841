"""Lays traps in the bytecode cache, so that any Python that imports a source file runs them.

The source itself stays as it is. Whatever opens it instead is seen doing so.
"""

import ast
import importlib.util
import marshal
import os
import warnings
from collections import defaultdict
from typing import Any

from ..protocol import Spec, Trap
from . import traps as runtime
from .traps import NAME

Laid = list[tuple[int, Trap]]  # each with its number
lines: dict[str, list[tuple[int, int, str]]] = {}  # by path: the number, line and kind of each trap


def lay_traps(spec: Spec) -> None:
    path = spec["log"] + ".traps"
    with open(path, "wb") as file:
        file.write(bytes(len(spec["traps"]) + 1))
    runtime.Traps(path, every_time=spec["independent"])
    with open(runtime.__file__, encoding="utf-8") as file:
        start = f"{file.read()}\nTraps({path!r}, every_time={spec['independent']})"
    by_file: dict[str, Laid] = defaultdict(list)
    for number, trap in enumerate(spec["traps"]):
        by_file[trap[0]].append((number, Trap(*trap)))
    for name, laid in by_file.items():
        _write_bytecode(os.path.join(spec["root"], *name.split("/")), name, laid, start)


def _write_bytecode(path: str, name: str, laid: Laid, start: str) -> None:
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        tree = ast.parse(file.read(), path)
        nodes: list[Any] = list(ast.walk(tree))
        lines[path] = [(number, getattr(nodes[trap.node], "lineno", 0), trap.kind) for number, trap in laid]
        try:
            _instrument(nodes, laid)
            prologue = f"try: {NAME}\nexcept NameError: exec({start!r}, {{'__name__': 'traps'}})\n"
            _prepend(tree, f"{prologue}{NAME}.loaded.append({name!r})")
            code = compile(tree, path, "exec", dont_inherit=True)
        except RecursionError:
            return  # so the source is opened, which counts as reaching all of it
    status, cache = os.stat(path), importlib.util.cache_from_source(path)
    stamp = (number.to_bytes(4, "little") for number in (0, int(status.st_mtime) % 2**32, status.st_size))
    os.makedirs(os.path.dirname(cache), exist_ok=True)
    with open(cache, "wb") as file:
        file.write(importlib.util.MAGIC_NUMBER + b"".join(stamp) + marshal.dumps(code))


def _instrument(nodes: list[Any], laid: Laid) -> None:
    by_node: dict[Any, Laid] = defaultdict(list)
    for number, trap in laid:
        by_node[nodes[trap.node]].append((number, trap))
    # Every replacement is worked out before any is made, as an infection quotes the unedited expression.
    replacements = {node: _replacement(node, own) for node, own in by_node.items()}
    for parent in nodes:
        for field, value in ast.iter_fields(parent):
            if isinstance(value, list):
                value[:] = [new for old in value for new in replacements.get(old, [old])]
            elif isinstance(value, ast.AST) and value in replacements:
                setattr(parent, field, replacements[value][0])
    for node, own in by_node.items():
        for number, trap in own:
            if trap.kind == "module":
                _prepend(node, f"{NAME}.fired[{number}] = 1")
            elif trap.kind == "default":
                parameter, default = trap.detail
                _prepend(node, f"if {NAME}.is_same({parameter}, {default}): {NAME}.fired[{number}] = 1")


def _replacement(node: Any, own: Laid) -> list[Any]:
    def of_kind(kind: str) -> Laid:
        return [(number, trap) for number, trap in own if trap.kind == kind]

    if isinstance(node, ast.expr):
        probes = [f"{NAME}.fire({number}, 1)" for number, _ in of_kind("expression")]
        if infections := of_kind("infection"):
            key, edits = infections[0][0], tuple((number, *trap.detail) for number, trap in infections)
            names = "".join(sorted({f"{each.id}," for each in ast.walk(node) if isinstance(each, ast.Name)}))
            arguments = f"{key}, {names!r}, {ast.unparse(node)!r}, {edits!r}, lambda: ({names})"
            probes.append(f"{key} not in {NAME}.settled and {NAME}.compare({arguments})")
        probing: list[Any] = _parsed("\n".join(probes), node)
        return [ast.copy_location(ast.BoolOp(ast.Or(), [*(each.value for each in probing), node]), node)]
    before = _parsed("\n".join(f"{NAME}.fired[{number}] = 1" for number, _ in of_kind("statement")), node)
    return [node, *before] if _must_come_first(node) else [*before, node]


def _prepend(scope: Any, text: str) -> None:
    place = next((n for n, each in enumerate(scope.body) if not _must_come_first(each)), len(scope.body))
    scope.body[place:place] = _parsed(
        text, scope.body[min(place, len(scope.body) - 1)] if scope.body else scope
    )


def _must_come_first(node: ast.AST) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


def _parsed(text: str, like: ast.AST) -> list[ast.stmt]:
    """On the line of the code that it belongs to."""
    tree, line = ast.parse(text), getattr(like, "lineno", 1)
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return tree.body
