"""Edits the patterns that are given to `re`: it drops an anchor, or changes how often something may repeat."""

import ast
import re
import string
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from doubleunder.analysis.strings import UNKNOWN
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.editing import Editor
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.text import Span

METHODS = ("match", "fullmatch", "search", "findall", "finditer", "split", "sub", "subn")
TAKES_A_PATTERN = re.compile(rf"(?:re|regex)\.(compile|{'|'.join(METHODS)})")
TOKENS = r"""
    (?P<anchor> [$^] | \\[AZzb] )
  | (?P<quantifier> [*+?] | \{ (?P<counts> \d+ | \d+,\d* | ,\d+ ) \} ) [?+]?
  | \\N\{[^}]*\} | \\.                   # an escape
  | \[ \^? \]? (?: \\. | [^\]\\] )* \]   # a class of characters
  | \(\?\# [^)]* \)                      # a comment
  | \(\? [aiLmsux]+ \) | \(\? :?         # flags, or the start of a special group
"""
TOKEN = re.compile(rf"{TOKENS} | (?P<other> .)", re.VERBOSE | re.DOTALL)
VERBOSE_TOKEN = re.compile(rf"{TOKENS} | \#[^\n]* | \s | (?P<other> .)", re.VERBOSE | re.DOTALL)
TURNS_VERBOSE_ON = re.compile(r"\(\?[aiLmsu]*x")
OTHER_QUANTIFIER = {"+": "*", "*": "+", "?": ""}
MAX_VARIABLES = 8  # a longer chain of variables is taken for a cycle


class _Character(NamedTuple):
    """Holds one character of a pattern, and where it is written."""

    value: str
    span: Span = (0, 0)
    literal: ast.expr | None = None
    number: int = 0  # within its literal


class Regexes:
    """Makes the mutations of one file's patterns."""

    def __init__(self, editor: Editor) -> None:
        self.editor, self.names = editor, editor.names

    def mutations(self, call: ast.Call) -> Iterator[Mutation]:
        """Yield the mutations of the pattern that a call takes, if it is one of `re`."""
        function = TAKES_A_PATTERN.fullmatch(self.names.qualified(call.func))
        given = [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg == "pattern")]
        if not function or not given:
            return
        characters = self._characters(given[0], 0)
        pattern = "".join(character.value for character in characters)
        is_verbose = TURNS_VERBOSE_ON.match(pattern) or self._has_verbose_flag(call)
        tokens = list((VERBOSE_TOKEN if is_verbose else TOKEN).finditer(pattern))
        uses = self._methods_of_compiled(call) if function[1] == "compile" else {function[1]}
        implied = _implied_anchors(tokens, uses)
        for token in tokens:
            if token["anchor"] and token not in implied:
                yield from self._replace("regex.anchor", characters[slice(*token.span())], "")
            elif token["counts"]:
                for counts in _other_counts(token["counts"]):
                    yield from self._replace(
                        "regex.quantifier", characters[slice(*token.span("counts"))], counts
                    )
            elif quantifier := token["quantifier"]:
                # A `?` goes with its modifier, which would otherwise become a quantifier itself.
                span = token.span() if quantifier == "?" else token.span("quantifier")
                yield from self._replace(
                    "regex.quantifier", characters[slice(*span)], OTHER_QUANTIFIER[quantifier]
                )

    def _replace(self, operator: str, characters: list[_Character], text: str) -> Iterator[Mutation]:
        """Yield the mutation that replaces these characters, if they are written side by side."""
        first, last = characters[0], characters[-1]
        span = first.span[0], last.span[1]
        if not first.literal or span[1] - span[0] != sum(end - start for _, (start, end), _, _ in characters):
            return
        source = self.editor.outline.source
        edit = Edit(source.file, *span, text)
        before, after = (
            self.editor.code(first.literal),
            source.edited_part(self.editor.span(first.literal), [edit]),
        )
        old = "".join(character.value for character in characters)
        yield Mutation("idioms", operator, edit, before, after, span, (f"{first.number}:{old}", text))

    def _characters(self, node: ast.expr, variables: int) -> list[_Character]:
        """Return as much of a pattern as this file spells out. `variables` counts those that led here."""
        match node:
            case ast.Constant(str() | bytes()) | ast.JoinedStr():
                found = enumerate(self.editor.strings.characters(node))
                return [_Character(value, span, node, number) for number, (value, span) in found]
            case ast.BinOp(left, ast.Add(), right):
                return self._characters(left, variables) + self._characters(right, variables)
            case ast.BinOp(template, ast.Mod()):
                return self._characters(template, variables)
            case ast.Call(ast.Attribute(template, "format")):
                characters = self._characters(template, variables)
                return [_Character(UNKNOWN) if found.value in "{}" else found for found in characters]
            case _ if variables < MAX_VARIABLES and (value := self.names.only_value(node)):
                return self._characters(value, variables + 1)
        return [_Character(UNKNOWN)]

    def _has_verbose_flag(self, call: ast.Call) -> bool:
        nodes = list(ast.walk(call))
        variables = [node for node in nodes if isinstance(node, ast.Name)]
        bindings = [binding for name in variables for binding in self.names.bindings(name.id, name)]
        for value in filter(None, map(self.names.assigned, bindings)):
            nodes += ast.walk(value)
        return any(self.names.qualified(node).endswith((".VERBOSE", "re.X", "regex.X")) for node in nodes)

    def _methods_of_compiled(self, call: ast.Call) -> set[str]:
        """Return the methods that this file calls on a compiled pattern, or failing that on any pattern."""
        match self.names.parent[call]:
            case ast.Attribute(attr=method):
                return {method}
            case ast.Assign([target]) | ast.AnnAssign(target) if _last_name(target) in self._methods_by_owner:
                return self._methods_by_owner[_last_name(target)]
        return set().union(*self._methods_by_owner.values()) - {"split"}  # which strings have too

    @cached_property
    def _methods_by_owner(self) -> dict[str, set[str]]:
        """Map the name of each variable or attribute to the methods of a pattern that are read from it."""
        methods = defaultdict(set)
        for node in self.names.nodes:
            if isinstance(node, ast.Attribute) and node.attr in METHODS:
                methods[_last_name(node.value)].add(node.attr)
        return methods


def _implied_anchors(tokens: list[re.Match[str]], methods: set[str]) -> list[re.Match[str]]:
    """Return the anchors that say only what `match` or `fullmatch` says anyway."""
    implied = []
    if methods and methods <= {"match", "fullmatch"}:
        implied += [token for token in _outermost(tokens, "(") if token[0] in ("^", r"\A")]
    if methods == {"fullmatch"}:
        implied += [token for token in _outermost(tokens[::-1], ")") if token[0] in ("$", r"\Z", r"\z")]
    return implied


def _outermost(tokens: list[re.Match[str]], bracket: str) -> Iterator[re.Match[str]]:
    """Yield the first token of each alternative, without looking at brackets, blanks or comments."""
    is_first = True
    for token in tokens:
        is_blank = not token.lastgroup and token[0].startswith(("#", "(?", *string.whitespace))
        if not is_blank and token[0] != bracket:
            if is_first:
                yield token
            is_first = token[0] == "|"


def _other_counts(counts: str) -> Iterator[str]:
    """Yield the counts of a quantifier such as `{2,4}`, with each limit moved by one."""
    low, comma, high = counts.partition(",")
    least, most = int(low or 0), high if comma else low
    yield f"{least - 1 if least else 1},{most}"
    if most:
        yield f"{least},{int(most) + 1}"


def _last_name(node: ast.expr) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))
