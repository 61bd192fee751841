"""Has the subject go through its sets backwards in every other run, to expose a result that depends on their order.

Another hash seed is not enough: a set of two keeps its order half of the time, and a search would find those times.
"""

import ast
import builtins

_HELPER = "__in_either_order__"
# These functions and methods go through their arguments, and take a list as well as a set.
_CONSUMERS = frozenset({
    "iter", "list", "tuple", "enumerate", "zip", "map", "filter", "sorted", "min", "max",
    "join", "extend", "fromkeys", "chain", "deque", "islice", "reduce",
})  # fmt: skip
_is_backwards = False


def go_backwards(is_backwards: bool) -> None:
    global _is_backwards
    _is_backwards = is_backwards


def with_either_order(source: bytes, file: str) -> ast.Module:
    """Parse the source, and pass whatever it iterates over through the helper."""
    vars(builtins)[_HELPER] = _in_either_order
    tree = ast.parse(source, file)
    for node in list(ast.walk(tree)):
        match node:
            case ast.For() | ast.comprehension():
                node.iter = _through_helper(node.iter)
            case ast.YieldFrom() | ast.Starred(ctx=ast.Load()) | ast.Assign(targets=[ast.Tuple()]):
                node.value = _through_helper(node.value)
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name in _CONSUMERS:
                node.args = [
                    part if isinstance(part, ast.Starred) else _through_helper(part) for part in node.args
                ]
    return ast.fix_missing_locations(tree)


def _through_helper(node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(_HELPER, ast.Load()), [node], []), node)


def _in_either_order(value: object) -> object:
    if _is_backwards and (type(value) is set or type(value) is frozenset):
        return list(value)[::-1]
    return value
