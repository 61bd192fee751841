"""Each project in tests/projects is built round one way of getting a verdict wrong."""

import json
import shutil
from pathlib import Path

import pytest

from tests.harness.support import on_both_engines, run

PROJECTS = sorted(path.parent for path in Path(__file__).parents[1].glob("projects/*/expected.json"))
NEED_PLUGINS = {"addopts_cov", "addopts_xdist", "hypothesis_tests"}


@on_both_engines
@pytest.mark.parametrize("source", PROJECTS, ids=lambda path: path.name)
def test_verdicts(source, engine, tmp_path):
    root = shutil.copytree(source, tmp_path / "project")
    done = run(root, "--only", "catalog", "--engine", engine, plugins=source.name in NEED_PLUGINS)
    assert done.status == 1, done.output
    expected = json.loads((source / "expected.json").read_bytes())["verdicts"]
    if source.name == "runaway_memory":  # a slow machine meets the time limit before the memory limit
        assert done.verdicts["keeps allocating"] in ("caught", "timeout")
        expected["keeps allocating"] = done.verdicts["keeps allocating"]
    assert done.verdicts == expected
