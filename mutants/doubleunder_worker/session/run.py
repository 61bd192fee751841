"""One pytest session, from start to end."""

import atexit
import contextlib
import os
import sys
import threading
from collections.abc import Callable

import pytest

from ..protocol import Log, Spec
from .determinism import Determinism
from .recorder import Recorder
from .selection import Selection
from .steps import Steps


def run(spec: Spec, log: Log, make_plugin: Callable[[Spec, Recorder], Steps] | None) -> None:
    recorder = Recorder(spec, log)
    plugins: list[object] = [Determinism(spec), recorder]
    plugins += [Selection(spec["only"], spec["without"], recorder)] if spec["only"] or spec["without"] else []
    plugin = make_plugin(spec, recorder) if make_plugin else None
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *spec["arguments"]]
    recorder.start(spec["trial"])
    if plugin:
        plugins.append(plugin)
        plugin.start()
    try:
        status = pytest.main(list(spec["arguments"]), plugins)
    except Exception as error:  # such as from a plugin that imports the project
        recorder.crash(error)
    recorder.finish(status)
    if plugin:
        _wind_down()
        plugin.finish()
        os._exit(0)  # freeing memory takes time, and can't change the status


def _wind_down() -> None:
    """As Python does before it exits."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
