"""Takes work out of pytest that can't bear on whether a test passes."""

import abc
import functools
import sys
from types import FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any, Protocol

import _pytest.config
import pytest
from _pytest import fixtures, python
from _pytest.assertion import rewrite
from _pytest.scope import Scope

from . import glance, supply

NEVER_FIXTURES = frozenset(
    {
        str,
        int,
        bool,
        type(None),
        tuple,
        list,
        dict,
        type,
        ModuleType,
        MethodDescriptorType,
        WrapperDescriptorType,
    }
)
FIXTURE_HOOKS = ("fixture_setup", "fixture_post_finalizer")


def trim_inspection() -> None:
    """Before pytest starts. It gets the same answers about fixtures and functions, only sooner."""
    vars(fixtures)["dir"] = _possible_fixtures
    # pytest works these out again for each set of parameters.
    _remember(python, "getfslineno")
    _remember(fixtures, "getfuncargnames")
    _skip_empty_signatures()
    _rewrite_untraced()


def trim_startup_errors() -> None:
    """Nobody reads why a conftest couldn't be imported, and pytest would parse each file in the traceback."""
    vars(_pytest.config)["print_conftest_import_error"] = lambda *_, **__: None


def trim(config: pytest.Config) -> None:
    _drop_reporting(config)
    _skip_idle_reordering()
    _skip_parameter_fixtures(config)


def _rewrite_untraced() -> None:
    """Rewriting a file's asserts runs none of it, and takes twice as long under a tracer."""
    rewrite_test = rewrite._rewrite_test

    def untraced(*arguments: Any) -> Any:
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            return rewrite_test(*arguments)
        finally:
            sys.settrace(tracer)

    vars(rewrite)["_rewrite_test"] = untraced


def _possible_fixtures(holder: Any) -> list[str]:
    """pytest would inspect every name of every plugin, module and class."""
    kind: Any = type(holder)
    if kind is ModuleType:
        names = vars(holder)
        if "__dir__" in names:
            return dir(holder)
    elif kind.__dir__ is object.__dir__ and type(kind) in (type, abc.ABCMeta, type(Protocol)):
        names = {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items()}
    else:
        return dir(holder)
    if str(names.get("__name__" if kind is ModuleType else "__module__")).startswith("_pytest."):
        return sorted(name for name, value in names.items() if _is_fixture(value))
    return sorted(
        name
        for name, value in names.items()
        if type(value) not in NEVER_FIXTURES and (type(value) is not FunctionType or vars(value))
    )


def _is_fixture(value: object) -> bool:
    """As pytest's own are made: before version 8.4 a marked function, and since then an object."""
    if type(value) is FunctionType:
        return "_pytestfixturefunction" in vars(value)
    return type(value).__name__ == "FixtureFunctionDefinition"


def _drop_reporting(config: pytest.Config) -> None:
    """Nobody reads a trial's output, and a traceback takes longer to format than most tests take to run."""

    def type_name(node: object, excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
        return excinfo.typename

    config.option.no_header = config.option.no_summary = True
    pytest.Item._repr_failure_py = type_name  # type: ignore[method-assign, assignment]
    pytest.Collector.repr_failure = type_name  # type: ignore[method-assign, assignment]
    hooks = config.hook
    for plugin in map(config.pluginmanager.get_plugin, ("terminalreporter", "lfplugin", "nfplugin")):
        for hook in (
            hooks.pytest_runtest_logstart,
            hooks.pytest_runtest_logreport,
            hooks.pytest_runtest_logfinish,
        ):
            if any(each.plugin is plugin for each in hook.get_hookimpls()):
                hook._remove_plugin(plugin)


def _remember(module: Any, name: str) -> None:
    plain = getattr(module, name)
    remembering = functools.cache(plain)

    def call(function: Any, **options: Any) -> Any:
        return (remembering if type(function) is FunctionType else plain)(function, **options)

    setattr(module, name, call)


def _skip_empty_signatures() -> None:
    """pytest wraps each request in a new lambda, and then inspects that for arguments."""
    inspect_it = vars(fixtures)["getfuncargnames"]

    def argument_names(function: Any, **options: Any) -> Any:
        is_bare = type(function) is FunctionType and not vars(function)
        return () if is_bare and not function.__code__.co_varnames else inspect_it(function, **options)

    vars(fixtures)["getfuncargnames"] = argument_names


def _skip_idle_reordering() -> None:
    """Only a parameter that outlives a test can change the order."""
    reorder = fixtures.reorder_items

    def reorder_items(items: Any) -> Any:
        calls = (item.callspec for item in items if hasattr(item, "callspec"))
        scopes = (scope for call in calls for scope in call._arg2scope.values())
        is_idle = all(scope is Scope.Function for scope in scopes)
        return list(dict.fromkeys(items)) if is_idle else reorder(items)

    fixtures.reorder_items = reorder_items


def _skip_parameter_fixtures(config: pytest.Config) -> None:
    """Setting one up only hands over its value, unless a plugin steps in. A fixture that needs one still gets it."""
    fill = fixtures.TopRequest._fillfixtures

    def fill_fixtures(self: Any) -> None:
        item = self._pyfuncitem
        if hasattr(item, "callspec") and glance.has_only_known_plugins(config.hook, FIXTURE_HOOKS):
            item.funcargs.update(supply.plain_parameters(item) | item.funcargs)
        fill(self)

    fixtures.TopRequest._fillfixtures = fill_fixtures  # type: ignore[method-assign]
