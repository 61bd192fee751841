"""A tiny project, and doubleunder run on it: in this process where possible, as starting it is slow."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from doubleunder.cli.main import execute
from doubleunder.project import settings
from doubleunder.project.copy import survey
from doubleunder.project.pytest_settings import PytestSettings

CART = """\
def is_free(total):
    return total >= 50


def change(paid, due):
    if paid > due:
        return paid - due
    return 0
"""
TESTS = """\
from shop.cart import change, is_free


def test_cart():
    assert is_free(50)
    assert not is_free(49)
    assert change(7, 5) == 2
    assert change(3, 5) == 0
"""
WEAK_TESTS = TESTS.replace("is_free(50)", "is_free(80)")
CATALOG = """\
[[mutant]]
name = "always free"
file = "shop/cart.py"
find = "total >= 50"
replace = "True"
why = "Small orders pay for shipping."

[[mutant]]
name = "sides swapped"
file = "shop/cart.py"
find = "total >= 50"
replace = "50 <= total"
expect = "survived"
"""
SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\n\n[tool.doubleunder]\noperators = ["mutmut"]\nsource = ["shop"]\n',
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "tests/test_cart.py": TESTS,
    "mutants/catalog/shop.toml": CATALOG,
}
# Only the second test checks the rate, which it has from the first.
DEPENDENT = {
    "pyproject.toml": SHOP["pyproject.toml"],
    "shop/__init__.py": "def rate():\n    return 20\n",
    "tests/test_rate.py": """\
import shop

seen = []


def test_look():
    seen.append(shop.rate())


def test_check():
    assert seen == [20]
""",
    "mutants/catalog/shop.toml": """\
[[mutant]]
name = "higher rate"
file = "shop/__init__.py"
find = "20"
replace = "25"
""",
}
FEE = "def fee(days):\n    if days > 3:\n        return days * 2\n    return 0\n"
CHECKS_FEE = "from app import fee\n\n\ndef test_fee():\n    assert (fee(3), fee(4)) == (0, 8)\n"
RUNS_FEE = "from app import fee\n\n\ndef test_smoke():\n    fee(9)\n"
# With `--only catalog`, it has the one mutant "triple".
APP = {
    "pyproject.toml": '[project]\nname = "app"\n\n[tool.doubleunder]\noperators = ["mutmut"]\n',
    "app.py": FEE,
    "mutants/catalog/app.toml": '[[mutant]]\nname = "triple"\nfile = "app.py"\nfind = "* 2"\nreplace = "* 3"\n',
}
EQUIVALENT = "> due → >= due"
EQUIVALENTS = "mutants/equivalent.toml"
REASON = "When paid equals due, both branches give 0."
REPORTS = {"README.md", "shop.md", "index.html", "junit.xml", "mutation.json", "results.json"}
COMMAND = (sys.executable, "-m", "doubleunder")


def environment(**extra):
    """The same on a laptop and in CI. Without plugins, pytest starts in half the time."""
    dropped = ("GITHUB_", "GIT_", "NO_COLOR", "FORCE_COLOR", "PYTEST_ADDOPTS", "TTY_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    git = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return {**kept, **git, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **extra}


def without_search():
    """`accept` then takes any mutant, as it would one whose witness it can't find."""
    return mock.patch("doubleunder.explain.stages.find_witnesses", return_value={})


@dataclass(frozen=True)
class Ran:
    status: int
    out: str
    err: str

    @property
    def headline(self):
        return self.out.splitlines()[-1]


@dataclass(frozen=True)
class Project:
    root: Path

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        return self.write({name: self.read(name).replace(old, new)})

    def copy_to(self, target):
        return Project(shutil.copytree(self.root, target, symlinks=True))

    def __call__(self, *arguments, cwd=".", **variables):
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root / cwd),
            mock.patch.dict(os.environ, environment(**variables), clear=True),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            status = execute([str(argument) for argument in arguments])
        assert "bug in doubleunder" not in err.getvalue(), err.getvalue()
        return Ran(status, out.getvalue(), err.getvalue())

    def expect(self, status, *arguments, **options):
        ran = self(*arguments, **options)
        assert ran.status == status, ran.out + ran.err
        return ran

    def refusal(self, *arguments, **options):
        """The message of a command that is refused before any test runs."""
        ran = self.expect(2, *arguments, **options)
        assert "Baseline" not in ran.out
        return ran.err

    def listed(self, *arguments, **options):
        return json.loads(self.expect(0, "list", "--json", *arguments, **options).out)

    def id_of(self, name):
        [found] = [mutant["id"] for mutant in self.listed() if mutant["name"] == name]
        return found

    def accept(self, name=EQUIVALENT, reason=REASON):
        with without_search():
            self.expect(0, "accept", self.id_of(name), "--reason", reason)
        return self

    def results(self, out="reports"):
        return json.loads(self.read(f"{out}/results.json"))

    def verdicts(self, out="reports"):
        return {mutant["name"]: mutant["verdict"] for mutant in self.results(out)["mutants"]}

    def verdict(self, *arguments, **options):
        """Of the only hand-written mutant, in a new run."""
        ran = self("run", "--only", "catalog", "--jobs", 1, *arguments, **options)
        assert ran.status in (0, 1), ran.out + ran.err
        [found] = self.verdicts().values()
        return found

    def problems(self, out="reports"):
        return [problem["kind"] for problem in self.results(out)["problems"]]

    def reports(self, out="reports"):
        return {path.name: path.read_bytes() for path in (self.root / out).iterdir()}

    def claims_of_a_pass(self, out="reports"):
        claims = (b"gate passed", b'"passed":true', b'"passed": true', b'name="passed" value="true"')
        return {name for name, data in self.reports(out).items() if any(claim in data for claim in claims)}

    def git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        done = subprocess.run(
            ["git", *identity, *map(str, arguments)],
            cwd=self.root,
            env=environment(),
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout

    def commit(self):
        self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--message=work")
        return self


def settings_without_pytest(project):
    """Load the settings of a project that leaves pytest's at their defaults. That saves starting pytest."""
    return settings.load(project.root, ask=lambda _python, _root, lists: [PytestSettings() for _ in lists])


def mutated_files(project):
    config = settings_without_pytest(project)
    files = survey(project.root, config.ignore).files
    return {file for file in files if any(subject.generates_from(file) for subject in config.subjects)}


def laid_out(folder, files, at="."):
    """The repository, and the project in it."""
    repository = Project(folder / "repository").write(files)
    return repository, Project(repository.root / at)


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def entry(name="one", **keys):
    """A catalogue entry. JSON's strings and arrays are TOML's too."""
    keys = {"name": name, "file": "shop/cart.py", **keys}
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value is not None)
    return "[[mutant]]\n" + "".join(lines)
