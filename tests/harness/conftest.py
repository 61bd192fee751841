"""Runs are slow, so the two that most tests look at are made once. Change only their copies."""

import pytest

from tests.harness.cli.support import SHOP, WEAK_TESTS, Project


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "shop").mkdir()
    return Project(tmp_path / "shop")


@pytest.fixture
def shop(empty):
    """Never run."""
    return empty.write(SHOP)


@pytest.fixture(scope="session")
def green_run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("green") / "shop").write(SHOP).accept()
    return project, project.expect(0, "run")


@pytest.fixture(scope="session")
def red_run(tmp_path_factory, green_run):
    """After a pass, the suite is weakened. It runs as if in a subfolder of a repository on GitHub."""
    workspace = tmp_path_factory.mktemp("red")
    project = green_run[0].copy_to(workspace / "shop").write({"tests/test_cart.py": WEAK_TESTS})
    summary = workspace / "summary.md"
    summary.write_text("An earlier step's.\n")
    github = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    return project, project.expect(1, "run", **github)


@pytest.fixture
def green(green_run, tmp_path):
    return green_run[0].copy_to(tmp_path / "green" / "shop")


@pytest.fixture
def red(red_run, tmp_path):
    return red_run[0].copy_to(tmp_path / "red" / "shop")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, which lies outside the project and every copy of it."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder
