"""Makes up calls at random, with arguments of the types that tests, annotations and defaults use.

The probabilities here and in `vary` were tuned on released projects. They affect only how soon a witness is found.
"""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import TypeVar

from doubleunder.explain.stock import PLAIN_VALUES, ValueStock
from doubleunder.explain.trees import literal_value, replace_at
from doubleunder_worker.explain.expressions import (
    ARGUMENT_FORMS,
    CALL_FORMS,
    STR,
    Expr,
    argument,
    placeholder,
)
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import PublicFunction, PublicParameter
from doubleunder_worker.explain.source import OPERATORS, missing_operands

T = TypeVar("T")

MAX_DEPTH = 3  # of objects that are made up to be the arguments of others
# A parameter of which nothing is known gets one of these types. The likelier ones are listed twice.
FALLBACK_TYPES = tuple(
    f"builtins:{name}" for name in ("int", "int", "str", "str", "float", "list", "dict", "bool")
)


class NoValueError(Exception):
    """Signals that no value of the wanted type is known, and none can be built."""


class CallInventor:
    def __init__(
        self,
        stock: ValueStock,
        random: Random,
        hints: Sequence[Expr] = (),
        favoured_names: frozenset[str] = frozenset(),
    ) -> None:
        """Set up the inventor.

        It tries the values in `hints`, and the functions and parameters in `favoured_names`, more often than others.
        """
        self.stock = stock
        self.random = random
        self.hints = hints
        self.favoured_names = favoured_names

    def invent(self, function: PublicFunction) -> Expr | None:
        """Make up a call of the function, or return None if no arguments can be found for it."""
        with contextlib.suppress(NoValueError):
            return self.call_of(function)
        return None

    def repair(self, call: Expr) -> Expr | None:
        """Replace the receiver and the arguments that can't be written as source, or return None if we can't."""
        with contextlib.suppress(NoValueError):
            for index, part in enumerate(call.parts):
                if not part.is_writable():
                    call = replace_at(
                        call, (index,), self._repaired_inside(part) or self.substitute_for(call, part)
                    )
            return call
        return None

    def _repaired_inside(self, part: Expr) -> Expr | None:
        """Repair the calls that build a receiver or an argument, to keep the rest of what the test did to it."""
        if part.is_writable():
            return part
        if part.form in CALL_FORMS:
            return self.repair(part)
        if part.form not in ("history", *ARGUMENT_FORMS):
            return None
        repaired = tuple(filter(None, map(self._repaired_inside, part.parts)))
        return part._replace(parts=repaired) if len(repaired) == len(part.parts) else None

    def uses_of(self, value: Expr) -> Iterator[Expr]:
        """Yield a call of each function that takes such a value, and then a call of each of its methods."""
        if self.stock.is_subject_type(value.type_name):
            for function, name in self.stock.consumers.get(value.type_name, ()):
                with contextlib.suppress(NoValueError):
                    yield self.call_of(function, depth=1, given={name: value})
        for method in self.stock.methods.get(value.type_name, ()):
            with contextlib.suppress(NoValueError):
                yield self.call_of(method, value, depth=1)

    def on_every_receiver(self, method: PublicFunction) -> Iterator[Expr]:
        """Yield a call of the method on each known object that has it."""
        receivers = (
            value for type_name in method.receiver_types for value in self.stock.by_type.get(type_name, ())
        )
        for receiver in dict.fromkeys(receivers):
            with contextlib.suppress(NoValueError):
                yield self.call_of(method, receiver, depth=1)

    # The methods below raise NoValueError when they find nothing.

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def any_of(self, values: Sequence[T]) -> T:
        if not values:
            raise NoValueError
        return self.random.choice(values)

    def early_one_of(self, values: Sequence[T]) -> T:
        """Choose a value, with a bias towards the first ones, which in the stock are the smallest."""
        if not values:
            raise NoValueError
        return values[int(len(values) * self.random.random() ** 1.5)]

    def any_function(self, functions: Sequence[PublicFunction]) -> PublicFunction:
        favoured = [function for function in functions if last_name(function.key) in self.favoured_names]
        return self.any_of(favoured if favoured and self.chance(0.4) else functions)

    def is_favoured(self, parameter: PublicParameter) -> bool:
        return parameter.name.strip("*") in self.favoured_names

    def call_of(
        self,
        function: PublicFunction,
        receiver: Expr | None = None,
        *,
        depth: int = 0,
        given: Mapping[str, Expr] | None = None,
    ) -> Expr:
        """Make up a call. `given` has arguments that are settled. Only a call at depth 0 gets optional ones."""
        parts = []
        if function.receiver_types:
            receiver = receiver or self.value_of_type(self.any_of(function.receiver_types), depth)
            parts.append(receiver)
        for parameter in function.parameters:
            if given and parameter.name in given:
                parts.append(argument(parameter.form, parameter.name, given[parameter.name]))
            elif parameter.is_required or self._wants_optional(parameter, function, depth):
                parts.append(self.argument_for(function, parameter, receiver, depth))
        call = Expr(function.form, function.key, tuple(parts))
        # A special method that takes `*args` still needs its operands.
        operands = [
            argument("positional", "*args", self._fill_in(placeholder(), "", depth))
            for _ in range(missing_operands(call))
        ]
        return call._replace(parts=(*call.parts, *operands))

    def argument_for(
        self,
        function: PublicFunction,
        parameter: PublicParameter,
        receiver: Expr | None = None,
        depth: int = 0,
    ) -> Expr:
        if parameter.name.startswith("**"):
            return self._extra_keyword()
        return argument(parameter.form, parameter.name, self._value_for(function, parameter, receiver, depth))

    def value_of_type(self, type_name: str, depth: int = 0) -> Expr:
        """Choose a hint or a known value of the type, or else make up a call of one of its constructors."""
        hints = [hint for hint in self.hints if hint.type_name == type_name]
        if hints and self.chance(0.3):
            return self.early_one_of(hints)
        if type_name in self.stock.by_type or depth >= MAX_DEPTH:
            return self.early_one_of(self.stock.by_type.get(type_name, []))
        constructor = self.any_of(self.stock.constructors.get(type_name, []))
        return self.call_of(constructor, depth=depth + 1)._replace(type_name=type_name)

    def substitute_for(self, call: Expr, part: Expr) -> Expr:
        """Choose another receiver or argument, to take the place of this part of the call."""
        function = self.stock.function_of(call)
        if part.form not in ARGUMENT_FORMS:
            if function is None or part.type_name in self.stock.by_type:
                return self.value_of_type(part.type_name)
            return self.value_of_type(self.any_of(function.receiver_types))
        if function is not None:
            for parameter in function.parameters:
                if parameter.name == part.text:
                    return part._replace(parts=(self.argument_for(function, parameter).value,))
        recorded = self.stock.by_parameter.get((call.text, part.text))
        value = self.early_one_of(recorded) if recorded else self.value_of_type(part.value.type_name)
        return part._replace(parts=(value,))

    def _wants_optional(self, parameter: PublicParameter, function: PublicFunction, depth: int) -> bool:
        probability = 0.4 if self.is_favoured(parameter) else 0.15
        return self.chance(0 if depth else probability) and can_be_added(parameter, function)

    def _extra_keyword(self) -> Expr:
        """Make up an argument for `**kwargs`, named after a string near the edit."""
        texts = [
            literal_value(hint) for hint in self.hints if hint.form == "literal" and hint.type_name == STR
        ]
        name = self.any_of([text for text in texts if text.isidentifier()] + ["extra"])
        return argument("keyword", name, self.early_one_of(self.stock.by_name.get(name) or PLAIN_VALUES))

    def _value_for(
        self, function: PublicFunction, parameter: PublicParameter, receiver: Expr | None, depth: int
    ) -> Expr:
        """Choose a value from the best evidence that there is of what the parameter takes."""
        recorded = self.stock.by_parameter.get((function.key, parameter.name), [])
        if recorded and (not parameter.options or self.chance(0.6)):
            return self.early_one_of(recorded)
        if parameter.guesses and not recorded and self.chance(0.7):
            return self._fill_in(self.any_of(parameter.guesses), parameter.name, depth)
        if parameter.options:
            return self._fill_in(self.any_of(parameter.options), parameter.name, depth)
        if receiver and last_name(function.key) in OPERATORS and self.chance(0.5):
            return self.value_of_type(receiver.type_name, depth)
        if parameter.name not in self.stock.by_name and self.chance(0.5):
            # It may be like the function's other parameters, as `end` is like `start`.
            keys = [(function.key, sibling.name) for sibling in function.parameters]
            if sibling_values := [value for key in keys for value in self.stock.by_parameter.get(key, ())]:
                return self.early_one_of(sibling_values)
        return self._fill_in(placeholder(), parameter.name, depth)

    def _fill_in(self, option: Expr, parameter_name: str, depth: int) -> Expr:
        """Replace the placeholders in an option, preferably with what parameters of the same name were given."""
        if option.form != "placeholder":
            return option._replace(parts=tuple(self._fill_in(part, "", depth) for part in option.parts))
        same_name = self.stock.by_name.get(parameter_name, ())
        suitable = [value for value in same_name if option.type_name in ("", value.type_name)]
        if suitable and (not option.type_name or self.chance(0.6)):
            return self.early_one_of(suitable)
        return self.value_of_type(option.type_name or self.any_of(FALLBACK_TYPES), depth)


def can_be_added(parameter: PublicParameter, function: PublicFunction) -> bool:
    """Tell whether an optional argument can be passed alone. A positional one might fill an earlier parameter."""
    earlier_parameters = function.parameters[: function.parameters.index(parameter)]
    return parameter.form == "keyword" or all(earlier.is_required for earlier in earlier_parameters)
