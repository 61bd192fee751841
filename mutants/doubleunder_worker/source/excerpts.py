"""Cuts the function or statement around an edit out of its module, as a text that compiles on its own.

Compiling such an excerpt is tens of times quicker than compiling the module.
"""

import __future__

import ast
import symtable
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from .edits import Edit, apply
from .syntax import FILENAME, UNCOMPILABLE, Outline, compile_text, compiled, first_line, last_line
from .text import Span


class Unit(NamedTuple):
    """Holds the statement that an excerpt is made of. It is often a function, and only classes may enclose it."""

    statement: ast.stmt
    classes: tuple[ast.ClassDef, ...]  # those around it, outermost first


def statements_around(outline: Outline, edits: Sequence[Edit]) -> list[ast.stmt]:
    """Return the statements that hold all the edits, outermost first."""
    return outline.enclosing(min(edit.start for edit in edits), max(edit.end for edit in edits))


def unit_of(chain: list[ast.stmt]) -> Unit | None:
    """Choose the outermost of these nested statements that isn't a class, or failing that the innermost class."""
    classes: list[ast.ClassDef] = []
    for statement in chain:
        if not isinstance(statement, ast.ClassDef) or statement is chain[-1]:
            return Unit(statement, tuple(classes))
        classes.append(statement)
    return None


class Excerpts:
    """Makes the excerpts of one file."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.source = outline.source
        # The module's `from __future__` import is not in an excerpt, so it is passed to the compiler.
        self.flags = compiled(self.source).co_flags & __future__.annotations.compiler_flag
        self._compile_unedited = lru_cache(maxsize=8)(compile_text)  # the edits of a unit come together

    def text(self, unit: Unit, edits: Sequence[Edit] = (), omitted: Sequence[Span] = ()) -> str:
        """Return the unit with the edits made and the omitted spans left out, below its classes' headers."""
        headers = map(self._header, unit.classes)
        return "\n".join([*headers, self._edited(unit.statement, edits, omitted)])

    def for_swap(self, edits: Sequence[Edit]) -> tuple[str, str, int]:
        """Return the old text, the new text and the compiler flags that a swap of code needs.

        The old text must compile to the very code objects that the loaded module has, line numbers included.
        """
        unit = unit_of(statements_around(self.outline, edits))
        if unit:
            lines_above = [""] * first_line(unit.statement)
            for owner in unit.classes:
                lines_above[owner.lineno - 1] = self._header(owner)
            above = "\n".join(lines_above)
            old = above + self._edited(unit.statement) + self._imports
            new = above + self._edited(unit.statement, edits) + self._imports
            with suppress(*UNCOMPILABLE):
                self._compile_unedited(old, self.flags)
                compile_text(new, self.flags)
                return old, new, self.flags
        return self.source.text, apply(self.source.text, edits), 0

    def _header(self, owner: ast.ClassDef) -> str:
        """Return a class's first line without its bases. Below it, a method compiles as it does in the module."""
        names = ", ".join(parameter.name for parameter in getattr(owner, "type_params", ()))
        type_parameters = f"[{names}]" if names else ""
        return f"{self.outline.indent(owner)}class {owner.name}{type_parameters}:"

    def _edited(self, statement: ast.stmt, edits: Sequence[Edit] = (), omitted: Sequence[Span] = ()) -> str:
        """Return a statement's lines after the edits. Unlike `apply`, this copies nothing that is left out."""
        start, end = self.source.span(first_line(statement), last_line(statement))
        deletions = [Edit(self.source.file, *span, "") for span in omitted]
        pieces: list[str] = []
        for edit in sorted([*edits, *deletions]):
            pieces += self.source.text[start : edit.start], edit.text
            start = edit.end
        pieces.append(self.source.text[start:end])
        # A statement that is deleted would leave the class around it empty.
        return "".join(pieces) or f"{self.outline.indent(statement)}pass\n"

    @cached_property
    def _imports(self) -> str:
        """Return an import of each name that the module imports, as calls through those compile differently."""
        symbols = symtable.symtable(self.source.text, FILENAME, "exec").get_symbols()
        return "".join(f"\nimport {symbol.get_name()}" for symbol in symbols if symbol.is_imported())
