"""Works out, by compiling it, where an edit takes effect."""

import __future__

import ast
import inspect
import re
import symtable
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from types import CodeType
from typing import NamedTuple

from doubleunder.analysis.abridge import Abridger
from doubleunder.analysis.syntax import (
    FILENAME,
    UNCOMPILABLE,
    Function,
    Outline,
    Span,
    compile_text,
    first_line,
    last_line,
)
from doubleunder.model import edits
from doubleunder.model.edits import Edit
from doubleunder.model.mutant import Site
from doubleunder_worker.source.bytecode import changed_functions, children, scopes, walk

# Up to this size, a unit is compiled whole to settle whether an edit changes a scope. Beyond, we assume so.
WORTH_SETTLING_CHARACTERS = 10_000
WORD = re.compile(r"\w+")


class _Compiled(NamedTuple):
    code: CodeType
    warns: bool


class _Effect(NamedTuple):
    at_load: bool
    keeps_scopes: bool
    warns: bool


class _Unit(NamedTuple):
    """What an abridged unit can't show."""

    warns: bool
    captured: frozenset[str]  # the variables that inner scopes share
    has_nonlocal: bool


class Effects:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.source = outline.source
        self._flags = outline.code.co_flags & __future__.annotations.compiler_flag
        self._abridger = Abridger(outline)
        self._units: dict[ast.stmt, _Unit] = {}
        self._original = lru_cache(maxsize=8)(_compile)  # neighbouring edits come together

    def site(self, changes: Sequence[Edit], *, one_node: bool, may_clash: bool = False) -> Site:
        """Raises one of UNCOMPILABLE.

        `one_node` promises that the edit leaves the statements around it alone, and unless `may_clash`, that
        it brings in no name that could mean something to them or to its siblings.
        """
        chain = self._chain(changes)
        function = next((statement for statement in chain if isinstance(statement, Function)), None)
        abridged = self._abridged_effect(chain, changes[0], function) if one_node and not may_clash else None
        at_load, keeps_scopes, warns = abridged or self._effect(chain, changes)
        precise = keeps_scopes and (one_node or self._is_inside_one_line(changes))
        # A warning from the compiler is an error in some projects, and only a real import gives it.
        if warns or not chain or (at_load and not (precise and one_node and function in (None, chain[-1]))):
            return Site(self.source.file, 1, len(self.source.line_starts), at_load=True)

        statement = chain[-1] if precise else function or _unit(chain) or chain[-1]
        first = first_line(statement)
        # A function's header runs when it is defined, which says nothing about its body.
        body = function.body[0] if function and function is statement and not at_load else None
        if body and min(changes).start >= self.outline.start(body) - self._margin(body):
            first = first_line(body)
        return Site(self.source.file, first, last_line(statement), at_load, precise and one_node)

    def excerpts(self, changes: Sequence[Edit]) -> tuple[str, str, int]:
        """The old text, the new text and the compiler flags that give the code objects to pair up."""
        chain = self._chain(changes)
        if unit := _unit(chain):
            lines = [""] * first_line(unit)  # so that it compiles with the line numbers it has in the module
            for line, header in self._class_headers(chain, unit).items():
                lines[line - 1] = header
            old, new = ("\n".join(lines) + self._text(unit, each) + self._imports for each in ([], changes))
            with suppress(*UNCOMPILABLE):
                self._original(old, self._flags)
                compile_text(new, self._flags)
                return old, new, self._flags
        return self.source.text, edits.apply(self.source.text, changes), 0

    def _margin(self, statement: ast.stmt) -> int:
        """The blanks before its start, which go with it when it is deleted."""
        indent = self.outline.indent(statement)
        return 0 if indent.strip() or first_line(statement) < statement.lineno else len(indent)

    def _chain(self, changes: Sequence[Edit]) -> list[ast.stmt]:
        return self.outline.enclosing(min(edit.start for edit in changes), max(edit.end for edit in changes))

    def _is_inside_one_line(self, changes: Sequence[Edit]) -> bool:
        """Whether the edit can't move a statement into another block, or join or split blocks."""
        edit, *others = changes
        line_start = self.source.line_starts[self.source.position(edit.start)[0] - 1]
        changed = self.source.text[edit.start : edit.end] + edit.text
        after_first_word = " " in self.source.text[line_start : edit.start].lstrip()
        return not others and after_first_word and not edits.LINE_END.search(changed)

    def _effect(self, chain: list[ast.stmt], changes: Sequence[Edit]) -> _Effect:
        """Compiles one function in place of its module where it can: that is tens of times quicker."""
        if unit := _unit(chain):
            with suppress(*UNCOMPILABLE):  # only the whole module can say whether the edit is at fault
                old = self._original(self._excerpt(chain, unit, []), self._flags)
                return _compare(old, _compile(self._excerpt(chain, unit, changes), self._flags))
        new = _compile(edits.apply(self.source.text, changes), 0)
        return _compare(_Compiled(self.outline.code, warns=False), new)

    def _abridged_effect(
        self, chain: list[ast.stmt], edit: Edit, function: Function | None
    ) -> _Effect | None:
        """Compiles only the edit's surroundings, at a cost that doesn't grow with its unit. None if in doubt."""
        unit = _unit(chain)
        if not unit or not (omitted := self._abridger.omissions(unit, edit.start, edit.end)):
            return None
        try:
            whole = self._whole(chain, unit)
            old = self._original(self._excerpt(chain, unit, [], omitted), self._flags)
            new = _compile(self._excerpt(chain, unit, [edit], omitted), self._flags)
        except UNCOMPILABLE:
            return None
        # Code that looks unchanged may be dead only for want of an omitted `break`.
        at_load = not changed_functions(old.code, new.code)
        keeps_scopes = scopes(old.code) == scopes(new.code)
        if function and at_load and function is not chain[-1]:
            return None
        # A variable whose assignment was omitted looks global, so its closure doesn't show.
        if function and self._may_remove(edit, whole.captured) and _has_inner_scopes(old.code):
            keeps_scopes = False
        start, end = self.source.span(first_line(unit), last_line(unit))
        # An omitted `nonlocal` may need an assignment that the edit removes.
        if not keeps_scopes and (at_load or whole.has_nonlocal or end - start <= WORTH_SETTLING_CHARACTERS):
            return None
        return _Effect(at_load, keeps_scopes, whole.warns or new.warns)

    def _whole(self, chain: list[ast.stmt], unit: ast.stmt) -> _Unit:
        if unit not in self._units:
            text = self._excerpt(chain, unit, [])
            code, warns = self._original(text, self._flags)
            captured = frozenset(name for each in walk(code) for name in each.co_freevars)
            self._units[unit] = _Unit(warns, captured, "nonlocal" in text)
        return self._units[unit]

    def _may_remove(self, edit: Edit, names: frozenset[str]) -> bool:
        """The compiler respells private names, and some that aren't ASCII."""
        if not names:
            return False
        text, start, end = self.source.text, edit.start, edit.end
        while start and f"_{text[start - 1]}".isidentifier():
            start -= 1
        while end < len(text) and f"_{text[end]}".isidentifier():
            end += 1
        removed = text[start:end]
        return not removed.isascii() or "__" in removed or not names.isdisjoint(WORD.findall(removed))

    def _excerpt(
        self, chain: list[ast.stmt], unit: ast.stmt, changes: Sequence[Edit], omitted: Sequence[Span] = ()
    ) -> str:
        return "\n".join([*self._class_headers(chain, unit).values(), self._text(unit, changes, omitted)])

    def _class_headers(self, chain: list[ast.stmt], unit: ast.stmt) -> dict[int, str]:
        """By line. Inside these, a unit compiles as it does in the module."""
        classes = (each for each in chain[: chain.index(unit)] if isinstance(each, ast.ClassDef))
        return {
            each.lineno: f"{self.outline.indent(each)}class {each.name}{_type_parameters(each)}:"
            for each in classes
        }

    def _text(self, unit: ast.stmt, changes: Sequence[Edit], omitted: Sequence[Span] = ()) -> str:
        """Unlike `edits.apply`, this copies nothing that is left out."""
        start, end = self.source.span(first_line(unit), last_line(unit))
        pieces: list[str] = []
        for edit in sorted([*changes, *(Edit(self.source.file, *span, "") for span in omitted)]):
            pieces += self.source.text[start : edit.start], edit.text
            start = edit.end
        # A unit that is deleted would leave the class around it empty.
        return "".join(pieces) + self.source.text[start:end] or f"{self.outline.indent(unit)}pass\n"

    @cached_property
    def _imports(self) -> str:
        """Calls through an imported name compile differently."""
        symbols = symtable.symtable(self.source.text, FILENAME, "exec").get_symbols()
        return "".join(f"\nimport {symbol.get_name()}" for symbol in symbols if symbol.is_imported())


def _type_parameters(node: ast.ClassDef) -> str:
    names = ", ".join(each.name for each in getattr(node, "type_params", ()))
    return names and f"[{names}]"


def _unit(chain: list[ast.stmt]) -> ast.stmt | None:
    """The outermost statement that isn't a class, or failing that the innermost class."""
    return next(
        (statement for statement in chain if not isinstance(statement, ast.ClassDef)),
        chain[-1] if chain else None,
    )


def _compile(text: str, flags: int) -> _Compiled:
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        return _Compiled(compile_text(text, flags), bool(raised))


def _compare(old: _Compiled, new: _Compiled) -> _Effect:
    at_load = changed_functions(old.code, new.code) is None
    return _Effect(at_load, scopes(old.code) == scopes(new.code), old.warns or new.warns)


def _has_inner_scopes(code: CodeType) -> bool:
    return any(children(each) for each in walk(code) if each.co_flags & inspect.CO_OPTIMIZED)
