"""Run as a script: `main.py SPEC_FILE [FD]` runs one pytest session in a copy of the project."""

import importlib
import importlib.util
import json
import os
import sys
import traceback
from typing import Any

ALIAS = "_doubleunder_worker"
PLUGINS = {"baseline": "survey.baseline", "map": "survey.tracer", "server": "fork.server"}


def load(name: str) -> Any:
    return importlib.import_module(f"{ALIAS}.{name}")


def main(spec_file: str) -> None:
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    package = importlib.util.spec_from_file_location(
        ALIAS, os.path.join(os.path.dirname(__file__), "__init__.py")
    )
    assert package
    sys.modules[ALIAS] = importlib.util.module_from_spec(package)
    if spec_file == "answer":
        load("answer").serve()
        return
    with open(spec_file, "rb") as file:
        spec = json.load(file)
    log = load("protocol").Log(spec["log"])
    if hasattr(os, "fork"):
        load("system.supervisor").supervise(
            log, load("system.opens").Opens() if spec["mode"] == "baseline" else None
        )
    for fd in sys.argv[2:]:
        os.set_inheritable(int(fd), False)
    try:
        load("session.import_paths").enter(
            spec
        )  # before pytest loads, which may itself depend on the subject
        if spec["mode"] == "map":
            load("survey.instrument").lay_traps(spec)
        session = load("session.run")
        make_plugin = load(PLUGINS[spec["mode"]]).Plugin if spec["mode"] in PLUGINS else None
        # Libraries that fake the clock or the disk reach into every module that they find here.
        for name in [name for name in sys.modules if name.startswith(ALIAS)]:
            del sys.modules[name]
        session.run(spec, log, make_plugin)
    except Exception:
        log.emit("error", traceback.format_exc())
        raise


if __name__ == "__main__":
    main(sys.argv[1])
