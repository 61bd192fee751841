"""The helpers for syntax trees take code of any depth."""

import ast

from doubleunder_worker.source.syntax import Outline, dump
from tests.harness.mutate.generating import (
    source,
)


def test_trees_have_one_dump_only_if_they_are_equal():
    codes = [
        "f()",
        "f(a)",
        "f('a')",
        "f('node')",
        "f(1)",
        "f(1.0)",
        "f(True)",
        "f(a, b)",
        "f(a(b))",
        "f(a)(b)",
    ]
    codes += ["{**a, b: c}", "{b: a, **c}", "a[b:]", "a[:b]", "if a: b; c", "if a: b\nelse: c", "if a: b\nc"]
    assert len({dump(ast.parse(code)) for code in codes}) == len(codes)
    assert dump(ast.parse("f(a, 16)")) == dump(ast.parse("\n\nf(\n a,  # so\n 0x10)"))


def test_a_long_chain_of_elifs_has_a_dump_and_its_definitions_are_found():
    outline = Outline(
        source("if a: pass\n" + "elif a: pass\n" * 1200 + "else:\n  class A:\n    def f(): pass\n")
    )
    assert outline.dump.count("If ") == 1201
    assert [name for name, _ in outline.named] == ["A", "A.f"]
