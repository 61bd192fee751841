"""A digest of the module constants that some code names, so that an equivalent lapses when one changes."""

import ast
from collections.abc import Iterator
from functools import cache

from doubleunder.analysis.imports import Definition, Imports
from doubleunder.analysis.names import Names
from doubleunder.model import ids

Assignment = ast.Assign | ast.AnnAssign | ast.AugAssign


class Constants:
    """A constant is any name that is assigned at the top level of one of the project's modules."""

    def __init__(self, imports: Imports) -> None:
        self.imports = imports
        self._named_in, self._own_digest = cache(self._find), cache(_own_digest)

    def digest(self, code: ast.AST) -> str | None:
        """Also of the constants that those name, wherever they stand. None if there are none."""
        found = list(self._named_in(self.imports.own, code))
        seen = set(found)
        for constant in found:
            for assignment in _assignments(constant):
                new = self._named_in(constant.names, assignment) - seen
                seen |= new
                found += new
        return ids.digest(*sorted(map(self._own_digest, found))) if found else None

    def _find(self, names: Names, code: ast.AST) -> frozenset[Definition]:
        reads = (node for node in ast.walk(code) if isinstance(getattr(node, "ctx", None), ast.Load))
        dotted = (node for node in reads if isinstance(node, ast.Name | ast.Attribute))
        found = {self.imports.definition(names, node) for node in dotted}
        return frozenset(each for each in found if each and any(_assignments(each)))


def _own_digest(constant: Definition) -> str:
    return ids.digest(*map(ids.shape, _assignments(constant)))


def _assignments(constant: Definition) -> Iterator[ast.AST]:
    names, bindings = constant
    for binding in bindings:
        if isinstance(binding, ast.Name) and names.scope[binding] is names.tree:
            statement = next(each for each in names.ancestors(binding) if isinstance(each, ast.stmt))
            if isinstance(statement, Assignment):
                yield statement
