"""Where a command works: the project around the current folder, its lock, and its reports."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click

from doubleunder.cache import checkout, history, pytest_settings
from doubleunder.cache.state import locked
from doubleunder.errors import InputError
from doubleunder.model.results import Results, Scope
from doubleunder.mutate.targets import WITHIN_FILE
from doubleunder.project import git as repository
from doubleunder.project import layout, settings
from doubleunder.project.config import Config
from doubleunder.project.copy import Project
from doubleunder.report import folder
from doubleunder.report.progress import Console
from doubleunder.report.terminal import printable

DEFAULT_OUT = "reports"
TEXT_OPTIONS = ("-k", "-m", "-p", "-o", "-W", "--deselect")  # their values are no paths, or not from here
console = Console()


def project_root() -> Path:
    return layout.find_root(Path.cwd().resolve())


def settings_of(root: Path, pytest_arguments: Sequence[str] = ()) -> Config:
    return settings.load(root, pytest_arguments, pytest_settings.ask)


def out_folder(given: Path | None) -> Path:
    return given or project_root() / DEFAULT_OUT


def lock(root: Path) -> contextlib.AbstractContextManager[None]:
    return locked(root, lambda: console.say("Waiting for another doubleunder in this project to finish."))


@contextlib.contextmanager
def failing_closed(out: Path) -> Iterator[None]:
    """Unless the block gets to its end, the folder claims no pass."""
    try:
        yield
    except BaseException:
        folder.withdraw(out)
        raise


def from_root(scope: Scope, config: Config) -> Scope:
    """Paths are typed from the current folder, and kept from the project's root."""

    def target(word: str) -> str:
        inner = WITHIN_FILE.fullmatch(word)
        path = inner["path"] if inner and not os.path.exists(word) else word
        is_path = os.path.exists(path) and all(word != subject.name for subject in config.subjects)
        return ((is_path and layout.relative(config.root, Path(path))) or path) + word.removeprefix(path)

    return replace(scope, targets=tuple(dict.fromkeys(map(target, scope.targets))))


def for_the_copy(arguments: Iterable[str], root: Path) -> tuple[str, ...]:
    """pytest's arguments, with each path in the repository from the project's root, as suites run in a copy."""
    top, given = layout.find_top(root, ()), ("", *arguments)

    def moved(previous: str, word: str) -> str:
        option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        path, separator, test = value.partition("::")
        is_text = (option or previous) in TEXT_OPTIONS
        if is_text or not os.path.exists(path) or not layout.relative(top, Path(path)):
            return word
        return option + equals + layout.from_root(root, os.path.realpath(path)) + separator + test

    return tuple(
        word if Path.cwd() == root and str(top) not in word else moved(previous, word)
        for previous, word in pairwise(given)
    )


def latest_results(project: Project) -> tuple[list[Results], tuple[str, ...]]:
    """The recent runs that are of today's code and tests, newest first, and the pytest arguments of the latest."""
    arguments = latest_arguments(project.root)
    alike = (each for each in _recent_runs(project.root) if each.scope.pytest_arguments == arguments)
    records = set(checkout.RECORDS)
    return [
        each for each in alike if records.issuperset(checkout.differences(each.files, project))
    ], arguments


def latest_arguments(root: Path) -> tuple[str, ...]:
    """Commands that follow a run leave out the tests that it did."""
    return next((each.scope.pytest_arguments for each in _recent_runs(root)), ())


def _recent_runs(root: Path) -> Iterator[Results]:
    for path in (*history.runs(root), out_folder(None) / folder.RESULTS):
        with contextlib.suppress(InputError):
            yield folder.read(path)


def warn_if_ignored(root: Path, files: Iterable[str]) -> None:
    """mutmut has its users ignore `mutants/`, which is its scratch folder."""
    present = [file for file in files if (root / file).exists()]
    if ignored := present and sorted(repository.ignored(root, present)):
        message = (
            f"Warning: git ignores {ignored[0]}, so it won't be committed. Take its folder out of .gitignore."
        )
        click.echo(printable(message), err=True)
