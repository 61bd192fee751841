"""Against mutmut, on a sample of the mutants that both tools make."""

from dataclasses import replace
from statistics import geometric_mean

from tests.benchmarks.speed import same_mutants, tools
from tests.benchmarks.speed.projects import RELEASES
from tests.benchmarks.speed.table import Table, going_on, number


def run(plan):
    projects = plan.projects([name for name, entry in RELEASES.items() if entry.get("mutmut")])
    table = Table(
        "Against mutmut, on the same mutants",
        *("Project".ljust(11), "Run".ljust(11), "Mutants".ljust(12), "CPU s", "Wall s"),
        *("CPU ms a mutant", "Times as fast as mutmut", "Mutants in a whole run"),
    )
    gains = {mode: [] for mode in tools.MODES}
    for project in projects:
        with going_on(f"peers on {project.name}"):
            generated, ours = tools.generation(project), same_mutants.of_doubleunder(project)
            try:
                prepared = tools.prepare_mutmut(project)
                theirs = same_mutants.of_mutmut(project, tools.mutmut_statuses(project))
                both = [key for key in theirs if key in ours]
                sample = both[:: plan.one_in(project, "mutmut")]
                peer = tools.mutmut(project, *(theirs[key] for key in sample))
            finally:
                project.forget_runs()  # pytest would collect mutmut's copy of the tests
            whole, peer = peer.total, replace(peer, total=len(both)).with_share_of(prepared)
            table.add(project.name, "mutmut", *_figures(peer), None, whole)
            for mode in tools.MODES:
                project.restore_state("generated")
                own = tools.doubleunder(project, mode, 1, *(ours[key] for key in sample))
                own = replace(
                    own, total=len(both), unshared=own.log.preparation * (1 - len(sample) / len(both))
                )
                own = own.with_share_of(generated)
                gains[mode].append(peer.pace / own.pace)
                table.add(project.name, mode, *_figures(own), number(gains[mode][-1], 2), None)
    for mode, found in gains.items():
        if found:
            print(f"Geometric mean, {mode}: {geometric_mean(found):.2f} times as fast as mutmut")


def _figures(run):
    return run.sample, number(run.cpu), number(run.wall), number(1000 * run.pace)
