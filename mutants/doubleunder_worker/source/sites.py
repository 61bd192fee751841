"""Works out whether an edit compiles and where it takes effect, by comparing the bytecode before and after."""

import ast
import inspect
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from types import CodeType
from typing import NamedTuple

from ..wire import message
from .abridge import Abridger
from .bytecode import changed_functions, children, scopes, walk
from .edits import LINE_END, Edit, apply
from .excerpts import Excerpts, Unit, statements_around, unit_of
from .places import Site
from .syntax import (
    FILENAME,
    UNCOMPILABLE,
    Function,
    Outline,
    compile_text,
    compiled,
    dump,
    first_line,
    last_line,
    outline_of,
)
from .text import Source

# When an abridged unit can't show whether an edit changes a scope, a unit of up to this size is compiled whole.
# For a larger one we assume that it does, which only widens the site.
WORTH_SETTLING_CHARACTERS = 10_000
WORD = re.compile(r"\w+")


@message
class NodeEdit(NamedTuple):
    """Holds a generated edit. It replaces one node of the tree, and leaves the statements around it alone."""

    edit: Edit
    may_clash: bool  # it brings in a name that the code around it may already use


@message
class WrittenSite(NamedTuple):
    """Says what the compiler makes of a hand-written mutant's edits to one file."""

    site: Site
    changes_tree: bool


def generated_sites(source: Source, node_edits: Sequence[NodeEdit]) -> list[Site | None]:
    """Return the site of each edit, or None for an edit that doesn't compile."""
    finder = _SiteFinder(outline_of(source))
    sites: list[Site | None] = []
    for edit, may_clash in node_edits:
        try:
            edit.text.encode(source.encoding)  # the file's encoding may lack a letter in its other case
            sites.append(finder.site([edit], one_node=True, may_clash=may_clash))
        except (SyntaxError, UnicodeEncodeError):
            sites.append(None)
        except UNCOMPILABLE:  # we ran into a limit, which a real import may not
            sites.append(_whole_module(source))
    return sites


def written_site(source: Source, edits: Sequence[Edit]) -> WrittenSite | str:
    """Return the site of a hand-written mutant's edits, or the compiler's message if they don't compile."""
    outline = outline_of(source)
    text = apply(source.text, edits)
    try:
        text.encode(source.encoding)
        site = _SiteFinder(outline).site(edits, one_node=False)
        return WrittenSite(site, changes_tree=dump(ast.parse(text, FILENAME)) != outline.dump)
    except UNCOMPILABLE as error:
        return str(error).replace(f"{FILENAME}, ", "")


class _Compilation(NamedTuple):
    code: CodeType
    warns: bool


class _CodeChange(NamedTuple):
    """Says how the edited code differs from the original."""

    at_load: bool  # more has changed than the bodies of functions
    keeps_scopes: bool  # every function has the variables and the signature that it had
    warns: bool  # the compiler gives a warning, with or without the edit


class _UnitFacts(NamedTuple):
    """Holds what an abridged excerpt can't show about its unit."""

    warns: bool
    captured: frozenset[str]  # the variables that inner scopes share
    has_nonlocal: bool


class _SiteFinder:
    """Finds the sites of the edits to one file."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.source = outline.source
        self._excerpts = Excerpts(outline)
        self._abridger = Abridger(outline)
        self._facts = cache(self._find_facts)
        # Neighbouring edits come one after another, and often share an unedited excerpt.
        self._compile_unedited = lru_cache(maxsize=8)(self._compile_excerpt)

    def site(self, edits: Sequence[Edit], *, one_node: bool, may_clash: bool = False) -> Site:
        """Return the site of edits that are made together, or raise one of UNCOMPILABLE.

        `one_node` and `may_clash` make the promises that a `NodeEdit` does.
        """
        chain = statements_around(self.outline, edits)
        unit = unit_of(chain)
        function = next((statement for statement in chain if isinstance(statement, Function)), None)
        is_in_body = function is not None and function is not chain[-1]
        change = None
        if unit and one_node and not may_clash:
            change = self._compare_abridged(unit, edits[0], function, is_in_body=is_in_body)
        at_load, keeps_scopes, warns = change or self._compare_whole(unit, edits)

        # A warning from the compiler is an error in some projects, and only a real import gives it.
        if warns or not unit:
            return _whole_module(self.source)
        stays_in_statement = keeps_scopes and (one_node or self._is_inside_one_line(edits))
        is_contained = stays_in_statement and one_node
        if at_load and (is_in_body or not is_contained):
            return _whole_module(self.source)

        statement = chain[-1] if stays_in_statement else function or unit.statement
        first = first_line(statement)
        # A function's header runs when it is defined, which says nothing about when its body runs.
        if function and function is statement and not at_load:
            body = function.body[0]
            if min(edits).start >= self._start_with_indent(body):
                first = first_line(body)
        return Site(self.source.file, first, last_line(statement), at_load, is_contained)

    def _start_with_indent(self, statement: ast.stmt) -> int:
        """Return the offset of the blanks before a statement, which go with it when it is deleted."""
        start, indent = self.outline.start(statement), self.outline.indent(statement)
        is_decorated = first_line(statement) < statement.lineno
        return start if is_decorated or indent.strip() else start - len(indent)

    def _is_inside_one_line(self, edits: Sequence[Edit]) -> bool:
        """Say whether the edits are too small to move a statement into another block, or to join or split blocks."""
        edit, *others = edits
        line, _ = self.source.position(edit.start)
        line_so_far = self.source.text[self.source.line_starts[line - 1] : edit.start]
        is_after_first_word = " " in line_so_far.lstrip()
        changed = self.source.text[edit.start : edit.end] + edit.text
        return not others and is_after_first_word and not LINE_END.search(changed)

    def _compare_whole(self, unit: Unit | None, edits: Sequence[Edit]) -> _CodeChange:
        """Compile the edited unit, or the edited module if the unit doesn't compile on its own."""
        if unit:
            with suppress(*UNCOMPILABLE):  # only the whole module can say whether the edit is at fault
                old = self._compile_unedited(self._excerpts.text(unit))
                return _compare(old, self._compile_excerpt(self._excerpts.text(unit, edits)))
        new = _compile(apply(self.source.text, edits))
        return _compare(_Compilation(compiled(self.source), warns=False), new)

    def _compare_abridged(
        self, unit: Unit, edit: Edit, function: Function | None, *, is_in_body: bool
    ) -> _CodeChange | None:
        """Compile only the edit's surroundings, at a cost that doesn't grow with its unit.

        Return None if the answer may depend on what was left out.
        """
        omitted = self._abridger.omissions(unit.statement, edit.start, edit.end)
        if not omitted:
            return None
        try:
            facts = self._facts(unit)
            old = self._compile_unedited(self._excerpts.text(unit, [], omitted))
            new = self._compile_excerpt(self._excerpts.text(unit, [edit], omitted))
        except UNCOMPILABLE:
            return None
        # If no function has changed, assume a change at load. The edited code may only seem unreachable, because a
        # `break` was omitted.
        at_load = not changed_functions(old.code, new.code)
        if at_load and is_in_body:
            return None
        keeps_scopes = scopes(old.code) == scopes(new.code)
        # A variable whose assignment was omitted looks global, so its closure doesn't show.
        if function and self._may_remove(edit, facts.captured) and _has_inner_scopes(old.code):
            keeps_scopes = False
        if not keeps_scopes:
            start, end = self.source.span(first_line(unit.statement), last_line(unit.statement))
            # An omitted `nonlocal` may need an assignment that the edit removes.
            if at_load or facts.has_nonlocal or end - start <= WORTH_SETTLING_CHARACTERS:
                return None
        return _CodeChange(at_load, keeps_scopes, facts.warns or new.warns)

    def _find_facts(self, unit: Unit) -> _UnitFacts:
        text = self._excerpts.text(unit)
        code, warns = self._compile_unedited(text)
        captured = frozenset(name for inner in walk(code) for name in inner.co_freevars)
        return _UnitFacts(warns, captured, has_nonlocal="nonlocal" in text)

    def _may_remove(self, edit: Edit, variables: frozenset[str]) -> bool:
        """Say whether the edit may remove a mention of one of these variables."""
        if not variables:
            return False
        text, start, end = self.source.text, edit.start, edit.end
        while start and _can_be_in_name(text[start - 1]):
            start -= 1
        while end < len(text) and _can_be_in_name(text[end]):
            end += 1
        removed = text[start:end]
        # The compiler respells private names and some that aren't ASCII, so those could be any variable.
        may_be_respelt = "__" in removed or not removed.isascii()
        return may_be_respelt or not variables.isdisjoint(WORD.findall(removed))

    def _compile_excerpt(self, text: str) -> _Compilation:
        return _compile(text, self._excerpts.flags)


def _compile(text: str, flags: int = 0) -> _Compilation:
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        code = compile_text(text, flags)
    return _Compilation(code, warns=bool(raised))


def _whole_module(source: Source) -> Site:
    return Site(source.file, 1, len(source.line_starts), at_load=True)


def _compare(old: _Compilation, new: _Compilation) -> _CodeChange:
    return _CodeChange(
        at_load=changed_functions(old.code, new.code) is None,
        keeps_scopes=scopes(old.code) == scopes(new.code),
        warns=old.warns or new.warns,
    )


def _can_be_in_name(character: str) -> bool:
    return f"_{character}".isidentifier()


def _has_inner_scopes(code: CodeType) -> bool:
    """Say whether any function in this code holds another function, a lambda or a class."""
    return any(children(inner) for inner in walk(code) if inner.co_flags & inspect.CO_OPTIMIZED)
