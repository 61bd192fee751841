"""`--python`, and the commands that are suggested to someone who gave it or started doubleunder as a tool."""

import re
import shlex
import sys

import pytest

from doubleunder.report.invocation import Invocation
from tests.harness.cli.support import APP, RUNS_FEE
from tests.harness.project import environments

SEES_NOTHING_OF_OURS = """
def test_environment():
    import importlib.util
    assert not any(map(importlib.util.find_spec, ["doubleunder", "libcst", "psutil"]))
"""


def test_the_tests_run_in_an_environment_with_only_pytest(empty, tmp_path):
    environment = environments.with_only_pytest(tmp_path / "an env")
    empty.write(APP | {"test_a.py": RUNS_FEE + SEES_NOTHING_OF_OURS})
    ran = empty.expect(1, "run", "--only", "catalog", "--python", environment)
    assert ran.out.startswith(f"The tests run in the Python that you named: {environment}")
    assert "on the plain engine" not in ran.out
    assert empty.results()["subjects"][0]["suites"][0]["coverage"]["lines_run"] == 3
    [suggested] = re.findall(r"`doubleunder (show .*?)`", ran.out)
    assert shlex.split(suggested)[:3] == ["show", "--python", str(environment)]
    assert "Verdict: survived." in empty.expect(0, *shlex.split(suggested)).out


@pytest.mark.parametrize(
    "command", ["run", "list", "show 1", "explain", "accept 1 --reason No.", "defer", "audit"]
)
def test_an_environment_without_pytest_is_named(green, tmp_path, command):
    environments.bare(tmp_path / "env")
    assert f"{tmp_path / 'env'}" in green.refusal(*command.split(), "--python", tmp_path / "env")


def test_as_a_tool_an_error_suggests_the_whole_command(shop, tmp_path, monkeypatch):
    environments.as_a_tool(monkeypatch, tmp_path)
    message = shop.refusal("show", "0123456789", "--python", sys.executable)
    assert re.search(r"`uvx --python 3\.\d+ --from \S+ doubleunder list --python \S+` gives the ids", message)


@pytest.mark.parametrize(
    ("message", "adapted"),
    [
        ("Try `doubleunder run 12` first.", "Try `uvx du run --python 'a\\1 b' 12` first."),
        ("To go on:\n  doubleunder run -- -x", "To go on:\n  uvx du run --python 'a\\1 b' -- -x"),
        ("A doubleunder run, or `doubleunder running`.", "A doubleunder run, or `doubleunder running`."),
    ],
)
def test_only_a_suggested_command_is_adapted(message, adapted):
    assert Invocation(("uvx", "du"), "a\\1 b").adapt(message) == adapted
