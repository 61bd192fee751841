"""Defines `watch`, which tries mutants after each save, for someone who is writing tests."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from doubleunder import pipeline
from doubleunder.cache import latest
from doubleunder.cli import context, options
from doubleunder.cli.context import console
from doubleunder.errors import DoubleunderError
from doubleunder.model.results import Scope
from doubleunder.pipeline import DEFAULT_ENGINE, Options
from doubleunder.project.config import Config
from doubleunder.report import numbers, wording
from doubleunder.report.text import one_line
from doubleunder.watch.rounds import Round, Rounds, lasting_scope

MOST_SURVIVORS_SHOWN = 15
MOST_FILES_NAMED = 5
FIRST_LOOK_MS = 500


@click.command(epilog=options.example("watch", "watch shop/cart.py::total"))
@options.targets
@options.python
@options.jobs
def watch(targets: tuple[str, ...], python: Path | None, jobs: int) -> None:
    """Try mutants after each save, until Ctrl-C.

    A round runs the mutants of the functions that changed, and the survivors that a changed test reaches, against
    only the test files that changed or reach them. With no TARGET, it starts from your uncommitted changes and the
    last run's survivors. It writes no reports, and decides no gate.
    """
    root = context.project_root()
    config = context.settings_of(root, python, latest.pytest_arguments(root), announce=True)
    scope = lasting_scope(config, context.from_root(Scope(targets), config), jobs)
    rounds = Rounds(Options(scope, DEFAULT_ENGINE, jobs, fresh=False), console)
    seen = None
    with contextlib.suppress(KeyboardInterrupt):
        for _ in _saves(root):
            # A file may vanish while we read, as in an editor's save. Another event then follows.
            with contextlib.suppress(FileNotFoundError):
                hashes = pipeline.files_of(config).hashes()
                if seen is None or rounds.watched(hashes) != rounds.watched(seen):
                    _play(rounds, root, lambda: context.settings_of(root, python, config.pytest_arguments))
                    seen = hashes


def _saves(root: Path) -> Iterator[None]:
    """Yield at the start, and then whenever a file below the root may have changed."""
    import watchfiles  # slow to import

    yield
    only_projects = watchfiles.DefaultFilter(ignore_paths=[root / ".doubleunder"])
    events = watchfiles.watch(
        root,
        watch_filter=only_projects,
        rust_timeout=FIRST_LOOK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    next(events)
    yield  # the library has only now begun to watch, so it may have missed a save during the first round
    for changes in events:
        if changes:
            yield


def _play(rounds: Rounds, root: Path, load_settings: Callable[[], Config]) -> None:
    """Run a round and print what it found, or what stopped it."""
    try:
        with context.lock(root):
            found = rounds.run(load_settings())
    except DoubleunderError as error:
        console.say(console.invocation.adapt(str(error).strip()))
        console.say("Watching: that must be put right before any mutant can run.\n")
        return
    for title, results in (("No verdict", found.undecided), ("Survived", found.survivors)):
        for result in results[:MOST_SURVIVORS_SHOWN]:
            console.say(f"{title}: {wording.location(result)}  {result.id}  {one_line(result.name)}")
        if len(results) > MOST_SURVIVORS_SHOWN:
            console.say(f"and {len(results) - MOST_SURVIVORS_SHOWN:,} more")
    console.say(_last_line(found) + "\n")


def _last_line(found: Round) -> str:
    state = numbers.plural(len(found.survivors), "survivor") if found.survivors else "no survivors"
    if found.undecided:
        state += f", but {len(found.undecided):,} without a verdict"
    if not found.test_files:
        return f"Watching: {state}. No test ran."
    names = [one_line(file) for file in found.test_files[:MOST_FILES_NAMED]]
    if more := len(found.test_files) - len(names):
        names.append(f"{more:,} more")
    return f"Watching: {state}. Caught {found.caught:,} of {found.tried:,} with {', '.join(names)}."
