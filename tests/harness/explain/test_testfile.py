"""Witnesses are written as plain tests, which read well and are valid in any supported Python."""

import ast
import datetime
import sys
import warnings

import pytest

from doubleunder.explain import testfile
from doubleunder.explain.testcases import as_tests
from doubleunder.explain.witness import Witness, check_for
from doubleunder.model.results import Difference
from doubleunder_worker.explain.expressions import Expr, argument
from doubleunder_worker.explain.mentions import mention
from doubleunder_worker.explain.protocol import (
    HOLE,
    IS_COPIED,
    RAISED,
    RAISED_TYPE,
    RESULT,
    WARNING_COUNT,
    NamedValue,
)
from doubleunder_worker.explain.values import ValueEncoder


def witness(function, value, facts):
    """Make a witness that checks the first of the facts."""
    call = Expr("call", function, (argument("positional", "value", ValueEncoder().encode(value)),))
    key, expected = next(iter(facts.items()))
    return Witness(call, HOLE, facts, check_for(key, expected), Difference("", "", ""))


def returning(function, value, result):
    return witness(function, value, {(RESULT, HOLE): result})


def text(*witnesses, earlier="", standard_modules=sys.stdlib_module_names):
    file = testfile.FileOfTests(earlier, standard_modules, {"shop"})
    return file.with_tests(as_tests(witnesses, file.function_names()), {"test_half": ["3f9c01ab7e"]})


def test_short_cases_of_a_function_share_a_test():
    error = {RAISED_TYPE: NamedValue("builtins:ValueError", "ValueError"), (RAISED, f"str({HOLE})"): "odd"}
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


def test_a_copy_is_told_from_its_original():
    written = text(witness("shop:copied", [1], {("value", IS_COPIED): True}))
    assert written.endswith("    value = [1]\n    result = copied(value)\n    assert result is not value\n")


def test_any_text_stays_text():
    awkward = f'"""\n\'\\ \u2028 {mention("os:system")} {HOLE} {{0}} == # (' * 4
    tree = ast.parse(text(returning("shop:echo", awkward, awkward)))
    assert [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)][1:] == [awkward] * 2


def test_new_tests_take_no_name_that_the_file_already_uses():
    earlier = text(returning("shop.old:half", 4, 2)).replace("== 2", "== 2  # checked")
    written = text(returning("shop.new:half", 6, 3), earlier=earlier)
    assert earlier.partition("def test_half")[2] in written and "\nimport shop.new\n" in written
    assert written.endswith("def test_half_2():\n    assert shop.new.half(6) == 3\n")


def test_no_name_is_imported_that_pytest_would_run():
    written = text(returning("shop:test_mode", 4, 2), returning("shop:setup_module", 4, 2))
    assert "\nimport shop\n" in written and "from shop" not in written
    assert "assert shop.test_mode(4) == 2" in written


def test_imports_are_grouped_by_the_standard_library_of_the_tests_python():
    witnesses = returning("tomllib:loads", "", {}), returning("uuid:UUID", "", 1)
    assert "from tomllib import loads\nfrom uuid import UUID\n" in text(*witnesses)
    assert "from uuid import UUID\n\nfrom tomllib import loads\n" in text(
        *witnesses, standard_modules={"uuid"}
    )


def test_utc_is_written_as_python_3_10_has_it():
    written = text(returning("shop:hour", datetime.time(9, 30, tzinfo=datetime.UTC), 9))
    assert "assert hour(time(9, 30, tzinfo=timezone.utc)) == 9" in written


def test_a_call_that_must_not_warn_fails_its_test_if_it_does():
    written = text(witness("warnings:warn", "old", {WARNING_COUNT: 0}))
    assert "action=" not in written  # Python 3.10 lacks that
    namespace = {}
    exec(written, namespace)
    with warnings.catch_warnings(action="ignore"), pytest.raises(UserWarning, match="old"):
        namespace["test_warn_warnings"]()
