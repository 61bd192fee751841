"""Explains chosen mutants of a small project without a run first, since runs are slow."""

import os
import textwrap
from pathlib import Path
from unittest import mock

from doubleunder import assemble, pipeline
from doubleunder.cli.context import settings_of
from doubleunder.explain import stages
from doubleunder.explain.budget import SearchBudget
from doubleunder.model.results import Cell, Scope
from doubleunder.report.progress import Progress
from tests.harness.cli.support import Project, entry, environment

PYPROJECT = '[project]\nname = "shop"\n\n[tool.doubleunder]\nsource = ["shop"]\noperators = []\n'
LONG_AGO = 10**9
# Our own Python, and the environments that OTHER_PYTHONS lists, as PATH lists folders.
PYTHONS = [None, *map(Path, filter(None, os.environ.get("OTHER_PYTHONS", "").split(os.pathsep)))]


def project_with(root, files, edits):
    """Make a project. `edits` has, by each mutant's name, its module in the package, its old text and its new."""
    catalog = "".join(
        entry(name, file=f"shop/{module}.py", find=old, replace=new)
        for name, (module, old, new) in edits.items()
    )
    texts = {name: textwrap.dedent(text).lstrip("\n") for name, text in files.items()}
    settings = {"pyproject.toml": PYPROJECT, "mutants/catalog/shop.toml": catalog, "shop/__init__.py": ""}
    project = Project(root).write(settings | texts)
    # The engine dates its edits from this process's start, and no file may share a date with one of them.
    for file in root.rglob("*.py"):
        os.utime(file, (LONG_AGO, LONG_AGO))
    return project


def explained(project, *, reached=False, seconds=2, jobs=1, python=None, **variables):
    """Explain each mutant as a survivor that a test has `reached` or not, and return the findings by name."""
    cells = {"tests": Cell("missed" if reached else "unreached")}
    with mock.patch.dict(os.environ, environment(**variables), clear=True):
        config = settings_of(project.root, python)
        inventory = pipeline.take_inventory(config, pipeline.files_of(config), Scope(only="catalog"))
        results = {mutant: assemble.judged(mutant, cells, inventory) for mutant in inventory.mutants}
        budget = SearchBudget(seconds, survivors=1)
        found, _ = stages.explain(config, inventory, results, budget, jobs, Progress(), chooses_tests=False)
    return {explained.mutant.name: explained for explained in found}


def call_and_values(difference):
    return difference and (difference.call, difference.original, difference.mutant)
