"""Makes the edits of the `siblings` set: code reads another member of the same class, with the same annotation."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from doubleunder.analysis.classes import Classes, ProjectClass, is_self
from doubleunder.analysis.names import Names
from doubleunder.model import ids
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.editing import mutable_nodes
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.syntax import Outline


def mutations(outline: Outline, names: Names, classes: Classes) -> Iterator[Mutation]:
    """Yield the set's mutations of one file."""
    text = outline.source.text
    siblings_in = cache(partial(_siblings, classes))
    for node in mutable_nodes(names):
        if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
            continue
        owner = classes.of(names, node.value)
        start, end = outline.span(node)
        name_start = end - len(node.attr)
        # The parser normalises names that aren't ASCII.
        is_spelt_as_parsed = text[name_start:end] == node.attr
        if not isinstance(owner, ProjectClass) or not is_spelt_as_parsed:
            continue
        own_method = getattr(names.scope[node], "name", None) if is_self(names, node.value) else None
        for sibling in siblings_in(owner).get(node.attr, ()):
            # In `__init__` the sibling may not be set yet, and a property that reads itself only overflows the stack.
            if own_method in ("__init__", sibling):
                continue
            yield Mutation(
                "siblings",
                "attribute.sibling",
                Edit(outline.source.file, name_start, end, sibling),
                before=text[start:end],
                after=text[start:name_start] + sibling,
                target=(name_start, end),
                identity=(ids.shape(node), sibling),
            )


def _siblings(classes: Classes, owner: ProjectClass) -> dict[str, list[str]]:
    """Map each member of a class to the members of its type that are defined just before and just after it.

    A private member is no sibling of a public one, which often just returns it.
    """
    alike = defaultdict(list)
    for name, member in classes.members(owner).items():
        if not name.startswith("__") and (declared := classes.type_of(member)):
            is_private = name.startswith("_")
            alike[ids.shape(declared.node), is_private].append(name)
    return {
        name: group[max(place - 1, 0) : place] + group[place + 1 : place + 2]
        for group in alike.values()
        for place, name in enumerate(group)
    }
