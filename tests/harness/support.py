"""Makes small projects, and runs the real command on them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
import tomlkit

COMMAND = [sys.executable, "-m", "doubleunder"]
CONFIGURATION = '[tool.doubleunder]\nsource = ["pkg"]\ntimeout = 1\noperators = ["mutmut"]\n'
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
on_both_engines = pytest.mark.parametrize("engine", ["fast", pytest.param("plain", marks=pytest.mark.long)])


@dataclass
class Run:
    status: int
    output: str
    results: dict

    @property
    def verdicts(self):
        return {mutant["name"]: mutant["verdict"] for mutant in self.results["mutants"]}

    @property
    def reused(self):
        """How many cells came from the cache."""
        found = re.search(r"Reused (\d+) ", self.output)
        return int(found[1]) if found else 0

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


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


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
    dropped = ("GITHUB_", "PYTHONDONTWRITEBYTECODE")  # or every run would compile the harness anew
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return kept | ({} if plugins else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}) | variables


def run(root, *arguments, program=COMMAND, **variables):
    command = [*program, "run", *arguments]
    done = subprocess.run(command, cwd=root, env=environment(**variables), capture_output=True, text=True)
    assert "Traceback" not in done.stderr or done.returncode == 3, done.stderr
    return Run(done.returncode, done.stdout + done.stderr, results(root))


def in_turn(root, *arguments, only="catalog", **variables):
    """A complete run by one worker, so that each trial meets whatever the one before it has left."""
    done = run(root, "--only", only, "--jobs", "1", *arguments, **variables)
    assert done.status in (0, 1), done.output
    return done


def plain_pytest_says(root, variables, file="pkg/core.py", find="", replace="", **_):
    with tempfile.TemporaryDirectory() as scratch:
        ignored = shutil.ignore_patterns("__pycache__", ".doubleunder", "reports")
        copy = shutil.copytree(root, Path(scratch, "project"), ignore=ignored)
        (copy / file).write_text((copy / file).read_text("utf-8").replace(find, replace), "utf-8")
        command = [sys.executable, "-B", "-m", "pytest", "-xq"]
        done = subprocess.run(command, cwd=copy, env=environment(**variables), capture_output=True)
        return "caught" if done.returncode else "survived"


def agreed_verdicts(root, *arguments, **variables):
    """The catalogue's verdicts, once they are shown to be those of pytest itself."""
    done = run(root, "--only", "catalog", *arguments, **variables)
    assert done.status in (0, 1), done.output
    entries = tomllib.loads((root / "mutants/catalog/all.toml").read_text("utf-8"))["mutant"]
    assert done.verdicts == {each["name"]: plain_pytest_says(root, variables, **each) for each in entries}
    return done.verdicts


def start(root, *arguments, **variables):
    command, env = [*COMMAND, "run", *arguments], environment(**variables)
    return subprocess.Popen(
        command, cwd=root, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def results(root):
    path = Path(root, "reports/results.json")
    return json.loads(path.read_bytes()) if path.exists() else {"passed": False, "mutants": []}


def log_of(root):
    return Path(root, ".doubleunder/run.log").read_text("utf-8")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
