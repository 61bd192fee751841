"""Finds out how doubleunder itself was installed: beside the tests, or as a tool in an environment of its own."""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Literal

Launcher = Literal["uvx", "uv tool", "pipx run", "pipx"]
UV_CACHE_FOLDER = re.compile(r"(archive|environments)-v\d+")
UNKNOWN_SOURCE = "/path/to/doubleunder"


def launcher() -> Launcher | None:
    """Return what made the environment that we run in, or None if it is an ordinary one."""
    prefix = Path(sys.prefix).resolve()
    if (prefix / "uv-receipt.toml").is_file():
        return "uv tool"
    if (prefix / "pipx_metadata.json").is_file():
        return "pipx" if prefix.parent.name == "venvs" else "pipx run"
    if UV_CACHE_FOLDER.fullmatch(prefix.parent.name):
        return "uvx"
    return None


def is_own_environment(folder: str | Path) -> bool:
    """Say whether doubleunder itself runs in this environment."""
    return os.path.realpath(folder) == os.path.realpath(sys.prefix)


def users_path(variables: Mapping[str, str]) -> str:
    """Return PATH without the folder of doubleunder's own programs, which uvx puts first in it."""
    folders = variables.get("PATH", os.defpath).split(os.pathsep)
    kept = [folder for folder in folders if not is_own_environment(os.path.dirname(folder) or os.sep)]
    return os.pathsep.join(kept)


def restore_users_variables() -> None:
    """Take what uvx has added out of our environment variables, so that no test or child process sees it."""
    if launcher() == "uvx":
        os.environ["PATH"] = users_path(os.environ)
        os.environ.pop("UV", None)


def start_command() -> tuple[str, ...]:
    """Return the words that start this doubleunder again. uvx and `pipx run` leave no `doubleunder` on PATH."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    match launcher():
        case "uvx":
            return _uvx_command(version)
        case "pipx run":
            return ("pipx", "run", "--python", f"python{version}", "--spec", _source(), "doubleunder")
        case _:
            return ("doubleunder",)


def advice_for_newer_python(version: str) -> str:
    """Return a sentence with the command that runs doubleunder itself on another Python, such as 3.13."""
    command = shlex.join([*_uvx_command(version), *(sys.argv[1:] or ["run"])])
    return f"Run doubleunder itself on Python {version}:\n  {command}"


def _uvx_command(version: str) -> tuple[str, ...]:
    return ("uvx", "--python", version, "--from", _source(), "doubleunder")


def _source() -> str:
    """Return the address that doubleunder was installed from. Installers record it without any password."""
    try:
        record = json.loads(metadata.distribution("doubleunder").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return UNKNOWN_SOURCE
    address: str = record.get("url", UNKNOWN_SOURCE)
    if repository := record.get("vcs_info"):
        address = f"{repository['vcs']}+{address}"
        if revision := repository.get("requested_revision"):
            address += f"@{revision}"
    return address
