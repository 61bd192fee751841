"""`make bench`: doubleunder against its peers, one after another. Run it on an idle machine."""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import click
from tabulate import tabulate

from tests.benchmarks.speed import subjects, tools
from tests.benchmarks.speed.meter import measure

HEADERS = ("Project", "Run", "Mutants", "CPU s", "Wall s", "Peak MB", "CPU ms a mutant", "Against the first")


def peers(programs, work, names):
    ratios = []
    for name in names:
        runs = {"doubleunder": tools.doubleunder(programs, subjects.comparable(name, work))}
        runs["mutmut"] = tools.mutmut(programs, subjects.comparable(name, work))
        if name == "isodate":
            runs["irradiate"] = tools.irradiate(programs, subjects.comparable(name, work))
        show(name, runs)
        ratios.append(pace(runs["mutmut"]) / pace(runs["doubleunder"]))
    print(f"Against mutmut, the geometric mean is {geometric_mean(ratios):.1f}.\n")


def games(programs, work, names):
    programs = Path(sys.executable).parent  # the games need our environment
    ours = tools.doubleunder(programs, subjects.games(work), "--first-catch")
    show("games", {"doubleunder --first-catch": ours, "mutmut": tools.mutmut(programs, subjects.games(work))})


def rerun(programs, work, names):
    for name in names:
        project = subjects.release(name, work)
        runs = {label: tools.doubleunder(programs, project) for label in ("from cold", "nothing changed")}
        show(name, runs)
        cold, again = (usage.wall for usage, _ in runs.values())
        print(f"In wall time, the rerun is {cold / again:.1f} times faster.\n")


def workers(programs, work, names):
    runs = {
        f"--jobs {jobs}": tools.doubleunder(programs, subjects.release("isodate", work), "--jobs", jobs)
        for jobs in "12"
    }
    show("isodate", runs)
    one, two = (usage.wall for usage, _ in runs.values())
    print(f"In wall time, two workers are {one / two:.2f} times faster.\n")


def scale(programs, work, names):
    runs = {
        f"{size} modules": tools.doubleunder(programs, subjects.synthetic(size, work)) for size in (10, 100)
    }
    show("synthetic", runs)
    print(f"The controller's peak was {runs['100 modules'][0].own_memory / 1e6:.0f} MB.\n")


def audit(programs, work, names):
    for name in names:
        project = subjects.release(name, work)
        show(name, {"doubleunder": tools.doubleunder(programs, project)})
        command = [programs / "doubleunder", "audit", "--sample", "200"]
        print(measure(command, project).output.splitlines()[-1], flush=True)


def pace(run):
    usage, mutants = run
    return usage.cpu / mutants


def show(project, runs):
    first = pace(next(iter(runs.values())))
    rows = [
        (project, name, mutants, usage.cpu, usage.wall, usage.memory / 1e6, 1000 * each, each / first)
        for name, (usage, mutants) in runs.items()
        for each in [pace((usage, mutants))]
    ]
    formats = ("", "", "", ".1f", ".1f", ".0f", ".1f", ".2f")
    print(tabulate(rows, HEADERS, tablefmt="github", floatfmt=formats), end="\n\n", flush=True)


PARTS = {part.__name__: part for part in (peers, games, rerun, workers, scale, audit)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--project", multiple=True, type=click.Choice(list(subjects.RELEASES)), help="For peers, rerun and audit."
)
@click.option("--work", type=click.Path(path_type=Path, resolve_path=True), help="Keep the downloads here.")
def main(parts, project, work):
    with tempfile.TemporaryDirectory() as temporary:
        work = work or Path(temporary)
        programs = tools.install(work)
        for part in parts or ("peers", "games", "rerun", "workers", "scale"):
            PARTS[part](programs, work, project or list(subjects.RELEASES))


main()
