"""Finds checks of the platform or the Python version, and the code that they make unreachable in the tests.

An expression that is made only of the facts below and of literals is sent to the tests' Python, which evaluates it.
"""

import ast
from collections.abc import Iterator
from copy import deepcopy
from functools import cache

from doubleunder.analysis.imports import Definition, Imports
from doubleunder.analysis.names import Names
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.source.platforms import PlatformAnswer, evaluate, would_import
from doubleunder_worker.source.syntax import Outline, blocks
from doubleunder_worker.source.text import Span

FACTS = (
    "os.name",
    "platform.python_implementation",
    "platform.system",
    "sys.byteorder",
    "sys.hexversion",
    "sys.implementation.name",
    "sys.platform",
    "sys.version_info",
)
ATTRIBUTES_OF_FACTS = ("major", "minor", "micro", "startswith", "endswith", "lower")
OPERATIONS = (ast.Attribute, ast.BoolOp, ast.Call, ast.Compare, ast.Subscript, ast.UnaryOp)
PARTS_OF_LITERALS = (ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Slice, ast.UnaryOp, ast.USub, ast.Load)
IMPORT_ERRORS = ("builtins.ImportError", "builtins.ModuleNotFoundError")


class PlatformTests:
    """Applies the `platform` rule to one file."""

    def __init__(self, outline: Outline, names: Names, imports: Imports, python: Interpreter) -> None:
        self.outline, self.names, self.imports, self.python = outline, names, imports, python
        self._questions: dict[ast.expr, ast.expr | None] = {}
        self._evaluate = cache(lambda text: python.call(evaluate, text))

    def spans(self) -> Iterator[Span]:
        """Yield the span of each check of the platform, and of the code that can't be reached because of it."""
        outline = self.outline
        for node in self.names.nodes:
            match node:
                case ast.If(test) if (truth := self._truth(test)) is not None:
                    yield outline.condition_span(node)
                    yield from map(outline.block_span, self._unreached_by_if(node, truth))
                case ast.IfExp(test, if_true, if_false) if (truth := self._truth(test)) is not None:
                    if not self.names.is_interpolated(node):
                        yield outline.span(test)
                        yield outline.span(if_false if truth else if_true)
                case ast.Assert(test) if self._truth(test) is False:
                    if rest := self._rest_of_block(node):
                        yield outline.block_span(rest)
                case ast.Try():
                    yield from map(outline.block_span, self._unreached_by_try(node))
                case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, ast.expr() as value):
                    if self._is_test(value):
                        yield outline.span(node)
                case ast.expr() if self._is_test(node) and not self.names.is_interpolated(node):
                    yield outline.span(node)

    def _unreached_by_if(self, statement: ast.If, truth: bool) -> list[list[ast.stmt]]:
        """Return the branch that isn't taken, and what follows the statement if the taken branch leaves."""
        taken, other = (statement.body, statement.orelse) if truth else (statement.orelse, statement.body)
        unreached = [other]
        if taken and isinstance(taken[-1], ast.Return | ast.Raise | ast.Continue | ast.Break):
            unreached.append(self._rest_of_block(statement))
        return [block for block in unreached if block]

    def _rest_of_block(self, statement: ast.stmt) -> list[ast.stmt]:
        block = next(block for block in blocks(self.names.parent[statement]) if statement in block)
        return block[block.index(statement) + 1 :]

    def _unreached_by_try(self, statement: ast.Try) -> list[list[ast.stmt]]:
        """Return the unused clauses of a `try` that only imports from the standard library."""
        fallbacks = [
            handler.body
            for handler in statement.handlers
            if handler.type and self.names.qualified(handler.type) in IMPORT_ERRORS
        ]
        if not fallbacks:
            return []
        outcomes = list(map(self._would_import, statement.body))
        if None in outcomes:
            return []
        if all(outcomes):
            return fallbacks
        return [statement.orelse] if statement.orelse else []

    def _would_import(self, statement: ast.stmt) -> bool | None:
        """Say whether an import works in the tests' Python. Return None if that can't be known."""
        match statement:
            case ast.Import([ast.alias(module)]):
                return self.python.call(would_import, module, ())
            case ast.ImportFrom(str(module), aliases, 0):
                return self.python.call(would_import, module, tuple(alias.name for alias in aliases))
        return None

    def _is_test(self, node: ast.expr) -> bool:
        answer = self._answer(node)
        return answer is not None and answer.is_boolean

    def _truth(self, test: ast.expr) -> bool | None:
        """Return the truth of a condition if the platform settles it, and otherwise None.

        One operand can settle it, as in `WINDOWS and x`, unless an operand before that one may have a side effect.
        """
        if isinstance(test, ast.BoolOp):
            settling = isinstance(test.op, ast.Or)
            for operand in test.values:
                truth = self._truth(operand)
                if truth is settling:
                    return settling
                if truth is None and _may_have_side_effect(operand):
                    return None
        answer = self._answer(test)
        return answer.is_true if answer else None

    def _answer(self, node: ast.expr) -> PlatformAnswer | None:
        question = self._question(self.names, node)
        return self._evaluate(ast.unparse(question)) if question else None

    def _question(self, names: Names, node: ast.expr) -> ast.expr | None:
        """Rewrite an expression to name only FACTS. Return None if it depends on anything else, or on none."""
        if node not in self._questions:
            self._questions[node] = None  # in case a flag is defined by itself
            if isinstance(node, ast.Name) or (
                isinstance(node, ast.Attribute) and node.attr not in ATTRIBUTES_OF_FACTS
            ):
                self._questions[node] = self._fact_or_flag(names, node)
            elif isinstance(node, OPERATIONS) and not getattr(node, "keywords", None):
                self._questions[node] = self._operation(names, node)
        return self._questions[node]

    def _fact_or_flag(self, names: Names, node: ast.Name | ast.Attribute) -> ast.expr | None:
        """Rewrite a name as one of FACTS, or as the value of the flag that it names. Return None if it is neither.

        A flag is a variable that is set only once, as in `WINDOWS = os.name == "nt"`.
        """
        if not isinstance(node.ctx, ast.Load):
            return None
        if (qualified := names.qualified(node)) in FACTS:
            return ast.parse(qualified, mode="eval").body
        match self.imports.definition(names, node):
            case Definition(module, (ast.Name() as binding,)) if value := module.assigned(binding):
                may_be_overridden = isinstance(module.scope[binding], ast.ClassDef)
                return None if may_be_overridden else self._question(module, value)
        return None

    def _operation(self, names: Names, node: ast.expr) -> ast.expr | None:
        """Rewrite an operation whose operands are all literals or about the platform."""
        rewritten: dict[int, object] = {}
        for operand in ast.iter_child_nodes(node):
            if isinstance(operand, ast.expr) and not _is_literal(operand):
                question = self._question(names, operand)
                if not question:
                    return None
                rewritten[id(operand)] = question
        # deepcopy takes what its memo holds for an object in place of a copy of it.
        return deepcopy(node, memo=rewritten) if rewritten else None


def _is_literal(expression: ast.expr) -> bool:
    return all(isinstance(node, PARTS_OF_LITERALS) for node in ast.walk(expression))


def _may_have_side_effect(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(expression))
