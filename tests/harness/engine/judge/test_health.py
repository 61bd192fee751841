"""Which mutants are suspected of having left something outside the copy."""

import pytest

from tests.harness.engine.judge.session import PASSES, fails, finding, suite


@pytest.mark.parametrize(
    ("external", "outcome", "before", "suspects"),
    [
        pytest.param("b", fails("b"), "xy", "xym", id="a trial that dealt with the outside world is one"),
        pytest.param("b", fails("a"), "xy", "xy", id="one that ended before that is not"),
        pytest.param("b", PASSES, "xy", "m", id="one that passes there clears those before it"),
        pytest.param("", PASSES, "xy", "xym", id="where nothing is known of that world, every trial is one"),
        pytest.param("b", fails("b"), "mxy", "xym", id="a repeat makes its mutant the latest"),
        pytest.param("b", fails("b"), "vwxyz", "wxyzm", id="only the latest five are kept"),
    ],
)
def test_a_trial_adds_a_suspect(external, outcome, before, suspects):
    health = suite(external=external, suspects=tuple(before))
    assert health.after_trial(finding(outcome, mutant="m")) == suite(
        external=external, suspects=tuple(suspects)
    )


@pytest.mark.parametrize(
    ("external", "suspects"),
    [
        pytest.param("ab", "z", id="it clears those that ran before it began"),
        pytest.param("bc", "xyz", id="unless it left out a step that deals with the outside world"),
    ],
)
def test_an_unmutated_run_clears_suspects(external, suspects):
    health = suite(external=external, suspects=tuple("xyz"))
    assert health.after_confirmation(finding(fails("b")), ("x", "y")).suspects == tuple(suspects)
