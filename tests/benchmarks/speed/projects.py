"""The released projects of projects.toml, each unpacked and installed in an environment of its own."""

import os
import shutil
import tarfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from tests.benchmarks.speed import environments

RELEASES = tomllib.loads(Path(__file__).with_name("projects.toml").read_text("utf-8"))
STATE = (".doubleunder", "reports")
LEFT_BY_RUNS = (*STATE, "mutants", ".hypothesis", ".pytest_cache")


@dataclass(frozen=True)
class Project:
    name: str
    root: Path
    venv: Path
    pytest_arguments: tuple = ()
    variables: dict = field(default_factory=dict, compare=False)

    def forget_runs(self):
        for folder in LEFT_BY_RUNS:
            shutil.rmtree(self.root / folder, ignore_errors=True)

    def save_state(self, label):
        saved = self.root.with_name("states") / label
        shutil.rmtree(saved, ignore_errors=True)
        _copy_state(self.root, saved)

    def restore_state(self, label):
        self.forget_runs()
        _copy_state(self.root.with_name("states") / label, self.root)


def _copy_state(source, target):
    for folder in STATE:
        if (source / folder).exists():
            shutil.copytree(source / folder, target / folder)


def releases(names, work):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda name: _release(name, work), names))


def _release(name, work):
    """Installs it, unless an earlier benchmark left it in `work`."""
    entry, home = RELEASES[name], work / name
    deselect = tuple(f"--deselect={test}" for test in entry.get("deselect", ()))
    project = Project(name, home / "project", home / "venv", deselect, entry.get("environment", {}))
    stamp = home / "installed"
    recipe = repr([entry.get(key) for key in ("version", "python", "needs", "deselect")])
    if not stamp.exists() or stamp.read_text() != recipe:
        print(f"Installing {name} {entry['version']}\n", end="", flush=True)  # one write, among threads
        environments.create(project.venv, entry.get("python"), entry.get("needs", ()))
        _unpack(project, entry["version"])
        # Last, so that it replaces the copy of click or attrs that came as a dependency.
        environments.pip(project.venv, "install", "--editable", project.root)
        _configure(project)
        stamp.write_text(recipe)
    return project


def _unpack(project, version):
    home, name = project.root.parent, project.name
    sdist = f"{name.replace('-', '_')}-{version}"
    archive = home / f"{sdist}.tar.gz"
    if not archive.exists():
        download = ["download", "--no-deps", "--no-binary", name, "--dest", home]
        environments.pip(project.venv, *download, f"{name}=={version}")
    shutil.rmtree(project.root, ignore_errors=True)
    with tarfile.open(archive) as tar:
        tar.extractall(home, filter="data")
    (home / sdist).rename(project.root)


def _configure(project):
    file = project.root / "pyproject.toml"
    tools = {"doubleunder": {"suites": {"tests": list(project.pytest_arguments)}}}
    if RELEASES[project.name].get("mutmut"):
        tools["mutmut"] = {"source_paths": ["src"]}
    with file.open("a", encoding="utf-8") as settings:
        settings.write("\n" + tomlkit.dumps({"tool": tools}))
