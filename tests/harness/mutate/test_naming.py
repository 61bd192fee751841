"""A name shows what its mutant changes."""

from tests.harness.mutate.generating import names


def test_a_long_name_shows_the_part_that_differs():
    code = "register(first_argument, second_argument, third_argument,\n  fourth_argument, fifth)"
    found = names(code, "argument")
    assert "…fourth_argument, fifth) → …fourth_argument, None)" in found
    assert len(set(found)) == len(found) == 10
    assert all(len(set(name.split(" → "))) == 2 and len(name) <= 103 for name in found)
