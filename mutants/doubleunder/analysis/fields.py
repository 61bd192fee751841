"""Finds the names that a module's classes use in the annotations of their fields, which a library may act on."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from doubleunder.analysis.mentions import names_in
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE
from doubleunder_worker.source.text import Source

WORD = re.compile(r"\w+")
MAY_BE_A_TYPE = ast.Subscript | ast.BinOp | ast.Name | ast.Attribute
ONLY_FOR_TYPE_CHECKERS = re.compile(r"(\w+\.)*(Protocol|Generic|ABC|object)\b")


class _FieldUses(NamedTuple):
    """Says, by spelling alone, how names lead into the fields of one module's classes."""

    in_fields: frozenset[str]
    aliases: dict[str, set[str]]  # for each name, the names that are defined or imported in terms of it


def is_in_a_field(alias: str, sources: Sequence[Source]) -> bool:
    """Say whether any of these modules has a field that is annotated with this name, or with an alias of it."""
    names = [alias]
    for name in names:
        for uses in (_field_uses(source) for source in sources if name in source.text):
            if name in uses.in_fields:
                return True
            names += uses.aliases.get(name, set()).difference(names)
    return False


@lru_cache(maxsize=256)
def _field_uses(source: Source) -> _FieldUses:
    """Return the names in a module's fields. If it can't be parsed, any of its words may be in one."""
    try:
        tree = ast.parse(source.text, FILENAME)
    except UNCOMPILABLE:
        return _FieldUses(frozenset(WORD.findall(source.text)), {})
    in_fields: set[str] = set()
    aliases = defaultdict(set)
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef() if _may_act_on_fields(node):
                annotations = (field.annotation for field in node.body if isinstance(field, ast.AnnAssign))
                in_fields.update(WORD.findall(" ".join(map(ast.unparse, annotations))))  # quoted ones too
            case ast.alias(name, str(new_name)):
                aliases[name].add(new_name)
            case ast.stmt() if isinstance(value := getattr(node, "value", None), MAY_BE_A_TYPE):
                for name in names_in(value):
                    aliases[name].update(_names_defined(node))
    return _FieldUses(frozenset(in_fields), dict(aliases))


def _may_act_on_fields(node: ast.ClassDef) -> bool:
    """Say whether a base, a metaclass or a decorator could read the class's annotations."""
    has_base = not all(ONLY_FOR_TYPE_CHECKERS.match(ast.unparse(base)) for base in node.bases)
    return has_base or bool(node.keywords or node.decorator_list)


def _names_defined(statement: ast.AST) -> list[str]:
    children = ast.iter_child_nodes(statement)
    return [
        child.id for child in children if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store)
    ]
