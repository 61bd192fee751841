"""A site holds all the code that an edit can affect."""

import pytest

from doubleunder_worker.source import sites
from doubleunder_worker.source.places import Site
from tests.harness.mutate.generating import mutants, named

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


@pytest.mark.parametrize(
    ("code", "first", "last", "at_load", "is_contained"),
    [
        ("if a:\n    b\n    C = 7\n", 3, 3, True, True),
        ("a\ndef f(n=7):\n    pass\n", 2, 3, True, True),
        ("def f():\n    a\n    return 7\n", 3, 3, False, True),
        ("a\nb[\n    lambda: 7\n]\n", 2, 4, False, True),
        ("def f():\n    a\n    return a is 7\n", 1, 4, True, False),
    ],
)
def test_a_site_is_the_innermost_statement_unless_the_compiler_warns(
    code, first, last, at_load, is_contained
):
    mutant = named("7 → 8", code)
    assert mutant.sites == (Site("a.py", first, last, at_load, is_contained),)


def test_an_edit_that_changes_a_scope_is_not_contained():
    [unshared] = mutants("a\ndef f(n):\n    b\n    return lambda: n\n", "mutmut")
    assert unshared.sites == (Site("a.py", 3, 4, at_load=False),)
    [no_generator] = mutants("a\ndef f():\n    b = yield\n", "mutmut")
    assert no_generator.sites == (Site("a.py", 1, 4, at_load=True),)


def site(code, name):
    return named(name, code).sites[0]


def test_a_deletion_that_changes_a_scope_is_not_contained():
    code = "x\ndef f(n):\n    g(lambda: n)\n    h()\n"
    assert site(code, "h() → (deleted)") == Site("a.py", 4, 4, at_load=False, is_contained=True)
    assert site(code, "g(lambda: n) → (deleted)") == Site("a.py", 3, 4, at_load=False)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("def f():\n    return (yield)\n", "return (yield) → return None"),
        ("class A(B):\n    def f(self):\n        super().f()\n", "super().f() → (deleted)"),
    ],
)
def test_an_edit_that_changes_the_function_object_takes_effect_at_import(code, name):
    found = site(code, name)
    assert (found.first, found.at_load, found.is_contained) == (1, True, False)


def test_an_edit_that_runs_into_a_limit_of_ours_is_not_called_invalid(monkeypatch):
    def too_deep(*_):
        raise RecursionError

    monkeypatch.setattr(sites, "scopes", too_deep)
    assert site("def f():\n    return 7\n", "7 → 8") == Site("a.py", 1, 3, at_load=True)
