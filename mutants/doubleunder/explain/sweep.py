"""The calls that are one plain step from a given one, all of them, where chance would be slow to find each."""

from collections.abc import Iterator, Sequence

from doubleunder.explain.stock import CALLS, Stock, arguments
from doubleunder.explain.vary import at, places, replaced, value_of
from doubleunder_worker.explain.protocol import Expr
from doubleunder_worker.explain.values import literal

ORDINARY = tuple(map(literal, (1, -1, True, False)))
TRIED = 3  # values for an argument that was left out


def with_constants(call: Expr, constants: Sequence[Expr], stock: Stock) -> Iterator[Expr]:
    """With one of the constants, or a whole number beside one, in place of a literal or of a default."""
    numbers = [value_of(each) for each in constants if each.kind == "builtins:int"]
    values = list(
        dict.fromkeys((*constants, *(literal(each + step) for step in (1, -1) for each in numbers)))
    )
    for path, node in places(call):
        owner = at(call, path[:-2])
        is_year = owner.text.startswith("datetime:date") and path[-2:-1] == (0,)
        if node.form == "literal" and owner.text == "decimal:Decimal":
            yield from (replaced(call, path, literal(str(each))) for each in numbers)
        elif node.form == "literal" and not is_year and not stock.is_closed(owner, at(call, path[:-1]).text):
            yield from (replaced(call, path, each) for each in values if each.kind == node.kind)
        elif node.form in CALLS:
            yield from (replaced(call, path, each) for each in _with_one_more(node, values, stock))


def _with_one_more(call: Expr, values: Sequence[Expr], stock: Stock) -> Iterator[Expr]:
    function, given = stock.function(call), {each.text for each in arguments(call)}
    for parameter in function.parameters if function else ():
        is_open = parameter.name not in given and not stock.is_closed(call, parameter.name)
        if is_open and parameter.default and parameter.style == "keyword":
            kinds = {each.kind for each in parameter.options}
            for value in [
                each for each in (*values, *ORDINARY) if each.kind in kinds and each != parameter.default
            ][:TRIED]:
                yield call._replace(parts=(*call.parts, Expr("keyword", parameter.name, (value,))))
