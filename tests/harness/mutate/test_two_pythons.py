"""Whatever depends on the version is asked of the tests' Python, and the ids don't depend on it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from doubleunder.analysis.footprints import footprints_of
from doubleunder.errors import InputError
from tests.harness.mutate.generating import context, modules, mutants, named, source

CODE = """
import sys

def label(name, days):
    text = f"{name!r:>{days}} owes {days}" f"{name=}"
    if days > 3:
        return text

if sys.version_info >= (3, 12):
    LIMIT = 12
else:
    LIMIT = 10
"""


def python_of(version):
    """Find a Python on the PATH or among pyenv's, or else skip the test."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for path in (*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")):
        if path and subprocess.run([path, "-V"], capture_output=True).returncode == 0:
            return path
    pytest.skip(f"needs Python {version}")


@pytest.mark.parametrize(("version", "unreachable"), [("3.10", "12 → 13"), ("3.13", "10 → 11")])
def test_the_ids_are_the_same_and_the_platform_is_that_of_the_tests(version, unreachable):
    found = mutants(CODE, python=python_of(version))
    assert [mutant.claim for mutant in found] == [mutant.claim for mutant in mutants(CODE)]
    limits = [mutant for mutant in found if "LIMIT" in CODE.splitlines()[mutant.sites[0].first - 1]]
    skipped = {mutant.name: mutant.skipped for mutant in limits if mutant.operator.startswith("number")}
    assert skipped == {"12 → 13": None, "10 → 11": None, unreachable: "platform"}


@pytest.mark.parametrize("version", ["3.10", "3.13"])
def test_a_trap_numbers_its_node_as_the_tests_python_does(version):
    path = python_of(version)
    mutant = named("3 → 4", CODE.replace("(3, 12)", "OLD"), python=path)
    code = source(CODE.replace("(3, 12)", "OLD"))
    [footprint] = footprints_of(context(python=path).python, {"a.py": code}, [mutant])[mutant.id]
    script = (
        f"import ast; print(ast.unparse(list(ast.walk(ast.parse({code.text!r})))[{footprint.effect.node}]))"
    )
    assert subprocess.check_output([path, "-c", script], text=True) == "days > 3\n"


def test_source_that_the_tests_python_cannot_compile_is_refused():
    with pytest.raises(InputError, match=r"a\.py:2 can't be parsed"):
        mutants("try: a\nexcept* E: b\n", python=python_of("3.10"))


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="our own Python takes this syntax")
@pytest.mark.parametrize("code", ["type Size = int\n", "from new import LIMIT\nA = LIMIT + 1\n"])
def test_source_that_is_too_new_for_our_own_python_is_refused_with_the_command(code, tmp_path):
    others = modules(tmp_path, {"new.py": "type Size = int\nLIMIT = 1\n"})
    with pytest.raises(InputError, match=r"(?s)needs a newer Python.*uvx --python 3\.13 "):
        mutants(code, python=python_of("3.13"), modules=others)
