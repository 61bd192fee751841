"""Ids and fingerprints. Users store them, so the pinned values must hold in every release.

Each pin follows from the recipe alone: `printf '%s\\0' PART... | sha256sum | cut -c1-10`.
"""

import ast
import hashlib
from unittest import mock

from doubleunder.model.ids import catalog_id, digest, generated_id, heading, shape

RETURN = "Return(value BinOp(left Name(id 'a')(ctx Load))(op Add)(right Constant(value 1)))"


def statement(code):
    return ast.parse(code).body[0]


def test_a_hand_written_mutants_id_is_pinned():
    assert catalog_id("no knees rest") == "1349f58f47"  # catalog, the name
    assert catalog_id("café → tea") == "de1810f519"


def test_a_generated_mutants_id_is_pinned():
    place = "src/shop.py", "Cart.total", heading(statement("return a + 1"))
    assert generated_id(*place, "a + 1", "a - 1", 0) == "ad5f0c12c9"  # the place, a+1, a-1, 0
    assert generated_id(*place, "a + 1", "a - 1", 1) == "06a01ed3e1"


def test_a_path_that_is_not_utf8_has_a_digest():
    assert digest("caf\udce9.py") == "c8e4bfb703"  # the lone surrogate as ED B3 A9


def test_the_shape_of_code_is_pinned():
    # From 3.12 a function also has an empty `type_params`.
    function = f"FunctionDef(name 'f')(args arguments(args arg(arg 'a')))(body {RETURN})"
    assert shape(statement("def f(a): return a + 1")) == function
    values = "Constant(value '\\xe9'),Constant(value ''),Constant(value 0),Constant"
    assert shape(statement("['é', '', 0, None]").value) == f"List(elts {values})(ctx Load)"


def test_an_f_string_has_one_shape_however_this_version_parses_it():
    field = "FormattedValue(value Name(id 'x')(ctx Load))(conversion -1)"
    parsed = statement("u'a' f'{x}' 'b'").value
    assert shape(parsed) == f"JoinedStr(values Constant(value 'a'),{field},Constant(value 'b'))"
    padded = ast.JoinedStr([*parsed.values, ast.Constant("")])  # as 3.12.1 ends a nested format
    assert shape(padded) == shape(parsed)


def test_an_import_has_one_shape_whether_or_not_this_version_has_lazy_ones():
    def as_in_python_3_15(is_lazy):
        node = type("Import", (ast.AST,), {"_fields": ("names", "is_lazy")})
        return node(statement("import os").names, is_lazy)

    assert shape(as_in_python_3_15(0)) == shape(statement("import os")) == "Import(names alias(name 'os'))"
    assert shape(as_in_python_3_15(1)) == "Import(names alias(name 'os'))(is_lazy 1)"


def test_position_layout_comments_and_docstrings_are_no_part_of_a_shape():
    plain = statement("def f(a): return g(a, 'x', 16)")
    dressed = statement('\n\ndef f(a,):\n  """Says why."""\n  # so\n  return (g(a,\n  "x", 0x10))')
    assert shape(plain) == shape(dressed)


def test_code_that_differs_in_meaning_differs_in_shape():
    codes = ["f()", "g()", "f('')", "f(0)", "f(0.0)", "f(False)", "f(None)", "f('0')", "f(b'0')", "f(a, b)"]
    codes += ["f(b, a)", "f((a, b))", "f(a=b)", "f('a', 'b')", "f(\"a','b\")", "f'{a}'", "f'{a} '", "f'{b}'"]
    codes += ["return 1", "return 2", "if a: b", "if a: c", "if a: b; c", "if a: b\nelse: c", "if a: b\nc"]
    assert len({shape(ast.parse(code)) for code in codes}) == len(codes)


def test_a_heading_holds_a_statements_own_code_and_none_of_its_blocks():
    for template in (
        "if {own}: {inner}\nelse: {inner}",
        "@{own}\ndef f(): {inner}",
        "with (lambda: {own})(): {inner}",
        "match {own}:\n  case 1: {inner}",
    ):
        first, other_blocks, other_own = (
            heading(statement(template.format(own=own, inner=inner))) for own, inner in ("ax", "ay", "bx")
        )
        assert first == other_blocks != other_own
    assert heading(statement("try: a\nexcept E: b\nelse: c\nfinally: d")) == "Try"


def test_a_long_elif_chain_has_a_shape():
    assert shape(statement("if a: pass" + "\nelif a: pass" * 1199)).count("If") == 1200


def test_a_long_statement_is_hashed_once_for_all_its_mutants():
    with mock.patch("hashlib.sha256", wraps=hashlib.sha256) as sha256:
        found = {generated_id("table.py", "", "row," * 1000, str(row), "None", 0) for row in range(50)}
    assert len(found) == 50 and sha256.call_count <= 1
