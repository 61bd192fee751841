"""mutmut's operators, applied to a whole module. The only module that imports mutmut."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

import libcst as cst
from libcst._nodes.internal import CodegenState
from libcst.helpers import get_full_name_for_node
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider, WhitespaceInclusivePositionProvider
from mutmut import configuration
from mutmut.mutation import file_mutation, mutators, pragma_handling

from doubleunder.core.edits import Edit, narrowest
from doubleunder.errors import InputError
from doubleunder.mutant import Source

# mutmut reads a global configuration, and would load the project's own or fail to guess one.
configuration._config = SimpleNamespace(do_not_mutate_patterns=[])  # type: ignore[assignment, unused-ignore]


@dataclass(frozen=True)
class Mutation:
    operator: str
    edit: Edit
    before: str  # the node as it is
    after: str


def mutations(source: Source) -> tuple[list[Mutation], int]:
    """The mutations in source order, and the number of lines that pragmas hide."""
    try:
        wrapper = MetadataWrapper(cst.parse_module(source.text), unsafe_skip_copy=True)
        ignored = pragma_handling.IgnoredCode(set(), set(), set())
        if "no mutate" in source.text:
            ignored = pragma_handling.get_ignored_lines(source.file, source.text, wrapper)
        hidden = ignored.no_mutate_lines | ignored.ignore_node_lines
        visitor = _Visitor(source, wrapper, hidden)
        wrapper.module.visit(visitor)
    except (cst.ParserSyntaxError, pragma_handling.PragmaParseError, RecursionError) as error:
        raise InputError(f"{source.file} can't be parsed for mutation: {error}") from error
    return visitor.found, len(hidden)


class _Visitor(cst.CSTVisitor):
    """Unlike mutmut's own, it enters decorated functions, defaults and `__new__`, as it needs no trampolines."""

    def __init__(self, source: Source, wrapper: MetadataWrapper, hidden: set[int]) -> None:
        self.source = source
        self.module = wrapper.module
        self.hidden = hidden
        self.spans = wrapper.resolve(WhitespaceInclusivePositionProvider)
        self.positions: Mapping[cst.CSTNode, CodeRange] = wrapper.resolve(PositionProvider) if hidden else {}
        self.found: list[Mutation] = []
        self.indents: list[str] = []
        self.rendered: tuple[cst.CSTNode | None, str] = None, ""

    def on_visit(self, node: cst.CSTNode) -> bool:
        if _never_runs_or_only_crashes(node):
            return False
        if not self._is_hidden(node):
            for operator, mutated in _mutate(node):
                if not self._removes_hidden(node, mutated):
                    self.found.append(self._mutation(operator, node, mutated))
        if isinstance(node, cst.IndentedBlock):
            self.indents.append(self.module.default_indent if node.indent is None else node.indent)
        return not isinstance(node, cst.BaseParenthesizableWhitespace)

    def on_leave(self, original_node: cst.CSTNode) -> None:
        if isinstance(original_node, cst.IndentedBlock):
            self.indents.pop()

    def _render(self, node: cst.CSTNode) -> str:
        """With the indentation of the blocks around it, which `code_for_node` leaves out."""
        state = CodegenState(
            self.module.default_indent, self.module.default_newline, None, list(self.indents)
        )
        node._codegen(state)
        return "".join(state.tokens)

    def _is_hidden(self, node: cst.CSTNode) -> bool:
        return node in self.positions and self.positions[node].start.line in self.hidden

    def _removes_hidden(self, node: cst.CSTNode, mutated: cst.CSTNode) -> bool:
        return bool(self.hidden) and any(map(self._is_hidden, set(_walk(node)) - set(_walk(mutated))))

    def _mutation(self, operator: str, node: cst.CSTNode, mutated: cst.CSTNode) -> Mutation:
        if self.rendered[0] is not node:
            self.rendered = node, self._render(node)
        before, after = self.rendered[1], self._render(mutated)
        start = self.spans[node].start if node in self.spans else None
        offset = self.source.line_starts[start.line - 1] + start.column if start else 0
        if start and self.source.text.startswith(before, offset):
            edit = narrowest(self.source.file, offset, before, after)
        else:  # the node renders differently on its own
            whole = cst.ensure_type(self.module.deep_replace(node, mutated), cst.Module).code
            edit = narrowest(self.source.file, 0, self.source.text, whole)
        return Mutation(operator, edit, before.strip(), after.strip())


def _mutate(node: cst.CSTNode) -> Iterator[tuple[str, cst.CSTNode]]:
    for name, operator in _operators_for(type(node)):
        # This operator is offered every node, and is slow to turn one down.
        if operator is not mutators.operator_swap_op or hasattr(node, "operator"):
            yield from ((name, mutated) for mutated in operator(node))


@cache
def _operators_for(kind: type) -> list[tuple[str, Callable[[Any], Iterable[cst.CSTNode]]]]:
    return [
        (name, operator) for wanted, name, operator in mutators.mutation_operators if issubclass(kind, wanted)
    ]


def _never_runs_or_only_crashes(node: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=cst.Name(value=name)):
            return name in file_mutation.NEVER_MUTATE_FUNCTION_CALLS
        case cst.FunctionDef(decorators=decorators):
            return any(
                get_full_name_for_node(each.decorator) in ("overload", "typing.overload")
                for each in decorators
            )
    return isinstance(node, cst.Annotation)


def _walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    yield node
    for child in node.children:
        yield from _walk(child)
