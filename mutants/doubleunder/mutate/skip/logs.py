"""Finds logging calls, and the parts of their arguments that do more than describe a value."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from doubleunder.analysis.classes import Classes, ProjectClass
from doubleunder.analysis.idioms import is_gettext
from doubleunder.analysis.imports import Definition
from doubleunder.analysis.names import Names
from doubleunder.analysis.strings import Strings
from doubleunder_worker.source.syntax import Comprehension
from doubleunder_worker.source.text import Span

LEVELS = frozenset(
    {"trace", "debug", "info", "success", "warn", "warning", "error", "exception", "critical", "fatal", "log"}
)
DERIVE_A_LOGGER = ("getChild", "bind", "opt")
LOGGER = re.compile(
    r"logging\.(getLogger|Logger|LoggerAdapter)|structlog\.([\w.]+\.)?(get_?[lL]ogger|\w*BoundLogger)|loguru\.Logger"
)
READY_MADE_LOGGERS = ("logging", "logging.root", "loguru.logger")
ONLY_DESCRIBE = re.compile(
    r"builtins\.(len|str|repr|ascii|format|type|id|hex|abs|round|int|float|bool|isinstance|getattr)"
    r"|traceback\.format_exc|sys\.exc_info|time\.(time|monotonic|perf_counter)|os\.getpid|pprint\.pformat|json\.dumps"
)
DESCRIBING_METHODS = ("keys", "values", "items", "isoformat", "strftime", "total_seconds", "hex")
# A comprehension counts as work because it may use up an iterator.
WORK = ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr | Comprehension
DECIDES_WHAT_RUNS = ast.BoolOp | ast.IfExp | ast.Compare | ast.Lambda | Comprehension


class LoggingCalls:
    """Applies the `logging` rule to one file."""

    def __init__(self, strings: Strings, classes: Classes, skip_calls: tuple[str, ...]) -> None:
        self.outline, self.names, self.strings, self.classes = (
            strings.outline,
            strings.names,
            strings,
            classes,
        )
        self.skip_calls = skip_calls  # globs for more calls to treat as logging

    def spans(self) -> Iterator[Span]:
        """Yield the spans of the logging code. Of a call whose result may be used, only the arguments count."""
        for node in self._logging_nodes:
            start, end = self.outline.span(node)
            if isinstance(node, ast.Call) and self.is_logging(node):
                _, start = self.outline.span(node.func)
            yield start, end

    def work(self) -> Iterator[Span]:
        """Yield the spans within the logging code that may have a side effect, or decide whether one happens."""
        for node in self._logging_nodes:
            yield from map(self.outline.span, self._work_in(node))

    def conditions(self) -> Iterator[Span]:
        """Yield the spans of the conditions in the logging code. One may decide whether a secret is shown."""
        for call in (node for node in self._logging_nodes if isinstance(node, ast.Call)):
            for node in ast.walk(call):
                match node:
                    case ast.IfExp(test):
                        yield self.strings.span(test)
                    case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                        yield self.strings.span(node)

    def is_logging(self, call: ast.Call) -> bool:
        """Say whether a call logs, makes a logger, or matches `skip-calls`."""
        match call.func:
            case ast.Attribute(logger, method) if method in LEVELS and self._is_logger(self.names, logger):
                return True
        module, _, function = self.names.qualified(call.func).rpartition(".")
        is_imported_level = module in READY_MADE_LOGGERS and function in LEVELS
        return is_imported_level or self._is_logger(self.names, call) or self._is_listed(call.func)

    @cached_property
    def _logging_nodes(self) -> list[ast.AST]:
        """List the logging calls, the statements that only log or make a logger, and `isEnabledFor` guards."""
        found: list[ast.AST] = []
        for node in self.names.nodes:
            match node:
                case ast.Call() if self.is_logging(node):
                    found.append(node)
                case ast.If(ast.Call(ast.Attribute(logger, "isEnabledFor")), body, []):
                    if self._is_logger(self.names, logger) and all(map(self._only_logs, body)):
                        found.append(node.test)
                case ast.Assign([ast.Name()], ast.Call() as call) if self._is_logger(self.names, call):
                    if self.names.scope[node] is self.names.tree:
                        found.append(node)
                case ast.Expr() if self._only_logs(node):
                    found.append(node)
        return [node for node in found if not self.names.is_interpolated(node)]

    def _only_logs(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call() as call) | ast.Expr(ast.Await(ast.Call() as call)):
                return self.is_logging(call)
        return False

    def _is_logger(self, names: Names, node: ast.expr, followed: tuple[Definition, ...] = ()) -> bool:
        """Say whether an expression gives a logger. `followed` has the variables that led here, to end a cycle."""
        node = _underived(node)
        if isinstance(node, ast.Call):
            return bool(LOGGER.fullmatch(names.qualified(node.func)))
        if names.qualified(node) in READY_MADE_LOGGERS:
            return True
        its_class = self.classes.of(names, node)
        if isinstance(its_class, ProjectClass):
            return False  # its methods are the project's own code, and may do anything
        if its_class and LOGGER.fullmatch(its_class):
            return True
        variable = self.classes.definition(names, node)
        if not variable or variable in followed:
            return False
        return self._holds_only_loggers(variable, (*followed, variable))

    def _holds_only_loggers(self, variable: Definition, followed: tuple[Definition, ...]) -> bool:
        """Say whether every value that is assigned to a variable is a logger."""
        names, bindings = variable
        has_logger = False
        for binding in bindings:
            if isinstance(binding, ast.arg):  # a parameter whose fallback is a logger is one too
                continue
            value = names.assigned(binding)
            if not value:
                return False
            if self.classes.definition(names, _underived(value)) == variable:
                continue  # `log = log.bind()` says nothing of what `log` is
            if not self._is_logger(names, value, followed):
                return False
            has_logger = True
        return has_logger

    def _is_listed(self, function: ast.expr) -> bool:
        """Say whether a glob matches the end of a function's name. One that wasn't imported goes by its spelling."""
        if not self.skip_calls:
            return False
        name = self.names.qualified(function) or _spelling(function)
        if not name:
            return False
        parts = name.split(".")
        endings = [".".join(parts[start:]) for start in range(len(parts))]
        return any(fnmatchcase(ending, glob) for ending in endings for glob in self.skip_calls)

    def _work_in(self, node: ast.AST) -> list[ast.AST]:
        if self._is_work(node):
            return [node]
        inner = [work for child in ast.iter_child_nodes(node) for work in self._work_in(child)]
        # An f-string counts as a whole, since positions inside it can't be trusted.
        return [node] if inner and isinstance(node, DECIDES_WHAT_RUNS | ast.JoinedStr) else inner

    def _is_work(self, node: ast.AST) -> bool:
        match node:
            case ast.Await(ast.Call() as call) if self.is_logging(call):
                return False
            case ast.Call(ast.Attribute(ast.Constant(str()), "format")):
                return False
            case ast.Call(ast.Attribute(_, method)) if method in DESCRIBING_METHODS:
                return False
            case ast.Call(ast.Attribute(logger, "isEnabledFor")):
                return not self._is_logger(self.names, logger)
            case ast.Call(function):
                describes = ONLY_DESCRIBE.fullmatch(self.names.qualified(function))
                return not (describes or is_gettext(self.names, function) or self.is_logging(node))
        return isinstance(node, WORK)


def _underived(node: ast.expr) -> ast.expr:
    """Strip the calls that derive one logger from another, so that `log.bind(a=1).opt()` becomes `log`."""
    match node:
        case ast.Call(ast.Attribute(parent, method)) if method in DERIVE_A_LOGGER:
            return _underived(parent)
    return node


def _spelling(node: ast.expr) -> str:
    """Return a dotted name as it is written, or nothing for any other expression."""
    if isinstance(node, ast.Attribute):
        owner = _spelling(node.value)
        return f"{owner}.{node.attr}" if owner else ""
    return node.id if isinstance(node, ast.Name) else ""
