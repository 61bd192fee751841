"""A value's facts reach the controller unchanged, and differ only where a test's assertion would fail."""

import datetime
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import pytest

from doubleunder.explain.compare import common_facts, differing_keys
from doubleunder.explain.witness import check_for
from doubleunder_worker import wire
from doubleunder_worker.explain.facts import PublicReader, StateReader
from doubleunder_worker.explain.mentions import spell_out
from doubleunder_worker.explain.names import SubjectNames
from doubleunder_worker.explain.protocol import HOLE, RESULT, SubjectFiles


class Account:
    def __init__(self, balance, tries):
        self.balance = balance
        self._tries = tries


def received(value, reader=StateReader):
    facts = reader(SubjectNames("/nowhere", SubjectFiles({}, ()))).facts(RESULT, value)
    return wire.decode(wire.encode(facts))


def differences(one, other, reader=StateReader):
    keys = differing_keys(received(one, reader), received(other, reader))
    return [path.replace(HOLE, "x") for _, path in keys]


@pytest.mark.parametrize(
    ("value", "assertion"),
    [
        (Decimal("1.50"), 'x == Decimal("1.50")'),
        ([Fraction(1, 3), b"\xff", None], r'x == [Fraction(1, 3), b"\xff", None]'),
        ({datetime.date(2024, 2, 29): {1}}, "x == {date(2024, 2, 29): {1}}"),
        (-datetime.timedelta(minutes=5), "x == timedelta(minutes=-5)"),
        (UUID(int=1), 'x == UUID("00000000-0000-0000-0000-000000000001")'),
        (float("-inf"), 'x == float("-inf")'),
        (float("nan"), "math.isnan(x)"),
        ("\ud800\n", r'x == "\ud800\n"'),
    ],
    ids=ascii,
)
def test_a_small_value_is_one_fact(value, assertion):
    [(key, plain)] = received(value).items()
    assert spell_out(check_for(key, plain).assertion).replace(HOLE, "x") == assertion


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Decimal("1.0"), Decimal("1.00")),
        ({Decimal(0)}, {0}),
        (Fraction(1, 2), Decimal("0.5")),
        (0.1 + 0.2, 0.3),
    ],
)
def test_values_that_a_test_would_take_for_equal_do_not_differ(one, other):
    assert differences(one, other) == differences(other, one) == []


def test_a_large_value_is_compared_part_by_part():
    assert differences(list(range(20)), [*range(19), 0]) == ["x[19]"]
    assert differences({"rate": 0.5}, {"rate": 0.6}) == ['x["rate"]']
    assert differences(10**5000, 10**5000 + 1) == ["hex(x)"]


def test_only_a_cause_may_rest_on_a_private_attribute():
    one, other = Account(5, tries=1), Account(6, tries=2)
    assert differences(one, other, StateReader) == ["x.balance", "x._tries"]
    assert differences(one, other, PublicReader) == ["x.balance"]


def test_only_the_item_that_varies_is_dropped_from_a_small_container():
    steady = common_facts(received({"id": "a", "rows": [1, 7]}), received({"id": "b", "rows": [1, 8]}))
    assert [path.replace(HOLE, "x") for _, path in steady] == ["len(x)", 'len(x["rows"])', 'x["rows"][0]']
    assert not differing_keys(steady, received({"id": "c", "rows": [1, 9]}))
    assert differing_keys(steady, received({"id": "c", "rows": [2, 9]})) == [(RESULT, f'{HOLE}["rows"][0]')]


def test_a_fact_that_varies_between_repeats_is_dropped():
    steady = common_facts(received([0.5, 1.5]), received([0.5, 1.5]), received([0.5, 2.5]))
    assert steady == {(RESULT, f"len({HOLE})"): 2, (RESULT, f"{HOLE}[0]"): 0.5}
