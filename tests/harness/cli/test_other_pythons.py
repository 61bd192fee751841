"""The tests get the same ids, verdicts and coverage in other Pythons as in doubleunder's own.

OTHER_PYTHONS lists their environments, as PATH lists folders. `.ci/check-pythons` makes two, and runs this file.
"""

import json
import os
from functools import cache
from pathlib import Path

import pytest

from tests.harness.cli.support import APP, RUNS_FEE, Project

SAMPLES = Path(__file__).parents[2] / "projects"
NAMES = ["decorators", "default_arguments", "modern_syntax", "module_constants", "subprocess_cli"]
OTHER_PYTHONS = [path for path in os.environ.get("OTHER_PYTHONS", "").split(os.pathsep) if path]

pytestmark = pytest.mark.parametrize("python", OTHER_PYTHONS, ids=lambda path: Path(path).name)


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    @cache
    def run(name, *options):
        project = Project(SAMPLES / name).copy_to(tmp_path_factory.mktemp(name) / "project")
        ran = project.expect(1, "run", *options)
        results = project.results()
        return {
            "verdicts": {(mutant["id"], mutant["name"]): mutant["verdict"] for mutant in results["mutants"]},
            "coverage": [suite["coverage"] for subject in results["subjects"] for suite in subject["suites"]],
            "needs the plain engine": "plain engine" in ran.out,
        }

    return run


@pytest.mark.parametrize("name", NAMES)
def test_a_whole_run(outcome, name, python):
    assert outcome(name, "--python", python) == outcome(name)


def test_the_commands_that_follow_a_run(empty, python):
    def command(status, name, *arguments):
        return empty.expect(status, name, "--python", python, *arguments)

    empty.write(APP | {"test_a.py": RUNS_FEE})
    command(1, "run", "--only", "catalog")
    assert "agrees on all" in command(0, "audit").out
    [explained] = json.loads(command(0, "explain", "--json", "--write", "test_found.py").out)
    assert explained["witness"]
    command(0, "run", "--only", "catalog")
