"""The `siblings` operator: read another field or property of the same class, with the same annotation."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from doubleunder.analysis.classes import Class, Classes, is_self
from doubleunder.analysis.names import Names
from doubleunder.model import ids
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.structure import mutable_nodes
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.syntax import Outline


def mutations(outline: Outline, names: Names, classes: Classes) -> Iterator[Mutation]:
    neighbours, text = cache(lambda owner: _neighbours(classes, owner)), outline.source.text
    for node in mutable_nodes(names):
        if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
            continue
        start, end = outline.span(node)
        owner, cut = classes.of(names, node.value), end - len(node.attr)
        if not isinstance(owner, Class) or text[cut:end] != node.attr:
            continue
        method = getattr(names.scope[node], "name", None) if is_self(names, node.value) else None
        for sibling in neighbours(owner).get(node.attr, ()):
            # In `__init__` it may not be set yet, and a property that reads itself only overflows the stack.
            if method not in ("__init__", sibling):
                edit = Edit(outline.source.file, cut, end, sibling)
                before, after = text[start:end], text[start:cut] + sibling
                identity = ids.shape(node), sibling
                yield Mutation("siblings", "attribute.sibling", edit, before, after, (cut, end), identity)


def _neighbours(classes: Classes, owner: Class) -> dict[str, list[str]]:
    """For each member, the like ones that are defined just before and just after it.

    A private member is no sibling of a public one, which often just returns it.
    """
    alike = defaultdict(list)
    for name, member in classes.members(owner).items():
        if not name.startswith("__") and (annotation := classes.annotation(member)):
            alike[ids.shape(annotation.node), name.startswith("_")].append(name)
    return {
        name: group[max(place - 1, 0) : place] + group[place + 1 : place + 2]
        for group in alike.values()
        for place, name in enumerate(group)
    }
