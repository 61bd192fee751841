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
    lock, done = threading.Lock(), 0
    began = said = time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, said
        with lock:
            done, now = min(done + count, total), time.monotonic()
            if done and now - said >= LINE_EVERY_SECONDS:
                said, left = now, timedelta(seconds=round((now - began) * (total - done) / done))
                say(f"{title}: {done:,} of {total:,}, about {left} left")

    yield advance
