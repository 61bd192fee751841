"""CPU time a mutant, in plain pytest runs, and what the user sees meanwhile."""

from statistics import geometric_mean

from tests.benchmarks.speed import tools
from tests.benchmarks.speed.table import Table, going_on, number


def run(plan):
    projects = plan.projects()
    table = Table(
        "Pace",
        *("Project".ljust(16), "Mode".ljust(9), "Engine".ljust(12), "Mutants".ljust(10)),
        *("Plain CPU s", "CPU s", "Wall s", "Peak MB", "CPU ms a mutant", "Plain runs a mutant"),
        *("Plain runs to first verdict", "Estimate / truth"),
    )
    costs = {mode: {} for mode in tools.MODES}
    for project in projects:
        for mode in tools.MODES:
            with going_on(f"pace of {project.name}, {mode}"):
                run, plain = plan.cold(project, mode), tools.plain(project)
                cost = costs[mode][project.name] = run.pace / plain.cpu
                wait = run.log.first_verdict and run.log.first_verdict / plain.wall
                table.add(
                    *(project.name, mode, run.log.engine, run.sample, number(plain.cpu, 2)),
                    *(number(run.cpu), number(run.wall), number(run.memory / 1e6, 0)),
                    *(number(1000 * run.pace), _fraction(cost), number(wait), number(run.log.estimate, 2)),
                )
    table = Table("Plain runs a mutant", "Mode".ljust(9), "Projects", "Geometric mean", "Worst".ljust(25))
    for mode, each in costs.items():
        if each:
            worst, mean = max(each, key=each.get), geometric_mean(each.values())
            table.add(mode, len(each), _fraction(mean), f"{_fraction(each[worst])}, {worst}")


def _fraction(cost):
    return f"1/{1 / cost:.1f}" if cost < 1 else number(cost)
