"""Changes a call a little, at random, to look for a difference near a call that reaches the edit."""

import contextlib
import datetime
from collections.abc import Callable, Sequence

from doubleunder.explain import scalars
from doubleunder.explain.invent import CallInventor, NoValueError, can_be_added
from doubleunder.explain.stock import PLAIN_VALUES
from doubleunder.explain.trees import (
    DATE_CLASSES,
    Position,
    after_call,
    literal_value,
    node_at,
    positions,
    replace_at,
)
from doubleunder_worker.explain.expressions import (
    ARGUMENT_FORMS,
    CALL_FORMS,
    CALL_METHOD,
    CONTAINER_FORMS,
    FUNCTION,
    MAX_NODES,
    SELF,
    Expr,
    argument,
    literal,
    with_receiver,
)
from doubleunder_worker.explain.values import ValueEncoder

CHANGES_AT_ONCE = (1, 1, 1, 2, 2, 3)  # one of these is drawn for each variation
MAX_DAYS_MOVED = 10_000
# These reach the code that checks an argument's type.
MISTYPED_VALUES = tuple(
    Expr("mistyped", source) for source in ("None", "'abc'", "1", "1.5", "[]", r"b'\xff'", "object()")
)


class CallVarier:
    def __init__(self, inventor: CallInventor) -> None:
        self._inventor = inventor
        self._stock = inventor.stock
        self._random = inventor.random
        self._chance = inventor.chance
        self._any_of = inventor.any_of
        self._constants = [literal_value(hint) for hint in inventor.hints if hint.form == "literal"]

    def vary(self, call: Expr, objects_inside: Sequence[Expr] = ()) -> Expr:
        """Return the call with up to three changes, or a call of one of the objects inside its result.

        It comes back as it was if no change could be made.
        """
        if objects_inside and self._chance(0.1):
            with contextlib.suppress(NoValueError):
                return self._any_method_call(self._any_of(objects_inside))
        for _ in range(self._random.choice(CHANGES_AT_ONCE)):
            with contextlib.suppress(NoValueError):
                changed = self._add_a_call(call) if self._chance(0.15) else self._change_a_part(call)
                if changed.size() <= MAX_NODES:
                    call = changed
        return call

    def _add_a_call(self, call: Expr) -> Expr:
        """Make one more call, on the same object or with the result, since an edit may show only later."""
        ways = (
            self._calls_on_the_same_object(call)
            + self._calls_with_the_result(call)
            + self._longer_chains(call)
        )
        if not ways:
            return self._change_a_part(call)
        build = self._any_of(ways)
        return build()

    def _calls_on_the_same_object(self, call: Expr) -> list[Callable[[], Expr]]:
        if call.form == "call" or not call.parts or not self._stock.methods.get(call.parts[0].type_name):
            return []
        receiver = call.parts[0]

        def another_call_after() -> Expr:
            return self._any_method_call(after_call(receiver, call))

        def another_call_before() -> Expr:
            return with_receiver(call, after_call(receiver, self._any_method_call(receiver)))

        def the_same_call_twice() -> Expr:
            return with_receiver(call, after_call(receiver, call))

        return [another_call_after, another_call_before, the_same_call_twice]

    def _calls_with_the_result(self, call: Expr) -> list[Callable[[], Expr]]:
        inventor = self._inventor
        ways: list[Callable[[], Expr]] = []
        if call.type_name in self._stock.methods:
            ways.append(lambda: self._any_method_call(call))
        consumers = self._stock.consumers.get(call.type_name)
        if consumers and self._stock.is_subject_type(call.type_name):
            function = inventor.any_function([consumer for consumer, _ in consumers])
            parameter_name = self._any_of([name for consumer, name in consumers if consumer is function])
            ways.append(lambda: inventor.call_of(function, given={parameter_name: call}))
        if call.type_name == FUNCTION:
            passed = argument("positional", "*arguments", inventor.early_one_of(PLAIN_VALUES))
            ways.append(lambda: Expr("method", CALL_METHOD, (call, passed)))
        return ways

    def _longer_chains(self, call: Expr) -> list[Callable[[], Expr]]:
        """Offer to put one more link into a chain, as `a().c()` becomes `a().b().c()`."""
        links = [
            (position, node)
            for position, node in positions(call)
            if position and self._stock.fluent.get(node.type_name)
        ]

        def with_one_more_link() -> Expr:
            position, node = self._any_of(links)
            method = self._inventor.any_function(self._stock.fluent[node.type_name])
            return replace_at(
                call, position, self._inventor.call_of(method, node)._replace(type_name=node.type_name)
            )

        return [with_one_more_link, with_one_more_link] if links else []

    def _any_method_call(self, receiver: Expr) -> Expr:
        method = self._inventor.any_function(self._stock.methods.get(receiver.type_name, ()))
        return self._inventor.call_of(method, receiver)

    def _change_a_part(self, call: Expr) -> Expr:
        position, node = self._any_part(call)
        if node.form in ("self", "definition"):
            return call
        parent = node_at(call, position[:-1])
        if node.form in ARGUMENT_FORMS and parent.form in CALL_FORMS:
            return replace_at(call, position, *self._change_argument(call, parent, node))
        if node.form in ARGUMENT_FORMS:  # of a date or the like, which needs all of its arguments
            position, node = (*position, 0), node.value
        if node.form in CALL_FORMS and (not position or parent.form == "history" or self._chance(0.6)):
            return replace_at(call, position, self._change_call(node))
        if self._stock.is_fixed_choice(call, position):
            return call
        return replace_at(call, position, self._change_value(call, node))

    def _any_part(self, call: Expr) -> tuple[Position, Expr]:
        """Choose a part of the call, by walking down its tree for a random number of levels.

        The walk never ends at a dictionary's key-value pair, since that isn't a value.
        """
        position: Position = ()
        node = call
        while node.parts and node.form != "definition" and (node.form == "pair" or self._chance(0.75)):
            index = self._random.randrange(len(node.parts))
            position, node = (*position, index), node.parts[index]
        return position, node

    def _change_argument(self, whole: Expr, call: Expr, passed: Expr) -> list[Expr]:
        """Return what takes an argument's place: nothing, a mistyped value, a value from nearby, or a new one."""
        roll = self._random.random()
        is_optional = passed.form == "keyword" or passed.text.startswith("*")
        if roll < 0.3 and is_optional:
            return []
        if 0.3 <= roll < 0.38 and call is whole:
            return [passed._replace(parts=(self._any_of(MISTYPED_VALUES),))]
        value = passed.value
        same_type = [
            node
            for node in (*whole.walk(), *self._inventor.hints)
            if node.type_name == value.type_name and node not in (value, whole)
        ]
        if roll < 0.6 and same_type and value.type_name and value.form != "literal":
            # Two arguments that are equal, or nearly so, test a comparison at its boundary.
            twin = self._any_of([node for node in same_type if SELF not in node.parts])
            return [passed._replace(parts=(self._any_of([twin, self._change_a_literal_in(twin)]),))]
        return [self._inventor.substitute_for(call, passed)]

    def _change_call(self, call: Expr) -> Expr:
        """Give the call one more optional argument, or else a whole new set of arguments."""
        function = self._stock.function_of(call)
        if function is None:
            raise NoValueError
        given_names = {passed.text for passed in call.arguments()}
        absent = [
            parameter
            for parameter in function.parameters
            if parameter.name not in given_names or parameter.name.startswith("*")
            if can_be_added(parameter, function)
        ]
        if not absent or self._chance(0.2):
            receiver = call.parts[0] if function.receiver_types else None
            return self._inventor.call_of(function, receiver)._replace(type_name=call.type_name)
        favoured = [parameter for parameter in absent if self._inventor.is_favoured(parameter)]
        added = self._inventor.argument_for(function, self._any_of([*absent, *favoured, *favoured]))
        if added.value.form == "literal" and any(added.value == parameter.default for parameter in absent):
            added = added._replace(parts=(self._change_value(call, added.value),))
        keywords_last = sorted((*call.parts, added), key=lambda part: part.form == "keyword")
        return call._replace(parts=tuple(keywords_last))

    def _change_value(self, whole: Expr, value: Expr) -> Expr:
        """Return another value of the same type, which is usually close to this one, or to another in `whole`."""
        hints = self._inventor.hints
        named = [hint for hint in hints if hint.form == "verbatim" and hint.type_name == value.type_name]
        if named and self._chance(0.2):
            return self._any_of(named)
        if value.text in DATE_CLASSES and self._chance(0.6):
            return self._move_date(self._any_of([node for node in whole.walk() if node.text == value.text]))
        if value.form == "literal":
            others = [
                literal_value(node) for node in whole.walk() if node.form == "literal" and node is not value
            ]
            landmarks = others if others and self._chance(0.3) else self._constants
            return literal(scalars.near(literal_value(value), landmarks, self._random))
        if value.form in (*CONTAINER_FORMS.values(), "history") and value.parts and self._chance(0.8):
            return self._drop_or_repeat_an_item(value)
        return self._inventor.value_of_type(value.type_name)

    def _drop_or_repeat_an_item(self, container: Expr) -> Expr:
        first_index = 1 if container.form == "history" else 0  # the first part of a history builds the object
        index = self._random.randrange(first_index, len(container.parts))
        item = container.parts[index]
        replacements = self._any_of([(), (item, item), (item, self._change_a_literal_in(item))])
        return replace_at(container, (index,), *replacements)

    def _move_date(self, date: Expr) -> Expr:
        """Move a date or a datetime by about as many days as a constant near the edit."""
        distances = [
            number for number in self._constants if type(number) is int and abs(number) < MAX_DAYS_MOVED
        ]
        distance = self._any_of([0, *distances])
        days = self._any_of((distance, -distance)) + self._any_of((-1, 0, 1))
        try:
            year_month_day = [literal_value(field.value) for field in date.parts[:3]]
            moved = datetime.date(*year_month_day) + datetime.timedelta(days)
        except (ValueError, TypeError, OverflowError, SyntaxError) as error:
            raise NoValueError from error
        return date._replace(parts=ValueEncoder().encode(moved).parts + date.parts[3:])

    def _change_a_literal_in(self, value: Expr) -> Expr:
        literals = [(position, node) for position, node in positions(value) if node.form == "literal"]
        position, node = self._any_of(literals or [((), value)])
        return replace_at(value, position, self._change_value(value, node)) if literals else value
