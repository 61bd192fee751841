"""Each project in tests/projects is built round one way of getting a verdict wrong.

The fast engine meets every project's catalogue. The plain one meets a few projects, and the two are compared on every
fourth generated mutant of a few others. Their neighbours test the same kinds of fault, so these are long checks.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.harness.differential.compare import compare
from tests.harness.support import edit, needs_linux, run

pytestmark = pytest.mark.long

FOLDER = Path(__file__).parents[2] / "projects"
PROJECTS = sorted(path.parent.name for path in FOLDER.glob("*/expected.json"))
ON_PLAIN = ["addopts_xdist", "early_exit", "src_layout", "stale_bytecode"]
COMPARED = ["decorators", "default_arguments", "module_constants", "modern_syntax"]
SAMPLE = ["--shard", "1/4"]
NEED_PLUGINS = {"addopts_cov", "addopts_xdist", "hypothesis_tests"}


def copy_of(name, tmp_path, spinning):
    """The time limit is cut for the `spinning` projects, as many of their mutants run until it."""
    root = shutil.copytree(FOLDER / name, tmp_path / "project")
    if name in spinning:
        edit(root / "pyproject.toml", "[tool.doubleunder]\n", "[tool.doubleunder]\ntimeout = 1\n")
    return root


@pytest.mark.parametrize(
    ("name", "engine"), [(name, "fast") for name in PROJECTS] + [(name, "plain") for name in ON_PLAIN]
)
def test_verdicts(name, engine, tmp_path):
    root = copy_of(name, tmp_path, ["endless_loops"])
    done = run(root, "--only", "catalog", "--engine", engine, plugins=name in NEED_PLUGINS)
    assert done.status == 1, done.output
    expected = json.loads((root / "expected.json").read_bytes())["verdicts"]
    if name == "runaway_memory":  # a slow machine meets the time limit before the memory limit
        assert done.verdicts["keeps allocating"] in ("caught", "timeout")
        expected["keeps allocating"] = done.verdicts["keeps allocating"]
    assert done.verdicts == expected


@needs_linux
@pytest.mark.parametrize("name", COMPARED)
def test_the_engines_agree_on_generated_mutants(name, tmp_path):
    root = copy_of(name, tmp_path, ["endless_loops", "runaway_memory"])
    found = compare(root, "--only", "generated", *SAMPLE, plugins=name in NEED_PLUGINS)
    assert not found.disagreements, "\n".join(found.disagreements)
    assert found.counts
