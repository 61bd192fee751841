"""Attacks chosen mutants of a small project, with no run, since runs are slow."""

import contextlib
import os
import textwrap
from unittest import mock

from doubleunder import assemble, pipeline
from doubleunder.cli.context import settings_of
from doubleunder.explain import stages
from doubleunder.explain.budget import Budget
from doubleunder.model.results import Cell, Scope
from doubleunder.report.progress import Progress
from tests.harness.cli.support import Project, entry, environment

PYPROJECT = '[project]\nname = "shop"\n\n[tool.doubleunder]\nsource = ["shop"]\noperators = []\n'


def project_with(root, files, edits):
    """`edits` gives each hand-written mutant's file in the package, its old text and its new, by its name."""
    catalog = "".join(
        entry(name, file=f"shop/{file}.py", find=old, replace=new) for name, (file, old, new) in edits.items()
    )
    texts = {name: textwrap.dedent(text).lstrip("\n") for name, text in files.items()}
    settings = {"pyproject.toml": PYPROJECT, "mutants/catalog/shop.toml": catalog, "shop/__init__.py": ""}
    project = Project(root).write(settings | texts)
    for file in root.rglob(
        "*.py"
    ):  # edits are dated from this process's start, and none may share a file's date
        os.utime(file, (10**9, 10**9))
    return project


@contextlib.contextmanager
def inventory_of(project, **variables):
    with mock.patch.dict(os.environ, environment(**variables), clear=True):
        config = settings_of(project.root)
        yield config, pipeline.take_inventory(config, pipeline.survey_of(config), Scope(only="catalog"))


def explained(project, *, reached=False, seconds=2, jobs=1, **variables):
    """By name. Each mutant is taken for a survivor, which a test has `reached` or not."""
    cells = {"tests": Cell("missed" if reached else "unreached")}
    with inventory_of(project, **variables) as (config, inventory):
        results = {mutant: assemble.judged(mutant, cells, inventory) for mutant in inventory.mutants}
        found, _ = stages.explain(
            config, inventory, results, Budget(seconds, 1), jobs, Progress(), chooses_tests=False
        )
    return {each.mutant.name: each for each in found}


def told(difference):
    return difference and (difference.call, difference.original, difference.mutant)
