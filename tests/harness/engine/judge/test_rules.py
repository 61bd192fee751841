"""When a failure is a catch.

Each row is a story: what the judge must ask for, each with how that run ends, and then how it must close the case.
"""

from dataclasses import FrozenInstanceError, dataclass, fields, is_dataclass, replace
from types import UnionType
from typing import get_origin

import pytest

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.judge import actions, diagnosis, health
from doubleunder.engine.judge import case as case_module
from doubleunder.engine.judge.actions import (
    Action,
    Confirm,
    Diagnose,
    FallBack,
    Repeat,
    Setback,
    Settle,
    ShowSteady,
    StartOver,
    TryMutant,
    TryUnmutatedAlone,
)
from doubleunder.engine.judge.case import Case, Doubt, Finding
from doubleunder.engine.judge.health import Health
from doubleunder.engine.judge.rules import next_action
from doubleunder.engine.plan.planner import LAST_RESORT, Attempt
from doubleunder.model.results import Cell
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, UnmutatedTrial
from tests.harness.engine.judge.session import BREAKS, PASSES, dies, fails, finding, hangs, steps, suite

IN_ORDER = Case(Attempt(2), is_reached=True)
CHOSEN = Case(Attempt(2, tests=steps("abc")), is_reached=True)
GUESS = Case(Attempt(1, tests=steps("abc"), is_guess=True), is_reached=True)
SCOUT = Case(Attempt(2, tests=steps("abc"), is_scout=True), is_reached=True)
PLAIN = Case(LAST_RESORT, is_reached=True)
SPOT_CHECKED = replace(IN_ORDER, is_spot_checked=True)

DRAWS = Outcome("passed", SHUTDOWN, drew=True)
CONFIRMED = ("confirm", PASSES)
MISSED = Cell("missed")
HEALTHY = suite()


@dataclass
class Row:
    story: list
    ending: object  # a cell, or the action that closes the case
    health: Health = HEALTHY
    case: Case = IN_ORDER
    rearranged: bool = False  # whether the first trial's tests ran out of their order


def caught(step, how="assertion"):
    return Cell("caught", step, "AssertionError", how)


def falls_back(reason, culprit=None):
    return FallBack(Setback(culprit, reason))


def doubt(sign):
    return Doubt(sign, UnmutatedTrial(), 2)


def in_words(action):
    match action:
        case TryMutant():
            return "try"
        case Repeat("apart", Finding(), only):
            return f"apart {only}"
        case Repeat(purpose, repeated, None):
            return f"{purpose} {repeated.outcome.step}"
        case Repeat(purpose, Finding(), only):
            return f"{purpose} {only}"
        case TryUnmutatedAlone(test):
            return f"unmutated {test}"
        case StartOver(None):
            return "start over"
        case ShowSteady(unsteady):
            return f"steady {unsteady.outcome.step}"
        case StartOver(unsteady):
            return f"start over without {unsteady}"
        case Confirm(Finding(), True):
            return "confirm"
        case Confirm(Finding(), False):
            return "confirm now"


def after(row, case, action, outcome):
    """Return the case once an action has been applied, and its run has ended like this."""
    match action:
        case TryMutant():
            return replace(case, findings=(*case.findings, finding(outcome, rearranged=row.rearranged)))
        case Repeat(purpose):
            return replace(case, findings=(*case.findings, finding(outcome, purpose)))
        case StartOver():
            return replace(row.case, restarts=case.restarts + 1)
        case TryUnmutatedAlone():
            return replace(case, passes_alone=outcome.kind == "passed")
        case _ if outcome.kind != "passed":
            return replace(case, doubt=doubt(outcome))
        case ShowSteady():
            return replace(case, steady_passes=case.steady_passes + 1)
        case Confirm():
            return replace(case, is_confirmed=True)


ORDINARY = {
    "a pass is a miss": Row([("try", PASSES)], MISSED),
    "a pass that never ran the code is unreached": Row(
        [("try", PASSES)], Cell("unreached"), case=replace(IN_ORDER, is_reached=False)
    ),
    "a failure counts once an unmutated run has passed": Row([("try", fails("b")), CONFIRMED], caught("b")),
    "a hang is a timeout": Row([("try", hangs("b")), CONFIRMED], Cell("timeout", "b", "it was blocked")),
    "a failed import needs no repeat": Row(
        [("try", fails(STARTUP, how="import", fails_alike=False)), CONFIRMED], caught(STARTUP, "import")
    ),
    "nor does a failed shutdown": Row(
        [("try", fails(SHUTDOWN, fails_alike=False)), CONFIRMED], caught(SHUTDOWN)
    ),
    "a trial that says nothing falls back": Row([("try", BREAKS)], falls_back("the worker broke")),
    "the last resort is made a fourth time": Row(
        [("try", BREAKS)], falls_back("the worker broke"), case=replace(PLAIN, strikes=2)
    ),
    "and then the cell is an error": Row(
        [("try", BREAKS)],
        Settle(Cell("error", detail="the worker broke"), None),
        case=replace(PLAIN, strikes=3),
    ),
    "only the last resort ends in an error": Row(
        [("try", BREAKS)], falls_back("the worker broke"), case=replace(IN_ORDER, strikes=3)
    ),
}

UNSURE = fails("b", fails_alike=False)
TWO_REPEATS = [("repeat b", fails("b"))] * 2
REPEATS = {
    "a test that fails otherwise when run again gets two more trials": Row(
        [("try", UNSURE), *TWO_REPEATS, CONFIRMED], caught("b")
    ),
    "or one, if they take over five seconds": Row(
        [("try", replace(UNSURE, seconds=5.1)), ("repeat b", fails("b")), CONFIRMED], caught("b")
    ),
    "five seconds is not slow": Row(
        [("try", replace(UNSURE, seconds=5)), *TWO_REPEATS, CONFIRMED], caught("b")
    ),
    "a failure after unseeded random numbers gets two more": Row(
        [("try", fails("b")), *TWO_REPEATS, CONFIRMED], caught("b"), suite(drawing="a")
    ),
    "random numbers in a later test don't matter": Row(
        [("try", fails("b")), CONFIRMED], caught("b"), suite(drawing="c")
    ),
    "a crash is always repeated": Row(
        [("try", dies("b")), ("repeat b", dies("b")), CONFIRMED], Cell("caught", "b", "it exited", "crash")
    ),
    "so is a failure in a test that starts a child": Row(
        [("try", fails("b")), ("repeat b", fails("b")), CONFIRMED], caught("b"), suite(unseen="b")
    ),
    "but not one after such a test": Row([("try", fails("b")), CONFIRMED], caught("b"), suite(unseen="a")),
    "a spot check repeats a failure once": Row(
        [("try", fails("b")), ("repeat b", fails("b")), CONFIRMED], caught("b"), case=SPOT_CHECKED
    ),
    "and a failed import": Row(
        [("try", fails(STARTUP)), (f"repeat {STARTUP}", fails(STARTUP)), CONFIRMED],
        caught(STARTUP),
        case=SPOT_CHECKED,
    ),
    "another case of the same test is the same failure": Row(
        [("try", fails("b[1]")), ("repeat b[1]", fails("b[2]")), CONFIRMED], caught("b[1]"), case=SPOT_CHECKED
    ),
}

DISAGREES = [("try", UNSURE), ("repeat b", PASSES)]
STEADY = [("steady b", PASSES)] * 30
TWO_MORE_FAILURES = [("tiebreak b", fails("b"))] * 2
DIES_ONCE = [("try", dies("b")), ("repeat b", PASSES), ("start over", None)]
DISAGREEMENTS = {
    "a test that is steady without the mutant, and fails three times with it, catches it": Row(
        [*DISAGREES, *STEADY, *TWO_MORE_FAILURES, CONFIRMED], caught("b")
    ),
    "it has sixteen trials to do so": Row(
        [*DISAGREES, *STEADY, *[("tiebreak b", PASSES)] * 14, *TWO_MORE_FAILURES, CONFIRMED], caught("b")
    ),
    "a failure that comes back only once is no catch": Row(
        [
            *DISAGREES,
            *STEADY,
            ("tiebreak b", fails("b")),
            *[("tiebreak b", fails("c"))] * 15,
            ("start over without b", None),
            ("try", PASSES),
        ],
        MISSED,
    ),
    "the second repeat can disagree too": Row(
        [("try", UNSURE), ("repeat b", fails("b")), ("repeat b", PASSES), ("steady b", fails("b"))],
        Diagnose(doubt(fails("b"))),
    ),
    "of two tests that fail, the earlier one is in question": Row(
        [("try", fails("c")), ("repeat c", fails("b")), *STEADY, *TWO_MORE_FAILURES, CONFIRMED],
        caught("b"),
        case=SPOT_CHECKED,
    ),
    "whichever trial it failed in": Row(
        [("try", UNSURE), ("repeat b", fails("c")), *STEADY, *TWO_MORE_FAILURES, CONFIRMED], caught("b")
    ),
    "a pass is never the one in question": Row(
        [("try", UNSURE), ("repeat b", Outcome("passed", "a")), *STEADY, *TWO_MORE_FAILURES, CONFIRMED],
        caught("b"),
    ),
    "a pass that ends at the same test is not the same failure": Row(
        [("try", UNSURE), ("repeat b", Outcome("passed", "b")), ("steady b", BREAKS)],
        falls_back("the worker broke"),
    ),
    "where the map can't say which failed earlier, the first stays in question": Row(
        [("try", fails("new")), ("repeat new", fails(SHUTDOWN)), ("steady new", BREAKS)],
        falls_back("the worker broke"),
        case=SPOT_CHECKED,
    ),
    "a process that dies only once is no catch": Row([*DIES_ONCE, ("try", PASSES)], MISSED),
    "a repeat that says nothing starts over": Row(
        [("try", UNSURE), ("repeat b", BREAKS), ("start over", None), ("try", PASSES)], MISSED
    ),
    "trials that never agree decide nothing": Row(
        DIES_ONCE * 5, falls_back("the suite gives a different result each time")
    ),
}

LUCKY = ("luck " + SHUTDOWN, DRAWS)
LUCK = {
    "a mutant that brings in random numbers must pass sixteen times": Row(
        [("try", DRAWS), *[LUCKY] * 15], MISSED
    ),
    "a failure among those is judged like any other": Row(
        [("try", DRAWS), LUCKY, ("luck " + SHUTDOWN, UNSURE), *TWO_REPEATS, CONFIRMED], caught("b")
    ),
    "a trial among those that says nothing falls back": Row(
        [("try", DRAWS), ("luck " + SHUTDOWN, BREAKS)], falls_back("the worker broke")
    ),
    "a suite that uses random numbers anyway passes once": Row([("try", DRAWS)], MISSED, suite(seeded="b")),
    "a failure after such numbers is not luck": Row([("try", fails("b", drew=True)), CONFIRMED], caught("b")),
}

UNCOLLECTED = fails(STARTUP, how="import", collector="test_file.py")
INDEPENDENT_TESTS = {
    "chosen tests that pass are a miss": Row([("try", PASSES)], MISSED, case=CHOSEN, rearranged=True),
    "a guess that passes decides nothing": Row([("try", PASSES)], FallBack(None), case=GUESS),
    "a scout that passes decides nothing": Row([("try", PASSES)], FallBack(None), case=SCOUT),
    "nor does one that fails": Row([("try", fails("b"))], FallBack(None), case=SCOUT),
    "a guess can catch": Row([("try", fails("b")), CONFIRMED], caught("b"), case=GUESS),
    "a rearranged test must also fail alone, and that trial is the one that counts": Row(
        [("try", fails("b")), ("alone b", fails("b", how="exception")), CONFIRMED],
        caught("b", "exception"),
        case=CHOSEN,
        rearranged=True,
    ),
    "one that passes alone is no catch": Row(
        [("try", fails("b")), ("alone b", PASSES)],
        falls_back("b fails only when the tests are rearranged"),
        case=CHOSEN,
        rearranged=True,
    ),
    "nor is a case that the mutant added, if it passes alone": Row(
        [("try", fails("b[new]")), ("alone b[new]", PASSES)],
        falls_back("b[new] fails only when the tests are rearranged"),
        case=CHOSEN,
    ),
    "in order, such a case catches": Row([("try", fails("b[new]")), CONFIRMED], caught("b[new]")),
    "a file that can't be collected is tried alone": Row(
        [("try", UNCOLLECTED), ("alone test_file.py", UNCOLLECTED), CONFIRMED],
        caught(STARTUP, "import"),
        case=CHOSEN,
        rearranged=True,
    ),
    "unless nothing was rearranged": Row(
        [("try", UNCOLLECTED), CONFIRMED], caught(STARTUP, "import"), case=CHOSEN
    ),
    "a failed shutdown needs a whole session": Row(
        [("try", fails(SHUTDOWN))],
        falls_back(f"{SHUTDOWN} fails only when the tests are rearranged"),
        case=CHOSEN,
    ),
    "a test that needs another can't catch among chosen tests": Row(
        [("try", fails("b"))],
        falls_back("needs another test", "b"),
        suite(misleading={"b": "needs another test"}),
        CHOSEN,
    ),
    "but it can in order": Row(
        [("try", fails("b")), CONFIRMED], caught("b"), suite(misleading={"b": "needs another test"})
    ),
}

FAILS_IN_A_FORK = suite(misleading={"a": "fails in a fork"})
UNMUTATED_FAILURES = {
    "a failure that also happens without the mutant is no catch": Row(
        [("try", fails("b")), ("confirm", fails("b"))], Diagnose(doubt(fails("b")))
    ),
    "nor is it if another test fails without it": Row(
        [("try", fails("b")), ("confirm", hangs("a"))], Diagnose(doubt(hangs("a")))
    ),
    "an unmutated run that says nothing confirms nothing": Row(
        [("try", fails("b")), ("confirm", BREAKS)], falls_back("the worker broke")
    ),
    "a test that is known to fail in a fork needs no new diagnosis": Row(
        [("try", fails("b")), ("confirm", fails("a"))], falls_back("fails in a fork", "a"), FAILS_IN_A_FORK
    ),
    "unless it fails in a new process too": Row(
        [("try", fails("b")), ("confirm", fails("a"))], Diagnose(doubt(fails("a"))), FAILS_IN_A_FORK, PLAIN
    ),
    "a server that fails on its way to the snapshot is diagnosed": Row(
        [], Diagnose(doubt(fails("a"))), case=replace(IN_ORDER, doubt=doubt(fails("a")))
    ),
}

REPEATED = [("try", fails("b")), ("repeat b", fails("b"))]
CONFIRMED_NOW = ("confirm now", PASSES)
OUTSIDE_WORLD = {
    "a test that deals with it is repeated, and confirmed before any other mutant runs": Row(
        [*REPEATED, CONFIRMED_NOW], caught("b"), suite(external="b")
    ),
    "a later test's catch can wait": Row([*REPEATED, CONFIRMED], caught("b"), suite(external="a")),
    "except where runs take turns": Row(
        [*REPEATED, CONFIRMED_NOW], caught("b"), suite(external="a", one_worker=True)
    ),
    "an earlier test's catch is ordinary": Row(
        [("try", fails("b")), CONFIRMED], caught("b"), suite(external="c", one_worker=True)
    ),
    "where runs take turns, a pass is confirmed too": Row(
        [("try", PASSES), CONFIRMED_NOW], MISSED, suite(external="b", has_clashed=True)
    ),
    "so a survivor that spoils the world is found out": Row(
        [("try", PASSES), ("confirm now", fails("b"))],
        Diagnose(doubt(fails("b"))),
        suite(external="b", one_worker=True),
    ),
    "a pass that stayed in its copy is not": Row([("try", PASSES)], MISSED, suite(has_clashed=True)),
    "nor is a pass beside other workers": Row([("try", PASSES)], MISSED, suite(external="b")),
    "trials that disagree beside other workers may have met them": Row(
        DISAGREES, Diagnose(finding(UNSURE)), suite(external="a")
    ),
    "with one job they can't have": Row(
        [*DISAGREES, *STEADY, *TWO_MORE_FAILURES, CONFIRMED],
        caught("b"),
        suite(external="a", is_parallel=False),
    ),
    "nor where runs take turns": Row(
        [*DISAGREES, *STEADY, *TWO_MORE_FAILURES, CONFIRMED_NOW],
        caught("b"),
        suite(external="a", one_worker=True),
    ),
}

LONG = fails("b", seconds=0.21)
PASSES_ALONE = ("unmutated b", PASSES)
APART = ("apart b", fails("b"))
LONG_TRIALS = {
    "a test that fails alone with the mutant, and only with it, owes nothing to earlier random numbers": Row(
        [("try", LONG), PASSES_ALONE, APART, APART, CONFIRMED], caught("b"), suite(drawing="a")
    ),
    "nor to what an earlier test met outside": Row(
        [("try", LONG), PASSES_ALONE, APART, CONFIRMED], caught("b"), suite(external="a")
    ),
    "a test that needs an earlier one has the whole trial repeated": Row(
        [("try", LONG), ("unmutated b", fails("b")), *TWO_REPEATS, CONFIRMED], caught("b"), suite(drawing="a")
    ),
    "so has one that passes alone with the mutant": Row(
        [("try", LONG), PASSES_ALONE, APART, ("apart b", PASSES), *TWO_REPEATS, CONFIRMED],
        caught("b"),
        suite(drawing="a"),
    ),
    "and one that itself deals with the outside world": Row(
        [("try", LONG), ("repeat b", fails("b")), CONFIRMED_NOW], caught("b"), suite(external="b")
    ),
    "and one that failed otherwise when it was run again at once": Row(
        [("try", replace(LONG, fails_alike=False)), *TWO_REPEATS, CONFIRMED], caught("b")
    ),
    "a failed shutdown after random numbers is repeated": Row(
        [("try", fails(SHUTDOWN, fails_alike=False)), (f"repeat {SHUTDOWN}", fails(SHUTDOWN)), CONFIRMED],
        caught(SHUTDOWN),
        suite(drawing="a"),
    ),
    "a spot check is of the whole trial": Row(
        [("try", LONG), ("repeat b", fails("b")), CONFIRMED], caught("b"), case=SPOT_CHECKED
    ),
    "a fifth of a second is not long": Row(
        [("try", fails("b", seconds=0.2)), *TWO_REPEATS, CONFIRMED], caught("b"), suite(drawing="a")
    ),
    "a failure that chance can't explain is not repeated at all": Row(
        [("try", LONG), CONFIRMED], caught("b")
    ),
    "nor is a hang after another test's luck": Row(
        [("try", hangs("b")), CONFIRMED],
        Cell("timeout", "b", "it was blocked"),
        suite(drawing="a", external="a", unseen="a"),
    ),
    **{
        f"a hang in a test that is {trait} is repeated": Row(
            [
                ("try", hangs("b")),
                ("repeat b", hangs("b")),
                CONFIRMED_NOW if trait == "external" else CONFIRMED,
            ],
            Cell("timeout", "b", "it was blocked"),
            suite(**{trait: "b"}),
        )
        for trait in ("drawing", "external", "unseen")
    },
    "and only once, if it is all of those": Row(
        [("try", hangs("b")), ("repeat b", hangs("b")), CONFIRMED_NOW],
        Cell("timeout", "b", "it was blocked"),
        suite(drawing="b", external="b", unseen="b"),
    ),
}

DATABASE = suite(services="b")
BORROWING = Case(Attempt(2, is_guess=True, borrows=True), is_reached=True)
CUT_OFF = falls_back("a trial was cut off while it used a shared database connection")
OWN_SERVICES = {
    "a failing test is at once shown to pass without the mutant": Row(
        [("try", fails("b")), PASSES_ALONE, CONFIRMED], caught("b"), DATABASE, BORROWING
    ),
    "if it doesn't, no other mutant may run before it is confirmed": Row(
        [("try", fails("b")), ("unmutated b", fails("b")), CONFIRMED_NOW], caught("b"), DATABASE, BORROWING
    ),
    "a failure before the database is used needs no such run": Row(
        [("try", fails("a")), CONFIRMED], caught("a"), DATABASE
    ),
    "the shutdown can't be run alone": Row([("try", fails(SHUTDOWN)), CONFIRMED], caught(SHUTDOWN), DATABASE),
    "a spoilt database needs no diagnosis, but a database of the mutant's own": Row(
        [("try", fails("b")), PASSES_ALONE, ("confirm", fails("a"))],
        falls_back("fails in a database that earlier trials have used", "a"),
        DATABASE,
        BORROWING,
    ),
    "any other guess may hang": Row(
        [("try", hangs("b")), CONFIRMED], Cell("timeout", "b", "it was blocked"), case=GUESS
    ),
    "and has its tie broken": Row(
        [*DISAGREES, *STEADY, *TWO_MORE_FAILURES, CONFIRMED], caught("b"), case=GUESS
    ),
    "an unmutated failure after any other guess does need a diagnosis": Row(
        [("try", fails("b")), ("confirm", fails("b"))], Diagnose(doubt(fails("b"))), case=GUESS
    ),
    "trials that disagree there need a database of their own too": Row(
        DISAGREES,
        falls_back("fails only sometimes in a database that trials share", "b"),
        DATABASE,
        BORROWING,
    ),
    "a death may leave the connection in mid-query": Row([("try", dies("b"))], CUT_OFF, DATABASE, BORROWING),
    "so may a hang": Row([("try", hangs("b"))], CUT_OFF, DATABASE, BORROWING),
    "a pass in a borrowed database decides nothing": Row(
        [("try", PASSES)], FallBack(None), DATABASE, BORROWING
    ),
    "a pass in its own is followed by an unmutated run": Row([("try", PASSES), CONFIRMED], MISSED, DATABASE),
}

TABLES = (
    LONG_TRIALS,
    OWN_SERVICES,
    ORDINARY,
    REPEATS,
    DISAGREEMENTS,
    LUCK,
    INDEPENDENT_TESTS,
    UNMUTATED_FAILURES,
    OUTSIDE_WORLD,
)


@pytest.mark.parametrize(
    "row", [pytest.param(row, id=name) for table in TABLES for name, row in table.items()]
)
def test_the_judge_asks_for_each_run_and_closes_the_case(row):
    case, confirmed = row.case, None
    for expected, outcome in row.story:
        action = next_action(case, row.health)
        assert isinstance(action, Action)
        assert in_words(action) == expected
        confirmed = action.finding if isinstance(action, Confirm) else confirmed
        case = after(row, case, action, outcome)
    if isinstance(row.ending, Cell):  # it rests on the finding that was confirmed, or else on the pass
        assert next_action(case, row.health) == Settle(row.ending, confirmed or case.findings[0])
    else:
        assert next_action(case, row.health) == row.ending


def test_a_new_case_gets_the_last_resort_four_times():
    case = replace(PLAIN, findings=(finding(BREAKS),))
    endings = [next_action(replace(case, strikes=case.strikes + strikes), HEALTHY) for strikes in range(4)]
    assert [type(ending) for ending in endings] == [FallBack, FallBack, FallBack, Settle]


MODULES = actions, case_module, diagnosis, health
DATA = {value for module in MODULES for value in vars(module).values() if is_dataclass(value)}


def test_nothing_that_the_judge_takes_or_gives_can_be_changed():
    for kind in DATA:
        value = kind(*[None for _ in fields(kind)])
        with pytest.raises(FrozenInstanceError):
            value.anything = 1


def test_a_new_case_and_a_new_suite_s_health_start_with_values_of_the_declared_types():
    for value in (IN_ORDER, HEALTHY):
        for field in fields(value):
            declared = (
                field.type if isinstance(field.type, UnionType) else get_origin(field.type) or field.type
            )
            assert isinstance(getattr(value, field.name), declared), field.name
