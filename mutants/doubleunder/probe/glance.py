"""Calls a test directly, which takes a fraction of the time that pytest needs to run a small one.

A glance decides nothing. A test that fails one is run by pytest, and a mutant that passes them is checked again.
"""

import functools
import inspect
import unittest
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

import pytest
from _pytest.unittest import TestCaseFunction

from .supply import Values

HOOKS = (
    *("runtest_protocol", "runtest_setup", "runtest_call", "runtest_teardown", "pyfunc_call"),
    *("runtest_logstart", "runtest_logfinish", "runtest_makereport", "runtest_logreport"),
    *("fixture_setup", "fixture_post_finalizer"),
)
# Any other plugin may prepare something that a test must not run without.
KNOWN_PLUGINS = ("_pytest.", "_hypothesis_pytestplugin", "anyio.", "pytest_cov.", f"{__package__}.")
# These rely on the hooks that a glance leaves out. With `request`, a test can mark itself or fetch any of them.
CAPTURES = ("caplog", "capsys", "capsysbinary", "capteesys", "capfd", "capfdbinary")
HOOKED_FIXTURES = frozenset({*CAPTURES, "tmp_path", "subtests", "request"})


class UndecidedError(BaseException):
    """A glance would not be like pytest's run of this test."""


def can_glance(item: Any) -> bool:
    if type(item) is TestCaseFunction:
        is_ordinary = (
            item.cls.run is unittest.TestCase.run
            and item.cls.__call__ is unittest.TestCase.__call__
            and item.function is getattr(item.cls, item.name)  # no conftest has wrapped it
        )
    else:
        is_ordinary = type(item) is pytest.Function
    return (
        is_ordinary
        and not inspect.iscoroutinefunction(item.function)
        and _is_unmarked(item)
        and _needs_no_hook(item)
        and _has_plain_hooks(item.parent, len(item.config.pluginmanager._name2plugin))
    )


def has_only_known_plugins(relay: Any, hooks: Iterable[str]) -> bool:
    callers = (getattr(relay, f"pytest_{name}") for name in hooks)
    modules = (each.function.__module__ for caller in callers for each in caller.get_hookimpls())
    return all(module.startswith(KNOWN_PLUGINS) for module in modules)


def failure(
    fixtures: AbstractContextManager[Values], test: Callable[[Values], object], renewed: Callable[[], object]
) -> str | None:
    """The name of what it raised. Where a fixture changes what is `renewed`, pytest would have undone that."""
    before = renewed()
    try:
        with fixtures as values:
            if renewed() != before or test(values) is not None:  # pytest warns of a returned value
                raise UndecidedError
    except UndecidedError:
        raise
    except BaseException as error:
        return type(error).__name__
    return None


def call(item: Any, values: Values) -> object:
    if type(item) is not TestCaseFunction:
        return item.obj(**{name: values[name] for name in item._fixtureinfo.argnames})
    run_case(item.instance)
    return None


def release(item: Any) -> None:
    """As pytest's teardown does, so that whatever the test kept on `self` goes."""
    if type(item) is TestCaseFunction:
        item._obj = None
        vars(item).pop("_instance", None)


def run_case(case: unittest.TestCase) -> None:
    result = _Result()
    case.run(result)  # type: ignore[arg-type]
    if result.errors:
        raise result.errors[0]


class _Result:
    """What unittest reports to. Its own would format each traceback."""

    failfast = True  # the first subtest to fail settles it

    def __init__(self) -> None:
        self.errors: list[BaseException] = []

    def _ignore(self, *_: object) -> None:
        pass

    def _keep(self, *report: Any) -> None:
        if info := report[-1]:
            self.errors.append(info[1])

    def _leave_to_pytest(self, *_: object) -> None:
        self.errors.insert(0, UndecidedError())

    startTest = stopTest = addSuccess = addDuration = _ignore
    addError = addFailure = _keep
    addSkip = addExpectedFailure = addUnexpectedSuccess = _leave_to_pytest
    if hasattr(TestCaseFunction, "addSubTest"):  # or pytest runs subtests as plain code
        addSubTest = _keep


@functools.cache
def _has_plain_hooks(collector: Any, plugin_count: int) -> bool:
    """The count is only a key, since a fixture can register a plugin."""
    is_plain_everywhere = has_only_known_plugins(collector.config.hook, ["runtest_protocol"])  # not by folder
    return is_plain_everywhere and has_only_known_plugins(collector.ihook, HOOKS)


def _is_unmarked(item: Any) -> bool:
    return all(mark.name == "parametrize" for mark in item.iter_markers())


def _needs_no_hook(item: Any) -> bool:
    info = item._fixtureinfo
    fixtures = (each for found in info.name2fixturedefs.values() for each in found)
    foreign = (each for each in fixtures if not getattr(each.func, "__module__", "").startswith("_pytest."))
    asked = {*info.argnames, *(name for each in foreign for name in each.argnames)}
    return HOOKED_FIXTURES.isdisjoint(asked | set(item.fixturenames) - {"request"})
