"""Whether generation is linear: `doubleunder list` on a short table and a long one, start-up included."""

from tests.benchmarks.speed import environments, synthetic, tools
from tests.benchmarks.speed.table import Table, going_on, number

ROWS = (100, 1000)


def run(plan):
    home = plan.work / "generation"
    venv = environments.kept(home / "venv")
    table = Table("Generation", "Rows", "Mutants", "CPU s", "Wall s", "CPU ms a mutant")
    with going_on("generation"):
        tools.generation(synthetic.table(home, venv, 1))  # warms the bytecode
        for rows in ROWS:
            usage = tools.generation(synthetic.table(home, venv, rows))
            mutants = len(usage.output.splitlines())
            pace = 1000 * usage.cpu / mutants
            table.add(rows, mutants, number(usage.cpu, 2), number(usage.wall, 2), number(pace, 2))
