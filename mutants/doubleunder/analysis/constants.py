"""Digests the module constants that some code names, so that an equivalent lapses when one of them changes.

A constant is any name that is assigned at the top level of one of the project's modules.
"""

import ast
from functools import cache

from doubleunder.analysis.imports import Definition, Imports
from doubleunder.analysis.names import Names
from doubleunder.model import ids

Assignment = ast.Assign | ast.AnnAssign | ast.AugAssign


class Constants:
    """Finds the constants behind the code of one file."""

    def __init__(self, imports: Imports) -> None:
        self.imports = imports
        self._named_in = cache(self._find_named)
        self._own_digest = cache(_own_digest)

    def digest(self, code: ast.AST) -> str | None:
        """Digest the constants that the code names, and those that they name in turn. Return None if there are none."""
        found = list(self._named_in(self.imports.own, code))
        seen = set(found)
        for constant in found:
            for assignment in _assignments(constant):
                new = self._named_in(constant.names, assignment) - seen
                seen |= new
                found += new
        return ids.digest(*sorted(map(self._own_digest, found))) if found else None

    def _find_named(self, names: Names, code: ast.AST) -> frozenset[Definition]:
        reads = (
            node
            for node in ast.walk(code)
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
        )
        definitions = {self.imports.definition(names, node) for node in reads}
        return frozenset(definition for definition in definitions if definition and _assignments(definition))


def _own_digest(constant: Definition) -> str:
    return ids.digest(*map(ids.shape, _assignments(constant)))


def _assignments(definition: Definition) -> list[Assignment]:
    """Return the statements that assign to a name at the top level of its module."""
    names, bindings = definition
    assignments = []
    for binding in bindings:
        if isinstance(binding, ast.Name) and names.scope[binding] is names.tree:
            statement = next(node for node in names.ancestors(binding) if isinstance(node, ast.stmt))
            if isinstance(statement, Assignment):
                assignments.append(statement)
    return assignments
