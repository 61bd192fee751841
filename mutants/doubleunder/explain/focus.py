"""Where to look for a difference: the lines that an edit bears on, and the constants and names around it. Pure.

It steers the search, and says which of the tests' calls need comparing.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from doubleunder.model.mutant import Mutant
from doubleunder_worker.explain.protocol import Constant, Expr, Interface, line_number
from doubleunder_worker.explain.values import literal
from doubleunder_worker.source.syntax import Function, Outline, first_line, last_line

LONGEST_STATEMENT = 8  # lines; a longer one is a table, and each row has its own focus
LONGEST_HINT = 30  # longer text is a message or a pattern, and seldom an input
MUTATORS = re.compile(r"(append|extend|pop)(left)?|add|insert|update|setdefault|remove|discard|clear|sort")


# Which calls the edit can change: those that run its statement, those that run a function which reads what it
# defines, or any at all.
Extent = Literal["statement", "readers", "anywhere"]


@dataclass(frozen=True, eq=False)
class Focus:
    """The same for all the edits of one statement, so that they share their inputs."""

    name: str
    file: str
    function: str  # the name of the one around it, if any
    extent: Extent
    lines: frozenset[int]  # a call that runs one of these is worth trying on the mutant
    around: frozenset[int]  # and one that runs one of these is worth varying
    affected: frozenset[str]  # the module's and class's variables whose values may
    nearest: tuple[Expr, ...]  # the constants on its own lines
    hints: tuple[Expr, ...]  # and those around it too
    constants: tuple[Constant, ...]
    words: frozenset[str]  # the names of functions and parameters

    def bears_on(self, lines: frozenset[int]) -> bool:
        """Whether a call that runs these lines may be changed."""
        return self.extent == "anywhere" or not lines.isdisjoint(
            self.lines if self.extent == "statement" else self.around
        )


class Focuses:
    def __init__(self, outlines: Mapping[str, Outline], interface: Interface) -> None:
        """The outlines are in the order by which lines are numbered."""
        self.outlines, self.interface = outlines, interface
        self._numbers = {file: number for number, file in enumerate(outlines)}
        self._readers: dict[str, list[tuple[str, ast.stmt, int]]] = defaultdict(
            list
        )  # functions, with the line
        self._feeds: dict[str, set[str]] = defaultdict(
            set
        )  # the variables that are worked out from each name
        self._values: dict[str, list[ast.stmt]] = defaultdict(list)
        self._in_classes: set[str] = set()  # libraries read these in ways that we can't see
        self._nodes = cache(lambda node: list(ast.walk(node)))
        self._focus = cache(self._make_focus)
        for file, outline in outlines.items():
            for statement in _units(outline.tree.body):
                assigned = _assigned(statement)
                self._in_classes |= assigned if statement not in outline.tree.body else set()
                for name in assigned:
                    self._values[name].append(statement)
                for name, line in _mentions(statement):
                    self._feeds[name] |= assigned
                    self._readers[name].append((file, statement, line))

    def of(self, mutant: Mutant) -> Focus:
        edit = mutant.edits[0]
        outline = self.outlines[edit.file]
        chain = outline.enclosing(edit.start, edit.end) or outline.tree.body
        unit = next((each for each in chain if not isinstance(each, ast.ClassDef)), chain[-1])
        line, at_load = outline.source.position(edit.start)[0], any(site.at_load for site in mutant.sites)
        lambdas = (each for each in self._nodes(unit) if isinstance(each, ast.Lambda) and line in _span(each))
        edited = chain[-1] if at_load or isinstance(unit, Function) else next(lambdas, chain[-1])
        runs_at_import = not self.interface.import_lines.isdisjoint(self._lines(edit.file, _span(edited)))
        if len(mutant.edits) > 1 or not outline.enclosing(edit.start, edit.end):
            extent: Extent = "anywhere"
        elif isinstance(edited, ast.Lambda) or not (at_load or runs_at_import):
            extent = "statement"
        elif isinstance(unit, Function):
            extent = "readers" if edited is unit and line >= unit.lineno else "anywhere"  # a default, or not
        else:
            extent = "readers" if self._affected(_assigned(unit)).isdisjoint(self._in_classes) else "anywhere"
        head = _span(edited)
        if isinstance(edited, ast.If | ast.While | ast.For | Function):
            head = head[:1]
        elif len(head) > LONGEST_STATEMENT:
            head = range(line, line + 1)
        return self._focus(edit.file, unit, edited, extent, head)

    def _make_focus(
        self, file: str, unit: ast.stmt, edited: ast.stmt | ast.Lambda, extent: Extent, head: range
    ) -> Focus:
        own_name = {unit.name} if isinstance(unit, Function | ast.ClassDef) else set()
        affected = set() if extent == "statement" else self._affected(_assigned(unit) | own_name)
        around = self._lines(file, _span(unit))
        lines = self._lines(file, _span(edited if extent == "statement" else unit))
        scopes: list[ast.AST] = [edited, edited, unit]  # the nearest constants count for the most
        for name in sorted((affected - own_name) or _assigned(unit)):
            for other, reader, line in self._readers[name]:
                around |= self._lines(other, _span(reader))
                lines |= self._lines(other, [line] if affected else [])
                scopes += [reader] if isinstance(reader, Function) and reader not in scopes else []
        read = sorted({name for scope in scopes for name, _ in _mentions(scope)})
        scopes += (each for name in read if name.isupper() for each in self._values.get(name, ()))
        nearest = _constants(each for each in self._nodes(unit) if getattr(each, "lineno", 0) in head)
        return Focus(
            name=f"{file}:{head}",
            file=file,
            function=min(own_name, default=""),
            extent=extent,
            lines=frozenset(lines),
            around=frozenset(around),
            affected=frozenset(affected - own_name),
            nearest=tuple(nearest),
            hints=(
                *(literal(float(name)) for name in ("inf", "nan") if name in read),
                *nearest,
                *(each for scope in scopes for each in _constants(self._nodes(scope))),
            ),
            constants=tuple(each for each in self.interface.constants if each.name in {*affected, *read}),
            words=frozenset({*(name for name, _ in _mentions(edited)), *_parameters(edited), *own_name}),
        )

    def _lines(self, file: str, lines: Iterable[int]) -> set[int]:
        return {line_number(self._numbers[file], line) for line in lines}

    def _affected(self, names: set[str]) -> set[str]:
        while more := {fed for name in names for fed in self._feeds.get(name, ())} - names:
            names = names | more
        return names


def stores(tree: ast.Module) -> dict[str, set[str]]:
    """By a function's name, the module's variables that it sets or changes in place."""
    variables = {
        name for each in tree.body if isinstance(each, ast.Assign | ast.AnnAssign) for name in _assigned(each)
    }
    found: dict[str, set[str]] = defaultdict(set)
    for function in (each for each in _units(tree.body) if isinstance(each, Function)):
        for node in ast.walk(function):
            match node:
                case ast.Global(names):
                    found[function.name].update(names)
                case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name)) if name in variables:
                    if not isinstance(node.ctx, ast.Load) or MUTATORS.fullmatch(getattr(node, "attr", "")):
                        found[function.name].add(name)
    return found


def _units(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield from _units(statement.body) if isinstance(statement, ast.ClassDef) else [statement]


def _span(node: ast.stmt | ast.expr) -> range:
    if isinstance(node, ast.stmt):
        return range(first_line(node), last_line(node) + 1)
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _assigned(statement: ast.stmt) -> set[str]:
    """Outside functions. One that assigns nothing, such as `table.update(...)`, may fill what it mentions."""
    if isinstance(statement, Function):
        return set()
    names = [each for each in ast.walk(statement) if isinstance(each, ast.Name)]
    return {each.id for each in names if isinstance(each.ctx, ast.Store)} or {each.id for each in names}


def _mentions(node: ast.AST) -> Iterator[tuple[str, int]]:
    for each in ast.walk(node):
        if isinstance(each, ast.Name | ast.Attribute):
            yield each.id if isinstance(each, ast.Name) else each.attr, each.lineno


def _parameters(node: ast.AST) -> set[str]:
    return {each.arg for each in ast.walk(node) if isinstance(each, ast.arg | ast.keyword) and each.arg}


def _constants(nodes: Iterable[ast.AST]) -> list[Expr]:
    found: list[object] = []
    for value in (each.value for each in nodes if isinstance(each, ast.Constant)):
        if type(value) is int and abs(value) < 2**128:
            found += [value, float(value)]
        elif isinstance(value, str) and len(value) > LONGEST_HINT and "\\" in value:
            found += re.findall(
                r"(?<![\\?<\w])[A-Z](?![\w<])|(?<=\\)[.+*]|[-:,/@]", value
            )  # what a pattern matches
        elif type(value) is float or (isinstance(value, str | bytes) and len(value) <= LONGEST_HINT):
            found.append(value)
    return list(dict.fromkeys(map(literal, found)))
