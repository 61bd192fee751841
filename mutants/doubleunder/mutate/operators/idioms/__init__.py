"""Makes the edits of the `idioms` set. Each takes away one of Python's own safeguards, as a programmer might."""

import ast
from collections.abc import Iterator

from doubleunder.analysis.classes import Classes
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.editing import Editor, mutable_nodes
from doubleunder.mutate.operators.idioms import guards, values
from doubleunder.mutate.operators.idioms.regexes import Regexes


def mutations(editor: Editor, classes: Classes) -> Iterator[Mutation]:
    """Yield the set's mutations of one file, other than those that `constraints` takes from mutmut's operators."""
    regexes, only_yields = Regexes(editor), values.only_yields(editor.names)
    for node in mutable_nodes(editor.names, in_f_strings=True):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield from guards.without_decorators(editor, node)
            case ast.With() | ast.AsyncWith():
                yield from guards.without_context_managers(editor, node)
            case ast.ExceptHandler(ast.expr() as caught):
                yield from guards.without_exceptions(
                    editor, classes, editor.names.only_value(caught) or caught
                )
            case ast.Call():
                yield from values.without_cleaning(editor, node)
                yield from regexes.mutations(node)
            case ast.Subscript():
                yield from values.without_bounds(editor, node)
            case ast.FormattedValue():
                yield from values.without_formatting(editor, node)
            case ast.Yield() | ast.YieldFrom() if node in only_yields:
                yield from values.yielding_nothing(editor, node)
