"""The installed command, as someone at a terminal meets it."""

import contextlib
import os
import re
import shlex
import subprocess
from importlib.metadata import version
from types import SimpleNamespace

import click
import pytest

from doubleunder.cli.main import cli
from doubleunder.report import progress
from tests.harness.cli.support import COMMAND, EQUIVALENTS, SHOP, Project, environment

COLOUR = re.compile(r"\x1b\[(\d+;)*[39][0-8][;m]")


def on_a_terminal(folder, *arguments, **variables):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    env = environment(TERM="xterm-256color", COLUMNS="100", **variables)
    with subprocess.Popen(
        [*COMMAND, *arguments], cwd=folder, env=env, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                output += chunk
        os.close(ours)
    assert process.returncode == 0, output.decode()
    return output.decode()


@pytest.fixture(scope="module")
def awkward(green_run, tmp_path_factory):
    """The green project again, saved as on Windows in an awkward folder, and run from a subfolder."""
    files = {**SHOP, EQUIVALENTS: green_run[0].read(EQUIVALENTS)}
    project = Project(tmp_path_factory.mktemp("awkward") / "mon café (2)")
    project.write({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()})
    return project, on_a_terminal(project.root / "tests", "run", "--jobs", "1", NO_COLOR="1")


@pytest.mark.long
def test_the_markdown_is_the_same_from_run_to_run_and_place_to_place(awkward, green_run):
    for page in ("reports/README.md", "reports/shop.md"):
        assert awkward[0].read(page) == green_run[0].read(page)


@pytest.mark.long
def test_the_progress_bar(awkward):
    assert re.search(r"Mutants × suites.*100%.*left.*7/7", awkward[1])


def test_the_time_left_is_never_zero_while_there_is_work_to_do(monkeypatch, capsys):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter([0, 100]).__next__))
    with progress.Console().counting("Work", 10) as show:
        show(9, 0)
    assert capsys.readouterr().out == "Work: 9 of 10, about 0:00:01 left\n"


def test_in_a_pipe_progress_is_a_line_ever_more_seldom(monkeypatch, capsys):
    seconds = iter([0, 1, 100, 190, 200, 900])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    with progress.Console().counting("Work", 10) as show:
        for done, seconds_left in ((0, None), (1, None), (2, 90), (4, 80.4), (10, 0)):
            show(done, seconds_left)
    assert capsys.readouterr().out.splitlines() == ["Work: 1 of 10", "Work: 4 of 10, about 0:01:20 left"]


@pytest.mark.long
def test_no_color(awkward):
    assert "The gate passed" in awkward[1]
    assert not COLOUR.search(awkward[1])


@pytest.mark.long
def test_colour_otherwise(shop):
    assert "\x1b[32m\x1b[1mThe gate passed" in on_a_terminal(shop.commit().root, "run", "--since", "main")


@pytest.mark.long
def test_files_with_spaces_and_accents(empty):
    test = "import runpy\ndef test():\n    assert runpy.run_path('mes règles/thé vert.py')['hot']()\n"
    table = '[tool.doubleunder]\nsource = ["mes règles"]\nsuites."à part" = ["mes tests"]\n'
    source = "def hot():\n    return True\n"
    empty.write({"pyproject.toml": table, "mes règles/thé vert.py": source, "mes tests/test_thé.py": test})
    empty.commit().expect(0, "run", "thé vert.py", "--out", "../mes résultats", cwd="mes règles")
    [mutant] = empty.results("mes résultats")["mutants"]
    assert mutant["suites"]["à part"]["test"] == "mes tests/test_thé.py::test"
    empty.write({"patch": mutant["diff"]}).git("apply", "patch")
    assert empty.read("mes règles/thé vert.py") == source.replace("True", "False")


@pytest.mark.parametrize("name", cli.commands)
def test_help_has_examples_that_parse(empty, name):
    examples = empty.expect(0, name, "--help").out.partition("Example:\n")[2].splitlines()
    assert examples
    for example in examples:
        program, command, *arguments = shlex.split(example.partition(" > ")[0])
        assert (program, command) == ("doubleunder", name)
        click.Command(name, params=cli.commands[name].params).make_context(name, arguments)


def test_help_and_version_leave_the_reports_alone(green):
    assert green.expect(0, "--version").out == f"doubleunder {version('doubleunder')}\n"
    assert "Example:" in green.expect(0, "-h").out
    assert "Exit status:" in green.expect(0, "run", "-h").out
    assert green.results()["passed"]


def test_an_unknown_command(empty):
    assert "No such command" in empty.refusal("rnu")
