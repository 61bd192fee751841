"""mutmut's operators, applied to a whole module. The only module that imports mutmut."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import accumulate, takewhile
from operator import is_
from types import SimpleNamespace
from typing import Any, NamedTuple

import libcst as cst
from libcst._nodes.internal import CodegenState
from libcst.helpers import get_full_name_for_node
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider
from mutmut import configuration
from mutmut.mutation import file_mutation, mutators, pragma_handling

from doubleunder.errors import InputError
from doubleunder.model.edits import narrowest
from doubleunder.mutate.mutation import Mutation
from doubleunder_worker.source.edits import LINE_END, Edit
from doubleunder_worker.source.text import Source

# mutmut reads a global configuration, and would load the project's own or fail to guess one.
configuration._config = SimpleNamespace(do_not_mutate_patterns=[])  # type: ignore[assignment, unused-ignore]

LONG_FIELDS: dict[type, str] = {cst.Call: "args", cst.Match: "cases"}  # each item has mutations of the whole
SWAPPED_METHODS = {
    old
    for old, _ in mutators.supported_symmetric_str_methods_swap
    + mutators.supported_unsymmetrical_str_methods_swap
}


def mutations(source: Source) -> tuple[list[Mutation], set[int]]:
    """The mutations in source order, and the lines that pragmas hide."""
    try:
        wrapper = MetadataWrapper(cst.parse_module(source.text), unsafe_skip_copy=True)
        ignored = pragma_handling.IgnoredCode(set(), set(), set())
        if "no mutate" in source.text:
            ignored = pragma_handling.get_ignored_lines(source.file, source.text, wrapper)
        hidden = ignored.no_mutate_lines | ignored.ignore_node_lines
        found = list(_Mutator(source, wrapper, hidden).mutations())
    except (cst.ParserSyntaxError, pragma_handling.PragmaParseError, RecursionError) as error:
        raise InputError(f"{source.file} can't be parsed for mutation: {error}") from error
    return found, hidden


class _Place(NamedTuple):
    token: int  # the node's first
    indents: tuple[str, ...]
    in_match: bool
    is_interpolated: bool


class _Layout(CodegenState):
    """Places the nodes to mutate as the module is rendered. A visitor would rebuild the whole tree.

    Unlike mutmut, it enters decorated functions, defaults and `__new__`, as we need no trampolines.
    """

    def __init__(self, module: cst.Module) -> None:
        super().__init__(module.default_indent, module.default_newline)
        self.places: dict[cst.CSTNode, _Place] = {}  # in source order
        self.ends: dict[cst.CSTNode, int] = {}  # the token after each argument and case
        self.skipping: cst.CSTNode | None = None
        self.matches = self.fields = 0  # those that are open
        module._codegen(self)

    def before_codegen(self, node: cst.CSTNode) -> None:
        if self.skipping:
            return
        kind = type(node)
        if kind in (cst.Call, cst.FunctionDef, cst.Annotation) and _never_runs_or_only_crashes(node):
            self.skipping = node
        elif _operators_for(kind) or kind is cst.Arg or kind is cst.MatchCase:
            indents = tuple(self.indent_tokens)
            self.places[node] = _Place(len(self.tokens), indents, self.matches > 0, self.fields > 0)
            self.matches += kind is cst.Match
        self.fields += kind is cst.FormattedStringExpression

    def after_codegen(self, node: cst.CSTNode) -> None:
        kind = type(node)
        if self.skipping is node:
            self.skipping = None
        elif kind is cst.Arg or kind is cst.MatchCase:
            self.ends[node] = len(self.tokens)
        elif kind is cst.Match and not self.skipping:
            self.matches -= 1
        elif kind is cst.FormattedStringExpression and not self.skipping:
            self.fields -= 1


class _Rendered(NamedTuple):
    """Stands in for items of a node that have been rendered before."""

    tokens: str

    def _codegen(self, state: CodegenState, **_: object) -> None:
        state.add_token(self.tokens)


class _Mutator:
    def __init__(self, source: Source, wrapper: MetadataWrapper, hidden: set[int]) -> None:
        self.source = source
        self.module = wrapper.module
        self.hidden = hidden
        self.positions: Mapping[cst.CSTNode, CodeRange] = wrapper.resolve(PositionProvider) if hidden else {}
        self.layout = _Layout(self.module)
        self.offsets = [0, *accumulate(map(len, self.layout.tokens))]
        self.rendered = Source(source.file, "".join(self.layout.tokens), source.encoding)

    def mutations(self) -> Iterator[Mutation]:
        for node, place in self.layout.places.items():
            changed = [] if self._is_hidden(node) else _mutate(node)
            text = before = ""
            for operator, mutated in changed:
                if self._removes_hidden(node, mutated):
                    continue
                if not text:
                    text = self._render(node, node)
                    before = text.strip()
                after = self._render(self._reusing_items(node, mutated), node)
                may_clash = before == "deepcopy" or (operator == "argument.keyword" and "XX" in before)
                edit = self._edit(node, mutated, text, after)
                yield Mutation(
                    "mutmut",
                    operator,
                    edit,
                    before,
                    after.strip(),
                    target=(edit.start, edit.end),
                    may_clash=may_clash,
                    is_interpolated=place.is_interpolated,
                )

    def _render(self, node: cst.CSTNode, at: cst.CSTNode) -> str:
        """With the indentation of the blocks around it, which `code_for_node` leaves out."""
        indents = list(self.layout.places[at].indents)
        state = CodegenState(self.module.default_indent, self.module.default_newline, None, indents)
        node._codegen(state)
        return "".join(state.tokens)

    def _reusing_items(self, node: cst.CSTNode, mutated: cst.CSTNode) -> cst.CSTNode:
        """Renders as `mutated` does, without going through every argument or case again."""
        field = LONG_FIELDS.get(type(node))
        # Without its last line end, a module renders short of its last case.
        if (
            not field
            or len(old := getattr(node, field)) < 4
            or self.layout.ends[old[-1]] >= len(self.offsets)
        ):
            return mutated
        new = getattr(mutated, field)
        head, tail = _shared_items(old, new)
        above, below = self._as_rendered(old[:head]), self._as_rendered(old[len(old) - tail :])
        shortened = copy(mutated)  # `with_changes` would validate the stand-ins
        object.__setattr__(shortened, field, [*above, *new[head : len(new) - tail], *below])
        return shortened

    def _as_rendered(self, items: Sequence[cst.CSTNode]) -> list[_Rendered]:
        if not items:
            return []
        start, end = self.layout.places[items[0]].token, self.layout.ends[items[-1]]
        return [_Rendered(self.rendered.text[self.offsets[start] : self.offsets[end]])]

    def _is_hidden(self, node: cst.CSTNode) -> bool:
        return node in self.positions and self.positions[node].start.line in self.hidden

    def _removes_hidden(self, node: cst.CSTNode, mutated: cst.CSTNode) -> bool:
        if not self.hidden:
            return False
        old, new = [node], [mutated]
        if field := LONG_FIELDS.get(type(node)):
            old_items, new_items = getattr(node, field), getattr(mutated, field)
            head, tail = _shared_items(old_items, new_items)
            if head or tail:  # then nothing else has changed
                old, new = old_items[head : len(old_items) - tail], new_items[head : len(new_items) - tail]
        return any(map(self._is_hidden, set(_walk(old)) - set(_walk(new))))

    def _edit(self, node: cst.CSTNode, mutated: cst.CSTNode, before: str, after: str) -> Edit:
        place, file, text = self.layout.places[node], self.source.file, self.source.text
        line, column = self.rendered.position(self.offsets[place.token])
        offset = self.source.line_starts[line - 1] + column - 1
        if not text.startswith(before, offset):  # the node renders differently on its own
            whole = cst.ensure_type(self.module.deep_replace(node, mutated), cst.Module).code
            return narrowest(file, 0, text, whole)
        edit, end = narrowest(file, offset, before, after), offset + len(before)
        # Stored ids have these edits as far down the file as they can go.
        if edit.end == end and place.in_match and LINE_END.search(before):
            return narrowest(file, offset, text[offset:], after + text[end:])
        return edit


def _shared_items(old: Sequence[cst.CSTNode], new: Sequence[cst.CSTNode]) -> tuple[int, int]:
    """How many nodes the two share at the start, and how many of the rest they share at the end."""
    head = sum(takewhile(bool, map(is_, old, new)))
    return head, sum(takewhile(bool, map(is_, reversed(old[head:]), reversed(new[head:]))))


def _mutate(node: cst.CSTNode) -> Iterator[tuple[str, cst.CSTNode]]:
    for name, operator in _operators_for(type(node)):
        if name != "string.method.swap" or _calls_swapped_method(node):  # it is slow to turn a call down
            yield from ((name, mutated) for mutated in operator(node))


def _calls_swapped_method(node: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=cst.Attribute(attr=cst.Name(value=name))):
            return name in SWAPPED_METHODS
    return False


@cache
def _operators_for(kind: type) -> list[tuple[str, Callable[[Any], Iterable[cst.CSTNode]]]]:
    """Two operators are offered every node, and turn most kinds down."""
    declines: dict[object, bool] = {
        mutators.operator_swap_op: "operator" not in getattr(kind, "__dataclass_fields__", ()),
        mutators.operator_keywords: kind not in mutators._keyword_mapping,
    }
    return [
        (name, operator)
        for wanted, name, operator in mutators.mutation_operators
        if issubclass(kind, wanted) and not declines.get(operator)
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


def _walk(nodes: Iterable[cst.CSTNode]) -> Iterator[cst.CSTNode]:
    for node in nodes:
        yield node
        yield from _walk(node.children)
