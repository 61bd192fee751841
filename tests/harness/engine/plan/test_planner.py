"""Plans for one session: it starts up in steps 0 to 2, runs tests in 3 to 8, and shuts down in 9."""

import pytest

from doubleunder.engine.plan.planner import (
    FRESH,
    LAST_RESORT,
    Attempt,
    Reach,
    StepSet,
    plan,
    plan_borrowing,
    plan_independent,
    plan_scouting,
)

steps = StepSet.of
EVERY, TESTS, NONE = steps(*range(10)), steps(*range(3, 9)), StepSet()
NEW_PROCESS, BEFORE_IMPORT = Attempt(FRESH), Attempt(2)


def cart(*noticed, swappable=EVERY):
    """An edit to a file that is imported in step 2."""
    return Reach("cart.py", steps(*noticed), loaded=2, swappable=swappable)


def swap(step, *tests, is_guess=False):
    return Attempt(step, ("cart.py",), steps(*tests) if tests else None, is_guess)


def independent(*reaches, snapshots=EVERY, passed=NONE):
    return plan_independent(reaches, snapshots, TESTS, passed)


def test_nothing_comes_up_to_the_last_of_no_steps():
    assert EVERY.up_to(NONE.last) == NONE


class TestBorrowing:
    def test_it_guesses_from_the_latest_snapshot_in_which_the_server_has_its_database(self):
        for lends_from in (4, 5):
            borrowing = Attempt(5, ("cart.py",), is_guess=True, borrows=True)
            assert plan_borrowing([cart(5, 7)], EVERY, lends_from) == (borrowing,)

    def test_an_edit_that_is_noticed_sooner_borrows_nothing(self):
        assert plan_borrowing([cart(4)], EVERY, lends_from=5) == ()

    def test_it_makes_one_guess_at_most(self):
        assert [attempt.snapshot for attempt in plan_borrowing([cart(5)], EVERY, lends_from=1)] == [5]

    def test_no_other_plan_borrows(self):
        attempts = *plan([cart(5)], EVERY), *independent(cart(5))
        assert {attempt.borrows for attempt in attempts} == {False}


class TestScouting:
    def test_a_static_edit_is_swapped_in_for_the_tests_that_notice_it_once_the_first_has_warmed_up(self):
        scout = Attempt(4, ("cart.py",), steps(6, 8), is_scout=True)
        assert plan_scouting([cart(2, 6, 8, 9)], EVERY, TESTS) == (scout,)

    def test_the_first_test_is_no_warm_up_for_an_edit_that_it_notices(self):
        assert [attempt.snapshot for attempt in plan_scouting([cart(2, 3)], EVERY, TESTS)] == [3]

    def test_there_is_no_scout_that_would_have_to_collect_the_tests_or_that_no_test_notices(self):
        assert plan_scouting([cart(2, 6, swappable=NONE)], EVERY, TESTS) == ()
        assert plan_scouting([cart(2, 6)], steps(1, 2, 6), TESTS) == ()
        assert plan_scouting([cart(2, 9)], EVERY, TESTS) == ()

    def test_there_is_one_scout_at_most(self):
        imported_by_the_first_test = Reach("cart.py", steps(2, 6), loaded=3, swappable=EVERY)
        assert [scout.snapshot for scout in plan_scouting([imported_by_the_first_test], EVERY, TESTS)] == [4]

    def test_no_other_plan_scouts(self):
        attempts = *plan([cart(5)], EVERY), *independent(cart(2, 5)), *plan_borrowing([cart(5)], EVERY, 4)
        assert {attempt.is_scout for attempt in attempts} == {False}


class TestInOrder:
    def test_an_edit_that_no_step_notices_needs_no_run(self):
        assert plan([cart()], EVERY) == ()

    def test_it_is_swapped_in_just_before_it_is_noticed_or_else_imported_or_else_run_afresh(self):
        assert plan([cart(5, 7)], EVERY) == (swap(5), BEFORE_IMPORT, NEW_PROCESS)

    def test_every_plan_ends_in_the_last_resort(self):
        assert plan([cart(5)], EVERY)[-1] == independent(cart(5))[-1] == LAST_RESORT

    def test_an_unsafe_fork_moves_the_start_back(self):
        assert plan([cart(5)], steps(1, 3, 6)) == (swap(3), Attempt(1), NEW_PROCESS)

    def test_with_no_safe_fork_there_is_still_a_new_process(self):
        assert plan([cart(5)], NONE) == (NEW_PROCESS,)

    def test_an_edit_noticed_in_the_first_step_needs_a_new_process(self):
        assert plan([cart(0, 5)], EVERY) == (NEW_PROCESS,)

    def test_an_edit_noticed_during_its_import_is_imported(self):
        assert plan([cart(2, 5)], EVERY) == (BEFORE_IMPORT, NEW_PROCESS)

    def test_a_swap_goes_back_to_where_it_can_be_made(self):
        assert plan([cart(6, swappable=steps(4, 7))], EVERY)[0] == swap(4)
        assert plan([cart(6, swappable=NONE)], EVERY) == (BEFORE_IMPORT, NEW_PROCESS)

    def test_edits_to_two_files_start_before_either_is_noticed_and_swap_only_what_is_loaded(self):
        tax, swappable_tax = (Reach("tax.py", steps(7), loaded=6, swappable=when) for when in (NONE, EVERY))
        assert plan([cart(5), tax], EVERY) == plan([tax, cart(5)], EVERY) == plan([cart(5)], EVERY)
        assert plan([cart(8), tax], EVERY)[0] == swap(6)
        assert plan([cart(8), swappable_tax], EVERY)[0] == Attempt(7, ("cart.py", "tax.py"))


class TestIndependent:
    def test_an_edit_that_no_step_notices_needs_no_run(self):
        assert independent(cart()) == ()

    def test_only_the_tests_that_notice_it_run_after_the_first_test_has_warmed_up(self):
        assert independent(cart(6, 8)) == (swap(4, 6, 8), swap(6), BEFORE_IMPORT, NEW_PROCESS)

    def test_the_first_test_is_no_warm_up_for_an_edit_that_it_notices(self):
        assert independent(cart(3, 8))[0] == swap(3, 3, 8)

    def test_tests_that_have_passed_are_left_out(self):
        assert independent(cart(6, 8), passed=steps(5, 6))[0] == swap(4, 8)
        assert independent(cart(6, 8), passed=steps(6, 8)) == ()

    def test_an_edit_noticed_at_shutdown_needs_a_whole_session(self):
        assert independent(cart(6, 9), passed=TESTS) == (swap(6), BEFORE_IMPORT, NEW_PROCESS)

    def test_after_a_changed_setup_the_first_attempt_is_only_a_guess(self):
        guess = Attempt(2, tests=TESTS, is_guess=True)
        assert independent(cart(2, 6)) == (guess, Attempt(2, tests=TESTS), BEFORE_IMPORT, NEW_PROCESS)

    def test_after_a_changed_setup_every_test_must_have_passed(self):
        assert independent(cart(2, 6), passed=steps(3, 4, 5, 6))[0] == Attempt(2, tests=steps(7, 8))
        assert independent(cart(2, 6), passed=TESTS) == ()


def test_nothing_can_rewrite_a_plan_or_what_it_was_made_from():
    reach = cart(6)
    attempt = independent(reach)[0]
    for part, field in ((reach, "loaded"), (attempt, "snapshot"), (attempt.tests, "bits")):
        with pytest.raises(AttributeError):
            setattr(part, field, 0)


def test_a_plan_s_attempts_can_be_remembered_in_a_set():
    """That is how the engine crosses off those that could not decide."""
    spent = set(independent(cart(6))[:2])
    assert [attempt for attempt in independent(cart(6)) if attempt not in spent] == [
        BEFORE_IMPORT,
        NEW_PROCESS,
    ]
