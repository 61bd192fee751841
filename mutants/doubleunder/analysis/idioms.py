"""Recognises the common forms of code that both the operators and the skip rules treat specially."""

import ast
import re

from doubleunder.analysis.names import Names
from doubleunder_worker.source.syntax import Function, is_docstring

GETTEXT = re.compile(r"[\w.]+\.d?[nu]?p?gettext(_lazy|_noop)?")


def is_stub(names: Names, node: ast.AST) -> bool:
    """Say whether the node is a function whose body is only a placeholder."""
    if not isinstance(node, Function):
        return False
    body = node.body[1:] if is_docstring(node.body[0]) else node.body
    match body:
        case [] | [ast.Pass() | ast.Expr(ast.Constant())]:
            return True
        case [ast.Raise() as statement]:
            return raised_class(names, statement) == "builtins.NotImplementedError"
    return False


def raised_class(names: Names, statement: ast.Raise) -> str:
    """Return the qualified name of the class that a statement raises, or nothing if it isn't known."""
    match statement.exc:
        case ast.Call(exception) | (ast.expr() as exception):
            return names.qualified(exception)
    return ""


def is_type_checking(names: Names, test: ast.AST) -> bool:
    """Say whether the node is `typing.TYPE_CHECKING`, or a flag of that name that the module sets to False itself."""
    if isinstance(test, ast.Name) and test.id == "TYPE_CHECKING":
        values = [names.assigned(binding) for binding in names.bindings(test.id, test)]
        if values and all(isinstance(value, ast.Constant) and value.value is False for value in values):
            return True
    return names.qualified(test) == "typing.TYPE_CHECKING"


def is_main_guard(test: ast.expr) -> bool:
    """Say whether the condition is `__name__ == "__main__"`, either way round."""
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False


def is_gettext(names: Names, function: ast.expr) -> bool:
    """Say whether a function translates text, even if the project imports it from a module of its own."""
    return bool(GETTEXT.fullmatch(names.qualified(function)))
