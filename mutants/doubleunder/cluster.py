"""Runs the mutants on the workers of an existing Dask cluster.

The baselines run locally first, to show which git-ignored files the suites read. The other git-ignored files are
withheld. A mutant that is in a withheld file, or reads one, would be misjudged on a worker, so it runs locally too.
"""

import contextlib
import os
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import distributed

from doubleunder import engine, pipeline
from doubleunder.cache import checkout, history
from doubleunder.cache.environment import environment
from doubleunder.errors import IncompleteError, InputError
from doubleunder.model import gate, shards
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Results, Shard
from doubleunder.mutate.inventory import Recalled
from doubleunder.pipeline import Options
from doubleunder.project import choose_python, interpreter, layout
from doubleunder.project.config import Config
from doubleunder.project.interpreter import Interpreter
from doubleunder.project.parcel import Parcel, pack
from doubleunder.records import catalog
from doubleunder.report import numbers
from doubleunder.report.progress import Progress
from doubleunder.report.text import one_line

SHARDS_PER_THREAD = 2  # each shard repeats the baseline, but with more of them a lost worker loses less
CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 60
POLL_SECONDS = 0.25
MOST_DIFFERENCES_NAMED = 10
# Dask gives its workers values of its own for these. The tests get ours, and no other variable is sent.
SET_BY_DASK = (
    "PYTHONHASHSEED",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MALLOC_TRIM_THRESHOLD_",
)


@dataclass
class OpenedFiles:
    """Collects, from the engine's events, the project's files that a run has opened."""

    names: set[str] | None  # None once the system has failed to tell

    def follow(self, event: engine.Event) -> None:
        if isinstance(event, engine.Surveyed):
            self._add(event.surveyed.baseline.opened)
        elif isinstance(event, engine.Decided) and event.finding:
            self._add(event.finding.outcome.opened)

    def may_include_any(self, files: Collection[str]) -> bool:
        return bool(files) if self.names is None else not self.names.isdisjoint(files)

    def _add(self, opened: frozenset[str] | None) -> None:
        if opened is None:
            self.names = None
        elif self.names is not None:
            self.names |= opened


def run(address: str, config: Config, options: Options, progress: Progress) -> Results:
    """Run the mutants in scope on the cluster at this address, and return what a local run would."""
    mutants = _mutants_in_scope(config, options, fresh=options.fresh)
    if not mutants:
        return pipeline.run(config, options, progress)

    with _connect(address, config.python) as client:
        baselines, parcel = _run_baselines_and_pack(config, options, len(mutants), progress)
        # The baselines' run has found out which logging calls the tests capture, and the others have no mutants.
        mutants = _mutants_in_scope(config, options, fresh=False)
        if parcel.ignored_but_sent:
            progress.say("Sending these git-ignored files, since the run reads them:")
            progress.say("\n".join(f"  {one_line(file)}" for file in parcel.ignored_but_sent))
        to_send = [mutant for mutant in mutants if mutant.file not in parcel.withheld]
        futures = _submit(client, parcel, config, options, to_send)
        progress.say(f"Sent {numbers.plural(len(futures), 'shard')} to {address}.")
        parts = _collect(client, futures, progress)

    decided = {result.id for part in parts for result in part.mutants}
    if remaining := [mutant for mutant in mutants if mutant.id not in decided]:
        progress.say(
            f"Running {numbers.plural(len(remaining), 'mutant')} here, for want of files that weren't sent."
        )
        parts.append(pipeline.run(config, _only_for(remaining, options), progress))
    return _joined(baselines, parts, mutants)


def run_shard(parcel: Parcel, config: Config, options: Options, wanted: frozenset[str]) -> Results | None:
    """Run some mutants on a worker. Return None if they may have needed a file that was withheld."""
    # Check the worker again, since it may have joined after we connected.
    python = _matching_python(config.python.path, wanted, distributed.get_worker().address)
    variables = {name: value for name, value in os.environ.items() if name not in SET_BY_DASK}
    options = replace(options, variables=variables | dict(options.variables))
    opened = OpenedFiles(set())
    with tempfile.TemporaryDirectory() as folder, _cancellation() as cancelled:
        root, top = parcel.unpack(Path(folder))
        if withheld_around := list(filter(layout.is_around, parcel.withheld)):
            history.keep_needs(root, withheld_around)  # a read is noticed only if the file is in the copy
        config = replace(config, root=root, top=top, python=python)
        try:
            results = pipeline.run(config, options, Progress(), cancelled, opened.follow)
        # The input was valid before it was sent, so a withheld file may be to blame: the catalogue may edit one.
        except InputError:
            if not parcel.withheld:
                raise
            return None
    return None if opened.may_include_any(parcel.withheld) else results


def _mutants_in_scope(config: Config, options: Options, *, fresh: bool) -> Sequence[Mutant]:
    project = pipeline.files_of(config)
    return pipeline.take_inventory(
        config, project, options.scope, fresh=fresh, jobs=options.jobs, recalled=options.recalled
    ).mutants


def _run_baselines_and_pack(
    config: Config, options: Options, mutant_count: int, progress: Progress
) -> tuple[Results, Parcel]:
    """Return results that have everything but the mutants, and the project with what its suites read."""
    empty_shard = Shard(mutant_count + 1, mutant_count + 1)
    options = replace(options, scope=replace(options.scope, shard=empty_shard))
    opened = OpenedFiles({*checkout.RECORDS, *catalog.files(config.root)})
    with progress.waiting("Running the unmutated tests"):
        baselines = pipeline.run(config, options, Progress(), on_event=opened.follow)
    return baselines, pack(pipeline.files_of(config), opened.names)


def _submit(
    client: Any, parcel: Parcel, config: Config, options: Options, mutants: Sequence[Mutant]
) -> list[Any]:
    """Deal the mutants out into shards, and return a future for each shard."""
    count = min(SHARDS_PER_THREAD * max(sum(client.nthreads().values()), 1), len(mutants))
    # Send the parcel as a task's result. Unlike scattered data, that can be made again if a worker is lost.
    stored_parcel = client.submit(_unchanged, parcel)
    variables = {name: value for name, value in options.variables.items() if name in SET_BY_DASK}
    options = replace(options, jobs=1, variables=variables)
    wanted = environment(config.python)
    return [
        client.submit(
            run_shard, stored_parcel, config, _only_for(mutants[index::count], options), wanted, pure=False
        )
        for index in range(count)
    ]


def _unchanged(parcel: Parcel) -> Parcel:
    return parcel


def _only_for(mutants: Sequence[Mutant], options: Options) -> Options:
    """Return options that name these mutants by id. A worker has no history for `--since` or `--survivors`."""
    ids = tuple(mutant.id for mutant in mutants)
    return replace(
        options, scope=replace(options.scope, targets=ids, since=None, survivors=False), recalled=Recalled()
    )


def _joined(baselines: Results, parts: Sequence[Results], mutants: Sequence[Mutant]) -> Results:
    """Put the parts' verdicts into the results of the local baselines, which alone have seen the whole project."""
    named_shards = []
    for index, part in enumerate([baselines, *parts], 1):
        # Use the part's own subjects, since they list the flaky tests that it found.
        seen = {subject.name: subject for subject in part.subjects}
        shard = replace(
            baselines,
            scope=replace(baselines.scope, shard=Shard(index, len(parts) + 1)),
            subjects=tuple(seen.get(subject.name, subject) for subject in baselines.subjects),
            mutants=part.mutants,
            sources=part.sources,
        )
        named_shards.append((f"shard {index}", shard))
    merged = shards.merge(named_shards)
    by_id = {result.id: result for result in merged.mutants}
    return gate.regated(replace(merged, mutants=tuple(by_id[mutant.id] for mutant in mutants)))


@contextlib.contextmanager
def _connect(address: str, python: Interpreter) -> Iterator[Any]:
    """Yield a Dask client, once the cluster is known to have workers, each with an environment like ours."""
    try:
        client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster: no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError as error:
            raise IncompleteError(f"The cluster at {address} has no workers.") from error
        answers = client.run(_check_worker, python.path, environment(python), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, InputError):
                raise answer
            # An OSError only means that the worker has just been lost.
            if answer is not None and not isinstance(answer, OSError):
                raise InputError(
                    f"Worker {worker} is refused: its environment can't import doubleunder[cluster]."
                )
        yield client


def _check_worker(our_path: str, wanted: frozenset[str], dask_worker: Any) -> None:
    """Refuse a worker that can't run the tests as we would. Dask supplies the last argument by its name."""
    _matching_python(our_path, wanted, dask_worker.address)


def _matching_python(our_path: str, wanted: frozenset[str], worker: str) -> Interpreter:
    """Return the Python for the tests on a worker: the one at the same path as ours, or else the worker's own."""
    interpreter.inspect.cache_clear()  # a worker outlives changes to its packages
    candidates = [interpreter.inspect(sys.executable)]
    with contextlib.suppress(InputError):
        candidates.insert(0, choose_python.checked(Path(our_path)))
    for python in candidates:
        if environment(python) == wanted:
            return python
    found = environment(candidates[0])
    raise InputError(
        f"Worker {worker} is refused: the environment of {candidates[0].path} differs there. "
        f"It lacks {_first_few(wanted - found)}, and adds {_first_few(found - wanted)}."
    )


def _first_few(names: frozenset[str]) -> str:
    return ", ".join(sorted(names)[:MOST_DIFFERENCES_NAMED]) or "nothing"


def _collect(client: Any, futures: list[Any], progress: Progress) -> list[Results]:
    """Wait for the shards, and return the results of those that have any.

    Dask gives a lost worker's shards to the others, but would wait for ever if none were left.
    """
    pending = set(futures)
    parts = []
    last_had_workers = time.monotonic()
    with progress.counting("Shards", len(futures)) as show:
        while pending:
            time.sleep(POLL_SECONDS)
            for future in [future for future in pending if future.status not in ("pending", "lost")]:
                if part := _result(future):
                    parts.append(part)
                pending.remove(future)
                show(len(futures) - len(pending), None)
            if client.nthreads():
                last_had_workers = time.monotonic()
            elif time.monotonic() - last_had_workers > WAIT_FOR_WORKERS_SECONDS:
                raise IncompleteError("The cluster has lost all its workers.")
    return parts


def _result(future: Any) -> Results | None:
    try:
        results: Results | None = future.result()
    except (distributed.KilledWorker, CancelledError) as error:
        raise IncompleteError(f"The cluster gave up on a shard: {error}") from error
    return results


@contextlib.contextmanager
def _cancellation() -> Iterator[threading.Event]:
    """Yield an event that is set once this task's client has gone. Dask can't stop a task, and only marks it."""
    worker: Any = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    over = threading.Event()

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if task.state == "cancelled":
                over.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield over
    finally:
        over.set()
