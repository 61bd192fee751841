"""Gets the results that the gate is decided on: from a run, here or on a cluster, or from merged shards."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from doubleunder import pipeline
from doubleunder.cache import checkout, explanations, history, latest, standings
from doubleunder.errors import IncompleteError, InputError
from doubleunder.model import shards
from doubleunder.model.results import Results, Scope
from doubleunder.mutate.inventory import Recalled
from doubleunder.pipeline import Options
from doubleunder.project.config import Config
from doubleunder.report import folder
from doubleunder.report.progress import Progress
from doubleunder.since.ref import Ref

MOST_FILES_NAMED = 5


def run(config: Config, options: Options, out: Path, cluster: str | None, progress: Progress) -> Results:
    """Run the mutants in scope, and remember the results for later commands. The caller holds the lock.

    This adds to the pipeline what depends on other runs: `--since`, `--survivors` and what `explain` has found.
    """
    scope = options.scope
    if options.engine == "fast" and not hasattr(os, "fork"):
        raise InputError("The fast engine needs fork, which this system lacks. Use --engine plain.")
    ref = None if scope.since is None else Ref(config, options, progress)
    recalled = Recalled(
        change=ref.change if ref else None,
        to_retest=ref.to_retest() if ref else {},
        open=_earlier_survivors(config, scope, out) if scope.survivors else {},
    )
    options = replace(options, recalled=recalled)
    if cluster is None:
        results = pipeline.run(config, options, progress)
    else:
        results = _run_on_cluster(cluster, config, options, progress)
    if ref:
        results = ref.with_inherited(results)
    if any(mutant.verdict in explanations.OPEN for mutant in results.mutants):
        results = explanations.attached(results, explanations.valid(pipeline.files_of(config)))
    history.keep_run(config.root, results.scope, folder.encode(results))
    return results


def merge(places: Sequence[Path]) -> Results:
    """Read the shards in these files or folders, and return what a whole run would have given."""
    for place in places:
        if not place.is_file() and not (place / folder.RESULTS).exists():
            raise IncompleteError(f"A shard is missing: {place} holds no {folder.RESULTS}.")
    return shards.merge([(str(place), folder.read(place)) for place in places])


def is_checkout_for(root: Path, results: Results) -> bool:
    """Say whether `root` holds the project that the results are of. Shards can also be merged without it."""
    return any((root / file).exists() for file in results.files)


def adopt_merged(config: Config, results: Results) -> None:
    """Take merged results as this checkout's latest, or refuse them if they are of other code."""
    if differing := checkout.differences(results.files, pipeline.files_of(config)):
        names = ", ".join(differing[:MOST_FILES_NAMED])
        raise InputError(f"The shards are of other code than this checkout's, which differs in {names}.")
    standings.keep_from(config.root, results)


def _earlier_survivors(config: Config, scope: Scope, out: Path) -> dict[str, str]:
    """Return the mutants that `--survivors` runs, as their files by their ids.

    They are those that failed the gate when they last ran. If the targets have none, they are the known survivors.
    """
    if earlier := standings.read(config.root):
        states = earlier.states
    elif results := next(latest.runs(config.root, out), None):
        states = standings.states(results.mutants, results.problems)
    else:
        raise InputError("--survivors needs an earlier run, and there is none.")
    failing = {mutant_id: file for mutant_id, (state, file) in states.items() if state == "open"}
    known = {mutant_id: file for mutant_id, (state, file) in states.items() if state == "known"}
    if not failing or not known:
        return failing or known
    targets_only = replace(scope, since=None, shard=None)
    project = pipeline.files_of(config)
    failing_in_targets = pipeline.take_inventory(
        config, project, targets_only, recalled=Recalled(open=failing)
    )
    return failing if failing_in_targets.mutants else known


def _run_on_cluster(address: str, config: Config, options: Options, progress: Progress) -> Results:
    if not address.strip():
        raise InputError("--cluster needs the scheduler's address, such as tcp://HOST:8786.")
    if options.scope.shard:
        raise InputError("--cluster makes its own shards, so it can't be used with --shard.")
    try:
        from doubleunder import cluster
    except ModuleNotFoundError as error:
        raise InputError("--cluster needs Dask: install doubleunder with its `cluster` extra.") from error
    results = cluster.run(address, config, options, progress)
    standings.keep_from(config.root, results)
    return results
