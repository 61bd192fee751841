"""Works out whether a type alias leads into a class's field that a library such as pydantic may act on.

It goes by spelling alone, and so errs towards saying that it does.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from doubleunder.analysis.mentions import names_in
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function, statements_in
from doubleunder_worker.source.text import Source

WORD = re.compile(r"\w+")
MAY_BE_A_TYPE = ast.Subscript | ast.BinOp | ast.Name | ast.Attribute
# These bases and decorators leave a field's type alone. Any other may act on it.
PLAIN = re.compile(
    r"(\w+\.)*(Protocol|Generic|ABC|object|NamedTuple|TypedDict|dataclass|define|frozen|final|total_ordering)\b"
)
# A module that mentions one of these may act on the fields of any plain class that it mentions.
READS_ANNOTATIONS = re.compile(
    r"pydantic|fastapi|msgspec|cattrs?|dacite|mashumaro|marshmallow_dataclass|tyro|omegaconf|typeguard|beartype"
    r"|get_type_hints|get_annotations|__annotations__"
)


class _Type(NamedTuple):
    """Names an alias or a plain class, and the file that defines it."""

    file: str
    name: str
    is_class: bool = False


class _FieldUses(NamedTuple):
    """Says how names lead into the fields of one module's classes."""

    acted_on: set[str]  # the names in the fields of the classes that aren't plain
    inspected: set[str]  # every name in the module, if it reads annotations
    defined: set[str]  # the module's own classes, which aren't those of the same name elsewhere
    users: dict[str, set[_Type]]  # for each name, the types that are defined in terms of it


def is_in_a_field(file: str, alias: str, sources: Sequence[Source]) -> bool:
    """Say whether any of these modules may act on a field that has a file's alias in its type, directly or not."""
    pending = [_Type(file, alias)]
    for home, name, is_class in pending:
        for source in (source for source in sources if name in source.text):
            uses = _field_uses(source)
            if source.file != home and name in uses.defined:
                continue
            if name in uses.acted_on or (is_class and name in uses.inspected):
                return True
            pending += uses.users.get(name, set()).difference(pending)
    return False


@lru_cache(maxsize=256)
def _field_uses(source: Source) -> _FieldUses:
    """Index a module's fields and aliases. If it can't be parsed, any of its words may be in a field."""
    try:
        tree = ast.parse(source.text, FILENAME)
    except UNCOMPILABLE:
        return _FieldUses(set(WORD.findall(source.text)), set(), set(), {})
    acted_on: set[str] = set()
    defined = set()
    users: dict[str, set[_Type]] = defaultdict(set)
    for statement in _outside_functions(tree):
        if isinstance(value := getattr(statement, "value", None), MAY_BE_A_TYPE):
            for name in names_in(value):
                users[name].update(_Type(source.file, alias) for alias in _names_defined(statement))
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef() if _is_plain(node):
                defined.add(node.name)
                for name in _names_in_fields(node):
                    users[name].add(_Type(source.file, node.name, is_class=True))
            case ast.ClassDef():
                defined.add(node.name)
                acted_on.update(_names_in_fields(node))
            case ast.alias(name, str(new_name)):
                users[name].add(_Type(source.file, new_name))
    mentioned = names_in(tree)
    inspected = mentioned | defined if any(map(READS_ANNOTATIONS.fullmatch, mentioned)) else set()
    return _FieldUses(acted_on, inspected, defined, dict(users))


def _outside_functions(tree: ast.Module) -> list[ast.stmt]:
    statements = list(tree.body)
    for statement in statements:
        if not isinstance(statement, Function):
            statements += statements_in(statement)
    return statements


def _is_plain(node: ast.ClassDef) -> bool:
    has_metaclass = any(keyword.arg == "metaclass" for keyword in node.keywords)
    return not has_metaclass and all(
        PLAIN.match(ast.unparse(part)) for part in node.bases + node.decorator_list
    )


def _names_in_fields(node: ast.ClassDef) -> list[str]:
    """Return the names in the annotations of a class's fields, those in quotes too."""
    annotations = (field.annotation for field in node.body if isinstance(field, ast.AnnAssign))
    return WORD.findall(" ".join(map(ast.unparse, annotations)))


def _names_defined(statement: ast.AST) -> list[str]:
    children = ast.iter_child_nodes(statement)
    return [
        child.id for child in children if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store)
    ]
