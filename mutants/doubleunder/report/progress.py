"""Shows what a run is doing while it works."""

import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

import click

from doubleunder.report.invocation import AS_INSTALLED
from doubleunder.report.terminal import printable

FIRST_LINE_SECONDS = 2
LINE_EVERY_SECONDS = 15
LONGEST_SILENCE_SECONDS = 540  # some CI systems end a job after ten minutes without output
Show = Callable[[int, float | None], None]  # takes how many are done, and the seconds left if they are known
ShowDetail = Callable[[str], None]  # takes a few words on how far the work has come


class Progress:
    """Takes a run's progress, and shows none of it. `Console` shows it."""

    invocation = AS_INSTALLED  # for the commands that a message suggests

    def say(self, text: str) -> None:
        """Show a line."""

    def counting(self, title: str, total: int) -> contextlib.AbstractContextManager[Show]:
        """Show the progress of work that has `total` parts. The block calls what it is given as they are done."""
        return contextlib.nullcontext(lambda *_: None)

    def waiting(self, title: str) -> contextlib.AbstractContextManager[ShowDetail]:
        """Show that work is going on whose size isn't known yet."""
        return contextlib.nullcontext(lambda _: None)


class Console(Progress):
    """Shows progress on standard output: as a bar on a terminal, and otherwise as a line now and then."""

    def say(self, text: str) -> None:
        click.echo(printable(text))

    def counting(self, title: str, total: int) -> contextlib.AbstractContextManager[Show]:
        return _bar(title, total) if total and _can_redraw() else _lines(title, total, self.say)

    def waiting(self, title: str) -> contextlib.AbstractContextManager[ShowDetail]:
        return _spinner(title) if _can_redraw() else _reminders(title, self.say)


def _can_redraw() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


@contextlib.contextmanager
def _spinner(title: str) -> Iterator[ShowDetail]:
    from rich import progress

    columns = progress.SpinnerColumn(), "{task.description}", progress.TimeElapsedColumn()
    with progress.Progress(*columns, transient=True, refresh_per_second=4) as spinner:
        task = spinner.add_task(title, total=None)
        yield lambda detail: spinner.update(task, description=f"{title}: {detail}" if detail else title)


@contextlib.contextmanager
def _reminders(title: str, say: Callable[[str], None]) -> Iterator[ShowDetail]:
    """Print a line now and then, for as long as the block runs."""
    ended = threading.Event()
    began = time.monotonic()

    latest_detail = ""

    def remind() -> None:
        while not ended.wait(LINE_EVERY_SECONDS):
            so_far = f"{time.monotonic() - began:.0f} s so far"
            say(f"{title}: {', '.join(filter(None, [latest_detail, so_far]))}")

    def show(detail: str) -> None:
        nonlocal latest_detail
        latest_detail = detail

    threading.Thread(target=remind, daemon=True).start()
    try:
        yield show
    finally:
        ended.set()


@contextlib.contextmanager
def _bar(title: str, total: int) -> Iterator[Show]:
    from rich import progress

    columns = "{task.description}", progress.BarColumn(), progress.TaskProgressColumn(), "{task.fields[left]}"
    with progress.Progress(
        *columns, progress.MofNCompleteColumn(), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(title, total=total, left="")
        yield lambda done, seconds: bar.update(task, completed=done, left=_left(seconds))


@contextlib.contextmanager
def _lines(title: str, total: int, say: Callable[[str], None]) -> Iterator[Show]:
    """Print the count ever more seldom, so that the lines of a long run still fit on a screen."""
    began = time.monotonic()
    due = began + FIRST_LINE_SECONDS

    def show(done: int, seconds: float | None) -> None:
        nonlocal due
        now = time.monotonic()
        if now >= due and done < total:
            due = now + min(max(LINE_EVERY_SECONDS, now - began), LONGEST_SILENCE_SECONDS)
            say(", ".join(filter(None, [f"{title}: {done:,} of {total:,}", _left(seconds)])))

    yield show


def _left(seconds: float | None) -> str:
    return "" if seconds is None else f"about {timedelta(seconds=max(round(seconds), 1))} left"


def duration(seconds: float) -> str:
    """Give a length of time in the unit that suits it, as in "40 seconds" or "12 minutes"."""
    if seconds < 100:
        return f"{max(math.ceil(seconds), 2)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 100 * 60 else f"{seconds / 3600:.1f} hours"
