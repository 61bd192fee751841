"""The projects that are measured, each laid out afresh for each tool."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import tomlkit

CHECKOUT = Path(__file__).parents[3]
RELEASES = {"isodate": "0.7.2", "cachetools": "8.0.5", "semver": "3.2.2"}
GAMES = ("ropejump", "jumprope", "hopscotch")
# mutmut can't run semver's suite as it is, so every tool gets this one.
SEMVER_CHILD_TEST = "tests/test_pysemver-cli.py::test_main_file_should_run_package_directly"
SEMVER_OPTIONS = f"--import-mode=importlib --deselect {SEMVER_CHILD_TEST}"


def release(name, work):
    archive = work / f"{name}-{RELEASES[name]}.tar.gz"
    if not archive.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", name, "--dest", work]
        subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={RELEASES[name]}"], check=True)
    project = _emptied(work / f"{name}-{RELEASES[name]}")
    with tarfile.open(archive) as tar:
        tar.extractall(work, filter="data")
    return project


def comparable(name, work):
    """The release, with what the peers need."""
    project = release(name, work)
    settings = {"source_paths": ["src"]}
    if name == "semver":
        ini = project / ".pytest.ini"
        ini.write_text(ini.read_text().partition("addopts")[0] + f"addopts = {SEMVER_OPTIONS}\n")
        settings |= {"process_isolation": "forkserver", "also_copy": [".pytest.ini", "docs"]}
    _configure(project, lambda tool: tool.update(mutmut=settings))
    return project


def games(work):
    """With mutmut given the same files and tests as doubleunder."""
    project = _emptied(work / "games")
    for folder in ("games", "oracle", "tests"):
        shutil.copytree(CHECKOUT / folder, project / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "pyproject.toml", project)

    def configure(tool):
        tool["doubleunder"]["subjects"] = {game: tool["doubleunder"]["subjects"][game] for game in GAMES}
        subjects = tool["doubleunder"]["subjects"].unwrap().values()
        tool["mutmut"].update(
            only_mutate=[
                path if path.endswith(".py") else f"{path}/*" for each in subjects for path in each["source"]
            ],
            do_not_mutate=["*/drawing/*", "*/sound.py"],
            also_copy=["oracle"],
            pytest_add_cli_args_test_selection=[
                path for each in subjects for suite in each["suites"].values() for path in suite
            ],
        )

    _configure(project, configure)
    return project


def synthetic(modules, work):
    """Each module has about 200 mutants and 24 tests, which leave a few survivors."""
    project = _emptied(work / f"synthetic-{modules}")
    for folder in ("shop", "tests"):
        (project / folder).mkdir(parents=True)
    (project / "pyproject.toml").write_text('[tool.pytest.ini_options]\npythonpath = ["."]\n')
    (project / "shop/__init__.py").touch()
    for module in range(modules):
        rates = range(module + 2, module + 10)
        (project / f"shop/tariff{module}.py").write_text(
            "".join(FUNCTION.format(rate=rate) for rate in rates)
        )
        tests = "".join(TESTS.format(rate=rate) for rate in rates)
        (project / f"tests/test_tariff{module}.py").write_text(f"from shop.tariff{module} import *\n{tests}")
    return project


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


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def _configure(project, change):
    document = tomlkit.parse((project / "pyproject.toml").read_text("utf-8"))
    change(document["tool"])
    (project / "pyproject.toml").write_text(tomlkit.dumps(document), "utf-8")
