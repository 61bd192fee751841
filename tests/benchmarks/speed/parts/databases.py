"""django-filter on SQLite in memory, and on PostgreSQL with `isolated-services`."""

from dataclasses import replace

from tests import postgres
from tests.benchmarks.speed import tools
from tests.benchmarks.speed.table import Table, going_on, number

EVERY = 59
SETTINGS = """\
from tests.settings import *

DATABASES = {{"default": {{"ENGINE": "django.db.backends.postgresql", "NAME": "app", "USER": "tests", "HOST": {!r}}}}}
"""


def run(plan):
    table = Table(
        "django-filter",
        *(
            "Database".ljust(10),
            "Workers",
            "Mutants".ljust(10),
            "Plain run s",
            "Trials s",
            "Plain runs a mutant",
        ),
    )
    for on_sqlite in plan.projects(["django-filter"]):
        tools.generation(on_sqlite)
        with going_on("databases"), postgres.server() as folder:
            (on_sqlite.root / "tests/on_postgres.py").write_text(SETTINGS.format(folder))
            variables = {"DJANGO_SETTINGS_MODULE": "tests.on_postgres"}
            on_postgres = replace(on_sqlite, name="on PostgreSQL", variables=variables)
            for label, project, jobs in (
                ("SQLite", on_sqlite, 2),
                ("PostgreSQL", on_postgres, 2),
                ("PostgreSQL", on_postgres, 1),
            ):
                plain = tools.plain(project)
                project.restore_state("generated")
                declared = ["--isolated-services"] if project is on_postgres else []
                found = tools.doubleunder(
                    project, "default", plan.every or EVERY, f"--jobs={jobs}", *declared
                )
                # It goes by the clock, as the server's work is in no process of ours.
                seconds = found.wall - found.log.ready
                cost = seconds * jobs / found.mutants / plain.wall
                table.add(label, jobs, found.sample, number(plain.wall), number(seconds), number(cost, 2))
