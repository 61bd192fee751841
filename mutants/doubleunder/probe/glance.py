"""Calls a test function directly, which takes a fraction of the time that pytest needs to run a small one.

A glance decides nothing. A test that fails one is run by pytest, and a mutant that passes them is checked again.
"""

import inspect
import unittest
from collections.abc import Iterable
from typing import Any

import pytest
from _pytest.unittest import TestCaseFunction

HOOKS = ("runtest_protocol", "runtest_setup", "runtest_call", "runtest_teardown", "pyfunc_call")
# Any other plugin may prepare something that a test must not run without.
KNOWN_PLUGINS = ("_pytest.", "_hypothesis_pytestplugin", "anyio.", "pytest_cov.", f"{__package__}.")
# These rely on the hooks that a glance leaves out.
HOOKED_FIXTURES = {
    "caplog",
    "capsys",
    "capsysbinary",
    "capteesys",
    "capfd",
    "capfdbinary",
    "tmp_path",
    "subtests",
}
PARAMETER = "get_direct_param_fixture_func"


def can_glance(item: Any) -> bool:
    if type(item) is TestCaseFunction:
        is_ordinary = (
            item.cls.run is unittest.TestCase.run and item.cls.__call__ is unittest.TestCase.__call__
        )
    else:
        is_ordinary = type(item) is pytest.Function and not inspect.iscoroutinefunction(item.function)
    return (
        is_ordinary
        and _is_unmarked(item)
        and HOOKED_FIXTURES.isdisjoint(item.fixturenames)
        and has_only_known_plugins(item.ihook, HOOKS)
    )


def has_only_known_plugins(relay: Any, hooks: Iterable[str]) -> bool:
    callers = (getattr(relay, f"pytest_{name}") for name in hooks)
    modules = (each.function.__module__ for caller in callers for each in caller.get_hookimpls())
    return all(module.startswith(KNOWN_PLUGINS) for module in modules)


def failure(item: Any, case: dict[str, object] | None) -> str | None:
    """The name of what it raised. A stand-in is given the parameters of one `case`."""
    try:
        if not case and not _is_unmarked(item):  # a mutant that acts during collection may have skipped it
            return "a mark"
        parameters = case or plain_parameters(item)
        if all(name in parameters for name in item.fixturenames):
            _call(item, parameters)
        else:
            _call_with_fixtures(item, parameters)
    except BaseException as error:
        return type(error).__name__
    return None


def plain_parameters(item: Any) -> dict[str, object]:
    """Those given as values, for this test alone. pytest would make a fixture of each."""
    definitions = item._fixtureinfo.name2fixturedefs
    return {
        name: item.callspec.params[name]
        for name in item.fixturenames
        if (found := definitions.get(name)) and _is_plain_parameter(found[-1])
    }


def _is_plain_parameter(fixture: Any) -> bool:
    return getattr(fixture.func, "__name__", "") == PARAMETER and fixture.scope == "function"


def _call_with_fixtures(item: Any, parameters: dict[str, object]) -> None:
    stack = item.session._setupstate
    stack.teardown_exact(item)
    item._initrequest()
    item.funcargs.update(parameters)
    try:
        stack.setup(item)
        _call(item, item.funcargs)
    finally:
        try:
            stack.teardown_exact(item.parent)
        finally:
            item._request = False  # so that pytest starts afresh if it runs this test next


def _call(item: Any, values: dict[str, object]) -> None:
    if type(item) is TestCaseFunction:
        item.instance.debug()
    else:
        item.obj(**{name: values[name] for name in item._fixtureinfo.argnames})


def _is_unmarked(item: Any) -> bool:
    return all(mark.name == "parametrize" for mark in item.iter_markers())
