"""Why a suite failed without a mutant. Each row has the probes that must be asked for, and the conclusion."""

from dataclasses import dataclass, replace

import pytest

from doubleunder.engine.judge.case import Doubt
from doubleunder.engine.judge.diagnosis import Conclusion, Spoilt, diagnose
from doubleunder.engine.judge.health import Health
from doubleunder.engine.plan.planner import FRESH
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, ChosenTests, UnmutatedTrial
from tests.harness.engine.judge.session import BREAKS, PASSES, dies, fails, hangs, suite

SIGN = fails("b")
IN_A_FORK = Doubt(SIGN, UnmutatedTrial(), snapshot=2)
IN_A_NEW_PROCESS = Doubt(SIGN, UnmutatedTrial(), FRESH)
AMONG_CHOSEN_TESTS = Doubt(SIGN, UnmutatedTrial(ChosenTests(("b",))), FRESH)
HEALTHY = suite()
B = frozenset({"b"})


@dataclass
class Row:
    story: list
    ending: object
    health: Health = HEALTHY
    doubt: Doubt = IN_A_FORK


def fresh(*outcomes):
    return [("new process", outcome) for outcome in outcomes]


def again(*outcomes):
    return [("as it failed", outcome) for outcome in outcomes]


def more(*outcomes):
    return [("one more", outcome) for outcome in outcomes]


def suspect_after(passes, next_run):
    return [
        *[("before suspect", PASSES)] * passes,
        ("suspect", PASSES),
        ("after suspect", next_run),
    ]


def flaky(test, health=HEALTHY):
    found = replace(health, flaky=health.flaky | {test})
    return Conclusion(f"{test} is flaky", found, is_cured=True, distrusted_tests=frozenset({test}))


def fails_in_a_fork(health=HEALTHY):
    found = replace(health, misleading=health.misleading | {"b": "fails in a fork"})
    return Conclusion("b fails in a fork", found, is_cured=False, distrusts_outside=False)


def takes_turns(health):
    reason = "its runs may have met outside their copies, so they now take turns"
    return Conclusion(
        reason, replace(health, has_clashed=True), True, health.clashing, distrusts_outside=True
    )


def unexplained(failure):
    return Conclusion(f"a run ended at {failure.step}, but others pass: {failure.detail}", HEALTHY)


ALL_PASS, ALL_FAIL = [PASSES] * 8, [SIGN] * 8
ALONE = suite(external="b", one_worker=True, suspects=("m",))

FLAKY_TESTS = {
    "a test that fails in a new process after a pass is flaky": Row(
        fresh(PASSES, PASSES, fails("c")), flaky("c")
    ),
    "it may fail first": Row(fresh(SIGN, SIGN, PASSES, PASSES, SIGN), flaky("b")),
    "earlier flaky tests stay so": Row(
        fresh(PASSES, SIGN), flaky("b", suite(flaky=frozenset("a"))), suite(flaky=frozenset("a"))
    ),
    "finding the same one again cures nothing": Row(
        fresh(PASSES, SIGN), replace(flaky("b"), is_cured=False), suite(flaky=B)
    ),
    "one failure in a new process is enough": Row(fresh(*ALL_PASS), flaky("b"), doubt=IN_A_NEW_PROCESS),
    "forks that pass and fail call for more new processes": Row(
        [*fresh(*ALL_PASS), *again(PASSES, SIGN), *more(PASSES, PASSES, fails("c"))], flaky("c")
    ),
    "a crash can't be set aside": Row(fresh(PASSES, dies("b")), unexplained(dies("b"))),
    "nor can a failed import": Row(fresh(PASSES, fails(STARTUP)), unexplained(fails(STARTUP))),
    "nor a failed shutdown": Row(fresh(PASSES, fails(SHUTDOWN)), unexplained(fails(SHUTDOWN))),
}

OUR_SHORTCUTS = {
    "a test that fails only in a fork is not flaky": Row(
        [*fresh(*ALL_PASS), *again(*ALL_FAIL)], fails_in_a_fork()
    ),
    "even if it sometimes passes there": Row(
        [*fresh(*ALL_PASS), *again(PASSES, SIGN), *more(*[PASSES] * 24)], fails_in_a_fork()
    ),
    "earlier such tests stay known": Row(
        [*fresh(*ALL_PASS), *again(*ALL_FAIL)],
        fails_in_a_fork(suite(misleading={"a": "needs another test"})),
        suite(misleading={"a": "needs another test"}),
    ),
    "a test that fails without the others loses its catches": Row(
        [*fresh(*ALL_PASS), *again(*ALL_FAIL)],
        Conclusion("b needs another test", suite(misleading={"b": "needs another test"}), distrusted_tests=B),
        doubt=AMONG_CHOSEN_TESTS,
    ),
}

CLASHES = {
    "a suite that uses the outside world, and passes alone, takes turns": Row(
        [*fresh(*ALL_PASS), *again(*ALL_PASS)], takes_turns(suite(external="a")), suite(external="a")
    ),
    "on the plain engine too": Row(
        fresh(*ALL_PASS), takes_turns(suite(external="a")), suite(external="a"), IN_A_NEW_PROCESS
    ),
    "so does one whose failing worker may have had another database": Row(
        fresh(*ALL_PASS), takes_turns(suite(services="a")), suite(services="a"), IN_A_NEW_PROCESS
    ),
    "but not if its forks fail alone": Row(
        [*fresh(*ALL_PASS), *again(*ALL_FAIL)], fails_in_a_fork(suite(external="a")), suite(external="a")
    ),
    "with no sign of the outside world, the test is only noted": Row(
        [*fresh(*ALL_PASS), *again(*ALL_PASS)],
        fails_in_a_fork(suite(clashing=frozenset("ab"))),
        suite(clashing=frozenset("a")),
    ),
    "the second time, the suite takes turns": Row(
        [*fresh(*ALL_PASS), *again(*ALL_PASS)], takes_turns(suite(clashing=B)), suite(clashing=B)
    ),
    "a suite that already takes turns can't have clashed": Row(
        fresh(*ALL_PASS),
        flaky("b", suite(external="a", has_clashed=True)),
        suite(external="a", has_clashed=True),
        IN_A_NEW_PROCESS,
    ),
}

SPOILT_WORLDS = {
    "a suite that always fails ends the run": Row(fresh(*[SIGN] * 7, fails("a")), Spoilt(fails("a"))),
    "two hangs are enough": Row(fresh(hangs("a"), SIGN, hangs("b")), Spoilt(hangs("b"))),
    "so does a suite that can't be run": Row(fresh(*[BREAKS] * 8), Spoilt(BREAKS)),
    "a mutant after which the next run always fails ends it, though that run clears up": Row(
        [
            *fresh(SIGN, *[PASSES] * 7),
            *suspect_after(2, SIGN),
            *suspect_after(3, SIGN),
            *suspect_after(4, SIGN),
        ],
        Spoilt(SIGN),
        ALONE,
        IN_A_NEW_PROCESS,
    ),
    "a pass after the suspect clears it": Row(
        [*fresh(*ALL_PASS), *suspect_after(2, SIGN), *suspect_after(3, PASSES)],
        flaky("b", ALONE),
        ALONE,
        IN_A_NEW_PROCESS,
    ),
    "so does a failure before it": Row(
        [*fresh(*ALL_PASS), *suspect_after(2, SIGN), ("before suspect", SIGN)],
        flaky("b", ALONE),
        ALONE,
        IN_A_NEW_PROCESS,
    ),
}

TABLES = FLAKY_TESTS, OUR_SHORTCUTS, CLASHES, SPOILT_WORLDS


@pytest.mark.parametrize(
    "row", [pytest.param(row, id=name) for table in TABLES for name, row in table.items()]
)
def test_the_diagnosis_asks_for_each_probe_and_concludes(row):
    for done, (probe, _) in enumerate(row.story):
        assert diagnose(row.doubt, row.story[:done], row.health) == probe
    assert diagnose(row.doubt, row.story, row.health) == row.ending
