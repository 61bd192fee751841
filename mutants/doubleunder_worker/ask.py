"""Tells the controller what pytest's settings are. It runs as a script, in the project's root.

It reads lists of arguments for pytest from standard input, and prints the settings for each, all as JSON.
pytest is stopped before it loads a conftest.py, so no test code runs.
"""

import sys

if __name__ == "__main__" and not getattr(sys.flags, "safe_path", False):
    del sys.path[0]  # this script's folder, where a module of ours could hide one that pytest imports

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

import pytest


class StopBeforeConftests:
    """This plugin captures pytest's configuration, and ends the session as soon as that has been read."""

    config: Any = None

    def pytest_addoption(self, pluginmanager: pytest.PytestPluginManager) -> None:
        self.config = pluginmanager.get_plugin("pytestconfig")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # a wrapper runs before pytest starts to capture output
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        sys.exit()
        yield


def settings(arguments: list[str]) -> dict[str, object]:
    """Return pytest's settings for these arguments.

    If pytest can't read them, return an empty dict. The baseline will then fail, and show the user why.
    """
    plugin = StopBeforeConftests()
    with contextlib.suppress(SystemExit, Exception), contextlib.redirect_stdout(sys.stderr):
        pytest.main(arguments, [plugin])
    config = plugin.config
    try:
        return {
            "root": str(config.rootpath),
            "file": str(config.inipath) if config.inipath else None,
            "python_files": config.getini("python_files"),
            "testpaths": config.getini("testpaths"),
        }
    except Exception:
        return {}


if __name__ == "__main__":
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    answers = [settings(arguments) for arguments in json.load(sys.stdin)]
    print("\n" + json.dumps(answers))  # on a line of its own, whatever a plugin has printed
