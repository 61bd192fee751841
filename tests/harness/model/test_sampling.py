"""A sample is spread evenly, and its interval means what it says."""

import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doubleunder.model.sampling import interval, spread_evenly


@given(st.integers(0, 300), st.integers(1, 300))
def test_a_sample_has_distinct_items_at_even_gaps(total, size):
    sample = spread_evenly(range(total), size)
    assert len(set(sample)) == min(size, total)
    gaps = [later - earlier for earlier, later in pairwise(sample)]
    assert max(gaps, default=0) - min(gaps, default=0) <= 1
    assert not sample or abs(sample[0] - (total - 1 - sample[-1])) <= 1


@pytest.mark.parametrize("share", [0.1, 0.5, 0.8, 0.97])
def test_about_95_in_100_intervals_hold_the_true_share(share):
    size, chance = 200, 0
    for caught in range(size + 1):
        lowest, highest = interval(caught, size)
        if lowest <= share <= highest:
            chance += math.comb(size, caught) * share**caught * (1 - share) ** (size - caught)
    assert 0.93 < chance < 0.97
