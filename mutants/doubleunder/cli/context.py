"""Finds what a command works on, from the current folder: the project, its settings and its reports' folder."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click

from doubleunder.cache import pytest_settings
from doubleunder.cache.state import locked
from doubleunder.model.results import Scope
from doubleunder.mutate.targets import WITHIN_FILE
from doubleunder.project import choose_python, git, layout, settings
from doubleunder.project.config import Config
from doubleunder.report import folder
from doubleunder.report.progress import Console
from doubleunder.report.terminal import printable

# These options of pytest take text. Their values are never rewritten, even if they look like paths.
TEXT_OPTIONS = ("-k", "-m", "-p", "-o", "-W", "--deselect")
console = Console()


def project_root() -> Path:
    """Return the root of the project that the current folder is in."""
    return layout.find_root(Path.cwd().resolve())


def settings_of(
    root: Path, python: Path | None = None, pytest_arguments: Sequence[str] = (), *, announce: bool = False
) -> Config:
    """Choose the tests' Python and load the project's settings. With `announce`, say which Python it is."""
    choice = choose_python.choose(root, python)
    if announce:
        console.say(str(choice))
    return settings.load(root, pytest_arguments, pytest_settings.ask, python=choice.python)


def out_folder(given: Path | None) -> Path:
    """Return the reports' folder. `given` is the value of `--out`."""
    return given or project_root() / folder.DEFAULT


def lock(root: Path) -> contextlib.AbstractContextManager[None]:
    """Hold the project's lock, and tell the user if that means waiting."""
    return locked(root, lambda: console.say("Waiting for another doubleunder in this project to finish."))


def from_root(scope: Scope, config: Config) -> Scope:
    """Return the scope with its paths from the project's root. The user types them from the current folder."""
    targets = [_target_from_root(target, config) for target in scope.targets]
    return replace(scope, targets=tuple(dict.fromkeys(targets)))


def for_the_copy(arguments: Iterable[str], root: Path) -> tuple[str, ...]:
    """Return arguments for pytest with their paths from the project's root, so that they also hold in a copy."""
    top = layout.find_top(root, ())
    rewritten = []
    for previous, argument in pairwise(("", *arguments)):
        if Path.cwd() == root and str(top) not in argument:
            rewritten.append(argument)
        else:
            rewritten.append(_argument_from_root(previous, argument, root, top))
    return tuple(rewritten)


def warn_if_ignored(root: Path, files: Iterable[str]) -> None:
    """Warn if git ignores one of the files that should be committed. mutmut has its users ignore `mutants/`."""
    present = [file for file in files if (root / file).exists()]
    if ignored := git.ignored(root, present):
        message = f"Warning: git ignores {min(ignored)}, so it won't be committed. Take its folder out of .gitignore."
        click.echo(printable(message), err=True)


def _target_from_root(target: str, config: Config) -> str:
    if any(target == subject.name for subject in config.subjects):
        return target
    path = target
    place_in_file = WITHIN_FILE.fullmatch(target)
    if place_in_file and not os.path.exists(target):
        path = place_in_file["path"]
    if not os.path.exists(path):
        return target
    path_in_project = layout.relative(config.root, Path(path)) or path
    return path_in_project + target.removeprefix(path)


def _argument_from_root(previous: str, argument: str, root: Path, top: Path) -> str:
    """Rewrite `PATH`, `PATH::TEST` or `--option=PATH`, if the path lies under `top`."""
    option, equals, value = "", "", argument
    if argument.startswith("-"):
        option, equals, value = argument.partition("=")
    path, separator, test = value.partition("::")
    is_text = (option or previous) in TEXT_OPTIONS
    if is_text or not os.path.exists(path) or not layout.relative(top, Path(path)):
        return argument
    return option + equals + layout.from_root(root, os.path.realpath(path)) + separator + test
