"""When a stored result still stands."""

from doubleunder.cache.reuse import Record, changed, still_standing
from doubleunder.model.results import Cell

CATCH = Record(Cell("caught", "test_fee"), frozenset({"function fee", "test test_fee"}))
MISS = Record(Cell("missed"), frozenset({"function fee"}), frozenset({"test test_a", "test test_b"}))
NOTHING = frozenset()


def test_a_fingerprint_changes_by_another_digest_or_by_going_but_not_by_being_new():
    before = {"same": "1", "edited": "2", "gone": "3"}
    assert changed(before, {"same": "1", "edited": "1", "new": "3"}) == {"edited", "gone"}


def test_a_result_outlives_a_change_to_anything_else():
    for record in (CATCH, MISS):
        assert still_standing(record, frozenset({"function tax"}), {"test_tax"}) == record


def test_a_change_to_any_one_thing_that_it_depends_on_ends_it():
    assert still_standing(CATCH, frozenset({"test test_fee", "function tax"}), NOTHING) is None
    assert still_standing(MISS, frozenset({"function fee"}), NOTHING) is None


def test_a_change_to_a_test_that_passed_costs_only_that_test():
    standing = still_standing(MISS, frozenset({"test test_a"}), NOTHING)
    assert standing == Record(MISS.cell, MISS.depends_on, frozenset({"test test_b"}))


def test_a_catch_falls_once_its_test_is_flaky():
    assert still_standing(CATCH, NOTHING, {"test_fee"}) is None
