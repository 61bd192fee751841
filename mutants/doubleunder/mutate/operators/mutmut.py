"""Applies mutmut's operators to a whole module. This is the only module that imports mutmut.

An operator takes a libcst node and gives changed copies of it. Each copy is rendered and compared with the
original's text, which gives the edit.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import accumulate, takewhile
from operator import is_
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, get_args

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
from doubleunder_worker.source.text import Source, Span

# mutmut reads a global configuration, and would load the project's own or fail to guess one.
configuration._config = SimpleNamespace(do_not_mutate_patterns=[])  # type: ignore[assignment, unused-ignore]

# For each item in one of these fields, an operator makes a copy of the whole node. The fields can be very long.
ITEM_FIELDS: dict[type, str] = {cst.Call: "args", cst.Match: "cases"}
MIN_ITEMS_WORTH_REUSING = 4
SWAPPED_METHODS = {
    old
    for old, _ in mutators.supported_symmetric_str_methods_swap
    + mutators.supported_unsymmetrical_str_methods_swap
}


# mutmut makes the edits in ordinary code. It leaves out the others, and the `idioms` set takes those up.
Region = Literal["ordinary", "len", "annotation"]


def mutations(source: Source) -> tuple[dict[Region, list[Mutation]], set[int]]:
    """Return a file's mutations in each kind of region, in source order, and the lines that pragmas hide."""
    try:
        wrapper = MetadataWrapper(cst.parse_module(source.text), unsafe_skip_copy=True)
        hidden = _hidden_lines(source, wrapper)
    except cst.ParserSyntaxError as error:
        raise InputError(
            f"{source.file} can't be parsed for mutation. Rewrite this part, or add the file to `exclude`:\n{error}"
        ) from error
    except pragma_handling.PragmaParseError as error:
        raise InputError(f"{source.file} can't be parsed for mutation: {error}") from error
    return _Mutator(source, wrapper, hidden).mutations(), hidden


def _hidden_lines(source: Source, wrapper: MetadataWrapper) -> set[int]:
    if "no mutate" not in source.text:  # spares a slow visit of the whole tree
        return set()
    ignored = pragma_handling.get_ignored_lines(source.file, source.text, wrapper)
    return set(ignored.no_mutate_lines | ignored.ignore_node_lines)


class _NodePlace(NamedTuple):
    """Says where a node stands in the rendered module."""

    first_token: int
    indents: tuple[str, ...]  # those of the blocks around it
    is_in_match: bool
    is_interpolated: bool
    region: Region


class _PlacingRenderer(CodegenState):
    """Renders a module, and notes on the way where each node to mutate stands. A visitor would rebuild the tree.

    Unlike mutmut, it enters decorated functions, defaults and `__new__`. mutmut leaves those out only because it
    can't switch between their mutants at run time.
    """

    def __init__(self, module: cst.Module, *, enters_annotations: bool) -> None:
        super().__init__(module.default_indent, module.default_newline)
        self.places: dict[cst.CSTNode, _NodePlace] = {}  # in source order
        self.item_ends: dict[cst.CSTNode, int] = {}  # the token after each argument and case
        self.value_tokens: dict[cst.CSTNode, list[int]] = {}  # where each argument's value starts and ends
        # The node being rendered, if nothing in it is to be mutated.
        self._left_alone: cst.CSTNode | None = None
        self._enters_annotations = enters_annotations
        self._regions: list[tuple[cst.CSTNode, Region]] = [(module, "ordinary")]  # those that are open
        self._open_matches = 0
        self._open_fields = 0  # of f-strings
        module._codegen(self)

    def before_codegen(self, node: cst.CSTNode) -> None:
        if self._left_alone:
            return
        kind = type(node)
        if node in self.value_tokens:
            self.value_tokens[node].append(len(self.tokens))
        elif isinstance(node, cst.Arg):
            self.value_tokens[node.value] = []
        _, region = self._regions[-1]
        if kind is cst.Annotation and self._enters_annotations:
            self._regions.append((node, "annotation"))
            return
        if kind is cst.Call and _calls_len(node):
            self._regions.append((node, "len" if region == "ordinary" else region))
            return
        if kind in (cst.Call, cst.FunctionDef, cst.Annotation) and _is_left_alone(node):
            self._left_alone = node
            return
        if _operators_for(kind) or kind is cst.Arg or kind is cst.MatchCase:
            self.places[node] = _NodePlace(
                len(self.tokens),
                tuple(self.indent_tokens),
                self._open_matches > 0,
                self._open_fields > 0,
                region,
            )
        if kind is cst.Match:
            self._open_matches += 1
        elif kind is cst.FormattedStringExpression:
            self._open_fields += 1

    def after_codegen(self, node: cst.CSTNode) -> None:
        kind = type(node)
        if node in self.value_tokens:
            self.value_tokens[node].append(len(self.tokens))
        if self._left_alone:
            if self._left_alone is node:
                self._left_alone = None
        elif self._regions[-1][0] is node:
            self._regions.pop()
        elif kind is cst.Arg or kind is cst.MatchCase:
            self.item_ends[node] = len(self.tokens)
        elif kind is cst.Match:
            self._open_matches -= 1
        elif kind is cst.FormattedStringExpression:
            self._open_fields -= 1


class _RenderedItems(NamedTuple):
    """Replaces a run of a node's unchanged arguments or cases with their text, so they needn't be rendered again."""

    text: str

    def _codegen(self, state: CodegenState, **_: object) -> None:
        state.add_token(self.text)


class _Mutator:
    """Turns the operators' changed nodes into edits of one file's text."""

    def __init__(self, source: Source, wrapper: MetadataWrapper, hidden: set[int]) -> None:
        self.source = source
        self.module = wrapper.module
        self.hidden = hidden
        self.positions: Mapping[cst.CSTNode, CodeRange] = wrapper.resolve(PositionProvider) if hidden else {}
        renderer = _PlacingRenderer(self.module, enters_annotations="Annotated" in source.text)
        self.places, self.item_ends = renderer.places, renderer.item_ends
        self.value_tokens = renderer.value_tokens
        self.token_offsets = [0, *accumulate(map(len, renderer.tokens))]
        self.rendered = Source(source.file, "".join(renderer.tokens), source.encoding)

    def mutations(self) -> dict[Region, list[Mutation]]:
        found: dict[Region, list[Mutation]] = {region: [] for region in get_args(Region)}
        for node, place in self.places.items():
            if not self._is_hidden(node):
                found[place.region] += self._mutations_of(node)
        return found

    def _mutations_of(self, node: cst.CSTNode) -> Iterator[Mutation]:
        place = self.places[node]
        old_text = before = ""
        for operator, mutated in _mutated_copies(node):
            keeps_length = place.region == "len" and operator in ("string.lower", "string.upper")
            if keeps_length or self._removes_hidden_code(node, mutated):
                continue
            if not old_text:  # most nodes have no mutation, and are never rendered
                old_text = self._render(node, place)
                before = old_text.strip()
            new_text = self._render(self._with_rendered_items(node, mutated), place)
            edit = self._edit(node, mutated, old_text, new_text)
            yield Mutation(
                "mutmut" if place.region == "ordinary" else "idioms",
                operator,
                edit,
                before,
                new_text.strip(),
                target=self._argument(node, mutated)
                if operator == "argument.removal"
                else (edit.start, edit.end),
                # `deepcopy` becomes `copy`, and the keyword `a` becomes `aXX`.
                may_clash=before == "deepcopy" or (operator == "argument.keyword" and "XX" in before),
                is_interpolated=place.is_interpolated,
            )

    def _argument(self, call: cst.CSTNode, mutated: cst.CSTNode) -> Span:
        """Return the span of the value that a mutation drops from a call or replaces, with any brackets."""
        arguments = cst.ensure_type(call, cst.Call).args
        argument = arguments[_shared_items(arguments, cst.ensure_type(mutated, cst.Call).args)[0]]
        start, end = map(self._offset, self.value_tokens[argument.value])
        return start, end

    def _offset(self, token: int) -> int:
        """Return the offset in the source of a token of the rendered module."""
        line, column = self.rendered.position(self.token_offsets[token])
        return self.source.line_starts[line - 1] + column - 1

    def _render(self, node: cst.CSTNode, place: _NodePlace) -> str:
        """Render a node with the indentation of the blocks around it, which libcst's `code_for_node` leaves out."""
        state = CodegenState(
            self.module.default_indent, self.module.default_newline, None, list(place.indents)
        )
        node._codegen(state)
        return "".join(state.tokens)

    def _with_rendered_items(self, node: cst.CSTNode, mutated: cst.CSTNode) -> cst.CSTNode:
        """Return a node that renders as `mutated` does, without going through its unchanged items again."""
        field = ITEM_FIELDS.get(type(node))
        if not field:
            return mutated
        old, new = getattr(node, field), getattr(mutated, field)
        if len(old) < MIN_ITEMS_WORTH_REUSING:
            return mutated
        if self.item_ends[old[-1]] >= len(self.token_offsets):  # the file lacks the line end of its last case
            return mutated
        head, tail = _shared_items(old, new)
        items = [
            *self._as_rendered(old[:head]),
            *new[head : len(new) - tail],
            *self._as_rendered(old[len(old) - tail :]),
        ]
        shortened = copy(mutated)
        object.__setattr__(shortened, field, items)  # `with_changes` would reject the stand-ins
        return shortened

    def _as_rendered(self, items: Sequence[cst.CSTNode]) -> list[_RenderedItems]:
        if not items:
            return []
        start = self.token_offsets[self.places[items[0]].first_token]
        end = self.token_offsets[self.item_ends[items[-1]]]
        return [_RenderedItems(self.rendered.text[start:end])]

    def _is_hidden(self, node: cst.CSTNode) -> bool:
        return node in self.positions and self.positions[node].start.line in self.hidden

    def _removes_hidden_code(self, node: cst.CSTNode, mutated: cst.CSTNode) -> bool:
        """Say whether the mutation takes away a node that a pragma hides, such as one argument of a long call."""
        if not self.hidden:
            return False
        old, new = [node], [mutated]
        if field := ITEM_FIELDS.get(type(node)):
            old_items, new_items = getattr(node, field), getattr(mutated, field)
            head, tail = _shared_items(old_items, new_items)
            if head or tail:  # then only the items in between have changed
                old, new = old_items[head : len(old_items) - tail], new_items[head : len(new_items) - tail]
        return any(map(self._is_hidden, _all_nodes(old) - _all_nodes(new)))

    def _edit(self, node: cst.CSTNode, mutated: cst.CSTNode, old_text: str, new_text: str) -> Edit:
        place, file, text = self.places[node], self.source.file, self.source.text
        start = self._offset(place.first_token)
        if not text.startswith(old_text, start):  # the node renders differently on its own
            edited_module = cst.ensure_type(self.module.deep_replace(node, mutated), cst.Module)
            return narrowest(file, 0, text, edited_module.code)
        edit, end = narrowest(file, start, old_text, new_text), start + len(old_text)
        # If the text below repeats the edited text, the same edit can be placed further down. Stored ids depend on its
        # place, so always take the lowest.
        if edit.end == end and place.is_in_match and LINE_END.search(old_text):
            return narrowest(file, start, text[start:], new_text + text[end:])
        return edit


def _shared_items(old: Sequence[cst.CSTNode], new: Sequence[cst.CSTNode]) -> tuple[int, int]:
    """Count the nodes that two lists share at the start, and those of the rest that they share at the end."""
    head = sum(takewhile(bool, map(is_, old, new)))
    tail = sum(takewhile(bool, map(is_, reversed(old[head:]), reversed(new[head:]))))
    return head, tail


def _mutated_copies(node: cst.CSTNode) -> Iterator[tuple[str, cst.CSTNode]]:
    """Yield each changed copy of a node, with the name of the operator that made it."""
    for name, operator in _operators_for(type(node)):
        if name == "string.method.swap" and not _calls_swapped_method(node):
            continue  # that operator is slow to find that it has nothing to do
        for mutated in operator(node):
            yield name, mutated


def _calls_swapped_method(node: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=cst.Attribute(attr=cst.Name(value=name))):
            return name in SWAPPED_METHODS
    return False


@cache
def _operators_for(kind: type) -> list[tuple[str, Callable[[Any], Iterable[cst.CSTNode]]]]:
    """Return the operators that can change this kind of node, by name."""
    # mutmut offers every node to these two, though they change only a few kinds.
    applies: dict[object, bool] = {
        mutators.operator_swap_op: "operator" in getattr(kind, "__dataclass_fields__", ()),
        mutators.operator_keywords: kind in mutators._keyword_mapping,
    }
    return [
        (name, operator)
        for wanted, name, operator in mutators.mutation_operators
        if issubclass(kind, wanted) and applies.get(operator, True)
    ]


def _calls_len(node: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=cst.Name(value="len")):
            return True
    return False


def _is_left_alone(node: cst.CSTNode) -> bool:
    """Say whether the node never runs, or is a call such as `isinstance(...)` whose mutants would only crash."""
    match node:
        case cst.Call(func=cst.Name(value=name)):
            return name in file_mutation.NEVER_MUTATE_FUNCTION_CALLS
        case cst.FunctionDef(decorators=decorators):
            names = (get_full_name_for_node(line.decorator) for line in decorators)
            return any(name in ("overload", "typing.overload") for name in names)
    return isinstance(node, cst.Annotation)


def _all_nodes(roots: Iterable[cst.CSTNode]) -> set[cst.CSTNode]:
    nodes = list(roots)
    for node in nodes:
        nodes += node.children
    return set(nodes)
