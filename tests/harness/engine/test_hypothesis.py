"""A suite of properties, with Hypothesis's plugin loaded. CI also runs this on the oldest release that we take."""

import pytest

from tests.harness.cli.support import SHOP, entry

PROPERTIES = """\
import time

from hypothesis import example, given, settings, strategies as st

from shop.cart import change


@settings(max_examples=30, deadline=1)
@given(st.integers(0, 99), st.integers(0, 99))
@example(1, 1)
def test_nobody_loses(paid, due):
    time.sleep(0.005)  # past the deadline, which must not count as a failure
    assert change(paid, due) == max(paid, due) - due
"""
FILES = {
    "pyproject.toml": SHOP["pyproject.toml"],
    "shop/cart.py": "def change(paid, due):\n    return max(paid - due, 0)\n",
    "shop/__init__.py": "",
    "tests/test_cart.py": PROPERTIES,
    "mutants/catalog/shop.toml": entry("debt", find="0", replace="-9")
    + entry("same", find="- due", replace="+ -due", expect="survived"),
}


@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_a_property_catches_mutants(empty, engine):
    empty.write(FILES)
    ran = empty.expect(0, "run", "--only", "catalog", "--engine", engine, PYTEST_DISABLE_PLUGIN_AUTOLOAD="")
    assert empty.verdicts() == {"same": "survived", "debt": "caught"}
    assert f"on the {engine} engine." in ran.out
    assert "needs the plain engine" not in ran.out
    assert "Slow path" not in empty.read(".doubleunder/run.log")  # Hypothesis is given the unmutated source
