"""Takes away what stands guard around a block: a decorator, a context manager, or a class that a handler catches."""

import ast
import builtins
import re
from collections.abc import Iterator

from doubleunder.analysis.classes import AnyClass, Classes
from doubleunder.analysis.names import Names
from doubleunder.model import ids
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.editing import Editor, binds_a_name
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.syntax import BLANK, CLOSING_BRACKETS, Function, matched
from doubleunder_worker.source.text import Span

# Without one of these, a definition is another kind of thing, and its first use crashes.
# They go by their last name, since projects often import them through a module of their own.
MAKES_THE_DEFINITION = re.compile(
    r"(.*\.)?(\w*property|setter|getter|deleter|(abstract)?(class|static)method|dataclass|(async)?contextmanager"
    r"|singledispatch(method)?|runtime_checkable)"
    r"|attrs?\.(s|attrs|attributes|define|frozen|mutable)"
)
# These speak to a type checker or a compiler, or only check the definition itself.
CHANGES_NOTHING = re.compile(
    r"(.*\.)?(override|final|overload|abstractmethod|dataclass_transform|no_type_check|type_check_only)"
    r"|enum\.(unique|verify)|(numba|cython|mypy_extensions)\..*"
)
ONLY_FOR_OUTSIDERS = ("functools.wraps", "functools.total_ordering")  # they round off a public interface
UP_TO_COLON = re.compile(rf"(?:{BLANK}[,)])*{BLANK}(?=:)")


def without_decorators(editor: Editor, definition: Function | ast.ClassDef) -> Iterator[Mutation]:
    """Yield a mutation without each decorator that adds behaviour."""
    decorators = {node: _decorators_name(editor.names, node) for node in definition.decorator_list}
    if "typing.overload" in decorators.values():
        return
    for decorator, name in decorators.items():
        if MAKES_THE_DEFINITION.fullmatch(name) or CHANGES_NOTHING.fullmatch(name) or binds_a_name(decorator):
            continue
        if name in ONLY_FOR_OUTSIDERS and _is_private(editor.names, definition):
            continue
        span = start, end = editor.span(decorator)
        at_sign = editor.text.rindex("@", 0, start)
        lines = editor.whole_lines((at_sign, matched(CLOSING_BRACKETS, editor.text, end).end()))
        if lines and editor.outline.source.position(at_sign)[0] == decorator.lineno:
            edit, before = editor.edit(lines, ""), f"@{editor.code(decorator)}"
            yield Mutation("idioms", "decorator.removal", edit, before, "", span, (ids.shape(decorator), ""))


def without_context_managers(editor: Editor, statement: ast.With | ast.AsyncWith) -> Iterator[Mutation]:
    """Yield a mutation without each context manager that binds no name."""
    spans = [
        (editor.span(item.context_expr)[0], editor.span(item.optional_vars or item.context_expr)[1])
        for item in statement.items
    ]
    header = editor.outline.start(statement), matched(UP_TO_COLON, editor.text, spans[-1][1]).end()
    for number, item in enumerate(statement.items):
        manager = item.context_expr
        does_nothing = editor.names.qualified(getattr(manager, "func", manager)) == "contextlib.nullcontext"
        if item.optional_vars or binds_a_name(manager) or does_nothing:
            continue
        # `if True` keeps the body where it is, so the diff has one line.
        edit = editor.edit(header, "if True") if len(spans) == 1 else _without_item(editor, spans, number)
        before, after = _before_and_after(editor, header, edit)
        yield Mutation("idioms", "with.removal", edit, before, after, spans[number], (ids.shape(manager), ""))


def without_exceptions(editor: Editor, classes: Classes, caught: ast.expr) -> Iterator[Mutation]:
    """Yield a mutation without each class of a handler, unless another of its classes covers that one.

    The classes may be written in the handler, or in the value of a variable that it names.
    """
    if not isinstance(caught, ast.Tuple) or len(caught.elts) < 2:
        return
    is_in_handler = isinstance(editor.names.parent[caught], ast.ExceptHandler)
    whole, spans = editor.span(caught), list(map(editor.span, caught.elts))
    lineages = [_lineage(editor.names, classes, node) for node in caught.elts]
    for number, dropped in enumerate(caught.elts):
        others = [lineage[0] for other, lineage in enumerate(lineages) if other != number and lineage]
        if any(other in lineages[number] for other in others):
            continue
        edit = _without_item(editor, spans, number)
        if len(spans) == 2 and not is_in_handler:  # other code may need it to stay a tuple
            edit = editor.edit(whole, f"({editor.code(caught.elts[1 - number])},)")
        elif len(spans) == 2 and isinstance(kept := caught.elts[1 - number], ast.Name | ast.Attribute):
            edit = editor.edit(whole, editor.code(kept))
        keyword = "except " if is_in_handler else ""
        before, after = (keyword + code.strip() for code in _before_and_after(editor, whole, edit))
        yield Mutation(
            "idioms", "except.removal", edit, before, after, spans[number], (ids.shape(dropped), "")
        )


def _decorators_name(names: Names, decorator: ast.expr) -> str:
    """Return what a decorator was imported as, or else how it is spelt."""
    function = decorator.func if isinstance(decorator, ast.Call) else decorator
    return names.qualified(function) or ast.unparse(function)


def _is_private(names: Names, definition: ast.AST) -> bool:
    """Say whether a definition, or one around it, has a name that starts with a single underscore."""
    own_and_outer = (getattr(node, "name", None) or "" for node in (definition, *names.ancestors(definition)))
    return any(name.startswith("_") and not name.endswith("__") for name in own_and_outer)


def _lineage(names: Names, classes: Classes, node: ast.expr) -> list[AnyClass | type]:
    """Return an exception's class and its known bases. A builtin stands for itself, as some have two names."""
    named = classes.named(names, node)
    lineage: list[AnyClass | type] = []
    for ancestor in classes.lineage(named) if named else ():
        builtin = (
            vars(builtins).get(ancestor.removeprefix("builtins.")) if isinstance(ancestor, str) else None
        )
        lineage += builtin.__mro__ if isinstance(builtin, type) else [ancestor]
    return lineage


def _without_item(editor: Editor, spans: list[Span], number: int) -> Edit:
    """Remove one of several items with a comma: the one before it, or for the first item the one after it."""
    removed = (spans[number - 1][1], spans[number][1]) if number else (spans[0][0], spans[1][0])
    return editor.edit(removed, "")


def _before_and_after(editor: Editor, span: Span, edit: Edit) -> tuple[str, str]:
    return editor.text[slice(*span)], editor.outline.source.edited_part(span, [edit])
