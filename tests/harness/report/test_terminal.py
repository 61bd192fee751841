import re
from dataclasses import replace

import pytest

from doubleunder.model.results import Exemption, Problem
from doubleunder.report import run_wording, terminal
from tests.harness.report.build import (
    DIFF,
    every_problem,
    green,
    mutant,
    never_run,
    results,
    subject,
    suite,
    survivor,
)


def test_the_summary_has_the_tables_and_the_timeouts_but_no_headline():
    text = terminal.summary(green())
    rows = [" ".join(line.split()) for line in text.splitlines()]
    assert "unit 12 99% 50% 3 1 2" in rows
    assert "shop 5 3 1 1 0 100% 1" in rows
    assert rows[:2] == ["Timeouts, which count as catches:", "shop/price.py:7 loop >= → >"]
    assert run_wording.headline(green()) not in text
    assert max(len(line) for line in text.splitlines() if not line.endswith(".")) <= 80  # a sentence may wrap


def test_a_survivor_has_its_place_its_diff_and_what_to_do():
    text = terminal.summary(results(survivor("s1")))
    assert "\nshop/price.py:7\n  Survivor  s1  >= → >\n" in text
    assert "\n    -    if total >= FREE_FROM:\n    +    if total > FREE_FROM:\n" in text
    assert "`doubleunder show s1`" in text
    assert "`doubleunder accept s1 --reason TEXT`" in text


def test_a_hand_written_survivor_cannot_be_accepted():
    text = terminal.summary(results(survivor("s1", origin="catalog", why="Fifty ships free.")))
    assert "Guards: Fifty ships free." in text
    assert "accept" not in text


def test_flaky_tests_come_before_the_problems():
    shop = subject(suites=(suite("unit", flaky=("t.py::test_dice",)),))
    text = terminal.summary(results(survivor("s1"), subjects=(shop,)))
    assert text.index("t.py::test_dice (shop, unit)") < text.index("Survivor")


def test_every_problem_is_shown():
    text = terminal.summary(every_problem())
    assert all(f"  {problem.id}" in text for problem in every_problem().problems)
    assert "shop/price.py\n  Equivalent matches no mutant  e-gone" in text


def test_a_statement_shows_its_most_telling_survivor_and_the_advice_comes_once():
    text = terminal.summary(
        results(survivor("s1"), survivor("s2", operator="condition.false"), survivor("s3", line=8))
    )
    assert "The 3 survivors are in 2 statements." in text
    assert re.findall(r"Survivor  (\w+)", text) == ["s2", "s3"]
    assert "\n  and 1 more in this statement: s1\n" in text
    assert text.count("Add a test that fails with the edit.") == 1
    assert text.endswith("The tests catch 0% of the mutants: 0 of 3.")


def test_a_function_that_no_test_runs_is_one_entry_and_the_advice_is_to_run_it():
    text = terminal.summary(results(*never_run("a", "b", "c")))
    assert "shop/price.py:6  in postage\n  No test runs this function. It has 3 survivors: a b c\n" in text
    assert "add one that does, or delete the code" in text
    assert "Survivor  " not in text


def test_the_advice_is_to_run_such_a_function_even_if_its_decorator_leads():
    body, decorator = never_run("a", "b")
    decorator = replace(decorator, operator="decorator.removal", suites=survivor("s").suites)
    text = terminal.summary(results(body, decorator))
    assert "add one that does, or delete the code" in text and "doubleunder accept" not in text


def test_show_does_not_advise_itself():
    text = terminal.mutant(survivor("s1"), {})
    assert "doubleunder explain s1" in text and "doubleunder show" not in text


def test_the_table_of_survivors_adds_up_however_it_is_cut():
    far = {"unit": "unreached", "edges": "unreached"}
    many = [
        survivor(f"s{n}", file=f"f{n % 6}.py", function=f"f{n}", **(far if n < 6 else {})) for n in range(30)
    ]
    rows = [" ".join(line.split()) for line in terminal.summary(results(*many)).split("\n\n")[1].splitlines()]
    assert rows[0] == "File and function Survivors In code that no test runs"
    assert rows[1:5] == ["f0.py 5 1", "f0 1 1", "f6 1 0", "the rest of the file 3 0"]
    assert rows[-1] == "2 other files 10 2"


def test_survivors_are_called_new_beside_known_ones():
    run = results(survivor("s1"), survivor("debt", known=True), problems=(Problem("survivor", "s1"),))
    text = terminal.summary(run)
    assert "  New survivor  s1" in text
    assert re.search("New survivors +Known survivors", text)
    assert (
        run_wording.headline(run)
        == "The gate failed: 1 new survivor. The known survivors (1) don't fail the gate."
    )


def test_show_gives_a_known_survivor_its_next_step():
    text = terminal.mutant(survivor("debt", known=True), {})
    assert "Add a test that fails with the edit" in text
    assert "`doubleunder defer debt`" in text


@pytest.mark.parametrize("has_other_problems", [False, True])
def test_it_leaves_room_in_a_hundred_lines_however_many_survive(has_other_problems):
    others = every_problem() if has_other_problems else results()
    many = [
        survivor(f"s{n}", file=f"shop/part_{n % 9}.py", function=f"f{n % 40}", line=n) for n in range(900)
    ]
    run = results(*many, *(mutant(f"t{n}", "timeout", unit="timeout") for n in range(9)))
    run = replace(run, mutants=run.mutants + others.mutants, problems=run.problems + others.problems)
    text = terminal.summary(run)
    assert len(text.splitlines()) <= 80
    shown = sum(f"  {problem.id}  " in text or f"  {problem.id}\n" in text for problem in run.problems)
    assert shown > 1
    assert f"And {len(run.problems) - shown} more" in text


def test_show_gives_each_suites_result_and_the_tests_that_reach_the_mutant():
    text = terminal.mutant(mutant("a"), {"unit": ["t::one", "t::two"], "edges": []})
    assert "+    if total > FREE_FROM:" in text
    assert text.endswith(
        "unit: caught (tests/test_price.py::test_edge)\n    assert 4 == 0\n"
        "    Reached by 2 tests:\n      t::one\n      t::two\n\n"
        "edges: missed\n\nVerdict: caught. Caught by unit."
    )


@pytest.mark.parametrize(
    ("result", "why"),
    [
        (survivor("a"), "All the tests pass"),
        (survivor("a", unit="unreached", edges="unreached"), "No test runs"),
        (survivor("a", control=True), "It is a control"),
        (survivor("a", exemption=Exemption("Unused.", True)), "has changed since. The reason was: Unused."),
        (
            mutant("a", "equivalent", unit="missed", exemption=Exemption("Unused.", False)),
            "equivalent: Unused.",
        ),
        (mutant("a", "timeout", unit="timeout"), "time limit in unit"),
        (mutant("a", "invalid"), "does not compile"),
        (mutant("a", "error", unit="error"), "could not decide"),
    ],
)
def test_show_says_why_a_mutant_has_its_verdict(result, why):
    assert why in terminal.mutant(result, {})


def test_a_diff_names_its_files_only_if_there_are_several():
    assert "+++" not in terminal.mutant(mutant("a"), {})
    assert (
        terminal.mutant(mutant("a", diff=DIFF + DIFF.replace("price", "cart")), {}).count("+++ b/shop/") == 2
    )


def test_a_crlf_diff_reads_like_any_other():
    assert terminal.mutant(mutant("a", diff=DIFF.replace("\n", "\r\n")), {}) == terminal.mutant(
        mutant("a"), {}
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\n\tb é → t.py::test", "a\n\tb é → t.py::test"),
        ("\x1b[31m\x00\r\x7f\x9b\u2028\u202e\udc80", r"\x1b[31m\x00\r\x7f\x9b\u2028\u202e\udc80"),
        ("a\n  ::error::b ##[error]", "a\n  :\\x3aerror::b ##\\x5berror]"),
    ],
    ids=["plain", "controls", "log commands"],
)
def test_printable(text, shown):
    assert terminal.printable(text) == shown
    assert terminal.printable(shown) == shown
