"""Varies a call in every place in turn, since chance would be slow to try them all."""

import itertools
import re
from collections.abc import Iterator, Sequence

from doubleunder.explain import texts
from doubleunder.explain.stock import ValueStock
from doubleunder.explain.trees import DATE_CLASSES, literal_value, node_at, positions, replace_at
from doubleunder_worker.explain.expressions import CALL_FORMS, FLOAT, INT, STR, Expr, argument, literal
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import PublicFunction
from doubleunder_worker.explain.source import COMPARISONS, OPERATORS

STOCK_INSTANCES_COMPARED = 6
MOST_NUMBERS_PAIRED = 6
ORDINARY_VALUES = tuple(map(literal, (1, -1, True, False)))
VALUES_FOR_AN_OPTIONAL_PARAMETER = 3


def with_constants(call: Expr, constants: Sequence[Expr], stock: ValueStock) -> Iterator[Expr]:
    """Yield the call with a constant, or an integer next to one, in place of one literal or one default."""
    integers = [literal_value(constant) for constant in constants if constant.type_name == INT]
    neighbours = [literal(integer + step) for step in (1, -1) for integer in integers]
    values = list(dict.fromkeys((*constants, *neighbours)))
    for position, node in positions(call):
        callee = node_at(call, position[:-2]).text  # if the node is the value of an argument
        is_year = callee in DATE_CLASSES and position[-2:-1] == (0,)
        if node.form in CALL_FORMS:
            replacements = list(_with_one_more_argument(node, values, stock))
        elif node.form != "literal" or is_year or stock.is_fixed_choice(call, position):
            continue
        elif callee == "decimal:Decimal":
            replacements = [literal(str(integer)) for integer in integers]
        else:
            replacements = [value for value in values if value.type_name == node.type_name]
            if node.type_name == STR:
                numbers = [literal_value(value) for value in values if value.type_name == INT]
                replacements += map(literal, texts.with_numbers(literal_value(node), numbers))
        for replacement in replacements:
            yield replace_at(call, position, replacement)


def with_equal_numbers(call: Expr) -> Iterator[Expr]:
    """Yield the call with one of its numbers in place of another, since code often has a boundary where two meet."""
    numbers = [
        (position, node)
        for position, node in positions(call)
        if node.form == "literal" and node.type_name in (INT, FLOAT)
    ]
    for (position, node), (_, other) in itertools.permutations(numbers[:MOST_NUMBERS_PAIRED], 2):
        if node.type_name == other.type_name and node_at(call, position[:-2]).text not in DATE_CLASSES:
            yield replace_at(call, position, other)


def with_edge_cases(call: Expr, stock: ValueStock) -> Iterator[Expr]:
    """Yield the call with a small change to one of its strings, or with one of its lists in reverse order."""
    for position, node in positions(call):
        if node.form == "literal" and node.type_name == STR and not stock.is_fixed_choice(call, position):
            yield from (
                replace_at(call, position, literal(text)) for text in texts.edge_cases(literal_value(node))
            )
        elif node.form in ("list", "tuple", "dict") and len(node.parts) > 1:
            yield replace_at(call, position, node._replace(parts=node.parts[::-1]))


def with_second_instance(value: Expr, favoured_names: frozenset[str], stock: ValueStock) -> Iterator[Expr]:
    """Yield the calls that compare or combine the object with its twin, or with one that differs in one place.

    If some of those methods have favoured names, the others are left out.
    """
    methods = [
        method
        for method in stock.methods.get(value.type_name, ())
        if _takes_a_second_instance(method, value, stock)
    ]
    methods = [method for method in methods if last_name(method.key) in favoured_names] or methods
    one_for_each_builder = {known.text: known for known in reversed(stock.by_type.get(value.type_name, []))}
    known = sorted(one_for_each_builder.values(), key=Expr.size)[:STOCK_INSTANCES_COMPARED]
    for other in itertools.chain([value], _neighbours(value, stock), known) if methods else ():
        for method in methods:
            name = method.parameters[0].name if method.parameters else "other"
            for left, right in ((value, other), (other, value)):
                yield Expr("method", method.key, (left, argument("positional", name, right)))


def _takes_a_second_instance(method: PublicFunction, value: Expr, stock: ValueStock) -> bool:
    name = last_name(method.key)
    if name == "__hash__" or name in COMPARISONS:
        return True
    required = [parameter for parameter in method.parameters if parameter.is_required]
    if method.form != "method" or len(required) != 1 or required[0].form != "positional":
        return False
    is_known_to = (method, required[0].name) in stock.consumers.get(value.type_name, ())
    return is_known_to or (required[0].name == "other" and (name in OPERATORS or not name.startswith("_")))


def _neighbours(value: Expr, stock: ValueStock) -> Iterator[Expr]:
    """Yield the expression with one literal changed a little, or with one more optional argument."""
    for position, node in positions(value):
        if node.form == "literal" and not stock.is_fixed_choice(value, position):
            yield from (replace_at(value, position, literal(near)) for near in _next_to(literal_value(node)))
        elif node.form == "call":
            longer = _with_one_more_argument(node, [literal("a")], stock)
            yield from (replace_at(value, position, call) for call in longer)


def _next_to(scalar: object) -> Iterator[object]:
    if isinstance(scalar, bool):
        yield not scalar
    elif isinstance(scalar, int | float):
        yield scalar + 1
    elif isinstance(scalar, str):
        for number in re.finditer(r"\d{1,9}", scalar):
            yield f"{scalar[: number.start()]}{int(number[0]) + 1}{scalar[number.end() :]}"
        yield from (f"{scalar}a", scalar.swapcase())


def _with_one_more_argument(call: Expr, values: Sequence[Expr], stock: ValueStock) -> Iterator[Expr]:
    function = stock.function_of(call)
    if function is None:
        return
    given_names = {passed.text for passed in call.arguments()}
    for parameter in function.parameters:
        if parameter.name in given_names or parameter.form != "keyword" or parameter.default is None:
            continue
        if stock.has_fixed_choices(call, parameter.name):
            continue
        type_names = {option.type_name for option in parameter.options}
        suitable = [
            value
            for value in (*values, *ORDINARY_VALUES)
            if value.type_name in type_names and value != parameter.default
        ]
        for value in suitable[:VALUES_FOR_AN_OPTIONAL_PARAMETER]:
            yield call._replace(parts=(*call.parts, argument("keyword", parameter.name, value)))
