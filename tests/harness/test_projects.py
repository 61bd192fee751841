"""Each project in tests/projects is built round one way of getting a verdict wrong.

The engines are compared on every fourth generated mutant, or on all of them if ALL_MUTANTS=1 is in the environment.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.harness.differential.compare import compare
from tests.harness.support import needs_linux, on_both_engines, run

PROJECTS = sorted(path.parent for path in Path(__file__).parents[1].glob("projects/*/expected.json"))
NEED_PLUGINS = {"addopts_cov", "addopts_xdist", "hypothesis_tests"}
SAMPLE = [] if os.environ.get("ALL_MUTANTS") == "1" else ["--shard", "1/4"]
on_each_project = pytest.mark.parametrize("source", PROJECTS, ids=lambda path: path.name)


@on_both_engines
@on_each_project
def test_verdicts(source, engine, tmp_path):
    root = shutil.copytree(source, tmp_path / "project")
    done = run(root, "--only", "catalog", "--engine", engine, plugins=source.name in NEED_PLUGINS)
    assert done.status == 1, done.output
    expected = json.loads((source / "expected.json").read_bytes())["verdicts"]
    if source.name == "runaway_memory":  # a slow machine meets the time limit before the memory limit
        assert done.verdicts["keeps allocating"] in ("caught", "timeout")
        expected["keeps allocating"] = done.verdicts["keeps allocating"]
    assert done.verdicts == expected


@needs_linux
@on_each_project
def test_the_engines_agree_on_generated_mutants(source, tmp_path):
    root = shutil.copytree(source, tmp_path / "project")
    if source.name in ("endless_loops", "runaway_memory"):  # many of their mutants spin until the limit
        settings = root / "pyproject.toml"
        settings.write_text(
            settings.read_text().replace("[tool.doubleunder]\n", "[tool.doubleunder]\ntimeout = 1\n")
        )
    found = compare(root, "--only", "generated", *SAMPLE, plugins=source.name in NEED_PLUGINS)
    assert not found.disagreements, "\n".join(found.disagreements)
    assert found.counts
