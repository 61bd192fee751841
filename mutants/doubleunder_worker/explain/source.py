"""Writes an expression tree as Python source. Pure, and used by both sides."""

import builtins
import keyword
import re
from collections.abc import Collection, Iterable, Mapping

from .protocol import HOLE, RECEIVER, Expr, Script, mention

MENTION = re.compile("\0([^\0]*)\0")
_BINARY = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_BINARY |= {"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "matmul": "@"}
COMPARISONS = {"__eq__": "==", "__ne__": "!=", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}
_BUILT_IN = ("len", "str", "repr", "bool", "int", "float", "bytes", "abs", "iter", "next", "reversed", "hash")
INFIX = (
    {f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in _BINARY.items()}
    | {f"__r{name}__": f"{{1}} {sign} {{0}}" for name, sign in _BINARY.items()}
    | {name: f"{{0}} {sign} {{1}}" for name, sign in COMPARISONS.items()}
    | {"__contains__": "{1} in {0}", "__neg__": "-{0}", "__pos__": "+{0}", "__invert__": "~{0}"}
)
STATEMENTS = {"__setitem__": "{0}[{1}] = {2}", "__delitem__": "del {0}[{1}]"}
OPERATORS = INFIX | STATEMENTS | {f"__{name}__": f"{name}({{0}})" for name in _BUILT_IN}
OPERATORS |= {"__getitem__": "{0}[{1}]", "__format__": "format({0}, {1})"}
# A written test may need these names for itself.
RESERVED = {*dir(builtins), *keyword.kwlist, "result", "raised", "caught", "printed", "capsys", "pytest"}
RESERVED |= {"date", "time", "datetime", "timedelta", "timezone", "warnings", "asyncio", "math"}
SPECIAL = re.compile("[tT]est|pytest|set[uU]p|tear[dD]own")  # pytest would run such a name, were it imported
IMMUTABLE = ("literal", "misfit", "definition", "tuple")
# What runs an asynchronous generator and a context manager, and the function that each needs.
COLLECTED, ENTERED = f"{mention('asyncio:')}.run(collected({HOLE}))", f"entered({HOLE})"
HELPERS = {
    COLLECTED: "async def collected(items):\n    return [item async for item in items]\n\n",
    ENTERED: "def entered(manager):\n    with manager as value:\n        return value\n\n",
}


def name_of(key: str) -> str:
    return re.split("[.:]", key)[-1]


def is_statement(call: Expr) -> bool:
    return call.form == "setter" or (call.form == "method" and name_of(call.text) in STATEMENTS)


def snake_case(name: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower().strip("_")


def quoted(text: str) -> str:
    """A repr, in double quotes where that takes no more escapes."""
    is_plain = text.startswith(("'", "b'")) and '"' not in text and "\\'" not in text
    return text.replace("'", '"') if is_plain else text


def script(call: Expr, kept: Collection[str] | None = None, *, is_direct: bool = False) -> Script:
    """The arguments whose roots are `kept` get variables, and by default all that aren't literals do.

    With `is_direct`, special methods are called by name, so that Python has no say in the result.
    """
    writer, variables = _Writer(call, is_direct), {}
    parts = list(call.parts) if call.form in ("call", "method", "property", "setter") else []
    for number, part in enumerate(parts):
        is_argument = part.form in ("positional", "keyword")
        root, value = (part.text, part.parts[0]) if is_argument else (RECEIVER, part)
        is_wanted = value.form not in ("literal", "misfit") if kept is None else root in kept
        if is_wanted or (root == RECEIVER and is_statement(call)):
            name = writer.bind(value, part.text.strip("*") if is_argument else "")
            variable = Expr("name", name)
            parts[number] = part._replace(parts=(variable,)) if is_argument else variable
            if value.form not in IMMUTABLE and not root.startswith("*"):
                variables[root] = name
    text = writer.text(call._replace(parts=tuple(parts)) if parts else call)
    return Script("".join(f"{line}\n" for line in writer.lines), text, variables)


def inline(value: Expr) -> str:
    """For a value that needs no statements."""
    return _Writer(value, is_direct=False).text(value)


def spellings(texts: Iterable[str], bound: Mapping[str, str] | None = None) -> dict[str, tuple[str, str]]:
    """For each name that the texts mention, how to spell it and the import that it needs.

    `bound` gives the module of each name that is already imported.
    """
    found: dict[str, tuple[str, str]] = {}
    owners = dict(bound or {})
    for key in sorted({key for text in texts for key in MENTION.findall(text)}):
        module, _, path = key.partition(":")
        if module == "builtins":
            found[key] = path, ""
        elif not path:
            found[key] = module, f"import {module}"
        elif not SPECIAL.match(head := path.partition(".")[0]) and owners.setdefault(head, module) == module:
            found[key] = path, f"from {module} import {head}"
        else:
            found[key] = f"{module}.{path}", f"import {module}"
    return found


def spelt(text: str, names: dict[str, tuple[str, str]] | None = None) -> str:
    known = spellings([text]) if names is None else names
    return MENTION.sub(lambda match: known[match[1]][0], text)


class _Writer:
    def __init__(self, whole: Expr, is_direct: bool) -> None:
        self.whole, self.is_direct = whole, is_direct
        self.lines: list[str] = []
        self.taken: set[str] = set()

    def bind(self, value: Expr, name: str) -> str:
        start = value.parts[0] if value.form == "after" else value
        text = self.text(start)
        if not self.taken:
            texts = " ".join(
                each.text for each in self.whole.walk() if each.form in ("call", "name", "definition")
            )
            self.taken = {"", *re.findall(r"(?::|def |class )(\w+)", texts)}
        wishes = [name, snake_case(name_of(value.kind or start.kind)), "value", "other"]
        wishes += (f"value_{number}" for number in range(2, len(self.lines) + 2))
        chosen = next(
            (
                each
                for each in wishes
                if each.isidentifier() and each not in self.taken and each not in RESERVED
            ),
            f"value_{len(self.lines) + 2}",
        )
        self.taken.add(chosen)
        self.lines.append(f"{chosen} = {text}")
        for step in value.parts[1:] if value.form == "after" else ():
            self.lines.append(self.text(step._replace(parts=(Expr("name", chosen), *step.parts[1:]))))
        return chosen

    def text(self, node: Expr) -> str:
        match node.form:
            case "literal" | "misfit":
                return quoted(node.text)
            case "after":
                return self.bind(node, "")
            case "method" | "property" | "setter":
                return self._member(node)
        parts = [self.text(part) for part in node.parts]
        joined = ", ".join(parts)
        match node.form:
            case "definition":
                if (block := f"{node.text}\n") not in self.lines:
                    self.lines.append(block)
                return node.kind
            case "call" | "build":
                return f"{mention(node.text)}({joined})"
            case "positional":
                return joined
            case "keyword":
                name = node.text
                is_name = name.isidentifier() and not keyword.iskeyword(name)
                return f"{name}={joined}" if is_name else f"**{{{quoted(repr(name))}: {joined}}}"
            case "list":
                return f"[{joined}]"
            case "tuple":
                return f"({joined},)" if len(parts) == 1 else f"({joined})"
            case "set" | "dict":
                return f"{{{joined}}}" if parts or node.form == "dict" else "set()"
            case "pair":
                return ": ".join(parts)
        return node.text

    def _member(self, node: Expr) -> str:
        name, owner = name_of(node.text), self._operand(node.parts[0])
        if node.form == "property":
            return f"{owner}.{name}"
        if node.form == "setter":
            return f"{owner}.{name} = {self.text(node.parts[1].parts[0])}"
        if name in OPERATORS and not self.is_direct and OPERATORS[name].count("{") == len(node.parts):
            write = self._operand if name in INFIX else self.text
            return OPERATORS[name].format(owner, *(write(part.parts[0]) for part in node.parts[1:]))
        arguments = ", ".join(self.text(part) for part in node.parts[1:])
        return f"{owner}({arguments})" if name == "__call__" else f"{owner}.{name}({arguments})"

    def _operand(self, node: Expr) -> str:
        is_loose = (node.form == "method" and name_of(node.text) in INFIX) or node.text.startswith("lambda")
        return f"({self.text(node)})" if is_loose else self.text(node)
