"""Runs pytest, doubleunder and mutmut on a project. A run that several parts need is made once."""

import json
from dataclasses import dataclass, replace
from functools import cache

from tests.benchmarks.speed import runlog
from tests.benchmarks.speed.meter import RunError, measure

SLOW_SECONDS = 4
MODES = {"default": (), "independent": ("--independent-tests",)}


@dataclass(frozen=True)
class Run:
    cpu: float
    wall: float
    memory: int
    mutants: int  # those that were decided
    total: int  # in the whole project
    log: runlog.Log | None = None
    unshared: float = 0  # processor seconds that belong to the mutants outside the sample

    @property
    def pace(self):
        return (self.cpu - self.unshared) / self.mutants

    @property
    def sample(self):
        return f"{self.mutants} of {self.total}"

    def with_share_of(self, preparation):
        """Adds the sample's share of work that was done for all the project's mutants."""
        share = self.mutants / self.total
        cpu, wall = self.cpu + share * preparation.cpu, self.wall + share * preparation.wall
        return replace(self, cpu=cpu, wall=wall)


def warm_up(project):
    """Has the bytecode written, of the tests and of pytest's plugins."""
    measure(project, "pytest", "--collect-only", *project.pytest_arguments)


@cache
def plain(project):
    """The best of three, or a single run of a slow suite."""
    warm_up(project)
    runs = [measure(project, "pytest", *project.pytest_arguments)]
    if runs[0].cpu < SLOW_SECONDS:
        runs += [measure(project, "pytest", *project.pytest_arguments) for _ in range(2)]
    return min(runs, key=lambda usage: usage.cpu)


@cache
def generation(project):
    project.forget_runs()
    usage = measure(project, "doubleunder", "list")
    project.save_state("generated")
    return usage


@cache
def cold(project, mode, every):
    """doubleunder with no stored results, on one mutant in `every`. Its state is saved under the mode's name."""
    generated = generation(project)
    warm_up(project)
    project.restore_state("generated")
    run = doubleunder(project, mode, every)
    project.save_state(mode)
    # A whole run would take one baseline too, so a sample bears only its share.
    overcharged = run.log.preparation * (1 - run.mutants / run.total)
    return replace(run, unshared=overcharged).with_share_of(generated)


def doubleunder(project, mode="default", every=1, *arguments):
    shard = ("--shard", f"1/{every}") if every > 1 else ()
    file = project.root / "reports/results.json"
    file.unlink(missing_ok=True)
    usage = measure(project, "doubleunder", "run", *MODES[mode], *shard, *arguments, statuses=(0, 1))
    if not file.exists():  # Python's own status for a crash is 1 too
        raise RunError(f"{usage.output[-3000:]}\n{project.name}: doubleunder wrote no results.")
    results = json.loads(file.read_bytes())
    decided = sum(mutant["verdict"] != "invalid" for mutant in results["mutants"])
    return Run(usage.cpu, usage.wall, usage.memory, decided, results["in_scope"], runlog.read(project))


def prepare_mutmut(project):
    """Has mutmut generate and survey the tests, which is all that it does for a name that matches nothing."""
    project.forget_runs()
    prepared = measure(project, "mutmut", "run", "no-mutant", statuses=(1,), PYTHONHASHSEED="0")
    if "nothing matches" not in prepared.output:
        raise RunError(f"{prepared.output[-3000:]}\n{project.name}: mutmut could not start.")
    return prepared


def mutmut(project, *names):
    usage = measure(project, "mutmut", "run", *names, PYTHONHASHSEED="0")
    statuses = mutmut_statuses(project).values()
    decided = sum(status is not None for status in statuses)
    return Run(usage.cpu, usage.wall, usage.memory, decided, len(statuses))


def mutmut_statuses(project):
    records = [json.loads(file.read_bytes()) for file in sorted(project.root.glob("mutants/**/*.py.meta"))]
    return {name: status for record in records for name, status in record["exit_code_by_key"].items()}
