"""Works out, by compiling it, where an edit takes effect and which code objects it replaces."""

import __future__

import ast
import inspect
import symtable
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from types import CodeType

from doubleunder.core import edits
from doubleunder.core.edits import Edit
from doubleunder.mutant import Site
from doubleunder.mutate.syntax import (
    FILENAME,
    UNCOMPILABLE,
    Function,
    Outline,
    compile_text,
    first_line,
    last_line,
)

Swap = list[tuple[CodeType, CodeType]]  # (old, new), from the outermost function to the edited one


class Effects:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.source = outline.source
        self._originals: dict[ast.stmt | None, CodeType] = {None: outline.code}

    def site(self, changes: Sequence[Edit], *, one_node: bool) -> Site:
        """Raises one of UNCOMPILABLE. `one_node` promises that the edit leaves the statements around it alone."""
        chain = self._chain(changes)
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            _, old, new = self._compile(chain, changes)
        whole_module = Site(self.source.file, 1, len(self.source.line_starts), at_load=True)
        # A warning from the compiler is an error in some projects, and only a real import gives it.
        if raised or not chain:
            return whole_module

        function = next((statement for statement in chain if isinstance(statement, Function)), None)
        at_load = _swap(old, new) is None
        precise = _scopes(old) == _scopes(new) and (one_node or self._is_inside_one_line(changes))
        if at_load and not (precise and one_node and function in (None, chain[-1])):
            return whole_module
        statement = chain[-1] if precise else function or _unit(chain) or chain[-1]
        first = first_line(statement)
        # A function's header runs when it is defined, which says nothing about its body.
        body = function.body[0] if function and function is statement and not at_load else None
        if body and min(changes).start >= self.outline.start(body):
            first = first_line(body)
        return Site(self.source.file, first, last_line(statement), at_load, precise and one_node)

    def excerpts(self, changes: Sequence[Edit]) -> tuple[str, str, int]:
        """The old text, the new text and the compiler flags that give the code objects to pair up."""
        return self._compile(self._chain(changes), changes)[0]

    def _chain(self, changes: Sequence[Edit]) -> list[ast.stmt]:
        return self.outline.enclosing(min(edit.start for edit in changes), max(edit.end for edit in changes))

    def _is_inside_one_line(self, changes: Sequence[Edit]) -> bool:
        """Whether the edit can't move a statement into another block, or join or split blocks."""
        edit, *others = changes
        line_start = self.source.line_starts[self.source.position(edit.start)[0] - 1]
        changed = self.source.text[edit.start : edit.end] + edit.text
        after_first_word = " " in self.source.text[line_start : edit.start].lstrip()
        return not others and after_first_word and not edits.LINE_END.search(changed)

    def _compile(
        self, chain: list[ast.stmt], changes: Sequence[Edit]
    ) -> tuple[tuple[str, str, int], CodeType, CodeType]:
        """Compiles one function in place of its module where it can: that is tens of times quicker."""
        if unit := _unit(chain):
            classes = [
                statement for statement in chain[: chain.index(unit)] if isinstance(statement, ast.ClassDef)
            ]
            flags = self.outline.code.co_flags & __future__.annotations.compiler_flag
            old, new = self._excerpt(classes, unit, []), self._excerpt(classes, unit, changes)
            try:
                if unit not in self._originals:
                    self._originals[unit] = compile_text(old, flags)
                return (old, new, flags), self._originals[unit], compile_text(new, flags)
            except UNCOMPILABLE:
                pass  # only the whole module can say whether the edit is at fault
        new = edits.apply(self.source.text, changes)
        return (self.source.text, new, 0), self.outline.code, compile_text(new)

    def _excerpt(self, classes: list[ast.ClassDef], unit: ast.stmt, changes: Sequence[Edit]) -> str:
        """The unit on its own lines, inside its classes, so that it compiles as it does in the module."""
        lines = [""] * first_line(unit)
        for owner in classes:
            lines[owner.lineno - 1] = f"{self.outline.indent(owner)}class {owner.name}:"
        start, end = self.source.span(first_line(unit), last_line(unit))
        moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in changes]
        return "\n".join(lines) + edits.apply(self.source.text[start:end], moved) + self._imports

    @cached_property
    def _imports(self) -> str:
        """Calls through an imported name compile differently."""
        symbols = symtable.symtable(self.source.text, FILENAME, "exec").get_symbols()
        return "".join(f"\nimport {symbol.get_name()}" for symbol in symbols if symbol.is_imported())


def _unit(chain: list[ast.stmt]) -> ast.stmt | None:
    """The outermost statement that isn't a class, or failing that the innermost class."""
    return next(
        (statement for statement in chain if not isinstance(statement, ast.ClassDef)),
        chain[-1] if chain else None,
    )


def _swap(old: CodeType, new: CodeType) -> Swap | None:
    """None if the change can't be made to functions that already exist."""
    is_function = bool(old.co_flags & inspect.CO_OPTIMIZED)
    if _interface(old) != _interface(new):
        return None
    if _own_code(old) != _own_code(new):
        return [(old, new)] if is_function else None
    pairs = [(old, new)] if is_function else []
    for old_child, new_child in zip(_children(old), _children(new), strict=True):
        if old_child != new_child and _all_code(old_child) != _all_code(new_child):
            inner = _swap(old_child, new_child)
            if inner is None:
                return [(old, new)] if is_function else None
            pairs += inner
    return pairs


def _children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _walk(code: CodeType) -> Iterator[CodeType]:
    yield code
    for child in _children(code):
        yield from _walk(child)


def _interface(code: CodeType) -> tuple[object, ...]:
    """What a function object takes from its code when it is made, or what a decorator would look at."""
    parameters = inspect.getargs(code), code.co_posonlyargcount, code.co_kwonlyargcount
    docstring = code.co_consts[0] if code.co_consts and not code.co_name.startswith("<") else None
    return code.co_name, code.co_flags, code.co_freevars, parameters, isinstance(docstring, str) and docstring


def _own_code(code: CodeType) -> tuple[object, ...]:
    constants = [
        CodeType if isinstance(constant, CodeType) else repr(constant) for constant in code.co_consts
    ]
    return code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_cellvars, constants


def _all_code(code: CodeType) -> list[object]:
    return [(_interface(each), _own_code(each)) for each in _walk(code)]


def _scopes(code: CodeType) -> list[object]:
    """If these change, other statements behave differently too. A lambda or comprehension holds no statement."""
    named = [each for each in _walk(code) if each is code or not each.co_name.startswith("<")]
    return [(_interface(each), set(each.co_varnames), each.co_cellvars) for each in named]
