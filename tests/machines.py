"""What the three games' state machines share. docs/models.md says how they work."""

from collections import Counter
from unittest.mock import patch

import hypothesis
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture.engine import ConjectureRunner
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.internal.entropy import deterministic_PRNG
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

# A step of Hypothesis's costs as much as several moves, so a rule draws a seeded generator and plays a burst from it.
CHANCE = st.randoms(use_true_random=True)

# The gate and `make test` run a test at effort 1, and `make test-all` at 10 as well.
at_each_effort = pytest.mark.parametrize("effort", [1, pytest.param(10, marks=pytest.mark.long)])

# Hypothesis collects garbage the first time it does this. Here that happens once, and not in each mutant's trial.
with deterministic_PRNG():
    pass


class Machine(RuleBasedStateMachine):
    """A state machine that counts the situations it has been in."""

    def __init__(self, reached):
        super().__init__()
        self.reached = reached

    def reach(self, *situation):
        self.reached[situation] += 1


def explore(machine, *arguments, examples, steps, must_reach, seed=0):
    """Run a machine on the same examples every time, and fail if it never reaches one of `must_reach`.

    Each situation is a tuple, as given to `Machine.reach`. The `arguments` go to the machine, after its counter.
    """
    reached = Counter()

    @hypothesis.seed(seed)
    def new_machine():
        return machine(reached, *arguments)

    limits = settings(
        max_examples=examples, stateful_step_count=steps, suppress_health_check=list(HealthCheck)
    )
    with (
        # Hypothesis mixes in literals from the loaded modules, so the examples would depend on what else is run.
        patch.object(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None),
        # It would also spend five examples in six on near copies of an earlier one.
        patch.object(ConjectureRunner, "generate_mutations_from", lambda *_: None),
    ):
        run_state_machine_as_test(new_machine, settings=limits)
    assert_reached(reached, must_reach)
    return reached


def assert_reached(reached, must_reach):
    never = [situation for situation in must_reach if not reached[situation]]
    assert not never, f"never reached: {never}"
