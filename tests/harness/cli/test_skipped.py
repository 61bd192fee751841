"""What the skip rules do to a whole run: captured logs, entries on record, and generated files."""

import pytest

from tests.harness.cli.support import Project

SETTINGS = '[project]\nname = "app"\n\n[tool.doubleunder]\n'
LOGS = """\
import logging

log = logging.getLogger(__name__)


def deny(user):
    log.warning("Denied %s", user)


def greet(user):
    log.info("Greeted %s", user)
"""
LOG_TESTS = """\
import app


def test_greet():
    app.greet("ann")


def test_deny(caplog):
    app.deny("ann")
"""


def test_a_logging_call_has_mutants_just_if_a_capturing_test_reaches_it(tmp_path):
    app = Project(tmp_path).write({"pyproject.toml": SETTINGS, "app.py": LOGS, "test_app.py": LOG_TESTS})
    assert {mutant["function"] for mutant in app.listed()} >= {"deny", "greet"}  # only a run can tell
    app.expect(0, "defer")
    assert "deny" in app.read("mutants/known.toml") and "greet" not in app.read("mutants/known.toml")
    assert {mutant["function"] for mutant in app.listed()} == {"deny"}

    (tmp_path / "mutants/known.toml").unlink()
    app.write({"test_app.py": LOG_TESTS + '    assert "denied ann" in caplog.text.lower()\n'})
    app.expect(0, "run", "--jobs", 1)
    assert {mutant["function"] for mutant in app.results()["mutants"]} == {"deny"}
    assert {mutant["rule"] for mutant in app.results()["skipped"]} == {"logging"}


@pytest.mark.long
def test_shards_and_an_audit_agree_on_the_captured_calls(tmp_path):
    app = Project(tmp_path).write({"pyproject.toml": SETTINGS, "app.py": LOGS, "test_app.py": LOG_TESTS})
    for index in (1, 2):
        app("run", "--fresh", "--shard", f"{index}/2", "--out", f"part{index}")
    app.expect(1, "merge", "part1/results.json", "part2/results.json")
    assert {mutant["function"] for mutant in app.results()["mutants"]} == {"deny"}
    app.expect(0, "audit")


@pytest.mark.long
@pytest.mark.parametrize("has_run_before", [False, True])
@pytest.mark.parametrize(
    "tests",
    [
        LOG_TESTS + '\n\ndef test_new(caplog):\n    app.greet("bob")\n',
        LOG_TESTS.replace("test_greet()", "test_greet(caplog)"),
    ],
    ids=["new test", "edited test"],
)
def test_since_gates_the_calls_that_a_test_captures_for_the_first_time(tmp_path, tests, has_run_before):
    files = {"pyproject.toml": SETTINGS, "app.py": LOGS, "test_app.py": LOG_TESTS, ".gitignore": "reports"}
    app = Project(tmp_path).write(files).commit()
    if has_run_before:
        app.expect(1, "run", "--jobs", 1)
    app.write({"test_app.py": tests}).expect(1, "run", "--since", "main", "--jobs", 1)
    failing = {problem["id"] for problem in app.results()["problems"]}
    assert {mutant["function"] for mutant in app.results()["mutants"] if mutant["id"] in failing} == {"greet"}


@pytest.mark.long
def test_the_entries_of_mutants_that_are_now_skipped_fail_nothing(tmp_path):
    code = 'def check(ok):\n    if not ok:\n        raise ValueError("No way")\n'
    tests = "import app, pytest\n\ndef test_it():\n    app.check(1)\n    pytest.raises(ValueError, app.check, 0)\n"
    app = Project(tmp_path).write(
        {
            "pyproject.toml": SETTINGS + "skip = []\n",
            "app.py": code,
            "test_app.py": tests,
            ".gitignore": "part*",
        }
    )
    app.accept('"No way" → "NO WAY"').expect(0, "defer")
    app.write({"pyproject.toml": SETTINGS}).commit()
    app.edit("app.py", "not ok", "ok == 0")  # the equivalent lapses, too
    app.expect(0, "run")
    app.expect(0, "run", "--since", "main")
    for index in (1, 2):
        app.expect(0, "run", "--shard", f"{index}/2", "--out", f"part{index}")
    app.expect(0, "merge", "part1/results.json", "part2/results.json")


def test_a_capturing_fixture_may_ship_with_the_source(tmp_path):
    files = {
        "app/__init__.py": LOGS,
        "app/testing.py": "import pytest\n\n@pytest.fixture\ndef said(caplog): ...\n",
        "test_app.py": LOG_TESTS.replace("caplog", "said"),
    }
    app = Project(tmp_path).write({"pyproject.toml": SETTINGS, **files})
    assert "deny" in {mutant["function"] for mutant in app.listed()}


def test_the_terminal_names_the_generated_files(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/wire_pb2.py": "# @generated\nA = 1\n",
        "test_app.py": "def test_it(): pass",
    }
    app = Project(tmp_path).write({"pyproject.toml": SETTINGS, **files})
    assert "Skipped as generated:\n  app/wire_pb2.py" in app.expect(4, "run").out
    assert "2 mutants (2 in generated files)" in app.expect(0, "list").err


def test_an_alias_gets_its_mutants_once_a_new_module_has_a_field_of_it(tmp_path):
    alias = "from typing import Literal\n\nRole = Literal['admin']\n"
    app = Project(tmp_path).write({"pyproject.toml": SETTINGS, "app/__init__.py": alias})
    assert app.listed() == []
    app.write({"app/models.py": "from app import Role\n\nclass User(Model):\n    role: Role\n"})
    assert "'admin' → 'ADMIN'" in [mutant["name"] for mutant in app.listed()]
