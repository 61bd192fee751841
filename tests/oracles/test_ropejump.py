"""The model of Rope Jump against results that were worked out without it."""

from fractions import Fraction

import pytest

from oracle import ropejump as oracle
from tests.ropejump.players import recorded


def test_the_model_gives_the_reference_scripts_their_results():
    for script in recorded()["scripts"]:
        model = oracle.replay([Fraction(tick, 60) for tick in script["ticks"]], Fraction(60))
        expected = script["cleared"], script["perfect"], pytest.approx(script["trip_time"], abs=1e-8)
        assert (model.cleared, model.perfect, float(model.time)) == expected
