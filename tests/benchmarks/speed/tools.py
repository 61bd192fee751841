"""doubleunder and its peers. Each function runs one, and gives its usage and how many mutants it decided."""

import json
import re
import subprocess
import sys

from tests.benchmarks.speed.meter import measure
from tests.benchmarks.speed.subjects import CHECKOUT

IRRADIATE = "irradiate==0.4.3"


def install(work):
    """An environment without the pytest plugins of ours, which would slow the peers more than us."""
    programs = work / "venv/bin"
    if not (programs / "irradiate").exists():
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
        packages = [
            "--constraint",
            CHECKOUT / "requirements.txt",
            "pytest-cov",
            IRRADIATE,
            "--editable",
            CHECKOUT,
        ]
        subprocess.run([programs / "pip", "install", "--quiet", *packages], check=True)
    return programs


def doubleunder(programs, project, *arguments):
    usage = measure([programs / "doubleunder", "run", *arguments], project, statuses=(0, 1))
    mutants = json.loads((project / "reports/results.json").read_bytes())["mutants"]
    return usage, sum(mutant["verdict"] != "invalid" for mutant in mutants)


def mutmut(programs, project):
    usage = measure([programs / "mutmut", "run"], project, PYTHONHASHSEED="0")
    records = [json.loads(path.read_bytes()) for path in project.glob("*/**/*.py.meta")]
    return usage, sum(code is not None for record in records for code in record["exit_code_by_key"].values())


def irradiate(programs, project):
    command = [programs / "irradiate", "run", "--pytest-args=--tb=no"]
    usage = measure(command, project, statuses=(0, 1), PYTHONPATH="src")
    listing = subprocess.run([command[0], "results"], cwd=project, capture_output=True, text=True)
    return usage, int(re.findall(r"Total: (\d+)", listing.stdout + listing.stderr)[-1])
