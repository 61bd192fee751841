"""Makes up calls, and calls near a given one, with arguments of the types that tests and annotations use."""

import ast
import contextlib
import datetime
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any, TypeVar

from doubleunder.explain import scalars
from doubleunder.explain.stock import ARGUMENTS, CALLS, PLAIN, Stock, arguments
from doubleunder_worker.explain.protocol import CALL, SELF, Expr, Function, Parameter
from doubleunder_worker.explain.source import INFIX, name_of
from doubleunder_worker.explain.values import MAX_NODES, Encoder, literal, size

MAX_DEPTH = 3  # of objects made up to be another's arguments
MAX_STEPS = 6
DATES = ("datetime:date", "datetime:datetime")
MISFITS = tuple(Expr("misfit", text) for text in ("None", "'abc'", "1", "1.5", "[]", r"b'\xff'", "object()"))
GUESSES = tuple(f"builtins:{name}" for name in ("int", "int", "str", "str", "float", "list", "dict", "bool"))
Path = tuple[int, ...]
T = TypeVar("T")


class _NoValueError(Exception):
    """Nothing of the kind is known, or can be built."""


@lru_cache(maxsize=10_000)
def value_of(node: Expr) -> Any:
    """Of a literal."""
    return ast.literal_eval(node.text)


def places(node: Expr, path: Path = ()) -> Iterator[tuple[Path, Expr]]:
    yield path, node
    for number, part in enumerate(node.parts if node.form != "definition" else ()):
        yield from places(part, (*path, number))


def at(node: Expr, path: Path) -> Expr:
    return at(node.parts[path[0]], path[1:]) if path else node


def replaced(node: Expr, path: Path, *new: Expr) -> Expr:
    """With none, one or several in place of the part at `path`."""
    if not path:
        return new[0]
    inner = new if len(path) == 1 else (replaced(node.parts[path[0]], path[1:], *new),)
    parts = (*node.parts[: path[0]], *inner, *node.parts[path[0] + 1 :])
    return parts[0] if node.form == "after" and len(parts) == 1 else node._replace(parts=parts)


def after(receiver: Expr, call: Expr) -> Expr:
    """The object once `call`, one of its methods, has been made on it."""
    earlier = receiver.parts if receiver.form == "after" else (receiver,)
    step = call._replace(parts=(SELF, *call.parts[1:]), kind="")
    return Expr("after", "", (*earlier[:MAX_STEPS], step), receiver.kind)


class Variations:
    def __init__(
        self, stock: Stock, random: Random, hints: Sequence[Expr] = (), words: frozenset[str] = frozenset()
    ) -> None:
        """The `hints` are values, and the `words` parameters and functions, that are worth more tries."""
        self.stock, self.random, self.hints, self.words = stock, random, hints, words
        self._constants = [value_of(each) for each in hints if each.form == "literal"]

    def made_up(self, function: Function) -> Expr | None:
        with contextlib.suppress(_NoValueError):
            return self._call(function, 0)
        return None

    def repaired(self, call: Expr) -> Expr | None:
        """With other values for the arguments that can't be written."""
        with contextlib.suppress(_NoValueError):
            for number, part in enumerate(call.parts):
                if any(each.form == "opaque" for each in part.walk()):
                    call = replaced(call, (number,), self._substitute(call, part))
            return call
        return None

    def varied(self, call: Expr) -> Expr:
        """It may come back unchanged."""
        for _ in range(self.random.choice((1, 1, 1, 2, 2, 3))):
            with contextlib.suppress(_NoValueError):
                changed = self._followed(call) if self.random.random() < 0.15 else self._changed(call)
                call = changed if size(changed) <= MAX_NODES else call
        return call

    def uses(self, call: Expr) -> Iterator[Expr]:
        """A call of each function that takes its result, and of each of the result's methods."""
        takers = self.stock.takers.get(call.kind, ()) if call.kind in self.stock.interface.bases else ()
        for function, name in (*takers, *((each, "") for each in self.stock.members.get(call.kind, ()))):
            with contextlib.suppress(_NoValueError):
                yield self._call(function, 1, None, **{name: call}) if name else self._call(function, 1, call)

    def _pick(self, values: Sequence[T]) -> T:
        """The first are the likeliest."""
        if not values:
            raise _NoValueError
        return values[int(len(values) * self.random.random() ** 1.5)]

    def _any(self, values: Sequence[T]) -> T:
        if not values:
            raise _NoValueError
        return self.random.choice(values)

    def _function(self, functions: Sequence[Function]) -> Function:
        named = [each for each in functions if name_of(each.key) in self.words]
        return self._any(named if named and self.random.random() < 0.4 else functions)

    def _call(self, function: Function, depth: int, receiver: Expr | None = None, **given: Expr) -> Expr:
        parts = [receiver or self._of_kind(self._any(function.owners), depth)] if function.owners else []
        for each in function.parameters:
            chance = 0 if depth else 0.4 if each.name.strip("*") in self.words else 0.15
            if each.name in given:
                parts.append(Expr(each.style, each.name, (given[each.name],)))
            elif each.is_required or (self.random.random() < chance and _can_add(each, function)):
                parts.append(self._argument(function, each, depth, parts[0] if function.owners else None))
        return Expr(function.form, function.key, tuple(parts))

    def _argument(self, function: Function, parameter: Parameter, depth: int, receiver: Expr | None) -> Expr:
        if parameter.name.startswith("**"):
            names = [
                value_of(each)
                for each in self.hints
                if each.kind == "builtins:str" and each.form == "literal"
            ]
            name = self._any([each for each in names if each.isidentifier()] + ["extra"])
            return Expr("keyword", name, (self._pick(self.stock.by_name.get(name) or PLAIN),))
        seen = self.stock.by_parameter.get((function.key, parameter.name), [])
        if seen and (not parameter.options or self.random.random() < 0.6):
            value = self._pick(seen)
        elif parameter.guesses and not seen and self.random.random() < 0.7:
            value = self._filled(self._any(parameter.guesses), parameter.name, depth)
        elif parameter.options:
            value = self._filled(self._any(parameter.options), parameter.name, depth)
        elif receiver and name_of(function.key) in INFIX and self.random.random() < 0.5:
            value = self._of_kind(receiver.kind, depth)
        elif parameter.name not in self.stock.by_name and (beside := self._beside(function)):
            value = self._pick(beside)
        else:
            value = self._filled(Expr("wanted"), parameter.name, depth)
        return Expr(parameter.style, parameter.name, (value,))

    def _beside(self, function: Function) -> list[Expr]:
        """Half of the time, what its other parameters take, as `end` may be like `start`."""
        known = (self.stock.by_parameter.get((function.key, each.name), ()) for each in function.parameters)
        return [value for values in known for value in values] if self.random.random() < 0.5 else []

    def _filled(self, option: Expr, name: str, depth: int) -> Expr:
        if option.form != "wanted":
            return option._replace(parts=tuple(self._filled(each, "", depth) for each in option.parts))
        namesakes = [each for each in self.stock.by_name.get(name, ()) if option.kind in ("", each.kind)]
        if namesakes and (not option.kind or self.random.random() < 0.6):
            return self._pick(namesakes)
        return self._of_kind(option.kind or self._any(GUESSES), depth)

    def _of_kind(self, kind: str, depth: int) -> Expr:
        hinted = [each for each in self.hints if each.kind == kind]
        if hinted and self.random.random() < 0.3:
            return self._pick(hinted)
        if kind in self.stock.by_kind or depth >= MAX_DEPTH:
            return self._pick(self.stock.by_kind.get(kind, []))
        return self._call(self._any(self.stock.constructors.get(kind, [])), depth + 1)._replace(kind=kind)

    def _substitute(self, call: Expr, part: Expr) -> Expr:
        function = self.stock.function(call)
        if part.form not in ARGUMENTS:
            return self._of_kind(
                part.kind if part.kind in self.stock.by_kind or not function else self._any(function.owners),
                0,
            )
        for parameter in function.parameters if function else ():
            if function and parameter.name == part.text:
                return part._replace(parts=self._argument(function, parameter, 0, None).parts)
        seen = self.stock.by_parameter.get((call.text, part.text))
        return part._replace(parts=(self._pick(seen) if seen else self._of_kind(part.parts[0].kind, 0),))

    def _followed(self, call: Expr) -> Expr:
        """Goes on from the call: with its object, or with its result."""
        ways: list[Callable[[], Expr]] = []
        if call.form != "call" and call.parts and (members := self.stock.members.get(call.parts[0].kind)):
            receiver = call.parts[0]
            ways += [
                lambda: self._call(self._function(members), 0, after(receiver, call)),
                lambda: replaced(
                    call, (0,), after(receiver, self._call(self._function(members), 0, receiver))
                ),
                lambda: replaced(call, (0,), after(receiver, call)),
            ]
        if call.kind in self.stock.members:
            ways.append(lambda: self._call(self._function(self.stock.members[call.kind]), 0, call))
        if call.kind in self.stock.interface.bases and (takers := self.stock.takers.get(call.kind)):
            function = self._function([each for each, _ in takers])
            name = self._any([name for each, name in takers if each is function])
            ways.append(lambda: self._call(function, 0, None, **{name: call}))
        if call.kind == "builtins:function":
            given = Expr("positional", "*arguments", (self._pick(PLAIN),))
            ways.append(lambda: Expr("method", CALL, (call, given)))
        return self._any(ways)() if ways else self._changed(call)

    def _changed(self, call: Expr) -> Expr:
        path: Path = ()
        node = call
        while (
            node.parts and node.form != "definition" and (node.form == "pair" or self.random.random() < 0.75)
        ):
            path = (*path, self.random.randrange(len(node.parts)))
            node = node.parts[path[-1]]
        if node.form in ("self", "definition"):
            return call
        parent = at(call, path[:-1])
        if node.form in ARGUMENTS and parent.form in CALLS:
            return replaced(call, path, *self._other_argument(call, parent, node))
        if node.form in ARGUMENTS:
            path, node = (*path, 0), node.parts[0]
        if node.form in CALLS and (not path or parent.form == "after" or self.random.random() < 0.6):
            return replaced(call, path, self._other_call(node))
        if self.stock.is_closed(at(call, path[:-2]), at(call, path[:-1]).text):
            return call
        return replaced(call, path, self._other_value(call, node))

    def _other_argument(self, whole: Expr, call: Expr, argument: Expr) -> list[Expr]:
        chance, value = self.random.random(), argument.parts[0]
        if chance < 0.3 and (argument.form == "keyword" or argument.text.startswith("*")):
            return []
        if 0.3 <= chance < 0.38 and call is whole:
            return [argument._replace(parts=(self._any(MISFITS),))]
        others = [
            each
            for each in (*whole.walk(), *self.hints)
            if each.kind == value.kind and each not in (value, whole)
        ]
        if chance < 0.6 and others and value.kind and value.form != "literal":
            other = self._any([each for each in others if SELF not in each.parts])
            return [argument._replace(parts=(self._any([other, self._changed_item(other)]),))]
        return [self._substitute(call, argument)]

    def _other_call(self, call: Expr) -> Expr:
        """With one more optional argument, or else with all of them new."""
        if (function := self.stock.function(call)) is None:
            raise _NoValueError
        given = {each.text for each in arguments(call)}
        receiver = call.parts[0] if function.owners else None
        absent = [each for each in function.parameters if each.name not in given or each.name.startswith("*")]
        absent = [each for each in absent if _can_add(each, function)]
        if not absent or self.random.random() < 0.2:
            return self._call(function, 0, receiver)._replace(kind=call.kind)
        named = [each for each in absent if each.name.strip("*") in self.words]
        added = self._argument(function, self._any([*absent, *named, *named]), 0, None)
        if added.parts[0].form == "literal" and any(added.parts[0] == each.default for each in absent):
            added = added._replace(parts=(self._other_value(call, added.parts[0]),))
        return call._replace(
            parts=tuple(sorted((*call.parts, added), key=lambda part: part.form == "keyword"))
        )

    def _other_value(self, whole: Expr, node: Expr) -> Expr:
        named = [each for each in self.hints if each.form == "name" and each.kind == node.kind]
        if named and self.random.random() < 0.2:
            return self._any(named)
        if node.text in DATES and self.random.random() < 0.6:
            return self._moved(self._any([each for each in whole.walk() if each.text == node.text]))
        if node.form == "literal":
            others = [value_of(each) for each in whole.walk() if each.form == "literal" and each is not node]
            hints = others if others and self.random.random() < 0.3 else self._constants
            return literal(scalars.near(value_of(node), hints, self.random))
        if (
            node.form in ("list", "tuple", "set", "dict", "after")
            and node.parts
            and self.random.random() < 0.8
        ):
            number = self.random.randrange(node.form == "after", len(node.parts))
            item = node.parts[number]
            return replaced(node, (number,), *self._any([(), (item, item), (item, self._changed_item(item))]))
        return self._of_kind(node.kind, 0)

    def _moved(self, date: Expr) -> Expr:
        """By about as many days as the code mentions."""
        days = self._any([0, *(each for each in self._constants if type(each) is int and abs(each) < 10**4)])
        days = self._any((days, -days)) + self._any((-1, 0, 1))
        try:
            day = datetime.date(*(value_of(each.parts[0]) for each in date.parts[:3])) + datetime.timedelta(
                days
            )
        except (ValueError, TypeError, OverflowError, SyntaxError) as error:
            raise _NoValueError from error
        return date._replace(parts=Encoder().encode(day).parts + date.parts[3:])

    def _changed_item(self, item: Expr) -> Expr:
        found = [each for each in places(item) if each[1].form == "literal"]
        path, node = self._any(found or [((), item)])
        return replaced(item, path, self._other_value(item, node)) if found else item


def _can_add(parameter: Parameter, function: Function) -> bool:
    """An argument that has no name would take the place of an optional one before it."""
    earlier = function.parameters[: function.parameters.index(parameter)]
    return parameter.style == "keyword" or all(each.is_required for each in earlier)
