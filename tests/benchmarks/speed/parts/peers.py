"""Against mutmut: by CPU time a mutant, or by the clock where the mutants wait."""

from tests.benchmarks.speed import tools
from tests.benchmarks.speed.projects import RELEASES
from tests.benchmarks.speed.table import Table, going_on, number

BY_THE_CLOCK = {"cachetools"}


def run(plan):
    projects = plan.projects([name for name, entry in RELEASES.items() if entry.get("mutmut")])
    table = Table(
        "Against mutmut",
        *("Project".ljust(9), "Run".ljust(9), "Mutants".ljust(10), "CPU s", "Wall s", "Peak MB"),
        *("CPU ms a mutant", "Times faster than mutmut"),
    )
    for project in projects:
        with going_on(f"peers on {project.name}"):
            peer = tools.mutmut(project, plan.one_in(project, "mutmut"))
            table.add(project.name, "mutmut", *_figures(peer), None)
            for mode in tools.MODES:
                ours = plan.cold(project, mode)
                if project.name in BY_THE_CLOCK and (ours.mutants, peer.mutants) == (ours.total, peer.total):
                    gain = f"{peer.wall / ours.wall:.2f} by the clock"
                else:
                    gain = f"{peer.pace / ours.pace:.2f} by CPU a mutant"
                table.add(project.name, mode, *_figures(ours), gain)


def _figures(run):
    return run.sample, number(run.cpu), number(run.wall), number(run.memory / 1e6, 0), number(1000 * run.pace)
