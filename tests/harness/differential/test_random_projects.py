"""A few projects of the many that `python -m tests.harness.differential` tries."""

import pytest

from tests.harness.differential.compare import compare, compare_with_stock_pytest, random_project
from tests.harness.support import needs_linux

pytestmark = [
    needs_linux,
    pytest.mark.parametrize(
        "independent",
        [False, pytest.param(True, marks=pytest.mark.long)],
        ids=["shared state", "independent-tests"],
    ),
]


def check(root, found):
    assert not found.disagreements, "\n".join([f"In {root}:", *found.disagreements])
    assert found.counts["caught"]
    assert found.counts["missed"]


def test_the_fast_engine_agrees_with_stock_pytest(tmp_path, independent):
    root = random_project(tmp_path, seed=1, pieces=4, independent=independent)
    check(root, compare_with_stock_pytest(root))


@pytest.mark.long
@pytest.mark.parametrize("seed", [2, 3, 4])
def test_the_engines_agree(tmp_path, seed, independent):
    root = random_project(tmp_path, seed, pieces=4, independent=independent)
    check(root, compare(root))
