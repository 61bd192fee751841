"""Decides, by where a string goes, whether it is data or the text of an exception, a warning, a help page or a `repr`.

A string is followed through formatting and through local variables, since all their uses can be seen. If it goes
anywhere else, it counts as data.
"""

import ast
import re
from bisect import bisect_left, bisect_right
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from doubleunder.analysis.classes import Classes, is_self
from doubleunder.analysis.idioms import is_gettext
from doubleunder.analysis.names import Names, Variable, is_none
from doubleunder.model.results import Rule
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.skip.logs import LoggingCalls
from doubleunder.mutate.skip.message_calls import (
    IS_MESSAGE,
    ArgumentKey,
    Destination,
    destination_of_argument,
    exception_lineage,
)
from doubleunder_worker.source.syntax import BLANK, CLOSING_BRACKETS, Function, Outline
from doubleunder_worker.source.text import Span

MESSAGE_TABLES = ("error_messages", "default_error_messages")  # as Django and marshmallow read them
METHODS_THAT_KEEP_TEXT = ("format", "format_map", "strip", "lstrip", "rstrip", "capitalize", "join", "get")
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+#0-9.]*[A-Za-z]|\$\w+")
REST_OF_A_SEPARATOR = re.compile(r"""[^"']*["']\.join\(""")
OPENING_BRACKETS = re.compile(rf"(?:\({BLANK})*")
EXITS = ("sys.exit", "builtins.SystemExit")  # without their text, these report success
ESCAPING = re.compile(r"[\w.]*(escape|quote)")  # this keeps a text from doing harm where it is shown
CHANGE_THEIR_OBJECT = ("pop", "popleft", "popitem", "read", "readline")

# Where a string goes next: into a larger expression, into a local variable, or to its destination.
Hop = ast.AST | Variable | Destination


class _Message(NamedTuple):
    span: Span
    rule: Rule


class MessageTexts:
    """Applies the `wording` rule to one file."""

    def __init__(self, outline: Outline, names: Names, classes: Classes, logging_calls: LoggingCalls) -> None:
        self.outline, self.names, self.classes, self.logging_calls = outline, names, classes, logging_calls
        self._destinations = cache(self._follow)
        self._ends: dict[ast.AST, Hop] = {}
        self._values = cache(lambda table: set(table.values))

    def rule_for(self, mutation: Mutation) -> Rule | None:
        """Return the rule that skips a rewording of a string, if the string is only ever shown or logged."""
        literal = self._string_at(mutation)
        if literal is None:
            return None
        destinations = self._destinations(self._end_of_expression(literal))

        # An f-string gets a blank as its text, so that it counts as prose.
        text = str(literal.value) if isinstance(literal, ast.Constant) else " "
        if Destination.DATA in destinations or (Destination.TESTED in destinations and not text):
            return None
        if destinations - {Destination.TESTED} == {Destination.LOGGED}:
            return "logging"
        edits_a_field = mutation.operator.startswith("format.")
        if not edits_a_field and PLACEHOLDER.findall(mutation.before) != PLACEHOLDER.findall(mutation.after):
            return None  # formatting the edited text would raise
        if Destination.MESSAGE_IF_PROSE in destinations:
            return "wording" if " " in text else None
        return "wording" if Destination.MESSAGE in destinations else None

    def rule_for_dropping(self, mutation: Mutation) -> Rule | None:
        """Return the rule that skips an edit which takes away a message or a part of it, if the edit is one."""
        start, end = mutation.target
        text = self.outline.source.text
        last_begun = bisect_left(self._messages, end, key=lambda message: message.span[0]) - 1
        if last_begun < 0 or ESCAPING.match(mutation.before):
            return None
        (first, last), rule = self._messages[last_begun]
        begins_with_it = first <= start or OPENING_BRACKETS.fullmatch(text, start, first)
        ends_with_it = end <= last or CLOSING_BRACKETS.fullmatch(text, last, end)
        return rule if begins_with_it and ends_with_it and start < last else None

    @cached_property
    def _messages(self) -> list[_Message]:
        """List, in source order, the outermost expressions and statements that only make a message's text."""
        texts = [node for node in self.names.nodes if _is_text(self.names, node)]
        from_prose = self._passed_through([node for node in texts if _is_prose(node)])
        found = []
        for node in self._passed_through(texts):
            if isinstance(node, ast.Dict | ast.List | ast.Tuple) or self.names.is_interpolated(node):
                continue
            if self.names.qualified(getattr(self.names.parent[node], "func", node)) in EXITS:
                continue
            destinations = self._destinations(self._end_of_expression(node))
            allowed = {Destination.MESSAGE, Destination.MESSAGE_IF_PROSE if node in from_prose else None}
            is_logged = destinations == {Destination.LOGGED}
            if destinations and (is_logged or destinations <= allowed) and not _does_work(node):
                parent = self.names.parent[node]
                whole = parent if isinstance(parent, ast.Assign | ast.AugAssign) else node
                found.append(_Message(self.outline.span(whole), "logging" if is_logged else "wording"))
        outermost: list[_Message] = []
        for message in sorted(found, key=lambda message: (message.span[0], -message.span[1])):
            if not outermost or message.span[0] >= outermost[-1].span[1]:
                outermost.append(message)
        return outermost

    def _passed_through(self, texts: list[ast.AST]) -> set[ast.AST]:
        """Return these expressions, and every other that their text becomes part of."""
        pending: list[Hop] = [*texts]
        seen = set(pending)
        for hop in pending:
            onward = self._onward(hop) - seen
            pending += onward
            seen |= onward
        return {hop for hop in seen if isinstance(hop, ast.AST)}

    def _end_of_expression(self, node: ast.AST) -> Hop:
        """Return the variable or the destination that the expression around a text leads to."""
        passed = []
        hop: Hop = node
        while isinstance(hop, ast.AST):
            passed.append(hop)
            hop = self._ends.get(hop) or self._next(hop)
        self._ends |= dict.fromkeys(passed, hop)
        return hop

    def _onward(self, hop: Hop) -> set[Hop]:
        if isinstance(hop, Destination):
            return set()
        return {self._next(hop)} if isinstance(hop, ast.AST) else {*self.names.read_in(*hop)}

    def _string_at(self, mutation: Mutation) -> ast.AST | None:
        """Return the string or f-string whose text the mutation edits."""
        start, end = mutation.target
        # In a field of an f-string, a string is a key or an argument, unless it is the separator of a `join`.
        if mutation.is_interpolated and not REST_OF_A_SEPARATOR.match(self.outline.source.text, end):
            return None
        last_begun = bisect_right(self._strings, start, key=lambda node: self.outline.span(node)[0]) - 1
        if last_begun < 0 or end > self.outline.span(self._strings[last_begun])[1]:
            return None
        return self._strings[last_begun]

    @cached_property
    def _strings(self) -> list[ast.AST]:
        """List the file's strings in source order, without the parts of f-strings."""
        found, pending = [], list[ast.AST]([self.names.tree])
        for node in pending:
            match node:
                case ast.JoinedStr() | ast.Constant(str()):
                    found.append(node)
                case _:
                    pending += ast.iter_child_nodes(node)
        return sorted(found, key=self.outline.span)

    def _follow(self, start: Hop) -> set[Destination]:
        """Return every destination that a string can reach from here."""
        pending, seen = [start], {start}
        for hop in pending:
            if hop is Destination.DATA:
                return {Destination.DATA}
            onward = self._onward(hop)
            pending += onward - seen
            seen |= onward
        return {hop for hop in seen if isinstance(hop, Destination)}

    def _next(self, node: ast.AST) -> Hop:
        """Return where the value of an expression goes."""
        parent = self.names.parent[node]
        match parent:
            case ast.If(test) | ast.IfExp(test) if test is node:
                return Destination.TESTED
            case ast.UnaryOp(ast.Not()):
                return Destination.TESTED
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [other]) if is_none(other):
                return Destination.HARMLESS
            case ast.BoolOp(_, operands) if isinstance(node, ast.Constant) and node is not operands[-1]:
                return Destination.DATA  # its truth decides the result
            case ast.BinOp(op=ast.Add() | ast.Mod()) | ast.FormattedValue() | ast.JoinedStr():
                return parent
            case ast.List() | ast.Tuple() | ast.BoolOp() | ast.IfExp():
                return parent
            case ast.Dict() if node in self._values(parent):
                return parent
            case ast.Subscript(table, ctx=ast.Load()) if table is node:
                return parent
            case ast.Attribute():
                return self._through_method(parent)
            case ast.Expr() if isinstance(node, ast.Constant):  # a docstring
                return Destination.MESSAGE
            case ast.Assert(_, message) if message is node:
                return Destination.MESSAGE
            case ast.Assign([target]) | ast.AnnAssign(target) | ast.AugAssign(target, ast.Add()):
                return self._through_assignment(target) if node is parent.value else Destination.DATA
            case ast.Return():
                return self._through_return(self.names.scope[parent])
            case ast.keyword(str(keyword)) if isinstance(call := self.names.parent[parent], ast.Call):
                return self._through_argument(call, keyword)
            case ast.Call(args=arguments) if node in arguments:
                position = arguments.index(node)
                if not any(isinstance(earlier, ast.Starred) for earlier in arguments[:position]):
                    return self._through_argument(parent, position)
        return Destination.DATA

    def _through_method(self, method: ast.Attribute) -> Hop:
        call = self.names.parent[method]
        if not isinstance(call, ast.Call) or call.func is not method:
            return Destination.DATA
        if method.attr in METHODS_THAT_KEEP_TEXT:
            return call
        return Destination.HARMLESS if method.attr == "append" else Destination.DATA

    def _through_argument(self, call: ast.Call, key: ArgumentKey) -> Hop:
        function = call.func
        if is_gettext(self.names, function) or self.names.qualified(function) == "builtins.str":
            return call
        if self.logging_calls.is_logging(call):
            return Destination.LOGGED
        if destination := destination_of_argument(self.classes, self.names, call, key):
            return Destination.DATA if _is_read_back(self.names, call) else destination
        if self.classes.definition(self.names, function):  # the project's own method may do anything
            return Destination.DATA
        match function:
            case ast.Attribute(_, "format" | "join"):
                return call
            case ast.Attribute(ast.Name() as target, "append") if _is_own_list(self.names, target):
                return self._through_assignment(target)
        return Destination.DATA

    def _through_assignment(self, target: ast.expr) -> Hop:
        match target:
            case ast.Name(name):
                owner, _ = variable = self.names.variable(name, target)
                if isinstance(owner, Function):
                    return variable
            case ast.Attribute(receiver, name) if is_self(self.names, receiver):
                method = self.names.scope[target]
                owner = self.names.scope[method]
            case _:
                return Destination.DATA
        is_table = isinstance(owner, ast.ClassDef) and name in MESSAGE_TABLES
        is_exceptions_text = IS_MESSAGE.fullmatch(name) and self._is_exception(owner)
        return Destination.MESSAGE_IF_PROSE if is_table or is_exceptions_text else Destination.DATA

    def _through_return(self, function: ast.AST) -> Destination:
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return Destination.DATA
        if function.name == "__repr__":
            return Destination.MESSAGE
        gives_text = function.name == "__str__" or IS_MESSAGE.fullmatch(function.name)
        if gives_text and self._is_exception(self.names.scope[function]):
            return Destination.MESSAGE
        return Destination.DATA

    def _is_exception(self, scope: ast.AST) -> bool:
        return bool(exception_lineage(self.classes, self.names, scope))


def _is_text(names: Names, node: ast.AST) -> bool:
    """Say whether the node is a string, a call of `str`, or a variable that is named as a message."""
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return True
        case ast.Name(name, ast.Load()):
            return bool(IS_MESSAGE.fullmatch(name.lower()))
        case ast.Call(function):
            return names.qualified(function) == "builtins.str"
    return False


def _is_prose(text: ast.AST) -> bool:
    return isinstance(text, ast.JoinedStr) or " " in str(getattr(text, "value", ""))


def _does_work(expression: ast.AST) -> bool:
    """Say whether making a text plainly does something else too, which would be lost with it."""
    return any(
        isinstance(node, ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr)
        or getattr(node, "attr", None) in CHANGE_THEIR_OBJECT
        for node in ast.walk(expression)
    )


def _is_read_back(names: Names, call: ast.Call) -> bool:
    """Say whether the function that raises this exception also catches one, and returns or stores it."""
    for inner, outer in pairwise([call, *names.ancestors(call)]):
        is_tried = (
            isinstance(outer, ast.Try) and inner in outer.body and names.scope[outer] is names.scope[call]
        )
        if is_tried and any(map(_keeps_exception, getattr(outer, "handlers", ()))):
            return True
    return False


def _keeps_exception(handler: ast.ExceptHandler) -> bool:
    keepers = (node for node in ast.walk(handler) if isinstance(node, ast.Return | ast.Yield | ast.Assign))
    used = (node for keeper in keepers for node in ast.walk(keeper))
    return any(isinstance(node, ast.Name) and node.id == handler.name for node in used)


def _is_own_list(names: Names, name: ast.Name) -> bool:
    """Say whether a variable only ever holds a list that was made for it. One that was passed in has other readers."""
    values = [names.assigned(binding) for binding in names.bindings(name.id, name)]
    return bool(values) and all(isinstance(value, ast.List) for value in values)
