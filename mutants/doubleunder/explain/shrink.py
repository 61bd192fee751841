"""Measures how hard a call is to read, and finds the calls that are one step easier. It is pure."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from doubleunder.explain import scalars
from doubleunder.explain.stock import ValueStock
from doubleunder.explain.trees import DATE_CLASSES, Position, literal_value, node_at, positions, replace_at
from doubleunder_worker.explain.expressions import (
    ARGUMENT_FORMS,
    CALL_FORMS,
    CALL_METHOD,
    CONTAINER_FORMS,
    FLOAT,
    INT,
    SELF,
    Expr,
    literal,
    with_receiver,
)
from doubleunder_worker.explain.inside import ITEM_OF_A_LIST
from doubleunder_worker.explain.source import missing_operands

STOCK_VALUES_TRIED = 4
OTHER_OBJECTS_TRIED = 15
EMPTY_LITERALS = ("''", "b''", "0", "0.0")


def reading_cost(node: Expr, stock: ValueStock) -> float:
    """Estimate the effort of reading an expression.

    A value that the tests use is cheap, and an empty one isn't, so shrinking doesn't turn "tea" into "".
    """
    match node.form:
        case "literal":
            return _literal_cost(node, stock)
        case "mistyped":
            own_cost = 3.0
        case "definition":
            own_cost = 3 + 2 * node.text.count("\n")
        case "method" if node.text == CALL_METHOD:  # it adds only a pair of brackets
            own_cost = 0.5
        case "call" | "method" | "property" | "setter" | "history":
            own_cost = (
                2
                + 6 * missing_operands(node)
                + sum(
                    _surprise(passed.value, stock.by_parameter.get((node.text, passed.text), ()))
                    for passed in node.arguments()
                )
            )
        case "stdlib" if node.text in DATE_CLASSES and node.parts:
            year = node.parts[0].value.text
            own_cost = 1 if len(year) == len("2000") else 4
        case "positional" | "keyword":
            own_cost = 0.5
        case _:
            own_cost = 1
    return own_cost + sum(reading_cost(part, stock) for part in node.parts)


def simpler_calls(call: Expr, stock: ValueStock) -> list[Expr]:
    """Return the calls that are one change away and easier to read, the easiest first."""
    candidates = list(inner_calls(call))
    for position, node in positions(call):
        if position:
            if node.form == "history":
                candidates += [replace_at(call, position, chain) for chain in _as_chains(node, stock)]
            if _can_be_dropped(call, position):
                candidates.append(replace_at(call, position))
            candidates += _with_simpler_value(call, position, stock)
    candidates += _with_twins_changed_together(call)
    candidates += _with_only_the_indexed_item(call)
    candidates += [_round_floats(call, decimals) for decimals in (1, 2, 3)]
    costs = {candidate: reading_cost(candidate, stock) for candidate in candidates}
    present_cost = reading_cost(call, stock)
    return sorted(
        (candidate for candidate in costs if costs[candidate] < present_cost), key=costs.__getitem__
    )


def with_other_objects(call: Expr, stock: ValueStock) -> list[Expr]:
    """Return the call with another known object in place of one of the subject's."""
    return [
        replace_at(call, position, other)
        for position, node in positions(call)
        if position and stock.is_subject_type(node.type_name)
        for other in stock.by_type.get(node.type_name, [])[:OTHER_OBJECTS_TRIED]
    ]


def _literal_cost(node: Expr, stock: ValueStock) -> float:
    is_edge_case = node.text in EMPTY_LITERALS or node.text.startswith("-")
    cost = (1.5 if is_edge_case else 1) + len(node.text) / 20
    if node not in stock.familiar:
        cost += 0.5 + len(node.text) / 8 + sum(not character.isascii() for character in node.text) / 2
        if node.type_name == INT:
            cost += math.log1p(abs(literal_value(node))) / 100
    return cost


def _surprise(value: Expr, recorded: Sequence[Expr]) -> float:
    """Return the extra cost of an argument that is unlike those which the tests pass to its parameter."""
    if not recorded or value in recorded:
        return 0
    if all(known.type_name != value.type_name for known in recorded):
        return 6
    known_items = {item_type for known in recorded for item_type in _item_types(known)}
    if known_items and not _item_types(value) <= known_items:
        return 6
    return 0.5 if value.form == "literal" else 0


def _item_types(value: Expr) -> set[str]:
    return {item.type_name for item in value.parts} if value.form in CONTAINER_FORMS.values() else set()


def inner_calls(call: Expr) -> Iterator[Expr]:
    """Yield the calls that its parts make, since one of those may show the difference without the rest."""
    for position, node in positions(call):
        if position and node.form in CALL_FORMS and SELF not in node.parts:
            yield node
        if node.form == "history":
            for count in range(1, len(node.parts)):
                before = node._replace(parts=node.parts[:count]) if count > 1 else node.parts[0]
                yield with_receiver(node.parts[count], before)


def _as_chains(history: Expr, stock: ValueStock) -> Iterator[Expr]:
    """Yield the object with its first step chained on, if that step returns an object of the same class."""
    start, step, *rest = history.parts
    if stock.function_of(step) in stock.fluent.get(history.type_name, ()):
        chained = with_receiver(step, start)._replace(type_name=history.type_name)
        yield history._replace(parts=(chained, *rest)) if rest else chained


def _can_be_dropped(call: Expr, position: Position) -> bool:
    node, parent, index = node_at(call, position), node_at(call, position[:-1]), position[-1]
    is_item = parent.form in CONTAINER_FORMS.values()
    is_step = parent.form == "history" and index > 0
    is_last_field_of_a_date = parent.text.startswith("datetime:") and index == len(parent.parts) - 1
    is_optional = node.form == "keyword" or (node.form == "positional" and node.text.startswith("*"))
    return is_item or is_step or is_last_field_of_a_date or is_optional


def _with_simpler_value(call: Expr, position: Position, stock: ValueStock) -> list[Expr]:
    node = node_at(call, position)
    if node.form in ARGUMENT_FORMS:
        recorded = stock.by_parameter.get((node_at(call, position[:-1]).text, node.text), [])
        return [replace_at(call, (*position, 0), value) for value in recorded[:STOCK_VALUES_TRIED]]
    values: list[Expr] = []
    if node.form == "literal":
        is_field_of_a_date = node_at(call, position[:-2]).text in DATE_CLASSES
        if not is_field_of_a_date and not stock.is_fixed_choice(call, position):
            values += map(literal, scalars.simpler(literal_value(node)))
    elif node.type_name and node.parts:
        contents = [inner for part in node.parts for inner in part.walk() if SELF not in inner.parts]
        values += [inner for inner in contents if inner.type_name == node.type_name]
        values += stock.by_type.get(node.type_name, [])[:STOCK_VALUES_TRIED]
    return [replace_at(call, position, value) for value in values]


def _with_twins_changed_together(call: Expr) -> Iterator[Expr]:
    """Simplify all the copies of a literal at once, since the difference may need them to stay equal."""
    places: dict[Expr, list[Position]] = defaultdict(list)
    for position, node in positions(call):
        if node.form == "literal" and node_at(call, position[:-2]).text not in DATE_CLASSES:
            places[node].append(position)
    for node, copies in places.items():
        for value in scalars.simpler(literal_value(node)) if len(copies) > 1 else ():
            changed = call
            for position in copies:
                changed = replace_at(changed, position, literal(value))
            yield changed


def _with_only_the_indexed_item(call: Expr) -> Iterator[Expr]:
    """Cut a list and an index into it down together, as `f([a, b])[1]` becomes `f([b])[0]`."""
    for position, node in positions(call):
        if node.text != ITEM_OF_A_LIST or node.parts[1].value.type_name != INT:
            continue
        index = literal_value(node.parts[1].value) if node.parts[1].value.form == "literal" else 0
        with_first_index = replace_at(call, (*position, 1, 0), literal(0))
        for place, items in positions(node.parts[0], (*position, 0)):
            if items.form in ("list", "tuple") and 0 < index < len(items.parts):
                yield replace_at(with_first_index, place, items._replace(parts=(items.parts[index],)))


def _round_floats(node: Expr, decimals: int) -> Expr:
    """Round all the floats at once, since the difference may need them to stay equal."""
    if node.form == "literal" and node.type_name == FLOAT:
        return literal(round(literal_value(node), decimals))
    return node._replace(parts=tuple(_round_floats(part, decimals) for part in node.parts))
