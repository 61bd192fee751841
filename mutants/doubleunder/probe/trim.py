"""Takes work out of pytest that can't bear on whether a test passes."""

import functools
from typing import Any

import pytest
from _pytest import fixtures, python


def trim(config: pytest.Config) -> None:
    _drop_reporting(config)
    # pytest works these out again for each set of parameters.
    _remember(python, "getfslineno")
    _remember(fixtures, "getfuncargnames")


def _drop_reporting(config: pytest.Config) -> None:
    """Nobody reads a trial's output, and a traceback takes longer to format than most tests take to run."""

    def type_name(node: object, excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
        return excinfo.typename

    config.option.no_summary = True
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
        is_function = type(function) is type(call)
        return (remembering if is_function else plain)(function, **options)

    setattr(module, name, call)
