"""What a plugin costs a suite that loads it and doesn't use it."""

from tests.benchmarks.speed import environments, synthetic, tools
from tests.benchmarks.speed.table import Table, going_on, number

# By package, its entry points. Given one to `-p`, pytest loads and names the plugin as it would unasked.
PLUGINS = {
    "pytest-django": ["django"],
    "pytest-asyncio": ["asyncio"],
    "pytest-benchmark": ["benchmark"],
    "pytest-randomly": ["randomly"],
    "pytest-rerunfailures": ["rerunfailures"],
    "pytest-xdist": ["xdist", "xdist.looponfail"],
    "pytest-timeout": ["timeout"],
    "syrupy": ["syrupy"],
    "freezegun": ["freezegun"],  # it has none, so this imports the module
    "time-machine": ["time_machine"],
    "pyfakefs": ["fakefs"],
}
CASES = {
    "none": [],
    **PLUGINS,
    "rerunfailures, xdist": PLUGINS["pytest-rerunfailures"] + PLUGINS["pytest-xdist"],
}


def run(plan):
    home = plan.work / "plugins"
    venv = environments.kept(home / "venv", ["django", *PLUGINS])
    table = Table(
        "Plugins",
        *("Loaded".ljust(18), "Engine".ljust(12), "Mutants", "CPU s", "Wall s"),
        *("Against none, CPU", "Against none, clock"),
    )
    runs = {}
    for label, plugins in CASES.items():
        with going_on(f"plugins, {label}"):
            project = synthetic.shop(home, venv, plugins)
            tools.warm_up(project)
            run = runs[label] = tools.doubleunder(project)
            none = runs.get("none")
            ratios = none and number(run.cpu / none.cpu, 2), none and number(run.wall / none.wall, 2)
            table.add(label, run.log.engine, run.mutants, number(run.cpu), number(run.wall), *ratios)
