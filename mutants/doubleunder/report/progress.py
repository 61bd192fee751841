"""What a run says while it works."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

import click

from .terminal import printable

LINE_EVERY_SECONDS = 15
Advance = Callable[[int], None]


class Progress:
    """Says nothing."""

    def say(self, text: str) -> None:
        pass

    def counting(self, title: str, total: int) -> contextlib.AbstractContextManager[Advance]:
        return contextlib.nullcontext(lambda _: None)


class Console(Progress):
    def say(self, text: str) -> None:
        click.echo(printable(text))

    def counting(self, title: str, total: int) -> contextlib.AbstractContextManager[Advance]:
        can_redraw = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        return _bar(title, total) if total and can_redraw else _lines(title, total, self.say)


@contextlib.contextmanager
def _bar(title: str, total: int) -> Iterator[Advance]:
    from rich import progress

    columns: list[str | progress.ProgressColumn] = [*progress.Progress.get_default_columns(), "left"]
    columns.append(progress.MofNCompleteColumn())
    with progress.Progress(*columns, transient=True, refresh_per_second=4, speed_estimate_period=120) as bar:
        task = bar.add_task(title, total=total)
        yield lambda count: bar.advance(task, count)


@contextlib.contextmanager
def _lines(title: str, total: int, say: Callable[[str], None]) -> Iterator[Advance]:
    lock, done, said = threading.Lock(), 0, time.monotonic()
    first: tuple[int, float] | None = None  # the pace counts from the first result, as setting up is slow

    def advance(count: int) -> None:
        nonlocal done, said, first
        with lock:
            done, now = min(done + count, total), time.monotonic()
            if first is None:
                first = (done, now) if done else None
            elif done > first[0] and now - said >= LINE_EVERY_SECONDS:
                pace = (now - first[1]) / (done - first[0])
                said, left = now, timedelta(seconds=round(pace * (total - done)))
                say(f"{title}: {done:,} of {total:,}, about {left} left")

    yield advance
