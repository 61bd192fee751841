"""Compares the code that a text compiles to before and after an edit."""

import inspect
from collections.abc import Iterator
from types import CodeType

Pairs = list[tuple[CodeType, CodeType]]  # (old, new), from the outermost function to the edited one
HAS_DOCSTRING: int = getattr(inspect, "CO_HAS_DOCSTRING", -1)  # before 3.14, any first constant is one


def changed_functions(old: CodeType, new: CodeType) -> Pairs | None:
    """None if the change can't be made to functions that already exist."""
    is_function = bool(old.co_flags & inspect.CO_OPTIMIZED) and not old.co_name.startswith("<generic ")
    if _interface(old) != _interface(new):
        return None
    if _own_code(old) != _own_code(new):
        return [(old, new)] if is_function else None
    pairs = [(old, new)] if is_function else []
    for old_child, new_child in zip(children(old), children(new), strict=True):
        if old_child != new_child and _all_code(old_child) != _all_code(new_child):
            inner = changed_functions(old_child, new_child)
            if inner is None:
                return [(old, new)] if is_function else None
            pairs += inner
    return pairs


def children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def walk(code: CodeType) -> Iterator[CodeType]:
    yield code
    for child in children(code):
        yield from walk(child)


def _interface(code: CodeType) -> tuple[object, ...]:
    """What a function object takes from its code when it is made, or what a decorator would look at."""
    parameters = inspect.getargs(code), code.co_posonlyargcount, code.co_kwonlyargcount
    may_have_docstring = code.co_flags & HAS_DOCSTRING and not code.co_name.startswith("<")
    docstring = code.co_consts[0] if code.co_consts and may_have_docstring else None
    return code.co_name, code.co_flags, code.co_freevars, parameters, isinstance(docstring, str) and docstring


def _own_code(code: CodeType) -> tuple[object, ...]:
    constants = [
        CodeType if isinstance(constant, CodeType) else repr(constant) for constant in code.co_consts
    ]
    return code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_cellvars, constants


def _all_code(code: CodeType) -> list[object]:
    return [(_interface(each), _own_code(each)) for each in walk(code)]


def scopes(code: CodeType) -> list[object]:
    """If these change, other statements behave differently too. A lambda or comprehension holds no statement."""
    named = [each for each in walk(code) if each is code or not each.co_name.startswith("<")]
    return [(_interface(each), set(each.co_varnames), each.co_cellvars) for each in named]
