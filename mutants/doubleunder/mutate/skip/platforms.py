"""Finds checks of the platform or the Python version, and the code that they make unreachable in the tests.

An expression that is made only of the facts below and of literals is sent to the tests' Python, which evaluates it.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cache, cached_property

from doubleunder.analysis.imports import Definition, Imports
from doubleunder.analysis.names import Names
from doubleunder.analysis.strings import Strings
from doubleunder.model import ids
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.platforms import PlatformAnswer, evaluate, would_import
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, blocks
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
ATTRIBUTES_OF_FACTS = ("major", "minor", "micro", "startswith", "endswith", "lower", "upper")
OPERATIONS = (ast.Attribute, ast.BoolOp, ast.Call, ast.Compare, ast.Subscript, ast.UnaryOp)
PARTS_OF_LITERALS = (ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Slice, ast.UnaryOp, ast.USub, ast.Load)
CLOSING_BRACKET = re.compile(r"\s*\)")
IMPORT_ERRORS = ("builtins.ImportError", "builtins.ModuleNotFoundError")


# What is left of an expression once the platform is known: a truth value, or else a description of the code.
Remainder = bool | tuple[object, ...]


class PlatformTests:
    """Applies the `platform` rule to one file."""

    def __init__(self, strings: Strings, imports: Imports, python: Interpreter) -> None:
        self.outline, self.names, self.strings = strings.outline, strings.names, strings
        self.imports, self.python = imports, python
        self._questions: dict[ast.expr, ast.expr | None] = {}
        self._places: dict[
            ast.AST, ast.AST
        ] = {}  # for each node of an edited expression, the original expression
        self._evaluate = cache(lambda text: python.call(evaluate, text))

    def unreached(self) -> Iterator[Span]:
        """Yield the spans of the code that can't be reached because of a check of the platform."""
        outline = self.outline
        for node in self.names.nodes:
            match node:
                case ast.If(test) if (truth := self._truth(test)) is not None:
                    yield from map(outline.block_span, self._unreached_by_if(node, truth))
                case ast.Assert(test) if self._truth(test) is False:
                    if rest := self._rest_of_block(node):
                        yield outline.block_span(rest)
                case ast.Try():
                    yield from map(outline.block_span, self._unreached_by_try(node))

    def changes_nothing(self, edit: Edit) -> bool:
        """Say whether the edit is to a check of the platform, and leaves it doing the same in the tests' Python."""
        for check, (start, end) in self._checks.items():
            if start <= edit.start and edit.end <= end:
                text = self.outline.source.edited_part((start, end), [edit])
                with suppress(*UNCOMPILABLE):
                    edited = ast.parse(f"({text})", FILENAME, "eval").body
                    self._places |= dict.fromkeys(ast.walk(edited), check)
                    is_tested = self._is_tested(check)
                    if self._remainder(edited, is_tested) == self._remainder(check, is_tested):
                        return True
        return False

    @cached_property
    def _checks(self) -> dict[ast.expr, Span]:
        """Map each check of the platform, with the logic that it is part of, to its span with any brackets."""
        checks = {}
        for node in self.names.nodes:
            if isinstance(node, ast.expr) and self._question(self.names, node):
                while _is_logic(parent := self.names.parent[node]) and isinstance(parent, ast.expr):
                    node = parent
                checks[node] = _with_brackets(self.outline.source.text, self.strings.span(node))
        return checks

    def _is_tested(self, check: ast.expr) -> bool:
        """Say whether only the truth of an expression matters: it is a condition, or it sets a flag."""
        parent = self.names.parent[check]
        is_flag = isinstance(parent, ast.Assign | ast.AnnAssign) and isinstance(
            self._remainder(check, False), bool
        )
        return is_flag or check is getattr(parent, "test", None)

    def _truth(self, test: ast.expr) -> bool | None:
        """Return the truth of a condition if the platform settles it, and otherwise None."""
        remainder = self._remainder(test, True) if test in self._checks else None
        return remainder if isinstance(remainder, bool) else None

    def _remainder(self, node: ast.expr, is_tested: bool) -> Remainder:
        """Simplify an expression by what the tests' Python says. Two with equal remainders do the same there."""
        answer = self._answer(node)
        if answer and (is_tested or answer.is_boolean):
            return answer.is_true
        match node:
            case ast.Constant(value) if is_tested or isinstance(value, bool):
                return bool(value)
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._remainder(operand, True)
                return not inner if isinstance(inner, bool) else ("not", inner)
            case ast.IfExp(test, if_true, if_false):
                truth = self._remainder(test, True)
                branches = self._remainder(if_true, is_tested), self._remainder(if_false, is_tested)
                return branches[not truth] if isinstance(truth, bool) else ("if", truth, *branches)
            case ast.BoolOp():
                return self._remainder_of_operands(node, is_tested)
        return (ids.shape(node),)

    def _remainder_of_operands(self, node: ast.BoolOp, is_tested: bool) -> Remainder:
        """Simplify an `and` or an `or`. One operand can settle it, as in `WINDOWS and x`."""
        settling = isinstance(node.op, ast.Or)
        kept: list[Remainder] = []
        may_have_acted = False
        for operand in node.values:
            remainder = self._remainder(operand, is_tested)
            if remainder is settling:
                if is_tested and not may_have_acted:
                    return settling
                kept.append(settling)
                break
            if not isinstance(remainder, bool):
                may_have_acted |= _may_have_side_effect(operand)
            # An operand that lets the next one decide matters only if it is last, and so gives the value.
            if not isinstance(remainder, bool) or (operand is node.values[-1] and not is_tested):
                kept.append(remainder)
        if not kept:
            return not settling
        return kept[0] if len(kept) == 1 else (type(node.op).__name__, *kept)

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
        if (qualified := names.qualified(node, self._places.get(node))) in FACTS:
            return ast.parse(qualified, mode="eval").body
        match self.imports.definition(names, node, self._places.get(node)):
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


def _is_logic(node: ast.AST) -> bool:
    return isinstance(node, ast.BoolOp | ast.IfExp) or isinstance(getattr(node, "op", None), ast.Not)


def _with_brackets(text: str, span: Span) -> Span:
    """Widen a span by each pair of round brackets that holds nothing else, since an edit may remove them."""
    start, end = span
    while (before := text[:start].rstrip()).endswith("(") and (after := CLOSING_BRACKET.match(text, end)):
        start, end = len(before) - 1, after.end()
    return start, end


def _is_literal(expression: ast.expr) -> bool:
    return all(isinstance(node, PARTS_OF_LITERALS) for node in ast.walk(expression))


def _may_have_side_effect(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(expression))
