"""Run as a script in the project: for each list of arguments, prints what pytest's settings would be.

pytest is stopped before it loads a conftest.py, so no test code runs.
"""

import contextlib
import json
import os
import sys
from typing import Any

import pytest


class Stop:
    config: Any = None

    def pytest_addoption(self, pluginmanager: pytest.PytestPluginManager) -> None:
        self.config = pluginmanager.get_plugin("pytestconfig")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Any:
        yield sys.exit()


def settings(arguments: list[str]) -> dict[str, object]:
    """Empty if pytest can't read them, which the baseline will then report."""
    stop = Stop()
    with contextlib.suppress(SystemExit, Exception), contextlib.redirect_stdout(sys.stderr):
        pytest.main(arguments, [stop])
    with contextlib.suppress(Exception):
        config = stop.config
        return {
            "root": str(config.rootpath),
            "file": config.inipath and str(config.inipath),
            **{name: config.getini(name) for name in ("python_files", "testpaths")},
        }
    return {}


if __name__ == "__main__":
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    print("\n" + json.dumps([settings(arguments) for arguments in json.load(sys.stdin)]))
