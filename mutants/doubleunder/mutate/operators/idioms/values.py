"""Lets a value pass as it came: not cleaned, copied, cut or formatted. It also empties a function's only `yield`."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from doubleunder.analysis.classes import is_self
from doubleunder.analysis.idioms import is_gettext
from doubleunder.analysis.names import Names, is_none
from doubleunder.model import ids
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.editing import MAY_NEED_BRACKETS, Editor, binds_a_name
from doubleunder_worker.source.edits import LINE_END, Edit
from doubleunder_worker.source.syntax import BLANK, CLOSING_BRACKETS, matched

COPYING_METHODS = ("copy", "clone", "model_copy")
# Each has the most arguments that it takes. With more, it is some other class's method of that name.
CLEANING_METHODS = {
    **dict.fromkeys(("lower", "upper", "casefold", "title", "capitalize"), 0),
    **dict.fromkeys(("resolve", "absolute", "expanduser"), 0),
    "strip": 1,  # mutmut already turns `lstrip`, `removeprefix` and the like to the other end
}
COPYING_FUNCTIONS = ("copy.copy", "copy.deepcopy")
CONTAINERS = ("builtins.list", "builtins.dict", "builtins.set")  # given a variable, these copy it
CLEANING_FUNCTIONS = re.compile(
    r"builtins\.(sorted|reversed|abs|round)|math\.fabs|os\.path\.(abspath|realpath|normpath|expanduser|basename)"
    r"|(html|re|glob|markupsafe|xml\.sax\.saxutils|django\.utils\.html)\.escape|shlex\.quote"
    r"|urllib\.parse\.(un)?quote(_plus)?|textwrap\.dedent|inspect\.cleandoc"
)
ATOM = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.ListComp | ast.Tuple
TAKES_ANY_EXPRESSION = ast.stmt | ast.keyword | ast.Call | ast.List | ast.Tuple
UP_TO_COLON = re.compile(rf"(?:{BLANK}\))*{BLANK}(?=:)")
DEFAULT_SPECS = (":s", ":d", ":.0f")  # for a string or a whole number, they give what no spec gives


def without_cleaning(editor: Editor, call: ast.Call) -> Iterator[Mutation]:
    """Yield the mutation that uses a value itself, where the code uses a cleaned value or a copy."""
    names = editor.names
    if isinstance(names.parent[call], ast.Expr):  # it is called for an effect, and `structure` deletes it
        return
    if operator := _functions_operator(names, call):
        edit = editor.edit(editor.span(call), _in_place_of(editor, call, call.args[0]))
    elif isinstance(call.func, ast.Attribute) and (operator := _methods_operator(names, call, call.func)):
        edit = _without_suffix(editor, call, call.func.value)
    else:
        return
    is_needless_copy = operator == "copy.removal" and _is_only_read(names, call)
    if not (binds_a_name(call) or is_needless_copy or _is_only_shown(names, call)):
        yield _mutation(editor, operator, call, edit)


def without_bounds(editor: Editor, subscript: ast.Subscript) -> Iterator[Mutation]:
    """Yield a mutation without each bound of a slice. A slice that has none is a copy, and goes altogether."""
    match subscript:
        case ast.Subscript(value, ast.Slice(None, None, None), ast.Load()):
            yield _mutation(editor, "copy.removal", subscript, _without_suffix(editor, subscript, value))
    indexes = subscript.slice.elts if isinstance(subscript.slice, ast.Tuple) else [subscript.slice]
    for index in indexes:
        if not isinstance(index, ast.Slice) or binds_a_name(index):
            continue
        colon = start = editor.span(index)[0]
        if index.lower:
            colon = matched(UP_TO_COLON, editor.text, editor.span(index.lower)[1]).end()
            is_zero = isinstance(index.lower, ast.Constant) and index.lower.value == 0
            if not is_none(index.lower) and (index.step or not is_zero):
                yield _mutation(editor, "slice.start", subscript, editor.edit((start, colon), ""))
        if index.upper and not is_none(index.upper):
            end = matched(CLOSING_BRACKETS, editor.text, editor.span(index.upper)[1]).end()
            yield _mutation(editor, "slice.stop", subscript, editor.edit((colon + 1, end), ""))


def without_formatting(editor: Editor, node: ast.FormattedValue) -> Iterator[Mutation]:
    """Yield the mutations without the conversion and without the format spec of an f-string's field."""
    if (node.conversion < 0 and not node.format_spec) or _is_only_shown(editor.names, node):
        return
    field = editor.strings.field(node)
    if field.conversion:
        shows_its_code = "=" in editor.text[field.expression[1] : field.conversion[0]]  # as in `{total=}`
        default_conversion = "!r" if shows_its_code and not field.spec else "!s"
        if editor.text[slice(*field.conversion)] != default_conversion:
            yield _mutation(editor, "format.conversion", node, editor.edit(field.conversion, ""))
    if field.spec and editor.text[slice(*field.spec)] not in DEFAULT_SPECS:
        yield _mutation(editor, "format.spec", node, editor.edit(field.spec, ""))


def only_yields(names: Names) -> set[ast.AST]:
    """Return each `yield` that is alone in its function. It makes that a generator, so it can't be deleted."""
    by_function = defaultdict(list)
    for node in names.nodes:
        if isinstance(node, ast.Yield | ast.YieldFrom):
            by_function[names.scope[node]].append(node)
    return {found[0] for found in by_function.values() if len(found) == 1}


def yielding_nothing(editor: Editor, node: ast.Yield | ast.YieldFrom) -> Iterator[Mutation]:
    """Yield the mutation that keeps the function a generator, but takes away what it gives."""
    function = editor.names.scope[node]
    match node:
        case ast.Yield(None | ast.Constant(None)):
            # A context manager that doesn't yield only crashes, and an async function can't yield from.
            if not isinstance(function, ast.FunctionDef) or function.decorator_list:
                return
            operator, after = "yield.empty", "yield from ()"
        case ast.Yield(ast.Constant(True | False)) | ast.YieldFrom(ast.Tuple([]) | ast.List([])):
            return
        case ast.Yield():
            operator, after = "yield.none", "yield None"
        case _:
            operator, after = "yield.empty", "yield from ()"
    if not binds_a_name(node):
        yield _mutation(editor, operator, node, editor.edit(editor.span(node), after))


def _functions_operator(names: Names, call: ast.Call) -> str | None:
    """Return the operator for a call of a function that cleans or copies its first argument."""
    if not call.args or isinstance(call.args[0], ast.Starred):
        return None
    function = names.qualified(call.func)
    is_variable = isinstance(call.args[0], ast.Name | ast.Attribute)
    if function in COPYING_FUNCTIONS or (function in CONTAINERS and is_variable and not call.keywords):
        return "copy.removal"
    return "cleaning.removal" if CLEANING_FUNCTIONS.fullmatch(function) else None


def _methods_operator(names: Names, call: ast.Call, method: ast.Attribute) -> str | None:
    """Return the operator for a call of a method that cleans or copies its object."""
    receiver = method.value
    is_super = isinstance(receiver, ast.Call) and names.qualified(receiver.func) == "builtins.super"
    if is_super or names.qualified(receiver) in ("builtins.str", "builtins.bytes"):
        return None
    if method.attr in COPYING_METHODS and not call.args:
        return "copy.removal"
    cleans = len(call.args) <= CLEANING_METHODS.get(method.attr, -1)
    return "cleaning.removal" if cleans and not is_self(names, receiver) else None


def _is_only_read(names: Names, copy: ast.Call) -> bool:
    """Say whether a copy is at once compared, tested or unpacked, so that nothing can change it."""
    match names.parent[copy]:
        case ast.Compare() | ast.Starred() | ast.keyword(None):
            return True
        case ast.Dict(keys, values):
            return keys[values.index(copy)] is None if copy in values else False
        case ast.BoolOp():  # `set(a) or set(b)` converts, where `a.copy() or b` copies
            return names.qualified(copy.func) in CONTAINERS
    return False


def _is_only_shown(names: Names, node: ast.expr) -> bool:
    """Say whether a value only becomes part of a `repr` or of a translated text."""
    for ancestor in names.ancestors(node):
        match ancestor:
            case ast.FunctionDef(name):
                return "repr" in name.split("_")
            case ast.Call(ast.Attribute(ast.Call(function), "format")) if is_gettext(names, function):
                return "escape" not in ast.unparse(node)
    return False


def _without_suffix(editor: Editor, whole: ast.expr, start_of_it: ast.expr) -> Edit:
    """Remove what follows the start of an expression, such as the `.strip()` of `name.strip()`."""
    kept_end = matched(CLOSING_BRACKETS, editor.text, editor.span(start_of_it)[1]).end()
    return editor.edit((kept_end, editor.span(whole)[1]), "")


def _in_place_of(editor: Editor, call: ast.Call, argument: ast.expr) -> str:
    """Return an argument's code, with the brackets that it needs to stand where its call stood."""
    code = editor.code(argument)
    if isinstance(argument, ast.GeneratorExp):  # a generator would differ in more than the order of its items
        return f"[{code[1:-1]}]"
    parent = editor.names.parent[call]
    has_room = isinstance(parent, TAKES_ANY_EXPRESSION) and call is not getattr(parent, "func", None)
    fits = isinstance(argument, ATOM) or (has_room and not isinstance(argument, MAY_NEED_BRACKETS))
    # In an f-string, a brace after the field's own would make both plain text.
    return code if fits and not LINE_END.search(code) and not code.startswith("{") else f"({code})"


def _mutation(editor: Editor, operator: str, node: ast.expr, edit: Edit) -> Mutation:
    before, after = editor.code(node), editor.outline.source.edited_part(editor.span(node), [edit]).strip()
    return Mutation("idioms", operator, edit, before, after, (edit.start, edit.end), (ids.shape(node), ""))
