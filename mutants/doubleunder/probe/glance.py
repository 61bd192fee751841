"""Calls a test directly, which takes a fraction of the time that pytest needs to run a small one.

Only a test whose outcome nothing but its own code decides is glanced at: no mark, hook or fixture can excuse
what it raises. A mutant that passes every glance is still checked by pytest itself.
"""

import bdb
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
# Any other plugin may prepare something that a test must not run without, or overrule its outcome.
KNOWN_PLUGINS = ("_pytest.", "_hypothesis_pytestplugin", "anyio.", "pytest_cov.", f"{__package__}.")
# These rely on the hooks that a glance leaves out. With `request`, a test can mark itself or fetch any of them.
CAPTURES = ("caplog", "capsys", "capsysbinary", "capteesys", "capfd", "capfdbinary")
HOOKED_FIXTURES = frozenset({*CAPTURES, "tmp_path", "subtests", "request"})
# pytest has rules of its own for these. A group may hold nothing but skips.
SPECIAL = (pytest.xfail.Exception, pytest.exit.Exception, unittest.SkipTest, bdb.BdbQuit, BaseExceptionGroup)


class UndecidedError(BaseException):
    """Only pytest can say what this test's outcome is."""


def can_glance(item: Any) -> bool:
    if type(item) is TestCaseFunction:
        is_ordinary = (
            item.cls.run is unittest.TestCase.run and item.cls.__call__ is unittest.TestCase.__call__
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
) -> BaseException | None:
    """What the test raised, if pytest would fail it for that. Anything else that it raises is passed on.

    Where a fixture or the test changes what is `renewed`, pytest would have undone that before going on.
    """
    before, is_as_under_pytest = renewed(), True
    try:
        with fixtures as values:
            if renewed() != before or test(values) is not None:  # pytest warns of a returned value
                raise UndecidedError
            is_as_under_pytest = renewed() == before
    except SPECIAL:
        raise
    except (Exception, SystemExit, pytest.fail.Exception) as error:
        if not is_as_under_pytest:
            raise UndecidedError from error
        return error
    return None


def call(item: Any, values: Values) -> object:
    if type(item) is not TestCaseFunction:
        return item.obj(**{name: values[name] for name in item._fixtureinfo.argnames})
    run_case(item.instance)
    return None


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
    return has_only_known_plugins(collector.ihook, HOOKS)


def _is_unmarked(item: Any) -> bool:
    return all(mark.name == "parametrize" for mark in item.iter_markers())


def _needs_no_hook(item: Any) -> bool:
    info = item._fixtureinfo
    fixtures = (each for found in info.name2fixturedefs.values() for each in found)
    foreign = (each for each in fixtures if not getattr(each.func, "__module__", "").startswith("_pytest."))
    asked = {*info.argnames, *(name for each in foreign for name in each.argnames)}
    return HOOKED_FIXTURES.isdisjoint(asked | set(item.fixturenames) - {"request"})
