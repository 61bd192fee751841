"""Has a session pass for one of pytest-xdist's workers, so that it chooses a database of its own."""

from collections.abc import Generator

import pytest

from ..system.originals import os
from .hooks import wrapper


class XdistIdentity:
    """This pytest plugin sets `config.workerinput`, from the variables that the controller has set.

    pytest-django and xdist's `worker_id` fixture read that attribute, and so may a conftest.py.
    """

    def __init__(self) -> None:
        self.worker_input = {
            "workerid": os.environ["PYTEST_XDIST_WORKER"],
            "workercount": int(os.environ["PYTEST_XDIST_WORKER_COUNT"]),
            "testrunuid": os.environ["PYTEST_XDIST_TESTRUNUID"],
        }

    @wrapper()
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, object, object]:
        early_config.pluginmanager.register(_HideFromPlugins())
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        self._take_identity(config)

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        self._take_identity(config)

    def _take_identity(self, config: pytest.Config) -> None:
        vars(config).update(workerinput=self.worker_input, workeroutput={})


class _HideFromPlugins:
    """Hides the identity while installed plugins are configured, as they would look for xdist's controller.

    It is registered after them and before any conftest.py, and pytest configures the latest plugin first.
    """

    def pytest_configure(self, config: pytest.Config) -> None:
        del vars(config)["workerinput"]
