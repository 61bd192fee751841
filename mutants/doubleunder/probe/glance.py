"""Calls a plain test function directly, which takes a twentieth of the time that pytest needs to run a small one.

A glance decides nothing. A test that fails one is run by pytest, and a mutant that passes them is checked again.
"""

import inspect
from typing import Any

import pytest

HOOKS = ("runtest_protocol", "runtest_setup", "runtest_call", "runtest_teardown", "pyfunc_call")
# Any other plugin may prepare something that a test must not run without.
KNOWN_PLUGINS = ("_pytest.", "_hypothesis_pytestplugin", "anyio.", "pytest_cov.", __name__.partition(".")[0])


def can_glance(item: Any) -> bool:
    """It needs nothing from pytest but its parameters."""
    if type(item) is not pytest.Function or inspect.iscoroutinefunction(item.obj):
        return False
    hooks = (each for name in HOOKS for each in getattr(item.ihook, f"pytest_{name}").get_hookimpls())
    definitions = (item._fixtureinfo.name2fixturedefs.get(name) for name in item.fixturenames)
    return (
        all(mark.name == "parametrize" for mark in item.iter_markers())
        and all(each and each[-1].func.__name__ == "get_direct_param_fixture_func" for each in definitions)
        and all(each.function.__module__.startswith(KNOWN_PLUGINS) for each in hooks)
    )


def passes(item: Any) -> bool:
    try:
        if item.own_markers and any(mark.name != "parametrize" for mark in item.own_markers):
            return False  # a mutant that acts during collection has marked it
        item.obj(**{name: item.callspec.params[name] for name in item._fixtureinfo.argnames})
    except BaseException:
        return False
    return True
