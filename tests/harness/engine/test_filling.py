"""The engine acts on what the judge says. A function stands in for pytest here, so no process is started."""

import contextlib
import logging
import threading
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from doubleunder import engine
from doubleunder.engine.edits import Edits
from doubleunder.engine.execute import scheduler
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.runner import SnapshotError
from doubleunder.engine.fill import checkup
from doubleunder.engine.filling import Filling
from doubleunder.engine.plan.planner import FRESH, StepSet
from doubleunder.engine.survey.coverage_map import CoverageMap
from doubleunder.errors import IncompleteError
from doubleunder.model.results import Cell
from doubleunder.project.config import Suite
from doubleunder_worker.protocol import SHUTDOWN, ChosenTests, MutantTrial, Trap, UnmutatedTrial

A, B, C = TESTS = "test.py::a", "test.py::b", "test.py::c"
STEPS = ["start", "import", *TESTS, SHUTDOWN]
TRAP = Trap("core.py", "statement")
PASSES = Outcome("passed", SHUTDOWN)


def fails(test):
    return Outcome("failed", test, "AssertionError", "assertion", fails_alike=True)


def mutant(name):
    site = SimpleNamespace(file="core.py", first=1, lines=[1])
    return SimpleNamespace(id=name, name=name, file="core.py", sites=[site], claim=None)


def suite(mutants, name="tests", *, effects=None, independent=False):
    """Return a surveyed suite whose tests b and c notice every mutant. `effects` are those of b."""
    steps = [
        SimpleNamespace(
            name=step,
            kind="test" if step in TESTS else "shutdown" if step == SHUTDOWN else "startup",
            effects=effects if effects and step == B else {},
            loaded=["core.py"] if step == "import" else [],
            seconds=0,
            random_states=(),
            obstacle=None,
            is_passed_over=False,
            running=[],
            read=[],
        )
        for step in STEPS
    ]
    baseline = SimpleNamespace(
        target=SimpleNamespace(suite=Suite("subject", name, ()), independent=independent),
        coverage_map=CoverageMap(steps, {TRAP: StepSet.of(3, 4)}, StepSet(), StepSet(), {}),
        tests=dict.fromkeys(TESTS, True),
        lines_run={"core.py": frozenset({1})},
        limits=SimpleNamespace(seconds={SHUTDOWN: 1}),
        fails_any_edit=frozenset(),
        memory=1,
    )
    footprint = SimpleNamespace(file="core.py", reach=TRAP, effect=TRAP, swap="code", shifts_lines=False)
    edits = Edits(
        dict.fromkeys(mutants, (footprint,)), lambda _: {}, lambda edited, _: f"swap of {edited.id}"
    )
    return engine.SurveyedSuite(baseline, tuple(map(mutant, mutants)), edits)


@pytest.fixture
def fill(monkeypatch):
    """Fill a matrix. `answer` is given each run, with its `mutant`, `snapshot`, `trial`, `suite` and `runner`."""

    def fill(suites, answer, *, jobs=1, **choices):
        runs = []

        class Runner:
            def __init__(self, workspace):
                self.can_reach = self.is_old = self.close = lambda *_: False

            def run(self, baseline, snapshot, trial, files=None):
                name = trial.mutant if isinstance(trial, MutantTrial) else None
                place = {"snapshot": snapshot, "suite": baseline.target.suite.name, "runner": self}
                runs.append(run := SimpleNamespace(mutant=name, trial=trial, **place))
                return answer(run)

        monkeypatch.setattr(scheduler, "Runner", Runner)
        monkeypatch.setattr(checkup, "Runner", Runner)
        log, cancelled = logging.getLogger("test"), threading.Event()
        workspace = SimpleNamespace(jobs=jobs, log=log, cancelled=cancelled, alone=contextlib.nullcontext)
        events = list(
            Filling(workspace, suites, engine.Assignment("fast", **choices)).events(suites[0].mutants)
        )
        matrix = events[-1].matrix
        results = {name: [cell.result for cell in cells.values()] for name, cells in matrix.cells.items()}
        taken_back = [event.mutant.id for event in events if isinstance(event, engine.TakenBack)]
        return SimpleNamespace(
            runs=runs, events=events, matrix=matrix, results=results, taken_back=taken_back
        )

    return fill


def test_catches_share_an_unmutated_run_by_the_same_server_with_their_swaps(fill):
    done = fill([suite("vwxyz")], lambda run: fails(C if run.mutant == "y" else B) if run.mutant else PASSES)
    assert done.results == {name: ["caught"] for name in "vwxyz"}
    first, rest = (run for run in done.runs if not run.mutant)  # the first result doesn't wait for the others
    assert (first.trial.swaps, first.trial.tests.stop_after) == (("swap of v",), 2)
    assert rest.trial == UnmutatedTrial(
        replace(first.trial.tests, stop_after=3), ("core.py",), tuple(f"swap of {name}" for name in "wxyz")
    )
    assert done.runs[-1] is rest
    assert len({(run.runner, run.snapshot) for run in done.runs}) == 1


def test_only_a_test_s_first_few_catches_are_spot_checked(fill):
    done = fill([suite("vwxyz")], lambda run: fails(B) if run.mutant else PASSES)
    assert "".join(run.mutant for run in done.runs if run.mutant) == "vvwwxxyz"


def test_a_flaky_test_s_earlier_catches_are_taken_back(fill):
    unmutated = iter([PASSES, fails(B), PASSES, fails(B)])

    def answer(run):
        if B in run.trial.forgiven:
            return fails(C) if run.mutant == "y" else PASSES
        return fails(B) if run.mutant else next(unmutated)

    done = fill([suite("xy")], answer)
    assert (done.results, done.taken_back) == ({"x": ["missed"], "y": ["caught"]}, ["x"])
    assert list(done.matrix.flaky.values()) == [(B,)]
    assert engine.FoundUnreliable(done.matrix.suites[0].suite, frozenset({B}), frozenset()) in done.events


def test_a_stored_catch_is_taken_back_too(fill):
    unmutated = iter([fails(B), PASSES, fails(B)])

    def answer(run):
        if B in run.trial.forgiven:
            return PASSES
        return fails(B) if run.mutant else next(unmutated)

    done = fill([suite("xy")], answer, recall=lambda _: engine.Stored({"x": Cell("caught", B)}))
    assert (done.results, done.taken_back) == ({"x": ["missed"], "y": ["missed"]}, ["x"])


def test_a_failure_that_never_comes_again_forgives_its_test_for_that_mutant_only(fill):
    once = iter([fails(B)])

    def answer(run):
        return next(once, PASSES) if run.mutant == "x" else fails(B) if run.mutant else PASSES

    done = fill([suite("xy")], answer)
    assert done.results == {"x": ["missed"], "y": ["caught"]}
    assert {run.mutant for run in done.runs if B in run.trial.forgiven} == {"x"}
    assert list(done.matrix.flaky.values()) == [(B,)]


@pytest.mark.parametrize("where", ["in the fork", "on the way to the snapshot"])
def test_a_test_that_fails_only_in_snapshots_sends_mutants_to_a_new_process_after_one_diagnosis(fill, where):
    def answer(run):
        if run.snapshot == FRESH:
            return fails(C) if run.mutant == "y" else PASSES
        if where == "in the fork":
            return fails(B)
        raise SnapshotError(fails(A))

    done = fill([suite("xyz")], answer)
    assert done.results == {"x": ["missed"], "y": ["caught"], "z": ["missed"]}
    assert sum(run.snapshot == FRESH and not run.mutant for run in done.runs) == 8 + 1  # and y's confirmation
    assert list(done.matrix.flaky.values()) == [()]


def test_a_mutant_that_no_attempt_can_decide_is_an_error(fill):
    done = fill([suite("x")], lambda _: Outcome("inconclusive", detail="the worker broke"))
    assert done.matrix.cells == {"x": {"tests": Cell("error", detail="the worker broke")}}
    assert [run.snapshot for run in done.runs] == [3, 1, FRESH, FRESH, FRESH, FRESH]


def test_an_independent_test_that_needs_another_costs_the_other_catches_nothing(fill):
    def answer(run):
        is_chosen = isinstance(run.trial.tests, ChosenTests)
        if run.mutant in ("x", "z"):
            return fails(C)
        return fails(B) if is_chosen and B in run.trial.tests.names else PASSES

    done = fill([suite("xyz", independent=True)], answer)
    assert done.results == {"x": ["caught"], "y": ["missed"], "z": ["caught"]}
    in_order = {run.mutant for run in done.runs if not isinstance(run.trial.tests, ChosenTests)}
    assert in_order == {"y", None}


@pytest.mark.parametrize("effect", ["shares", "lasting"], ids=["taking turns", "side by side"])
def test_a_survivor_that_spoils_the_world_ends_the_run_and_is_named(fill, effect):
    left_behind = []

    def answer(run):
        outcome = fails(B) if left_behind else PASSES
        if run.mutant == "y":
            left_behind.append("a row")
        return outcome

    with pytest.raises(
        IncompleteError, match=r"now fails on the unmutated code(.|\n)*suspect is:\n  y  core.py:1"
    ):
        fill([suite("xy", effects={effect: "writes to a database"})], answer)


def test_after_a_clash_whatever_dealt_with_the_outside_world_is_decided_again(fill):
    clash = iter([fails(B)])  # it hits the run that checks the world after the mutants
    done = fill(
        [suite("xy", effects={"lasting": "writes to a database"})],
        lambda run: PASSES if run.mutant else next(clash, PASSES),
        jobs=2,
    )
    assert (done.results, sorted(done.taken_back)) == ({"x": ["missed"], "y": ["missed"]}, ["x", "y"])
    assert [run.mutant for run in done.runs[-4:]] == ["x", None, "y", None]


def test_a_spare_worker_takes_the_place_of_a_blocked_one(fill):
    other_has_run = threading.Event()

    def answer(run):
        if run.mutant == "x":
            run.runner.on_blocked()
            assert other_has_run.wait(60)
        other_has_run.set()
        return PASSES

    assert fill([suite("xy")], answer).results == {"x": ["missed"], "y": ["missed"]}


def test_with_first_catch_a_later_suite_meets_only_the_survivors(fill):
    suites = [suite("xy", "first"), suite("xy", "second")]
    done = fill(suites, lambda run: fails(B) if run.mutant == "x" else PASSES, first_catch=True)
    assert done.results == {"x": ["caught", "not-run"], "y": ["missed", "missed"]}
    assert [run.mutant for run in done.runs if run.suite == "second"] == ["y"]


def test_urgent_mutants_go_first_and_stored_or_unchosen_ones_never_run(fill):
    done = fill(
        [suite("vwxyz")],
        lambda _: PASSES,
        urgent={"z"},
        choose=lambda surveyed: surveyed.mutants[1:],
        recall=lambda _: engine.Stored({"w": Cell("caught", B)}),
    )
    assert [run.mutant for run in done.runs] == ["z", "x", "y"]
    assert done.results == {"v": [], "w": ["caught"], "x": ["missed"], "y": ["missed"], "z": ["missed"]}
    kinds = Counter(type(event) for event in done.events)
    assert (done.events[0].to_run, kinds[engine.Decided]) == (3, 3)
