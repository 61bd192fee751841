"""This module overrides the settings that could make a run fail, or vary, for reasons other than a mutant.

They include coverage floors, shuffled tests and Hypothesis's deadlines. Both engines override them alike.
"""

import sys
from collections.abc import Callable, Generator
from types import ModuleType
from typing import Any

import pytest

from ..protocol import Places
from ..system.originals import os
from .hooks import wrapper

OLDEST_HYPOTHESIS = (6, 0)
OVERRIDES: dict[str, object] = {
    "cov_source": [],  # a floor on coverage detects no mutant
    "numprocesses": 0,  # the workers are ours
    "maxfail": 0,
    "usepdb": False,
    "trace": False,
    "no-testmon": True,  # it leaves out the tests that passed last time, until an edit brings them back
}
FIXED_SEEDS = {"randomly_seed": 0, "random_order_seed": "default:0"}  # for plugins that shuffle the tests


class Determinism:
    """This pytest plugin overrides the settings of pytest, its plugins and Hypothesis that make runs unreliable."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.hypothesis_is_steady = False

    @wrapper(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, object, object]:
        early_config.known_args_namespace.cov_source = []  # pytest-cov starts here, before the other options apply
        return (yield)

    @wrapper(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        options = vars(config.option)
        options.update({name: value for name, value in OVERRIDES.items() if name in options})
        # Use a shorter temporary folder than pytest's, so that a Unix socket's path that fits in a plain run fits here.
        options["basetemp"] = options.get("basetemp") or os.path.join(self.places.tmp, "pt")
        for name, seed in FIXED_SEEDS.items():
            if str(options.get(name)).startswith(("default", "last")):
                options[name] = seed
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        self._steady_hypothesis()

    @pytest.hookimpl(tryfirst=True)  # Hypothesis's own hook reads the source for constants
    def pytest_collection_modifyitems(self) -> None:
        self._steady_hypothesis()

    def _steady_hypothesis(self) -> None:
        """Make Hypothesis give every run the same inputs, once the tests have imported it."""
        if not self.hypothesis_is_steady and "hypothesis.core" in sys.modules:
            self.hypothesis_is_steady = True
            _fix_settings(sys.modules["hypothesis"])
            _fix_constants(self.places)


def _fix_settings(hypothesis: Any) -> None:
    """Override settings on their class, so that no decorator or profile brings back the clock or the database."""
    if hypothesis.__version_info__ < OLDEST_HYPOTHESIS:
        pytest.exit(f"doubleunder needs Hypothesis {'.'.join(map(str, OLDEST_HYPOTHESIS))} or later.")
    settings, phase = hypothesis.settings, hypothesis.Phase

    def override(name: str, change: Callable[[Any], object]) -> None:
        read = vars(settings)[name].__get__
        type.__setattr__(settings, name, property(lambda self: change(read(self, settings))))

    without_shrinking = (phase.explicit, phase.generate, phase.target)
    override("phases", lambda phases: tuple(kept for kept in phases if kept in without_shrinking))
    override("deadline", lambda _: None)
    override("database", lambda _: None)
    override("report_multiple_bugs", lambda _: False)
    too_slow = hypothesis.HealthCheck.too_slow
    override("suppress_health_check", lambda checks: tuple(dict.fromkeys((*checks, too_slow))))
    if hypothesis.core.global_force_seed is None:
        hypothesis.core.global_force_seed = 0
    # After each failure Hypothesis would import this, and with it libcst, to suggest a patch.
    sys.modules["hypothesis.extra._patching"] = None  # type: ignore[assignment]


def _fix_constants(places: Places) -> None:
    """Have Hypothesis take its pool of literals from the unmutated files.

    Otherwise an edit would change the inputs, and a test could fail on one that the unmutated code fails on too.
    """
    providers = sys.modules.get("hypothesis.internal.conjecture.providers")
    read = getattr(providers, "constants_from_module", None)
    if providers is None or read is None:
        return
    is_local = providers.is_local_module_file

    def read_unmutated(module: ModuleType, **options: Any) -> Any:
        file = os.path.abspath(str(module.__file__))
        stand_in = ModuleType(module.__name__)  # with no file, it adds nothing
        if file.startswith(places.root + os.sep):
            stand_in.__file__ = places.pristine + file.removeprefix(places.root)
        return read(stand_in, **options)

    vars(providers).update(
        constants_from_module=read_unmutated,
        is_local_module_file=lambda file: str(file).startswith(places.root) and is_local(file),
    )
