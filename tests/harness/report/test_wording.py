from typing import get_args

import pytest

from doubleunder.model.results import Difference, Problem, ProblemKind, Rule, Scope, Shard
from doubleunder.report import advice, html, numbers, run_wording, wording
from doubleunder.report.tally import ReportedProblem
from tests.harness.report.build import every_problem, green, mutant, results, survivor
from tests.harness.report.pages import skip

ALL_WELL = "no survivors among 5 mutants (3 caught, 1 timed out, 1 equivalent)."


@pytest.mark.parametrize(
    ("run", "sentence"),
    [
        (green(), f"The gate passed: {ALL_WELL}"),
        (green(scope=Scope(first_catch=True)), f"The gate passed: {ALL_WELL}"),
        (green(scope=Scope(("shop",))), f"The gate passed for part of the project (shop): {ALL_WELL}"),
        (
            green(scope=Scope(tuple("abcdefg"))),
            f"The gate passed for part of the project (a, b, c, d, e, 2 more): {ALL_WELL}",
        ),
        (green(survivor("a"), survivor("b")), "The gate failed: 2 mutants survived."),
        (
            every_problem(),
            "The gate failed: 1 mutant survived, 1 control was caught, 1 control was not reached, "
            "1 equivalent was caught, 1 accepted equivalent needs rechecking, 1 equivalent matches no mutant, "
            "1 mutant has no verdict.",
        ),
        (
            results(mutant("a", "error"), problems=(Problem("error", "a"),)),
            "The gate is incomplete: 1 mutant has no verdict.",
        ),
        (results(problems=(Problem("no-mutants"),)), "The gate is incomplete: there are no mutants."),
        (
            green(survivor("a"), scope=Scope(shard=Shard(1, 2))),
            "The gate has no result until the shards are merged: "
            "in this part (shard 1 of 2), 1 mutant survived.",
        ),
        (
            green(problems=(Problem("withdrawn"),)),
            "The gate has no result: a later run ended without one, so these results are withdrawn.",
        ),
    ],
)
def test_headline(run, sentence):
    assert run_wording.headline(run) == sentence


@pytest.mark.parametrize("rule", get_args(Rule))
def test_the_note_on_skipped_mutants_names_each_rule(rule):
    [note] = run_wording.notes(green(skipped=(skip("s1", rule),)))
    assert rule in note
    assert html.page(green(skipped=(skip("s1", rule),))).count(f'<th scope="row">{rule}</th>') == 1


def test_each_kind_of_problem_has_its_own_advice():
    kinds = get_args(ProblemKind)
    assert len({advice.for_problem(ReportedProblem(Problem(kind, "a"), None)) for kind in kinds}) == len(
        kinds
    )


def test_a_command_in_the_advice_can_be_pasted():
    assert "`doubleunder show 'no rest'`" in advice.for_problem(
        ReportedProblem(Problem("survivor", "no rest"), None)
    )


def test_the_share_caught_says_how_it_treats_timeouts_and_equivalents():
    assert run_wording.share_caught(green(survivor("s1"))) == (
        "The tests catch 80% of the mutants: 4 of 5, including 1 timeout, not counting 1 equivalent."
    )


def test_coverage_is_never_rounded_up_to_all():
    assert numbers.share(999, 1000) == "99% (999/1000)"
    assert numbers.share(0, 0) == "n/a"


@pytest.mark.parametrize(
    ("call", "shown"),
    [("a = A()\na.b()", "a = A(); a.b()"), ("def f():\n    pass\ng(f)", "def f():\\n    pass\\ng(f)")],
)
def test_a_witness_of_several_lines_still_says_what_it_did(call, shown):
    assert wording.difference(Difference(call, "1", "2")) == f"{shown} gives 1, but 2 with this edit."
