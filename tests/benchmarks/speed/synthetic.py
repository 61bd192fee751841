"""Small projects that are written for one measure."""

import shutil
import subprocess

import tomlkit

from tests.benchmarks.speed.projects import Project

FUNCTION = """
def price{rate}(count, member):
    if count <= 0:
        return "nothing"
    total = count * {rate} + 3
    if member and count >= 10:
        total -= count // 2
    return max(total - 1, min(count, 2))
"""
TESTS = """
def test_nothing{rate}():
    assert price{rate}(0, False) == "nothing"

def test_guest{rate}():
    assert price{rate}(1, True) == {rate} + 2
    assert price{rate}(12, False) == 12 * {rate} + 2

def test_member{rate}():
    assert price{rate}(10, True) == 10 * {rate} - 3
    assert price{rate}(11, True) == 11 * {rate} - 3
"""
AUTHOR = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false")


def shop(home, venv, plugins):
    """A git repository with about 200 mutants and 24 tests, which load these plugins and use none."""
    options = {"addopts": [word for plugin in plugins for word in ("-p", plugin)]}
    rates = range(2, 10)
    files = {
        "pyproject.toml": tomlkit.dumps({"tool": {"pytest": {"ini_options": options}}}),
        "shop.py": "".join(FUNCTION.format(rate=rate) for rate in rates),
        "test_shop.py": "from shop import *\n" + "".join(TESTS.format(rate=rate) for rate in rates),
    }
    root = _write(home / "project", files)
    for arguments in (["init"], ["add", "."], [*AUTHOR, "commit", "--message", "Open the shop"]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    return Project("shop", root, venv, variables={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})


def table(home, venv, rows):
    """One long statement."""
    body = "".join(f'    "code{row}": ({row}, "Name {row}"),\n' for row in range(rows))
    files = {"pyproject.toml": "", "codes.py": f"CODES = {{\n{body}}}\n"}
    return Project(f"{rows} rows", _write(home / "project", files), venv)


def _write(root, files):
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    for name, text in files.items():
        (root / name).write_text(text)
    return root
