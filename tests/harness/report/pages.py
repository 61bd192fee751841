"""Results that only the page's tests need."""

from dataclasses import replace

from doubleunder.model.results import Cell, Difference, Exemption, Explanation, Problem, Skipped
from tests.harness.report.build import (
    DIFF,
    FILE,
    SOURCE,
    awkward,
    green,
    mutant,
    results,
    subject,
    suite,
    survivor,
)

TAX = "shop/tax.py"
UNREACHED = {"unit": "unreached", "edges": "unreached"}


def caught_by(id, how, **changes):
    return mutant(
        id, suites={"unit": Cell("caught", "test_edge", "boom", how), "edges": Cell("missed")}, **changes
    )


def skip(id, rule, **changes):
    fields = {"name": '"Prices." → "XXPrices.XX"', "subject": "shop", "file": FILE, "line": 1}
    return Skipped(id=id, rule=rule, **fields | changes)


def old_project():
    """Two subjects with debt, skipped mutants, two sets of operators, and four open survivors."""
    seen = Difference("postage(50)", "0", "4", "tests/test_price.py::test_runs")
    witness = Difference("postage(total=50)", "0", "4")
    explained = Explanation("unchecked", seen, witness, inputs=7)
    tax = {"file": TAX, "subject": "tax"}
    open_survivors = (
        survivor("top", line=3, end_line=3, column=13, end_column=15),
        survivor("vat-1", function="vat", explanation=explained, **tax),
        survivor("vat-2", function="vat", operator_set="structure", **UNREACHED, **tax),
        survivor("rate", function="vat_rate", line=8, end_line=8, column=16, end_column=17, **tax),
    )
    return green(
        *open_survivors,
        survivor("debt", known=True, function="postage", line=9, end_line=9, column=12, end_column=13),
        survivor("before", inherited=True, line=8, end_line=8, column=16, end_column=17),
        caught_by("asserts", "assertion", operator_set="mutmut", **tax),
        caught_by("raises", "exception", operator_set="structure", **tax),
        caught_by("raises-too", "exception", operator_set="structure", **tax),
        problems=tuple(Problem("survivor", mutant.id) for mutant in open_survivors),
        subjects=(subject(), subject("tax", suites=(suite("unit", deselected=3), suite("edges")))),
        skipped=(
            skip("s1", "wording", function="postage", diff=DIFF),
            skip("s2", "wording"),
            skip("s3", "typing", subject="tax", file="t.py"),
        ),
        sources={FILE: SOURCE, TAX: SOURCE},
        project="corner-shop",
    )


def many_suites(count):
    names = [f"suite_{n}" for n in range(count)]
    cells = {name: Cell("caught") for name in names}
    return results(mutant("wide", suites=cells), subjects=(subject(suites=tuple(map(suite, names))),))


def awkward_everywhere(text):
    """`text` also in the project's name, functions, skipped mutants and explanations."""
    run = awkward(text)
    difference = Difference(text, text, text, text)
    lives, same, *rest = (replace(mutant, function=text) for mutant in run.mutants)
    mutants = (
        replace(lives, explanation=Explanation("unchecked", difference, difference)),
        replace(
            same, exemption=Exemption(text, False), explanation=Explanation("unreached", unexplored=text)
        ),
        *rest,
    )
    skipped = (Skipped(f"{text}3", text, text, text, 1, "typing", text, text),)
    return replace(run, mutants=mutants, skipped=skipped, project=text)
