"""Works out where an edit can show: the lines that it bears on, and the constants and names around it. It is pure.

That steers the search, and says which of the tests' calls need to be compared.
"""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from doubleunder.analysis.mentions import names_in
from doubleunder.explain import texts
from doubleunder.explain.trees import literal_value
from doubleunder.explain.variables import VariableIndex, assigned_by
from doubleunder.model.mutant import Mutant
from doubleunder_worker.explain.expressions import STR, Expr, literal
from doubleunder_worker.explain.protocol import PublicConstant, PublicInterface, line_id
from doubleunder_worker.source.syntax import Function, Outline, first_line, last_line

LONGEST_STATEMENT = 8  # lines; a longer one is taken for a table, and each of its rows gets its own focus
LONGEST_USEFUL_TEXT = 30  # characters; longer text is a message or a pattern, and seldom an input
LARGEST_USEFUL_INTEGER = 2**128

# Which calls an edit can change:
#   statement   those that run the edited statement;
#   readers     those that run a function which uses the variable or the default that the edit changes;
#   anywhere    any call.
Extent = Literal["statement", "readers", "anywhere"]
EditedNode = ast.stmt | ast.Lambda
_inputs_like = cache(texts.inputs_like)


@dataclass(frozen=True, eq=False)
class Focus:
    """Says where to look for an edit's effect. Similar edits of one statement share a focus, and so their inputs."""

    seed: str  # for the random choices of its search
    file: str
    function: str  # the name of the function around the edit, if there is one
    extent: Extent
    lines: frozenset[int]  # a call that runs one of these is worth trying on the mutant
    nearby_lines: frozenset[int]  # a call that runs one of these is worth varying
    affected_variables: frozenset[str]  # those of modules and classes whose values the edit may change
    own_literals: tuple[Expr, ...]  # on the edit's own lines
    nearby_literals: tuple[Expr, ...]  # the nearer one is, the more often it is listed
    tokens: tuple[
        tuple[str, ...], ...
    ]  # of the text on the edit's own lines, in the code around it, and in its file
    constants: tuple[PublicConstant, ...]  # that the edit changes, or that the code around it reads
    names: frozenset[str]  # of the functions, parameters and attributes in the edited statement
    attributes_set: frozenset[str]  # by the function around the edit

    def may_change(self, lines: frozenset[int]) -> bool:
        """Tell whether the edit may change a call that runs these lines."""
        if self.extent == "anywhere":
            return True
        return not lines.isdisjoint(self.lines if self.extent == "statement" else self.nearby_lines)


class FocusFinder:
    def __init__(self, outlines: Mapping[str, Outline], interface: PublicInterface) -> None:
        """Index the source. The outlines must be in the order by which `line_id` numbers the files."""
        self._outlines = outlines
        self._interface = interface
        self._file_numbers = {file: number for number, file in enumerate(outlines)}
        self._variables = VariableIndex(outlines)
        self._nodes_in = cache(lambda node: list(ast.walk(node)))
        self._tokens_of_file = cache(lambda file: _tokens(_literals(ast.walk(outlines[file].tree))))
        self._shared_focus = cache(self._make_focus)

    def focus_of(self, mutant: Mutant) -> Focus:
        edit = mutant.edits[0]
        outline = self._outlines[edit.file]
        line, _ = outline.source.position(edit.start)
        enclosing = outline.enclosing(edit.start, edit.end)
        statements = enclosing or outline.tree.body
        # The unit is the outermost function or statement around the edit, not counting classes.
        unit = next((node for node in statements if not isinstance(node, ast.ClassDef)), statements[-1])
        is_at_load = any(site.at_load for site in mutant.sites)
        edited: EditedNode = statements[-1]
        if not is_at_load and not isinstance(unit, Function):
            lambdas = [node for node in self._nodes_in(unit) if isinstance(node, ast.Lambda)]
            edited = next((node for node in lambdas if line in _line_range(node)), edited)

        edited_lines = self._line_ids(edit.file, _line_range(edited))
        runs_at_import = is_at_load or not edited_lines.isdisjoint(self._interface.import_lines)
        extent: Extent
        if len(mutant.edits) > 1 or not enclosing:
            extent = "anywhere"
        elif isinstance(edited, ast.Lambda) or not runs_at_import:
            extent = "statement"
        else:
            extent = self._extent_at_import(unit, edited, line)
        return self._shared_focus(edit.file, unit, edited, extent, _own_lines(edited, line))

    def _extent_at_import(self, unit: ast.stmt, edited: ast.stmt, line: int) -> Extent:
        if isinstance(unit, Function):
            is_in_a_default = edited is unit and line >= unit.lineno  # and not in a decorator
            return "readers" if is_in_a_default else "anywhere"
        if isinstance(unit, ast.ClassDef):  # the edit is in its decorators or its bases
            return "anywhere"
        # Libraries read a class's variables in ways that the source doesn't show.
        affected = self._variables.with_dependants(assigned_by(unit))
        return "readers" if affected.isdisjoint(self._variables.class_variables) else "anywhere"

    def _make_focus(
        self, file: str, unit: ast.stmt, edited: EditedNode, extent: Extent, own_lines: range
    ) -> Focus:
        unit_name = {unit.name} if isinstance(unit, Function | ast.ClassDef) else set()
        affected: set[str] = set()
        if extent != "statement":
            affected = self._variables.with_dependants(assigned_by(unit) | unit_name)
        lines = self._line_ids(file, _line_range(edited if extent == "statement" else unit))
        nearby_lines = self._line_ids(file, _line_range(unit))
        nearby_code: list[ast.AST] = [edited, edited, unit]  # the edited node's literals count double
        for variable in sorted((affected - unit_name) or assigned_by(unit)):
            for use in self._variables.uses.get(variable, ()):
                nearby_lines |= self._line_ids(use.file, _line_range(use.unit))
                if affected:
                    lines |= self._line_ids(use.file, [use.line])
                if isinstance(use.unit, Function) and use.unit not in nearby_code:
                    nearby_code.append(use.unit)
        names_read = {name for node in nearby_code for name in names_in(node)}
        for name in sorted(filter(str.isupper, names_read)):
            nearby_code += self._variables.assignments.get(name, ())

        own_literals = _literals(
            node for node in self._nodes_in(unit) if getattr(node, "lineno", 0) in own_lines
        )
        nearby_literals = [literal(float(name)) for name in ("inf", "nan") if name in names_read]
        nearby_literals += own_literals
        for node in nearby_code:
            nearby_literals += _literals(self._nodes_in(node))
        relevant_names = affected | names_read
        return Focus(
            seed=f"{file}:{own_lines}",
            file=file,
            function=min(unit_name, default=""),
            extent=extent,
            lines=frozenset(lines),
            nearby_lines=frozenset(nearby_lines),
            affected_variables=frozenset(affected - unit_name),
            own_literals=tuple(own_literals),
            nearby_literals=tuple(nearby_literals),
            tokens=(_tokens(own_literals), _tokens(nearby_literals), self._tokens_of_file(file)),
            constants=tuple(
                constant for constant in self._interface.constants if constant.name in relevant_names
            ),
            names=frozenset(names_in(edited) | _parameter_names(edited) | unit_name),
            attributes_set=frozenset(
                node.attr
                for node in self._nodes_in(unit)
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            ),
        )

    def _line_ids(self, file: str, lines: Iterable[int]) -> set[int]:
        return {line_id(self._file_numbers[file], line) for line in lines}


def _line_range(node: ast.stmt | ast.expr) -> range:
    if isinstance(node, ast.stmt):
        return range(first_line(node), last_line(node) + 1)
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _own_lines(edited: EditedNode, edit_line: int) -> range:
    """Return the lines of a simple statement, the first line of a compound one, or the edit's row of a table."""
    lines = _line_range(edited)
    if isinstance(edited, ast.If | ast.While | ast.For | Function):
        return lines[:1]
    return lines if len(lines) <= LONGEST_STATEMENT else range(edit_line, edit_line + 1)


def _parameter_names(edited: EditedNode) -> set[str]:
    return {node.arg for node in ast.walk(edited) if isinstance(node, ast.arg | ast.keyword) and node.arg}


def _tokens(literals: Iterable[Expr]) -> tuple[str, ...]:
    strings = [literal_value(node) for node in literals if node.form == "literal" and node.type_name == STR]
    return tuple(texts.tokens_in(strings))


def _literals(nodes: Iterable[ast.AST]) -> list[Expr]:
    """Return the constants among the nodes that could serve as inputs. An integer also gives a float."""
    values: list[object] = []
    for node in nodes:
        value = node.value if isinstance(node, ast.Constant) else None
        if type(value) is int and abs(value) < LARGEST_USEFUL_INTEGER:
            values += [value, float(value)]
        elif type(value) is float or (isinstance(value, str | bytes) and len(value) <= LONGEST_USEFUL_TEXT):
            values.append(value)
        if isinstance(value, str):
            values += _inputs_like(value)
    return list(dict.fromkeys(map(literal, values)))
