"""Compares the code objects that a text compiles to before and after an edit."""

import inspect
from collections.abc import Iterator
from types import CodeType

Pairs = list[tuple[CodeType, CodeType]]  # (old, new), from the outermost function to the edited one
HAS_DOCSTRING: int = getattr(inspect, "CO_HAS_DOCSTRING", -1)  # before 3.14, any first constant is one


def changed_functions(old: CodeType, new: CodeType) -> Pairs | None:
    """Return the functions whose code must be replaced to turn `old` into `new`.

    Return None if the change can't be made to functions that already exist, as when it alters a signature or the
    body of a class or module.
    """
    if _interface(old) != _interface(new):
        return None
    is_function = bool(old.co_flags & inspect.CO_OPTIMIZED) and not old.co_name.startswith("<generic ")
    only_itself = [(old, new)] if is_function else None
    if _own_code(old) != _own_code(new):
        return only_itself
    pairs = [(old, new)] if is_function else []
    for old_child, new_child in zip(children(old), children(new), strict=True):
        if old_child != new_child and _all_code(old_child) != _all_code(new_child):
            inner = changed_functions(old_child, new_child)
            if inner is None:
                return only_itself
            pairs += inner
    return pairs


def scopes(code: CodeType) -> list[object]:
    """Describe the signature and variables of each function and class in the code.

    An edit that changes these makes other statements behave differently too. Lambdas and comprehensions are left
    out, as they hold no statements.
    """
    named = [inner for inner in walk(code) if inner is code or not inner.co_name.startswith("<")]
    return [(_interface(inner), set(inner.co_varnames), inner.co_cellvars) for inner in named]


def children(code: CodeType) -> list[CodeType]:
    """Return the code of the functions and classes that are defined directly in this code."""
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def walk(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and then all the code inside it."""
    yield code
    for child in children(code):
        yield from walk(child)


def _interface(code: CodeType) -> tuple[object, ...]:
    """Return what a function object takes from its code when it is made, and what a decorator would look at."""
    parameters = inspect.getargs(code), code.co_posonlyargcount, code.co_kwonlyargcount
    return code.co_name, code.co_flags, code.co_freevars, parameters, _docstring(code)


def _docstring(code: CodeType) -> str | None:
    may_have_one = code.co_flags & HAS_DOCSTRING and not code.co_name.startswith("<")
    first = code.co_consts[0] if code.co_consts and may_have_one else None
    return first if isinstance(first, str) else None


def _own_code(code: CodeType) -> tuple[object, ...]:
    """Return what the code does, without its line numbers or the code inside it."""
    constants = [
        CodeType if isinstance(constant, CodeType) else repr(constant) for constant in code.co_consts
    ]
    handlers = getattr(code, "co_exceptiontable", None)  # before 3.11, they are among the instructions
    return code.co_code, handlers, code.co_names, code.co_varnames, code.co_cellvars, constants


def _all_code(code: CodeType) -> list[object]:
    return [(_interface(inner), _own_code(inner)) for inner in walk(code)]
