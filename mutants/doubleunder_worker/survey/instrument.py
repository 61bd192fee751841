"""Lays traps in the bytecode cache, so that any Python that imports a source file runs them.

The source itself stays as it is. Whatever opens it instead is seen doing so.
"""

import ast
import contextlib
import importlib.util
import marshal
import os
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from types import CodeType
from typing import Any

from ..protocol import Session, Trap
from ..session.children import Children, code_to_make
from .traps import NAME, Traps

Numbered = list[tuple[int, Trap]]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def lay_traps(session: Session, traps: Sequence[Trap], children: Children) -> None:
    """Instrument each file that has traps, and set this process and its children up to fire them."""
    shared_file = session.places.log + ".traps"
    with open(shared_file, "wb") as file:
        file.write(bytes(len(traps) + 1))  # an empty file can't be mapped
    arguments = (shared_file, session.independent)
    Traps(*arguments)
    children.will_call(Traps, *arguments)
    # A child that ignores PYTHONPATH sets itself up when it first imports an instrumented file.
    setting_up = f"try: {NAME}\nexcept NameError: exec({code_to_make([(Traps, arguments)])!r}, {{}})\n"

    by_file: dict[str, Numbered] = defaultdict(list)
    for number, trap in enumerate(traps):
        by_file[trap.file].append((number, trap))
    for name, numbered in by_file.items():
        path = os.path.join(session.places.root, *name.split("/"))
        # A file that is too deep to compile from a tree is imported from its source, which fires all its traps.
        with contextlib.suppress(RecursionError):
            _write_bytecode(path, _instrumented(path, name, numbered, setting_up))


def _instrumented(path: str, name: str, numbered: Numbered, setting_up: str) -> CodeType:
    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(file.read(), path)
        nodes: list[Any] = list(ast.walk(tree))
        placed = tuple(
            (number, getattr(nodes[trap.node], "lineno", 0), trap.kind == "default")
            for number, trap in numbered
        )
        _insert_probes(nodes, numbered)
        _prepend(tree, f"{setting_up}{NAME}.load({name!r}, {placed!r})")
        return compile(tree, path, "exec", dont_inherit=True)


def _write_bytecode(path: str, code: CodeType) -> None:
    """Write the code where Python will take it for that of the source file, as it is now."""
    status, cache = os.stat(path), importlib.util.cache_from_source(path)
    flags_date_and_size = (0, int(status.st_mtime) % 2**32, status.st_size)
    header = b"".join(number.to_bytes(4, "little") for number in flags_date_and_size)
    os.makedirs(os.path.dirname(cache), exist_ok=True)
    with open(cache, "wb") as file:
        file.write(importlib.util.MAGIC_NUMBER + header + marshal.dumps(code))


def _insert_probes(nodes: list[Any], numbered: Numbered) -> None:
    """Change the tree so that each trap has a probe: the code that fires it."""
    by_node: dict[Any, Numbered] = defaultdict(list)
    for number, trap in numbered:
        by_node[nodes[trap.node]].append((number, trap))
    growing = set(_uses_of_growing_text(nodes))
    # Every replacement is worked out before any is made, as an infection quotes the unedited expression.
    replacements = {
        node: [_probed_expression(node, own, growing)] if isinstance(node, ast.expr) else _probed(node, own)
        for node, own in by_node.items()
    }
    for parent in nodes:
        for field, value in ast.iter_fields(parent):
            if isinstance(value, list):
                value[:] = [new for old in value for new in replacements.get(old, [old])]
            elif isinstance(value, ast.AST) and value in replacements:
                setattr(parent, field, replacements[value][0])
    for number, trap in numbered:
        if trap.kind == "module":
            _prepend(nodes[trap.node], f"{NAME}.fired[{number}] = 1")
        elif trap.kind == "default":
            parameter, default = trap.detail
            _prepend(
                nodes[trap.node], f"if {NAME}.is_same({parameter}, {default}): {NAME}.fired[{number}] = 1"
            )


def _probed(statement: Any, own: Numbered) -> list[Any]:
    """Return the statement with its probes before it."""
    lines = (f"{NAME}.fired[{number}] = 1" for number, trap in own if trap.kind == "statement")
    probes = _parsed("\n".join(lines), statement)
    return [statement, *probes] if _must_come_first(statement) else [*probes, statement]


def _probed_expression(node: ast.expr, own: Numbered, growing: Collection[ast.Name]) -> ast.expr:
    """Return `probe or probe or node`, which gives the node's value, as no probe gives a true one."""
    used = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
    can_compare = not any(name in growing for name in used)
    compared = {number: trap.detail for number, trap in own if trap.kind == "infection" and can_compare}
    lines = [f"{NAME}.fire({number}, 1)" for number, _ in own if number not in compared]
    if compared:
        key = min(compared)
        infections = tuple((number, *detail) for number, detail in compared.items())
        names = "".join(sorted({f"{name.id}," for name in used}))
        # The values come from a lambda, as a name may be unbound where the expression itself wouldn't reach it.
        arguments = f"{key}, {names!r}, {ast.unparse(node)!r}, {infections!r}, lambda: ({names})"
        lines.append(f"{key} not in {NAME}.settled and {NAME}.compare({arguments})")
    probes: list[Any] = _parsed("\n".join(lines), node)
    return ast.copy_location(ast.BoolOp(ast.Or(), [*(probe.value for probe in probes), node]), node)


def _uses_of_growing_text(nodes: list[Any]) -> Iterator[ast.Name]:
    """Yield each use of a variable that its function adds to, unless the function also sets it to a number.

    Python extends a string in place only if it is in a plain local variable. A probe's lambda would make that a
    closure variable, and then `text += row` in a loop would copy the whole text each time. So these variables are
    never compared, and their traps fire as soon as they are reached.
    """
    for function in (node for node in nodes if isinstance(node, FUNCTIONS)):
        inside = list(ast.walk(function))
        added_to, numbers = set(), set()
        for node in inside:
            match node:
                case ast.AugAssign(ast.Name(name), ast.Add()) | ast.Assign(
                    [ast.Name(name)], ast.BinOp(op=ast.Add())
                ):
                    added_to.add(name)
                case ast.Assign([ast.Name(name)], ast.Constant(int() | float())):
                    numbers.add(name)
        growing = added_to - numbers
        yield from (node for node in inside if isinstance(node, ast.Name) and node.id in growing)


def _prepend(scope: Any, text: str) -> None:
    """Put statements at the start of a module or function, after whatever must come first."""
    body = scope.body
    place = next(
        (index for index, statement in enumerate(body) if not _must_come_first(statement)), len(body)
    )
    neighbour = body[min(place, len(body) - 1)] if body else scope
    body[place:place] = _parsed(text, neighbour)


def _must_come_first(node: ast.AST) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


def _parsed(text: str, like: ast.AST) -> list[ast.stmt]:
    """Parse statements, and give them the line number of the code that they belong to."""
    tree, line = ast.parse(text), getattr(like, "lineno", 1)
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return tree.body
