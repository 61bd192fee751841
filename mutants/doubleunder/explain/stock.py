"""Holds the values that made-up calls are built from: the tests' own, the subject's constants, and a few plain ones."""

import datetime
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID

from doubleunder.explain.texts import WORD_OR_SIGN
from doubleunder.explain.trees import Position, is_usable, literal_value, node_at
from doubleunder_worker.explain.expressions import CALL_FORMS, FLOAT, FUNCTION, STR, Expr
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import PublicConstant, PublicFunction, PublicInterface
from doubleunder_worker.explain.values import ValueEncoder

VALUES_KEPT = 60  # for each parameter, each parameter name and each type
TEXTS_SAMPLED = 6
LONGEST_FAMILIAR_TEXT = 14  # characters; a longer value is worth shrinking, though a test uses it
LONGEST_CHOSEN_FLOAT = 7  # characters; a longer one was computed, and means nothing to a reader

_MOMENT = datetime.datetime(2024, 3, 15, 10, 30)
_PLAIN_OBJECTS: tuple[object, ...] = (
    1, 2, 0, 3, 10, -1, 100,
    1.0, 0.5, 0.0, 2.5, -1.5,
    True, False, None,
    "abc", "a", "", "Hello, world", "café", "12", b"abc", b"",
    [1, 2, 3], ["a", "b"], [], (1, 2), (), {"a": 1}, {}, {1, 2}, set(),
    _MOMENT, _MOMENT.replace(tzinfo=datetime.UTC), _MOMENT.date(), datetime.date(2023, 1, 31), _MOMENT.time(),
    datetime.timedelta(days=1), datetime.timedelta(hours=1, minutes=30), datetime.timedelta(),
    Decimal("1.5"), Decimal("10"), Fraction(1, 2), UUID(int=1), Path("notes.txt"), datetime.UTC, 1 + 2j,
)  # fmt: skip
_PLAIN_FUNCTIONS = ("lambda value: value", "lambda *args, **kwargs: (args, kwargs)", "lambda: 1")
PLAIN_VALUES = (
    *map(ValueEncoder().encode, _PLAIN_OBJECTS),
    *(Expr("verbatim", source, type_name=FUNCTION) for source in _PLAIN_FUNCTIONS),
)


def sample(values: Iterable[Expr], count: int) -> list[Expr]:
    """Choose about `count` values, smallest first: half are the smallest of all, and half are spread over the rest."""
    ordered = sorted(dict.fromkeys(values), key=Expr.size)
    smallest, rest = ordered[: count // 2], ordered[count // 2 :]
    step = math.ceil(len(rest) / (count - count // 2))
    return smallest + rest[:: max(1, step)]


class ValueStock:
    """Looks up known values by parameter, by name and by type, and the public functions that deal in each type."""

    def __init__(self, interface: PublicInterface, calls: Iterable[Expr], rejected: Collection[Expr]) -> None:
        """Take the values out of the recorded calls. A `rejected` call always raised, so its arguments are bad ones."""
        self.interface = interface
        self._functions = {(function.form, function.key): function for function in interface.functions}
        nodes = list(dict.fromkeys(node for call in calls for node in call.walk()))

        by_parameter, by_name = _arguments_of([node for node in nodes if node not in rejected], interface)
        self.by_parameter = {key: sample(values, VALUES_KEPT) for key, values in by_parameter.items()}
        self.by_name = {name: sample(values, VALUES_KEPT) for name, values in by_name.items()}
        self.by_type: dict[str, list[Expr]] = {}
        self.add([*PLAIN_VALUES, *(node for node in nodes if node.type_name and is_usable(node))])
        self.add(constant.value for constant in interface.constants if is_usable(constant.value))
        # A reader of the tests has met these literals, so a witness that uses them is easy to follow.
        self.familiar = frozenset(filter(_is_chosen_literal, (*nodes, *PLAIN_VALUES)))
        strings = [literal_value(node) for node in nodes if node.form == "literal" and node.type_name == STR]
        counts = Counter(token for text in strings for token in WORD_OR_SIGN.findall(text))
        self.common_tokens = [token for token, _ in counts.most_common(VALUES_KEPT)]  # in the tests' strings

        data = [constant for constant in interface.constants if constant.value != constant.reference]
        texts = {constant.value for constant in data if constant.value.type_name == STR}
        self._data_references = {constant.reference for constant in data}
        self._names_given_constants = {
            name for name, values in by_name.items() if not texts.isdisjoint(values)
        }

        self.methods: dict[str, list[PublicFunction]] = defaultdict(list)  # by the receiver's type
        self.constructors: dict[str, list[PublicFunction]] = defaultdict(list)  # of a type and its subclasses
        self.fluent: dict[str, list[PublicFunction]] = defaultdict(
            list
        )  # methods that return their receiver's type
        self.consumers: dict[str, list[tuple[PublicFunction, str]]] = defaultdict(list)  # with the parameter
        for function in interface.functions:
            self._index(function)

    def add(self, values: Iterable[Expr]) -> None:
        """Offer these values wherever their type, or a base of it, is wanted."""
        new: dict[str, list[Expr]] = defaultdict(list)
        for value in values:
            for type_name in self._with_bases(value.type_name):
                new[type_name].append(value)
        for type_name, more in new.items():
            self.by_type[type_name] = sample([*self.by_type.get(type_name, ()), *more], VALUES_KEPT)

    def note_result_type(self, call: Expr) -> None:
        """Learn from a call that has been run whether its method can be a link in a chain."""
        method = self.function_of(call)
        is_fluent = method and method.receiver_types and call.parts[0].type_name == call.type_name
        if method and is_fluent and method not in self.fluent[call.type_name]:
            self.fluent[call.type_name].append(method)

    def function_of(self, call: Expr) -> PublicFunction | None:
        return self._functions.get((call.form, call.text))

    def is_subject_type(self, type_name: str) -> bool:
        return type_name in self.interface.bases

    def passes_constants_sensibly(self, call: Expr) -> bool:
        """Tell whether the call passes a constant by name only to parameters that the tests give constants to.

        Otherwise any function that returns its argument would be a witness for every edit of every constant.
        """
        if not self._data_references:
            return True
        return all(
            node.text in self._names_given_constants
            for node in call.walk()
            if any(part.form == "verbatim" and part in self._data_references for part in node.parts)
        )

    def texts_passed_to(self, function_names: Collection[str]) -> list[Expr]:
        """Return a sample of the strings that the functions with these names were given."""
        texts = [
            value
            for (key, _), values in self.by_parameter.items()
            if last_name(key) in function_names
            for value in values
            if value.form == "literal" and value.type_name == STR
        ]
        return sample(texts, TEXTS_SAMPLED)

    def has_fixed_choices(self, call: Expr, parameter_name: str) -> bool:
        """Tell whether the parameter's annotation lists every value that it may have, as `Literal` does."""
        function = self.function_of(call)
        if function is None:
            return False
        for parameter in function.parameters:
            if parameter.name == parameter_name and parameter.options:
                return all(option.form == "literal" for option in parameter.options)
        return False

    def is_fixed_choice(self, tree: Expr, position: Position) -> bool:
        """Tell whether the node at that position is the value of a parameter that has fixed choices."""
        return self.has_fixed_choices(node_at(tree, position[:-2]), node_at(tree, position[:-1]).text)

    def _index(self, function: PublicFunction) -> None:
        for type_name in function.receiver_types:
            self.methods[type_name].append(function)
        if function.constructs:
            for type_name in self._with_bases(function.constructs):
                self.constructors[type_name].append(function)
        for parameter in function.parameters:
            values = (*parameter.options, *self.by_parameter.get((function.key, parameter.name), ()))
            for type_name in dict.fromkeys(value.type_name for value in values):
                self.consumers[type_name].append((function, parameter.name))

    def _with_bases(self, type_name: str) -> tuple[str, ...]:
        return type_name, *self.interface.bases.get(type_name, ())


def as_argument(constant: PublicConstant) -> Expr | None:
    """Return a constant as a caller would pass it: a string, such as a format, by name, and other data by value."""
    chosen = constant.reference if constant.value.type_name == STR else constant.value
    return chosen if is_usable(chosen) else None


def _arguments_of(
    nodes: Iterable[Expr], interface: PublicInterface
) -> tuple[dict[tuple[str, str], list[Expr]], dict[str, list[Expr]]]:
    """Group the calls' arguments by function and parameter, and by the parameter's name alone, with the defaults."""
    by_parameter: dict[tuple[str, str], list[Expr]] = defaultdict(list)
    by_name: dict[str, list[Expr]] = defaultdict(list)
    for node in nodes:
        if node.form in CALL_FORMS:
            for argument in filter(is_usable, node.arguments()):
                by_parameter[node.text, argument.text].append(argument.value)
                by_name[argument.text].append(argument.value)
    for function in interface.functions:
        for parameter in function.parameters:
            default = parameter.default
            if default and default.form == "literal" and default.text != "None":
                by_name[parameter.name].append(default)
    return by_parameter, by_name


def _is_chosen_literal(node: Expr) -> bool:
    longest = LONGEST_CHOSEN_FLOAT if node.type_name == FLOAT else LONGEST_FAMILIAR_TEXT
    is_only_signs = len(node.text) > len("'&'") and not any(map(str.isalnum, node.text))
    return node.form == "literal" and len(node.text) <= longest and not is_only_signs
