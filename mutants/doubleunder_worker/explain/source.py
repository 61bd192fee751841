"""Writes an expression tree as Python source, with its importable names left as mentions. It is pure."""

import builtins
import itertools
import keyword
import re
from collections.abc import Collection

from .expressions import ARGUMENT_FORMS, CALL_FORMS, Expr, history_of, with_receiver
from .mentions import last_name, mention
from .protocol import HOLE, RECEIVER, CallScript

_ARITHMETIC_SIGNS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "matmul": "@",
}  # fmt: skip
_BUILTIN_FUNCTIONS = (
    "len", "str", "repr", "bool", "int", "float", "bytes", "abs", "iter", "next", "reversed", "hash",
)  # fmt: skip
COMPARISONS = {"__eq__": "==", "__ne__": "!=", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}

# These tables say how people write a call of each special method. `{0}` is the receiver.
OPERATORS = (
    {f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in _ARITHMETIC_SIGNS.items()}
    | {f"__r{name}__": f"{{1}} {sign} {{0}}" for name, sign in _ARITHMETIC_SIGNS.items()}
    | {name: f"{{0}} {sign} {{1}}" for name, sign in COMPARISONS.items()}
    | {"__contains__": "{1} in {0}", "__neg__": "-{0}", "__pos__": "+{0}", "__invert__": "~{0}"}
)
_STATEMENTS = {"__setitem__": "{0}[{1}] = {2}", "__delitem__": "del {0}[{1}]"}
_SPECIAL_METHODS = (
    OPERATORS
    | _STATEMENTS
    | {f"__{name}__": f"{name}({{0}})" for name in _BUILTIN_FUNCTIONS}
    | {"__getitem__": "{0}[{1}]", "__format__": "format({0}, {1})"}
)

# No variable gets one of these names, since a written test may need them for itself.
_RESERVED_NAMES = {
    *dir(builtins),
    *keyword.kwlist,
    *("result", "raised", "caught", "printed", "capsys", "pytest", "warnings", "asyncio", "math"),
    *("date", "time", "datetime", "timedelta", "timezone"),
}
_IMMUTABLE_FORMS = ("literal", "mistyped", "definition", "tuple")

# A driver is source that runs a lazy result, such as a generator. These two need a helper function each.
ASYNC_GENERATOR_DRIVER = f"{mention('asyncio:')}.run(collected({HOLE}))"
CONTEXT_MANAGER_DRIVER = f"entered({HOLE})"
DRIVER_HELPERS = {
    ASYNC_GENERATOR_DRIVER: "async def collected(items):\n    return [item async for item in items]\n\n",
    CONTEXT_MANAGER_DRIVER: "def entered(manager):\n    with manager as value:\n        return value\n\n",
}


def is_public_member(name: str) -> bool:
    """Tell whether a test may use this member of an object, by its name or through an operator."""
    return not name.startswith("_") or name in _SPECIAL_METHODS or name == "__call__"


def missing_operands(call: Expr) -> int:
    """Count the arguments that a call of a special method lacks, to be written as people write it."""
    template = _SPECIAL_METHODS.get(last_name(call.text), "") if call.form == "method" else ""
    return max(0, template.count("{") - len(call.parts))


def is_statement(call: Expr) -> bool:
    """Tell whether the call is written as an assignment or a `del`, and so has no result."""
    return call.form == "setter" or (call.form == "method" and last_name(call.text) in _STATEMENTS)


def is_operator(call: Expr) -> bool:
    """Tell whether the call is written with an operator, and so may need brackets."""
    return call.form == "method" and last_name(call.text) in OPERATORS


def snake_case(name: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower().strip("_")


def double_quoted(text: str) -> str:
    """Put a repr into double quotes, as formatters do, unless that would take more escapes."""
    is_simple = text.startswith(("'", "b'")) and '"' not in text and "\\'" not in text
    return text.replace("'", '"') if is_simple else text


def as_source(value: Expr) -> str:
    """Write an expression that needs no statements before it."""
    return _SourceWriter(value).write(value)


def as_script(call: Expr, roots: Collection[str] | None = None) -> CallScript:
    """Write a call, and the statements that must come before it.

    The receiver and arguments that `roots` names are put into variables, so that they can be looked at after the
    call. By default, all but the literals are.
    """
    writer = _SourceWriter(call)
    variables = {}
    if call.form in CALL_FORMS:
        parts = []
        for part in call.parts:
            is_argument = part.form in ARGUMENT_FORMS
            root, value = (part.text, part.value) if is_argument else (RECEIVER, part)
            is_wanted = value.form not in ("literal", "mistyped") if roots is None else root in roots
            if not is_wanted and not (root == RECEIVER and is_statement(call)):
                parts.append(part)
                continue
            variable = Expr("verbatim", writer.assign(value, root.strip("*") if is_argument else ""))
            parts.append(part._replace(parts=(variable,)) if is_argument else variable)
            if value.form not in _IMMUTABLE_FORMS and not root.startswith("*"):
                variables[root] = variable.text
        call = call._replace(parts=tuple(parts))
    text = writer.write(call)
    return CallScript("".join(f"{statement}\n" for statement in writer.statements), text, variables)


class _SourceWriter:
    """Writes the parts of one expression, and collects the statements that they need before them."""

    def __init__(self, whole: Expr) -> None:
        self.statements: list[str] = []
        self._whole = whole
        self._taken_names: set[str] | None = None

    def assign(self, value: Expr, preferred_name: str) -> str:
        """Add the statements that put the value into a new variable, and return the variable's name."""
        start, *steps = history_of(value)
        text = self.write(start)
        name = self._new_name(preferred_name, snake_case(last_name(value.type_name or start.type_name)))
        self.statements.append(f"{name} = {text}")
        for step in steps:
            self.statements.append(self.write(with_receiver(step, Expr("verbatim", name))))
        return name

    def write(self, node: Expr) -> str:
        match node.form:
            case "literal" | "mistyped":
                return double_quoted(node.text)
            case "history":
                return self.assign(node, "")
            case "method" | "property" | "setter":
                return self._write_member(node)
        parts = [self.write(part) for part in node.parts]
        joined = ", ".join(parts)
        match node.form:
            case "definition":
                if f"{node.text}\n" not in self.statements:
                    self.statements.append(f"{node.text}\n")
                return node.type_name
            case "call" | "stdlib":
                return f"{mention(node.text)}({joined})"
            case "positional":
                return joined
            case "keyword" if node.text.isidentifier() and not keyword.iskeyword(node.text):
                return f"{node.text}={joined}"
            case "keyword":
                return f"**{{{double_quoted(repr(node.text))}: {joined}}}"
            case "list":
                return f"[{joined}]"
            case "tuple":
                return f"({joined},)" if len(parts) == 1 else f"({joined})"
            case "set" if not parts:
                return "set()"
            case "set" | "dict":
                return f"{{{joined}}}"
            case "pair":
                return ": ".join(parts)
        return node.text

    def _write_member(self, node: Expr) -> str:
        name = last_name(node.text)
        receiver = self._write_operand(node.parts[0])
        arguments = node.parts[1:]
        if node.form == "property":
            return f"{receiver}.{name}"
        if node.form == "setter":
            return f"{receiver}.{name} = {self.write(arguments[0].value)}"
        if name == "__hash__" and arguments:  # only a set or a dict shows what a hash is for
            return f"len({{{receiver}, {self.write(arguments[0].value)}}})"
        template = _SPECIAL_METHODS.get(name, "")
        if template.count("{") == len(node.parts):
            write = self._write_operand if name in OPERATORS else self.write
            return template.format(receiver, *(write(argument.value) for argument in arguments))
        joined = ", ".join(self.write(argument) for argument in arguments)
        return f"{receiver}({joined})" if name == "__call__" else f"{receiver}.{name}({joined})"

    def _write_operand(self, node: Expr) -> str:
        needs_brackets = is_operator(node) or node.text.startswith("lambda")
        return f"({self.write(node)})" if needs_brackets else self.write(node)

    def _new_name(self, *preferred_names: str) -> str:
        """Choose a variable's name that hides nothing which the expression imports or defines."""
        if self._taken_names is None:
            nodes = [node for node in self._whole.walk() if node.form in ("call", "verbatim", "definition")]
            texts = " ".join(node.text for node in nodes)
            self._taken_names = set(re.findall(r"(?::|def |class )(\w+)", texts))
        numbered_names = (f"value_{number}" for number in itertools.count(2))
        name = next(
            name
            for name in itertools.chain(preferred_names, ("value", "other"), numbered_names)
            if name.isidentifier() and name not in self._taken_names and name not in _RESERVED_NAMES
        )
        self._taken_names.add(name)
        return name
