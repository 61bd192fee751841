"""What holds for any session and any stored result, said in Python's own sets."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from doubleunder.cache.reuse import Record, changed, still_standing
from doubleunder.engine.plan.planner import FRESH, Attempt, Reach, StepSet, plan, plan_independent
from doubleunder.model.results import Cell

few = settings(max_examples=20)  # every mutant that these reach pays for them

STEPS = range(9)
STARTUP, TESTS, SHUTDOWN = {0, 1, 2}, {3, 4, 5, 6, 7}, 8
any_steps = st.integers(0, 2 ** len(STEPS) - 1).map(lambda bits: {n for n in STEPS if bits >> n & 1})
most_steps = st.sets(st.sampled_from(STEPS), max_size=4).map(set(STEPS).difference)
edits = st.lists(
    st.tuples(st.sets(st.sampled_from(STEPS), max_size=2), st.sampled_from(STEPS), most_steps),
    min_size=1,
    max_size=2,
).map(
    lambda rows: [
        Reach(f"{number}.py", StepSet.of(*noticed), loaded, StepSet.of(*swappable))
        for number, (noticed, loaded, swappable) in enumerate(rows)
    ]
)
names = st.sampled_from("abc")
digests = st.dictionaries(names, st.sampled_from("12"))


def noticing(reaches):
    return {step for reach in reaches for step in reach.noticed}


def sound_starts(reaches, snapshots):
    """By step, the files to swap there: a fork is safe, nothing has noticed the edit, and each swap can be made."""
    starts = {}
    for step in snapshots | {FRESH}:
        loaded = [reach for reach in reaches if reach.loaded < step]
        if step <= min(noticing(reaches)) and all(step in reach.swappable for reach in loaded):
            starts[step] = tuple(reach.file for reach in loaded)
    return starts


@few
@given(st.lists(st.integers(0, 70)), st.lists(st.integers(0, 70)), st.integers(-1, 70))
def test_step_sets_are_sets(one, other, step):
    ours, theirs = StepSet.of(*one), StepSet.of(*other)
    assert list(ours) == sorted(set(one))
    assert set(ours | theirs) == set(one) | set(other)
    assert set(ours & theirs) == set(one) & set(other)
    assert set(ours - theirs) == set(one) - set(other)
    assert set(ours.up_to(step)) == {number for number in one if number <= step}
    assert (len(ours), ours == StepSet()) == (len(set(one)), not one)
    assert (ours.first, ours.last) == (min(one, default=-1), max(one, default=-1))


@few
@given(edits, most_steps)
def test_every_attempt_starts_soundly_and_runs_all_the_rest(reaches, snapshots):
    attempts = plan(reaches, StepSet.of(*snapshots))
    assert bool(attempts) == bool(noticing(reaches))
    for attempt in attempts:
        assert (attempt.snapshot, attempt.swaps) in sound_starts(reaches, snapshots).items()
        assert attempt.tests is None
        assert not attempt.is_guess


@few
@given(edits.filter(noticing), most_steps)
def test_a_plan_goes_back_from_the_latest_start_by_one_with_no_swap_to_a_new_process(reaches, snapshots):
    starts = sound_starts(reaches, snapshots)
    tried = [attempt.snapshot for attempt in plan(reaches, StepSet.of(*snapshots))]
    assert all(one > later for one, later in pairwise(tried))
    assert set(tried) == {max(starts), max(step for step in starts if not starts[step]), FRESH}
    assert plan(reaches, StepSet.of(*snapshots))[-1] == Attempt(FRESH)


@few
@given(edits.filter(noticing), most_steps, any_steps)
def test_with_independent_tests_none_that_may_notice_is_left_out(reaches, snapshots, passed):
    noticed, passed = noticing(reaches), passed & TESTS
    sets = [StepSet.of(*numbers) for numbers in (snapshots, TESTS, passed)]
    attempts, in_order = plan_independent(reaches, *sets), plan(reaches, sets[0])
    owed = (TESTS if noticed & STARTUP else noticed) - passed
    if SHUTDOWN in noticed:
        assert attempts == in_order
    elif not owed:
        assert attempts == ()
    else:
        first, *fallbacks = (attempt for attempt in attempts if not attempt.is_guess)
        assert (first.snapshot, first.swaps) in sound_starts(reaches, snapshots).items()
        assert set(first.tests) == owed
        assert tuple(fallbacks) == in_order


@few
@given(digests, digests, st.frozensets(names))
def test_a_result_rests_only_on_what_is_as_it_was(before, now, chosen):
    depends_on, passed = chosen & before.keys(), before.keys() - chosen
    record = Record(Cell("missed"), frozenset(depends_on), frozenset(passed))
    as_it_was = {name for name, _ in before.items() & now.items()}
    standing = still_standing(record, changed(before, now), flaky=())
    assert standing == (
        Record(record.cell, depends_on, passed & as_it_was) if depends_on <= as_it_was else None
    )
