"""Makes small projects, and runs the real command on them."""

import json
import os
import subprocess
import sys
import textwrap
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import tomlkit

from doubleunder import config, pipeline
from doubleunder.report.progress import Progress
from doubleunder.results import Scope

COMMAND = [sys.executable, "-m", "doubleunder"]
CONFIGURATION = '[tool.doubleunder]\nsource = ["pkg"]\ntimeout = 1\n'
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
on_both_engines = pytest.mark.parametrize("engine", ["fast", "plain"])


@dataclass
class Run:
    status: int
    output: str
    results: dict

    @property
    def verdicts(self):
        return {mutant["name"]: mutant["verdict"] for mutant in self.results["mutants"]}

    @property
    def cells(self):
        return {
            (mutant["id"], mutant["name"], suite): cell["result"]
            for mutant in self.results["mutants"]
            for suite, cell in mutant["suites"].items()
        }


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text), "utf-8")
    return root


def project(root, source, tests, mutants, **files):
    """One module, one test file, and a catalogue from `mutants`: {name: (find, replace)}."""
    entries = [
        {"name": name, "file": "pkg/core.py", "find": find, "replace": replace}
        for name, (find, replace) in mutants.items()
    ]
    standard = {
        "pyproject.toml": CONFIGURATION,
        "pkg/__init__.py": "",
        "pkg/core.py": source,
        "tests/test_core.py": "from pkg.core import *\n" + textwrap.dedent(tests),
        "mutants/catalog/all.toml": tomlkit.dumps({"mutant": entries}),
    }
    return write(root / "project", standard | files)


def environment(*, plugins=False, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    return kept | ({} if plugins else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}) | variables


def run(root, *arguments, **variables):
    command = [*COMMAND, "run", *arguments]
    done = subprocess.run(command, cwd=root, env=environment(**variables), capture_output=True, text=True)
    assert "Traceback" not in done.stderr or done.returncode == 3, done.stderr
    return Run(done.returncode, done.stdout + done.stderr, results(root))


def cells(root, engine, **scope):
    """Runs in this process, where a test can watch the engine or change its thresholds."""
    options = pipeline.Options(Scope(**scope), engine, jobs=2, fresh=True)
    done = pipeline.run(config.load(root), options, Progress(), threading.Event())
    return {(each.id, each.name): each.suites["tests"].result for each in done.mutants if each.suites}


def start(root, *arguments, **variables):
    command, env = [*COMMAND, "run", *arguments], environment(**variables)
    return subprocess.Popen(
        command, cwd=root, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def results(root):
    path = Path(root, "reports/results.json")
    return json.loads(path.read_bytes()) if path.exists() else {"passed": False, "mutants": []}


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
