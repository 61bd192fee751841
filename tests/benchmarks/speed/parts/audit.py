"""Whether the plain engine agrees with the verdicts of the pace runs."""

from tests.benchmarks.speed import tools
from tests.benchmarks.speed.meter import measure
from tests.benchmarks.speed.table import Table, going_on


def run(plan):
    projects = plan.projects()
    table = Table("Audit", "Project".ljust(16), "Mode".ljust(9), "Result".ljust(54))
    for project in projects:
        for mode in tools.MODES:
            with going_on(f"audit of {project.name}, {mode}"):
                plan.cold(project, mode)
                project.restore_state(mode)
                usage = measure(project, "doubleunder", "audit", "--sample", str(plan.catches))
                table.add(project.name, mode, usage.output.splitlines()[-1])
