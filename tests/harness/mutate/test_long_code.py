"""Code that is valid gets its mutants or a clear error, however long its expressions are."""

import sys

import pytest

from doubleunder.analysis.footprints import footprints_of
from doubleunder.errors import InputError
from doubleunder_worker.source.edits import apply
from tests.harness.mutate.generating import context, in_function, mutants, named, source
from tests.harness.support import in_turn, project

DEEP = {  # each has one 7, and nests more deeply than the usual recursion limit allows
    "sum": in_function("return 7" + " @ a" * 1200),
    "text": "HELP = (\n" + '    f"One more {line}. "\n' * 2000 + ").center(7)\n",
    "methods": in_function("return a(7)" + ".b()" * 600),
    "elifs": in_function(
        "if a: pass\n" + "elif a: pass  # pragma: no mutate\n" * 600 + "else:\n    return 7"
    ),
}


@pytest.mark.parametrize("kind", DEEP)
def test_deep_code_gets_its_mutants_and_traps(kind):
    limit, code = sys.getrecursionlimit(), DEEP[kind]
    mutant = named("7 → 8", code, "mutmut")
    assert apply(code, mutant.edits) == code.replace("7", "8")
    [footprint] = footprints_of(context().python, {"a.py": source(code)}, [mutant])[mutant.id]
    assert footprint.reach.kind == "statement"
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    "code",
    [
        "A = 7" + " + a" * 100_000,
        "A = (\n" + "'line'\n" * 5000 + ")\n",
        "A = 0x" + "f" * 4000,
    ],
    ids=["too deep for Python", "too many strings for libcst", "too many digits"],
)
def test_code_beyond_a_limit_is_an_error_that_names_its_file(code):
    with pytest.raises(InputError, match=r"^a\.py"):
        mutants(code)


@pytest.mark.long
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("options", [(), ("--independent-tests",)])
def test_a_run_decides_the_mutants_of_deep_code(tmp_path, options):
    code = "def total(a):\n    return 7" + " @ a" * 1200 + "\n\n\n" + DEEP["elifs"]
    tests = """
        class Same:
            def __rmatmul__(self, other):
                return other

        def test_total():
            assert total(Same()) == 7

        def test_f():
            assert f(0, 0, 0)
    """
    root = project(tmp_path, code, tests, {})
    done = in_turn(root, *options, only="generated")
    assert [mutant["verdict"] for mutant in done.results["mutants"]] == ["caught", "survived"]
