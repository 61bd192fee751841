"""What makes a call easy to read, and the calls that are one step easier. Pure."""

from collections.abc import Iterator, Sequence

from doubleunder.explain import scalars
from doubleunder.explain.stock import ARGUMENTS, CALLS, FLOAT, Stock, arguments
from doubleunder.explain.vary import Path, at, places, replaced, value_of
from doubleunder_worker.explain.protocol import SELF, Expr
from doubleunder_worker.explain.values import literal

TRIED_FROM_STOCK = 4


def cost(node: Expr, stock: Stock) -> float:
    """A value that a test uses counts as simple, so shrinking doesn't turn "tea" into an empty string."""
    match node.form:
        case "literal":
            is_odd = node.text in ("''", "b''", "0", "0.0") or node.text.startswith("-")
            return (
                1
                + is_odd / 2
                + len(node.text) / 20
                + (0 if node in stock.familiar else 0.5 + len(node.text) / 8)
            )
        case "misfit":
            own = 3.0
        case "definition":
            own = 3 + 2 * node.text.count("\n")
        case "call" | "method" | "property" | "setter" | "after":
            own = 2 + sum(
                _strangeness(each.parts[0], stock.by_parameter.get((node.text, each.text)))
                for each in arguments(node)
            )
        case "build" if node.text.startswith("datetime:date") and node.parts:
            own = 1 if len(node.parts[0].parts[0].text) == len("2000") else 4
        case _:
            own = 0.5 if node.form in ARGUMENTS else 1
    return own + sum(cost(part, stock) for part in node.parts)


def _strangeness(value: Expr, seen: Sequence[Expr] | None) -> float:
    """Of an argument, beside those that its parameter is known to take."""
    if not seen or value in seen:
        return 0
    return (0.5 if value.form == "literal" else 0) if any(each.kind == value.kind for each in seen) else 6


def simpler(call: Expr, stock: Stock) -> list[Expr]:
    """Cheapest first."""
    found = (each for path, node in places(call) if path for each in _changes(call, path, node, stock))
    rounded = (_rounded(call, decimals) for decimals in (1, 2, 3))
    costs, limit = {each: cost(each, stock) for each in (*found, *rounded)}, cost(call, stock)
    return sorted((each for each in costs if costs[each] < limit), key=costs.__getitem__)


def _rounded(node: Expr, decimals: int) -> Expr:
    """All its floats at once, as they may have to stay in step."""
    if node.form == "literal" and node.kind == FLOAT:
        return literal(round(value_of(node), decimals))
    return node._replace(parts=tuple(_rounded(part, decimals) for part in node.parts))


def _changes(call: Expr, path: Path, node: Expr, stock: Stock) -> Iterator[Expr]:
    parent = at(call, path[:-1])
    if node.form in CALLS and SELF not in node.parts:
        yield node
    if node.form == "after":  # its last step, as the call
        *earlier, last = node.parts
        yield replaced(last, (0,), node._replace(parts=tuple(earlier)) if len(earlier) > 1 else earlier[0])
    is_item = parent.form in ("list", "tuple", "set", "dict") or (parent.form == "after" and path[-1])
    is_last_of_date = parent.text.startswith("datetime:") and path[-1] == len(parent.parts) - 1
    if (
        is_item
        or is_last_of_date
        or node.form == "keyword"
        or (node.form == "positional" and node.text[0] == "*")
    ):
        yield replaced(call, path)
    if node.form in ARGUMENTS:
        for value in stock.by_parameter.get((parent.text, node.text), [])[:TRIED_FROM_STOCK]:
            yield replaced(call, (*path, 0), value)
    elif node.form == "literal":
        owner = at(call, path[:-2])
        if not stock.is_closed(owner, parent.text) and not owner.text.startswith("datetime:date"):
            yield from (replaced(call, path, literal(each)) for each in scalars.simpler(value_of(node)))
    elif node.kind and node.parts:
        within = (each for part in node.parts for each in part.walk() if SELF not in each.parts)
        alike = [each for each in within if each.kind == node.kind]
        for value in (*alike, *stock.by_kind.get(node.kind, [])[:TRIED_FROM_STOCK]):
            yield replaced(call, path, value)
