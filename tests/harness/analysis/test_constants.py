"""What an equivalent's entry records of the constants around it."""

import pytest

from tests.harness.mutate.generating import modules, mutants

CODE = """
BASE = 2
CAP = BASE + 3
OTHER = 4
SHADOWED = 6

def clamp(n, SHADOWED):
    return min(n, CAP, SHADOWED) + 7
"""


def claim(code, **options):
    [found] = (mutant.claim for mutant in mutants(code, **options) if mutant.name == "7 → 8")
    return found


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("+ 3", "+ 1", True),
        ("BASE = 2", "BASE = 1", True),
        ("OTHER = 4", "CAP += 1", True),
        ("OTHER = 4", "OTHER = 1", False),
        ("SHADOWED = 6", "SHADOWED = 1", False),
        ("BASE = 2", "BASE = (\n  0x2  # so\n)", False),
    ],
)
def test_only_the_constants_that_a_function_names_count(old, new, changes):
    before, after = claim(CODE), claim(CODE.replace(old, new))
    assert (before.id, before.fingerprint) == (after.id, after.fingerprint)
    assert (before.constants != after.constants) == changes


@pytest.mark.parametrize(
    "code", ["from limits import CAP\ndef f(): CAP + 7", "import limits\nA = limits.CAP + 7"]
)
def test_a_constant_is_followed_into_another_module(code, tmp_path):
    def constants(base, other):
        files = {
            "limits.py": f"from base import BASE\nCAP = BASE\nOTHER = {other}",
            "base.py": f"BASE = {base}",
        }
        return claim(code, modules=modules(tmp_path, files)).constants

    assert constants(1, 1) == constants(1, 2) != constants(2, 1)


def test_constants_that_name_each_other_have_a_digest():
    assert claim("A = lambda: B\nB = lambda: A\ndef f(): A + 7").constants
    assert claim("def f(): g() + 7").constants is None
