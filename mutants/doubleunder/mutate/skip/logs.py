"""Logging calls, and the work that is done inside them."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from doubleunder.analysis.classes import Class, Classes
from doubleunder.analysis.imports import Definition
from doubleunder.analysis.names import Names
from doubleunder_worker.source.syntax import Comprehension, Outline
from doubleunder_worker.source.text import Span

LEVELS = frozenset(
    {"trace", "debug", "info", "success", "warn", "warning", "error", "exception", "critical", "fatal", "log"}
)
DERIVE_A_LOGGER = ("getChild", "bind", "opt")
LOGGER = re.compile(
    r"logging\.(getLogger|Logger|LoggerAdapter)|structlog\.([\w.]+\.)?(get_?[lL]ogger|\w*BoundLogger)|loguru\.Logger"
)
READY_MADE = ("logging", "logging.root", "loguru.logger")
ONLY_DESCRIBE = re.compile(
    r"builtins\.(len|str|repr|ascii|format|type|id|hex|abs|round|int|float|bool|isinstance|getattr)"
    r"|traceback\.format_exc|sys\.exc_info"
)
WORK = ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr | Comprehension  # which may use up an iterator
DECIDES_WHAT_RUNS = ast.BoolOp | ast.IfExp | ast.Compare | ast.Lambda | Comprehension


class LoggingCalls:
    def __init__(self, outline: Outline, names: Names, classes: Classes, globs: tuple[str, ...]) -> None:
        """`globs` are for more calls to treat as logging."""
        self.outline, self.names, self.classes, self.globs = outline, names, classes, globs

    def spans(self) -> Iterator[Span]:
        """Of a call whose result may be used, only the arguments."""
        for node in self._nodes:
            start, end = self.outline.span(node)
            if isinstance(node, ast.Call) and self.is_logging(self.names, node):
                start = self.outline.span(node.func)[1]
            yield start, end

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        """The calls, the statements that do nothing else, and the conditions that only spare their cost."""
        found: list[ast.AST] = []
        for node in self.names.nodes:
            match node:
                case ast.Call() if self.is_logging(self.names, node):
                    found.append(node)
                case ast.If(ast.Call(ast.Attribute(logger, "isEnabledFor")), body, []):
                    if self._is_logger(self.names, logger) and all(map(self._only_logs, body)):
                        found.append(node.test)
                case ast.Assign([ast.Name()], ast.Call() as call) if self._is_logger(self.names, call):
                    found += [node] if self.names.scope[node] is self.names.tree else []
                case ast.Expr() if self._only_logs(node):
                    found.append(node)
        return [node for node in found if not self.names.is_interpolated(node)]

    def work(self) -> Iterator[Span]:
        """What may do more than describe a value, along with whatever decides that it runs."""
        return (self.outline.span(each) for node in self._nodes for each in self._work_in(node))

    def is_logging(self, names: Names, call: ast.Call) -> bool:
        match call.func:
            case ast.Attribute(logger, method) if method in LEVELS and self._is_logger(names, logger):
                return True
        module, _, function = names.qualified(call.func).rpartition(".")
        is_level = module in READY_MADE and function in LEVELS
        return is_level or self._is_logger(names, call) or self._is_listed(names, call.func)

    def _only_logs(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call() as call) | ast.Expr(ast.Await(ast.Call() as call)):
                return self.is_logging(self.names, call)
        return False

    def _is_logger(self, names: Names, node: ast.expr, seen: tuple[Definition, ...] = ()) -> bool:
        if isinstance(node := _origin(node), ast.Call):
            return bool(LOGGER.fullmatch(names.qualified(node.func)))
        if names.qualified(node) in READY_MADE:
            return True
        if isinstance(kind := self.classes.of(names, node), Class):
            return False  # its methods are the project's own code, and may do anything
        if kind and LOGGER.fullmatch(kind):
            return True
        # One that is derived from another, or is the fallback for a parameter.
        found = self.classes.definition(names, node)
        if not found or found in seen:
            return False
        values = (found.names.assigned(each) for each in found.bindings if not isinstance(each, ast.arg))
        # `log = log.bind()` says nothing of what `log` is.
        others = [
            each
            for each in values
            if not each or self.classes.definition(found.names, _origin(each)) != found
        ]
        return bool(others) and all(
            each and self._is_logger(found.names, each, (*seen, found)) for each in others
        )

    def _is_listed(self, names: Names, function: ast.expr) -> bool:
        """A glob may leave out the start of a name. One that was not imported goes by its spelling."""
        if not self.globs:
            return False
        parts = (names.qualified(function) or _spelling(function)).split(".")
        endings = [".".join(parts[start:]) for start in range(len(parts))]
        return any(ending and fnmatchcase(ending, glob) for ending in endings for glob in self.globs)

    def _work_in(self, node: ast.AST) -> list[ast.AST]:
        if self._is_work(node):
            return [node]
        inner = [each for child in ast.iter_child_nodes(node) for each in self._work_in(child)]
        # Positions inside an f-string can't be trusted.
        return [node] if inner and isinstance(node, DECIDES_WHAT_RUNS | ast.JoinedStr) else inner

    def _is_work(self, node: ast.AST) -> bool:
        match node:
            case ast.Await(ast.Call() as call) if self.is_logging(self.names, call):
                return False
            case ast.Call(ast.Attribute(ast.Constant(str()), "format")):
                return False
            case ast.Call(ast.Attribute(logger, "isEnabledFor")):
                return not self._is_logger(self.names, logger)
            case ast.Call(function):
                describes = ONLY_DESCRIBE.fullmatch(self.names.qualified(function))
                return not (
                    describes or is_gettext(self.names, function) or self.is_logging(self.names, node)
                )
        return isinstance(node, WORK)


def is_gettext(names: Names, function: ast.expr) -> bool:
    """Also where the project imports it from a module of its own."""
    return bool(re.fullmatch(r"[\w.]+\.d?[nu]?p?gettext(_lazy|_noop)?", names.qualified(function)))


def _origin(node: ast.expr) -> ast.expr:
    """What it is derived from, if it is derived as loggers are."""
    match node:
        case ast.Call(ast.Attribute(parent, method)) if method in DERIVE_A_LOGGER:
            return _origin(parent)
    return node


def _spelling(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        owner = _spelling(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
