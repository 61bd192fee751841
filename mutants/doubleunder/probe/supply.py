"""Gives a test its fixtures for a glance. Simple ones are just called; pytest sets up the rest."""

import contextlib
import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any

PARAMETER = "get_direct_param_fixture_func"
SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
Values = dict[str, object]


def plain_parameters(item: Any) -> Values:
    """Those given as values, for this test alone. pytest would make a fixture of each."""
    definitions = item._fixtureinfo.name2fixturedefs
    return {
        name: item.callspec.params[name]
        for name in item.fixturenames
        if (found := definitions.get(name)) and _is_plain_parameter(found[-1])
    }


def is_in_place(item: Any) -> bool:
    """Whether its module and class are the ones that are set up."""
    return next(reversed(item.session._setupstate.stack), None) is item.parent


def fixtures(item: Any) -> contextlib.AbstractContextManager[Values]:
    parameters = plain_parameters(item)
    is_indirect = hasattr(item, "callspec") and len(item.callspec.params) > len(parameters)
    set_up = called if not is_indirect and is_simple(item) else _set_up_by_pytest
    return set_up(item, parameters)


def is_simple(item: Any) -> bool:
    """Whether `called` can give it all its fixtures just now."""
    definitions = item._fixtureinfo.name2fixturedefs
    return all(name == "request" or _is_simple(definitions.get(name)) for name in item.fixturenames)


@contextlib.contextmanager
def called(item: Any, parameters: Values) -> Iterator[Values]:
    values = dict(parameters)
    for name in item.fixturenames:
        if name != "request":
            _value(name, item._fixtureinfo.name2fixturedefs, values)
    yield values


def _value(name: str, definitions: Any, values: Values) -> object:
    if name not in values:
        [fixture] = definitions[name]
        if fixture.scope == "function":
            values[name] = fixture.func(
                **{each: _value(each, definitions, values) for each in fixture.argnames}
            )
        else:
            values[name] = fixture.cached_result[0]
    return values[name]


def _is_simple(overrides: Any) -> bool:
    """A parameter, a plain function with no teardown, or a wider fixture that is set up already."""
    if not overrides:
        return False
    if _is_plain_parameter(fixture := overrides[-1]):
        return True
    if len(overrides) > 1 or fixture.params is not None:
        return False
    if fixture.scope != "function":
        return fixture.cached_result is not None and fixture.cached_result[1:] == (None, None)
    return (
        type(fixture.func) is FunctionType
        and not fixture.func.__code__.co_flags & SUSPENDS
        and "request" not in fixture.argnames
    )


@contextlib.contextmanager
def _set_up_by_pytest(item: Any, parameters: Values) -> Iterator[Values]:
    stack = item.session._setupstate
    item._initrequest()
    item.funcargs.update(parameters)
    try:
        stack.setup(item)
        yield item.funcargs
    finally:
        try:
            stack.teardown_exact(item.parent)
        finally:
            item._request, item.funcargs = False, None  # as pytest leaves it


def _is_plain_parameter(fixture: Any) -> bool:
    return getattr(fixture.func, "__name__", "") == PARAMETER and fixture.scope == "function"
