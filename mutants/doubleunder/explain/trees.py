"""Finds and replaces the parts of an expression tree. It is pure."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from doubleunder_worker.explain.expressions import MEMBER_FORMS, SELF, Expr, history_of, with_receiver
from doubleunder_worker.explain.mentions import MENTION, is_public, last_name
from doubleunder_worker.explain.source import is_public_member

MAX_EARLIER_STEPS = 6  # in the history of a made-up object
DATE_CLASSES = ("datetime:date", "datetime:datetime")

Position = tuple[int, ...]  # the index of the part to take at each level, from the top


@lru_cache(maxsize=10_000)
def literal_value(node: Expr) -> Any:
    return ast.literal_eval(node.text)


def positions(node: Expr, position: Position = ()) -> Iterator[tuple[Position, Expr]]:
    """Yield the node and all the parts in it that can be changed, each with its position."""
    yield position, node
    if node.form != "definition":
        for index, part in enumerate(node.parts):
            yield from positions(part, (*position, index))


def node_at(tree: Expr, position: Position) -> Expr:
    for index in position:
        tree = tree.parts[index]
    return tree


def replace_at(tree: Expr, position: Position, *replacements: Expr) -> Expr:
    """Return the tree with none, one or several nodes in place of the one at that position."""
    if not position:
        return replacements[0]
    index = position[0]
    if len(position) > 1:
        replacements = (replace_at(tree.parts[index], position[1:], *replacements),)
    parts = (*tree.parts[:index], *replacements, *tree.parts[index + 1 :])
    if tree.form == "history" and len(parts) == 1:  # it has no step left
        return parts[0]
    return tree._replace(parts=parts)


def after_call(receiver: Expr, call: Expr) -> Expr:
    """Return the object as it is once `call`, which is one of its methods, has been made on it."""
    step = untyped(with_receiver(call, SELF))
    return Expr("history", "", (*history_of(receiver)[:MAX_EARLIER_STEPS], step), receiver.type_name)


def untyped(call: Expr) -> Expr:
    """Return the call without the type of its result, so that it compares equal before and after it has run."""
    return call._replace(type_name="")


def is_usable(value: Expr) -> bool:
    """Tell whether a test could write the expression, with public names alone."""
    return all(map(_is_usable_node, value.walk()))


def _is_usable_node(node: Expr) -> bool:
    if node.form in MEMBER_FORMS:
        return is_public_member(last_name(node.text))
    if node.form in ("verbatim", "definition"):
        return all(map(is_public, MENTION.findall(node.text)))
    if node.form == "call":
        return is_public(node.text)
    return node.form != "opaque"
