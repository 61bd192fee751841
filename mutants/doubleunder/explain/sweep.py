"""Puts the edit's own constants into a call, in every place in turn, since chance would be slow to try them all."""

from collections.abc import Iterator, Sequence

from doubleunder.explain.stock import ValueStock
from doubleunder.explain.trees import DATE_CLASSES, literal_value, node_at, positions, replace_at
from doubleunder_worker.explain.expressions import CALL_FORMS, INT, Expr, argument, literal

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
        for replacement in replacements:
            yield replace_at(call, position, replacement)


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
