"""Runs shards on the workers of an existing Dask cluster, and merges them."""

import contextlib
import io
import os
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

import distributed

from doubleunder import pipeline
from doubleunder.cache.environment import environment
from doubleunder.errors import IncompleteError, InputError
from doubleunder.model import gate, shards
from doubleunder.model.results import Results, Shard
from doubleunder.pipeline import Options
from doubleunder.project import interpreter, settings
from doubleunder.project.config import Config
from doubleunder.project.copy import Project
from doubleunder.report.progress import Progress

SHARDS_PER_THREAD = 2  # each repeats the baseline, but a lost worker loses less
CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 60
POLL_SECONDS = 0.25
# Dask gives its workers values of its own for these. The tests get ours, and no other variable is sent.
SET_BY_DASK = (
    "PYTHONHASHSEED",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MALLOC_TRIM_THRESHOLD_",
)


def run(address: str, config: Config, options: Options, progress: Progress) -> Results:
    project, scope = pipeline.survey_of(config), options.scope
    inventory = pipeline.take_inventory(
        config, project, scope, fresh=options.fresh, jobs=options.jobs, recalled=options.recalled
    )
    if not inventory.mutants:
        return pipeline.run(config, options, progress)
    if scope.since is not None:  # the workers have no history to compare with
        scope = replace(
            scope, since=None, targets=tuple(mutant.id for mutant in (*inventory.mutants, *inventory.skipped))
        )
    if project.borrowed:  # a link leads nowhere on a worker, so a baseline here must show what to send
        pipeline.learn_needs(config, options, progress, inventory.subjects)
        project = replace(pipeline.survey_of(config), borrowed={})

    with _connect(address) as client:
        count = min(SHARDS_PER_THREAD * sum(client.nthreads().values()), len(inventory.mutants))
        archive = client.submit(bytes, _pack(project))  # unlike scattered data, it outlives a worker
        variables = {name: value for name, value in options.variables.items() if name in SET_BY_DASK}
        parts = [
            replace(options, scope=replace(scope, shard=Shard(n + 1, count)), jobs=1, variables=variables)
            for n in range(count)
        ]
        futures = [
            client.submit(run_shard, archive, project.place, part, environment(config.python), pure=False)
            for part in parts
        ]
        progress.say(f"Sent {count} shards to {address}.")
        _wait(client, futures, progress)
        merged = shards.merge([(f"shard {n}", _result(future)) for n, future in enumerate(futures, 1)])
    return gate.regated(
        replace(merged, scope=options.scope, problems=inventory.unmatched, unmutated=inventory.unmutated)
    )


def run_shard(archive: bytes, place: str, options: Options, wanted: frozenset[str]) -> Results:
    """On a worker, which may have joined since the others were checked."""
    _check(distributed.get_worker().address, _environment(), wanted)
    with tempfile.TemporaryDirectory() as folder, _cancellation() as cancelled:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extraction_filter = getattr(tarfile, "tar_filter", None)  # Python has it from 3.11.4
            tar.extractall(folder)
        [top], root = Path(folder).resolve().iterdir(), Path(folder, place).resolve()
        variables = {name: value for name, value in os.environ.items() if name not in SET_BY_DASK}
        options = replace(options, variables=variables | dict(options.variables))
        config = settings.load(root, options.scope.pytest_arguments, top=top)
        return pipeline.run(config, options, Progress(), cancelled)


@contextlib.contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster: no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError as error:
            raise IncompleteError(f"The cluster at {address} has no workers.") from error
        for worker, theirs in client.run(_environment, on_error="return").items():
            if not isinstance(theirs, OSError):  # it has just been lost
                _check(worker, theirs if isinstance(theirs, frozenset) else frozenset(), _environment())
        yield client


def _environment() -> frozenset[str]:
    return environment(interpreter.inspect(sys.executable))


def _check(worker: str, theirs: frozenset[str], ours: frozenset[str]) -> None:
    if not theirs:
        raise InputError(f"Worker {worker} is refused: its environment can't import doubleunder[cluster].")
    if theirs != ours:
        lacks, has = (", ".join(sorted(names)[:10]) or "nothing" for names in (ours - theirs, theirs - ours))
        raise InputError(
            f"Worker {worker} is refused: its environment differs. It lacks {lacks}, and adds {has}."
        )


def _pack(project: Project) -> bytes:
    buffer = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        top = project.copy_to(Path(folder)).top
        tar.add(top, top.name)
    return buffer.getvalue()


def _wait(client: Any, futures: list[Any], progress: Progress) -> None:
    """Dask gives a lost worker's shards to the others, but would wait for ever if none were left."""
    pending, staffed = set(futures), time.monotonic()
    with progress.counting("Shards", len(futures)) as show:
        while pending:
            time.sleep(POLL_SECONDS)
            for future in [future for future in pending if future.status not in ("pending", "lost")]:
                _result(future)
                pending.remove(future)
                show(len(futures) - len(pending), None)
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > WAIT_FOR_WORKERS_SECONDS:
                raise IncompleteError("The cluster has lost all its workers.")


def _result(future: Any) -> Results:
    try:
        results: Results = future.result()
    except (distributed.KilledWorker, CancelledError) as error:
        raise IncompleteError(f"The cluster gave up on a shard: {error}") from error
    return results


@contextlib.contextmanager
def _cancellation() -> Iterator[threading.Event]:
    """Dask can't stop a running task, but marks it once its client has gone."""
    worker: Any = distributed.get_worker()
    task, over = worker.state.tasks[worker.get_current_task()], threading.Event()

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if task.state == "cancelled":
                over.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield over
    finally:
        over.set()
