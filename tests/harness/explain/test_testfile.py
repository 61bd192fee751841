"""The text of written tests, and of the calls in them."""

import ast

from doubleunder.explain import testfile
from doubleunder.explain.differences import Witness, check
from doubleunder_worker.explain.protocol import HOLE, RAISED, RAISED_TYPE, RESULT, Expr, Named, mention
from doubleunder_worker.explain.values import literal


def witness(function, argument, facts):
    call = Expr("call", function, (Expr("positional", "value", (literal(argument),)),))
    key, value = next(iter(facts.items()))
    return Witness(call, HOLE, facts, frozenset(), check(key, value), "None", {})


def returning(function, argument, result):
    return witness(function, argument, {(RESULT, HOLE): result})


def text(*witnesses, earlier=""):
    return testfile.text(earlier, testfile.tests(witnesses, earlier), {"test_half": ["3f9c01ab7e"]}, {"shop"})


def test_short_cases_of_a_function_share_a_test():
    error = {RAISED_TYPE: Named("builtins:ValueError", "ValueError"), (RAISED, f"str({HOLE})"): "odd"}
    written = text(
        returning("shop:half", 4, 2), returning("shop:half", 0.2, 0.1), witness("shop:half", 1, error)
    )
    assert written.removeprefix(testfile.HEADER) == (
        "\nimport pytest\n\nfrom shop import half\n\n\n"
        "def test_half():\n"
        "    # Catches 3f9c01ab7e.\n"
        "    assert half(4) == 2\n"
        "    assert half(0.2) == pytest.approx(0.1)\n\n\n"
        "def test_half_raises():\n"
        "    with pytest.raises(ValueError) as raised:\n"
        "        half(1)\n"
        '    assert str(raised.value) == "odd"\n'
    )


def test_any_text_stays_text():
    awkward = f'"""\n\'\\ \u2028 {mention("os:system")} {HOLE} {{0}} == # (' * 4
    tree = ast.parse(text(returning("shop:echo", awkward, awkward)))
    assert [each.value for each in ast.walk(tree) if isinstance(each, ast.Constant)][1:] == [awkward] * 2


def test_new_tests_take_no_name_that_the_file_already_uses():
    earlier = text(returning("shop.old:half", 4, 2)).replace("== 2", "== 2  # checked")
    written = text(returning("shop.new:half", 6, 3), earlier=earlier)
    assert earlier.partition("def test_half")[2] in written and "\nimport shop.new\n" in written
    assert written.endswith("def test_half_2():\n    assert shop.new.half(6) == 3\n")


def test_no_name_is_imported_that_pytest_would_run():
    written = text(returning("shop:test_mode", 4, 2), returning("shop:setup_module", 4, 2))
    assert "\nimport shop\n" in written and "from shop" not in written
    assert "assert shop.test_mode(4) == 2" in written
