"""Makes virtual environments without installing anything, and has doubleunder believe that it is a tool."""

import shutil
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

PYTEST_AND_ITS_NEEDS = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")


def bare(folder):
    """Make an environment with no package at all, and return the folder for its packages."""
    venv.create(folder, symlinks=sys.platform != "win32")
    return Path(sysconfig.get_path("purelib", "venv", {"base": folder}))


def claiming_pytest(folder, version="8.0.0"):
    """Make an environment that has only the record of a pytest, which is enough to be chosen."""
    record = bare(folder) / f"pytest-{version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: pytest\nVersion: {version}\n")
    return folder


def with_only_pytest(folder):
    """Make an environment that has a copy of our own pytest."""
    packages = bare(folder)
    for distribution in map(metadata.distribution, PYTEST_AND_ITS_NEEDS):
        for file in distribution.files:
            if file.parts[0] != ".." and file.locate().is_file():
                (packages / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file.locate(), packages / file)
    return folder


def as_a_tool(monkeypatch, folder, prefix="cache/archive-v0/tool", mark="pyvenv.cfg"):
    """Lay our own environment out as a launcher does, by default uvx, and return it."""
    own = folder / prefix
    (own / "bin").mkdir(parents=True)
    (own / mark).touch()
    monkeypatch.setattr(sys, "prefix", str(own))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)
    return own
