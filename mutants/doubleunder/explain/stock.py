"""The values that made-up calls are built from: the tests' own, the project's constants, and a few plain ones."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID

from doubleunder_worker.explain.names import is_public
from doubleunder_worker.explain.protocol import Constant, Expr, Function, Interface
from doubleunder_worker.explain.source import MENTION, OPERATORS, name_of
from doubleunder_worker.explain.values import Encoder, size

SAMPLE = 6
KEPT = 60  # values for each parameter, name and kind
FLOAT, SHORT_FLOAT = "builtins:float", 7  # a longer one was worked out, and nobody chose it
CALLS = ("call", "method", "property", "setter")
ARGUMENTS = ("positional", "keyword")
_DAY = datetime.datetime(2024, 3, 15, 10, 30)
_PLAIN: tuple[object, ...] = (
    *(1, 2, 0, 3, 10, -1, 100, 1.0, 0.5, 0.0, 2.5, -1.5, True, False, None, "abc", "a", "", "Hello, world"),
    *("café", "12", b"abc", b"", [1, 2, 3], ["a", "b"], [], (1, 2), (), {"a": 1}, {}, {1, 2}, set()),
    *(_DAY, _DAY.replace(tzinfo=datetime.UTC), _DAY.date(), datetime.date(2023, 1, 31), _DAY.time()),
    *(datetime.timedelta(days=1), datetime.timedelta(hours=1, minutes=30), datetime.timedelta()),
    *(Decimal("1.5"), Decimal("10"), Fraction(1, 2), UUID(int=1), Path("notes.txt"), datetime.UTC, 1 + 2j),
)
PLAIN = (
    *map(Encoder().encode, _PLAIN),
    Expr("name", "lambda value: value", kind="builtins:function"),
    Expr("name", "lambda *args, **kwargs: (args, kwargs)", kind="builtins:function"),
    Expr("name", "lambda: 1", kind="builtins:function"),
)


def is_writable(value: Expr) -> bool:
    return all(each.form != "opaque" for each in value.walk())


def is_usable(value: Expr) -> bool:
    """Whether it can be written with public names alone."""
    return all(map(_is_usable, value.walk()))


def _is_usable(node: Expr) -> bool:
    if node.form in ("method", "property", "setter"):
        name = name_of(node.text)
        return not name.startswith("_") or name in OPERATORS or name == "__call__"
    if node.form in ("name", "definition"):
        return all(map(is_public, MENTION.findall(node.text)))
    return is_public(node.text) if node.form == "call" else node.form != "opaque"


def arguments(call: Expr) -> Iterator[Expr]:
    return (part for part in call.parts if part.form in ARGUMENTS)


def spread(values: list[Expr], count: int) -> list[Expr]:
    """The smallest, and an even sample of the rest, smallest first."""
    ordered = sorted(dict.fromkeys(values), key=size)
    first, rest = ordered[: count // 2], ordered[count // 2 :]
    return first + rest[:: max(1, -(-len(rest) // (count - count // 2)))]


class Stock:
    def __init__(
        self, interface: Interface, made: Collection[Expr], inner: Iterable[Expr], refused: Collection[Expr]
    ) -> None:
        """The tests `made` some calls, of which the `refused` raised, and the project made the `inner` ones."""
        self.interface = interface
        self.functions = {(each.form, each.key): each for each in interface.functions}
        self.members: dict[str, list[Function]] = defaultdict(list)  # by the kind of object
        self.constructors: dict[str, list[Function]] = defaultdict(list)
        for function in interface.functions:
            for owner in function.owners:
                self.members[owner].append(function)
            for kind in self.kinds(function.builds) if function.builds else ():
                self.constructors[kind].append(function)
        by_parameter: dict[tuple[str, str], list[Expr]] = defaultdict(list)
        by_name: dict[str, list[Expr]] = defaultdict(list)
        nodes = list(dict.fromkeys(node for call in (*made, *inner) for node in call.walk()))
        for node in (each for each in nodes if each.form in CALLS and each not in refused):
            for argument in filter(is_usable, arguments(node)):
                by_parameter[node.text, argument.text].append(argument.parts[0])
                by_name[argument.text].append(argument.parts[0])
        for function in interface.functions:
            for each in function.parameters:
                by_name[each.name] += (
                    [each.default]
                    if each.default and each.default.form == "literal" and each.default.text != "None"
                    else []
                )
        data = [each for each in interface.constants if each.value != each.reference]
        self._data = {each.reference for each in data}
        texts = {each.value for each in data if each.value.kind == "builtins:str"}
        self._takes_constants = {name for name, values in by_name.items() if not texts.isdisjoint(values)}
        self.by_parameter = {key: spread(values, KEPT) for key, values in by_parameter.items()}
        self.by_name = {key: spread(values, KEPT) for key, values in by_name.items() if values}
        literals = (node for node in (*nodes, *PLAIN) if node.form == "literal")
        self.familiar = frozenset(
            each for each in literals if each.kind != FLOAT or len(each.text) <= SHORT_FLOAT
        )
        self.by_kind: dict[str, list[Expr]] = {}
        self.add([*PLAIN, *(node for node in nodes if node.kind and is_usable(node))])
        self.add(each.value for each in interface.constants if is_usable(each.value))
        self.takers: dict[str, list[tuple[Function, str]]] = defaultdict(list)  # by the kind of argument
        for function in interface.functions:
            for parameter in function.parameters:
                known = (*parameter.options, *self.by_parameter.get((function.key, parameter.name), ()))
                for kind in dict.fromkeys(each.kind for each in known):
                    self.takers[kind].append((function, parameter.name))

    def add(self, values: Iterable[Expr]) -> None:
        grouped: dict[str, list[Expr]] = defaultdict(list)
        for value in values:
            for kind in self.kinds(value.kind):
                grouped[kind].append(value)
        for kind, more in grouped.items():
            self.by_kind[kind] = spread([*self.by_kind.get(kind, ()), *more], KEPT)

    def as_argument(self, constant: Constant) -> Expr | None:
        """Text may go by its name, as a format does. Any other data goes by its value."""
        chosen = constant.reference if constant.value.kind == "builtins:str" else constant.value
        return chosen if is_usable(chosen) else None

    def has_constants_in_place(self, call: Expr) -> bool:
        """Only where one is known to be passed. Otherwise any function that echoes it would expose its edits."""
        return not self._data or all(
            node.text in self._takes_constants
            for node in call.walk()
            if not self._data.isdisjoint(each for each in node.parts if each.form == "name")
        )

    def passed_to(self, names: Collection[str]) -> list[Expr]:
        """A sample of the text that the functions with these names are known to be given."""
        known = (values for (key, _), values in self.by_parameter.items() if name_of(key) in names)
        return spread(
            [
                each
                for values in known
                for each in values
                if each.kind == "builtins:str" and each.form == "literal"
            ],
            SAMPLE,
        )

    def kinds(self, kind: str) -> tuple[str, ...]:
        return kind, *self.interface.bases.get(kind, ())

    def function(self, call: Expr) -> Function | None:
        return self.functions.get((call.form, call.text))

    def is_closed(self, call: Expr, name: str) -> bool:
        """Whether an annotation lists every value that this parameter may have."""
        function = self.function(call)
        options = [
            one
            for each in (function.parameters if function else ())
            if each.name == name
            for one in each.options
        ]
        return bool(options) and all(each.form == "literal" for each in options)
