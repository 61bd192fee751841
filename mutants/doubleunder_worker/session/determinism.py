"""Takes chance and parallelism out of a session, the same way under both engines."""

import os
import random
import sys
from collections.abc import Callable, Generator
from os import urandom
from random import getstate  # bound now, as a test may replace it
from types import ModuleType
from typing import Any

import pytest

from ..protocol import Spec

OLDEST_HYPOTHESIS = (6, 0)
_clutter: list[object] = []


class Determinism:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.hypothesis_is_steady = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        early_config.known_args_namespace.cov_source = []  # pytest-cov starts here, and its floor is no detector
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        options = vars(config.option)
        overrides = {"cov_source": [], "numprocesses": 0, "maxfail": 0, "usepdb": False, "trace": False}
        options.update({name: value for name, value in overrides.items() if name in options})
        # In place of pytest's longer name, so that a path fits a Unix socket here if it does in a plain run.
        options["basetemp"] = options.get("basetemp") or os.path.join(self.spec["tmp"], "pt")
        for seed in ("randomly_seed", "random_order_seed"):
            if str(options.get(seed)).startswith(("default", "last")):
                options[seed] = 0 if seed == "randomly_seed" else "default:0"
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        self.pytest_collection_modifyitems()

    @pytest.hookimpl(tryfirst=True)  # Hypothesis's own reads the source for constants
    def pytest_collection_modifyitems(self) -> None:
        if not self.hypothesis_is_steady and "hypothesis.core" in sys.modules:
            self.hypothesis_is_steady = True
            _fix_settings()
            _fix_constants(self.spec)


def random_states() -> tuple[int, ...]:
    """Digests of the global generators: Python's, and NumPy's if it is loaded."""
    numpy = _numpy_generator()
    state = numpy.get_state() if numpy else None
    return hash(getstate()[1]), hash((*state[1][:4].tolist(), state[2])) if state else 0


def keep_seeded_states(in_map: tuple[int, ...]) -> Callable[[bool], None]:
    """Returns what to call in a fork. A generator keeps its state if the map's run had the same one here.

    Otherwise nobody seeded it, and a fork draws its own numbers, as a fresh process would, unless it `replays`.
    """
    state, seeded = getstate(), [ours == theirs for ours, theirs in zip(random_states(), in_map, strict=True)]

    def restore(replays: bool) -> None:
        if seeded[0] or replays:  # Python reseeds it in every fork
            random.setstate(state)
        if not (seeded[1] or replays) and (numpy := _numpy_generator()):
            numpy.seed()

    return restore


def shuffle_memory() -> None:
    """Moves later objects, and the next garbage collection, as another process might have them."""
    sizes = range(0, 256, 16)
    _clutter.extend(
        bytes(size) for size, byte in zip(sizes, urandom(16), strict=True) for _ in range(byte % 8)
    )
    _clutter.extend(kind() for kind in (object, list, dict) for _ in range(urandom(1)[0]))


def _numpy_generator() -> Any:
    return getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None)


def _fix_settings() -> None:
    """On the class, so that no decorator or profile brings back the clock, the database or shrinking."""
    from hypothesis import HealthCheck, Phase, __version_info__, core, settings

    if __version_info__ < OLDEST_HYPOTHESIS:
        pytest.exit(f"doubleunder needs Hypothesis {'.'.join(map(str, OLDEST_HYPOTHESIS))} or later.")

    def override(name: str, change: Any) -> None:
        read = vars(settings)[name].__get__
        type.__setattr__(settings, name, property(lambda self: change(read(self, settings))))

    kept = (Phase.explicit, Phase.generate, Phase.target)
    override("phases", lambda phases: tuple(phase for phase in phases if phase in kept))
    override("deadline", lambda _: None)
    override("database", lambda _: None)
    override("report_multiple_bugs", lambda _: False)
    override("suppress_health_check", lambda checks: tuple(dict.fromkeys((*checks, HealthCheck.too_slow))))
    if core.global_force_seed is None:
        core.global_force_seed = 0  # type: ignore[assignment]
    sys.modules["hypothesis.extra._patching"] = None  # type: ignore[assignment]  # imports libcst on each failure


def _fix_constants(spec: Spec) -> None:
    """Hypothesis draws on the literals in local files. With the unmutated ones, a mutant and its control get the
    same inputs, so a failure can't come from an input that would fail the unmutated code too."""
    providers = sys.modules.get("hypothesis.internal.conjecture.providers")
    read = getattr(providers, "constants_from_module", None)
    if providers is None or read is None:
        return

    def read_unmutated(module: ModuleType, **options: Any) -> Any:
        file = os.path.abspath(str(module.__file__))
        stand_in = ModuleType(module.__name__)  # anything outside the project adds nothing
        if file.startswith(spec["root"] + os.sep):
            stand_in.__file__ = spec["pristine"] + file.removeprefix(spec["root"])
        return read(stand_in, **options)

    vars(providers).update(
        constants_from_module=read_unmutated,
        is_local_module_file=lambda file, ask=providers.is_local_module_file: (
            str(file).startswith(spec["root"]) and ask(file)
        ),
    )
