"""One pytest session, from start to end."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from . import environment
from .protocol import Log, Spec
from .system import exit_as_python_would

if TYPE_CHECKING:
    from .recorder import Recorder


def main(spec_file: str) -> None:
    """In a fresh process: the plain engine, and every baseline."""
    spec: Spec = json.loads(Path(spec_file).read_bytes())
    environment.enter(spec)  # before pytest loads, which may itself depend on the subject
    from .recorder import Recorder

    run(spec, Recorder(spec, Log(spec["log"])), [])
    if spec["mode"] == "baseline":
        exit_as_python_would()


def run(spec: Spec, recorder: "Recorder", plugins: list[object]) -> None:
    import pytest

    from .steady import Steady

    plugins = [Steady(spec), recorder, *plugins]
    if spec["mode"] == "baseline":
        from .baseline import Baseline

        plugins.append(Baseline(spec, recorder))
    elif spec["mode"] == "survey":
        from .survey import Survey

        plugins.append(Survey(spec, recorder))
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *spec["arguments"]]
    recorder.log.emit("ready")
    recorder.finish(pytest.main(list(spec["arguments"]), plugins))
