"""CPU time a mutant, in plain pytest runs, and what the user sees meanwhile."""

from statistics import geometric_mean

from tests.benchmarks.speed import tools
from tests.benchmarks.speed.table import Table, going_on, number


def run(plan):
    projects = plan.projects()
    table = Table(
        "Pace",
        *("Project".ljust(16), "Engine".ljust(12), "Mutants".ljust(10)),
        *("Plain CPU s", "CPU s", "Wall s", "Peak MB", "CPU ms a mutant", "Plain runs a mutant"),
        *("Plain runs to first verdict", "Estimate / truth", "Repeats and unmutated runs"),
    )
    costs = {}
    for project in projects:
        with going_on(f"pace of {project.name}"):
            run, plain = plan.cold(project, "default"), tools.plain(project)
            cost = costs[project.name] = run.pace / plain.cpu
            wait = run.log.first_verdict and run.log.first_verdict / plain.wall
            table.add(
                *(project.name, run.log.engine, run.sample, number(plain.cpu, 2)),
                *(number(run.cpu), number(run.wall), number(run.memory / 1e6, 0)),
                *(number(1000 * run.pace), _fraction(cost), number(wait), number(run.log.estimate, 2)),
                f"{run.log.waste:.0%}",
            )
    if costs:
        print(f"\nGeometric mean, in plain runs a mutant: {_fraction(geometric_mean(costs.values()))}")


def _fraction(cost):
    return f"1/{1 / cost:.1f}" if cost < 1 else number(cost)
