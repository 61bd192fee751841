"""Which Python runs the tests, and what is said of one that won't do."""

import os
import sys
from pathlib import Path

import pytest

from doubleunder.cache.environment import environment_digest
from doubleunder.errors import InputError
from doubleunder.project import choose_python, installation
from tests.harness.project import environments

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="lays environments out as POSIX does")


def program(path, script="#!/bin/sh\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script)
    path.chmod(0o755)
    return path


def refusal(path):
    with pytest.raises(InputError) as raised:
        choose_python.checked(path)
    return str(raised.value)


@pytest.mark.parametrize(
    ("prefix", "mark", "launcher", "first_words"),
    [
        ("cache/archive-v0/tool", "pyvenv.cfg", "uvx", ("uvx", "--python")),
        ("uv/tools/doubleunder", "uv-receipt.toml", "uv tool", ("doubleunder",)),
        ("pipx/venvs/doubleunder", "pipx_metadata.json", "pipx", ("doubleunder",)),
        (".cache/pipx/0123", "pipx_metadata.json", "pipx run", ("pipx", "run")),
        ("shop/.venv", "pyvenv.cfg", None, ("doubleunder",)),
    ],
)
def test_each_launcher_is_known_by_its_environment(
    tmp_path, monkeypatch, prefix, mark, launcher, first_words
):
    environments.as_a_tool(monkeypatch, tmp_path, prefix, mark)
    assert installation.launcher() == launcher
    assert installation.start_command()[:2] == first_words


def test_an_ordinary_environment_is_used_whatever_else_there_is(tmp_path, monkeypatch):
    program(tmp_path / ".venv/pyvenv.cfg")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / ".venv"))
    assert choose_python.locate(tmp_path, None)[0] == Path(sys.executable)


class TestAsATool:
    @pytest.fixture
    def own(self, tmp_path, monkeypatch):
        own = environments.as_a_tool(monkeypatch, tmp_path)
        program(own / "bin/python")
        monkeypatch.setenv("PATH", f"{own}/bin:{tmp_path}/system/bin")
        return own

    def test_the_order_of_choice(self, own, tmp_path, monkeypatch):
        root = tmp_path / "shop"
        with pytest.raises(InputError, match="PATH has no python"):
            choose_python.locate(root, None)
        for name in ("python3", "python"):
            on_path = program(tmp_path / "system/bin" / name)
            assert choose_python.locate(root, None) == (on_path, f"the {name} on PATH")
        program(root / ".venv/pyvenv.cfg")
        assert choose_python.locate(root, None) == (root / ".venv", "the project's .venv")
        for variable in ("CONDA_PREFIX", "VIRTUAL_ENV"):
            monkeypatch.setenv(variable, str(tmp_path / variable))
            assert choose_python.locate(root, None) == (tmp_path / variable, "the active environment")
        assert choose_python.locate(root, Path("given"))[0] == Path("given")

    def test_neither_our_own_environment_nor_condas_base_counts_as_active(self, own, tmp_path, monkeypatch):
        program(tmp_path / ".venv/pyvenv.cfg")
        monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
        monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
        assert choose_python.locate(tmp_path, None)[0] == tmp_path / ".venv"
        monkeypatch.setenv("VIRTUAL_ENV", str(own))
        assert choose_python.locate(tmp_path, None)[0] == tmp_path / ".venv"

    @pytest.mark.parametrize("mark", [".git/HEAD", "pyproject.toml"])
    def test_a_member_has_its_workspaces_environment(self, own, tmp_path, mark):
        program(tmp_path / "shop" / mark)
        program(tmp_path / "shop/.venv/pyvenv.cfg")
        assert choose_python.locate(tmp_path / "shop/packages/fees", None)[0] == tmp_path / "shop/.venv"

    def test_a_venv_above_the_repository_is_not_the_projects(self, own, tmp_path):
        on_path = program(tmp_path / "system/bin/python")
        program(tmp_path / ".venv/pyvenv.cfg")
        program(tmp_path / "pyproject.toml")
        program(tmp_path / "shop/.git/HEAD")
        assert choose_python.locate(tmp_path / "shop", None)[0] == on_path

    def test_the_tests_see_nothing_that_uvx_has_added(self, own, tmp_path, monkeypatch):
        monkeypatch.setenv("UV", "uv")
        installation.restore_users_variables()
        assert os.environ["PATH"] == f"{tmp_path}/system/bin"
        assert "UV" not in os.environ


class TestChecking:
    def test_an_environment_its_interpreter_and_a_shim_are_one_python(self, tmp_path):
        python = environments.claiming_pytest(tmp_path / "env", "7.4.0") / "bin/python"
        shim = program(tmp_path / "shim", f'#!/bin/sh\necho Hello.\nexec "{python}" "$@"\n')
        assert {choose_python.checked(path).path for path in (tmp_path / "env", python, shim)} == {
            str(python)
        }

    def test_stored_results_go_by_its_packages(self, tmp_path):
        def digest(name, version):
            return environment_digest(
                choose_python.checked(environments.claiming_pytest(tmp_path / name, version))
            )

        assert digest("one", "8.0.0") == digest("same", "8.0.0") != digest("other", "10.0.0")

    def test_no_pytest_or_an_old_one(self, tmp_path):
        environments.bare(tmp_path / "bare")
        assert f"{tmp_path}/bare/bin/python has no pytest, and the tests need pytest 7.4" in refusal(
            tmp_path / "bare"
        )
        assert "has pytest 7.3.2," in refusal(environments.claiming_pytest(tmp_path / "old", "7.3.2"))

    @pytest.mark.parametrize(
        ("script", "words"),
        [
            ("#!/bin/sh\necho Python 3.9 at /old", "is Python 3.9, and the tests need 3.10 or later"),
            ("#!/bin/sh\nexit 1", "can't be run as Python"),
            ("Not a program.", "can't be run as Python"),
        ],
    )
    def test_a_program_that_will_not_do(self, tmp_path, script, words):
        path = program(tmp_path / "python", script)
        assert f"{path} {words}" in refusal(path)

    def test_a_path_with_no_program(self, tmp_path):
        assert f"{tmp_path}/gone does not exist" in refusal(tmp_path / "gone")
        assert f"{tmp_path} is a folder with no working Python" in refusal(tmp_path)
