"""Each edit is one mutant with a lasting id, and the work of making them grows no faster than the code."""

import ast
from collections import Counter

import libcst
import pytest

from doubleunder.model import edits, ids
from doubleunder_worker.source import sites
from doubleunder_worker.source.edits import apply
from tests.harness.mutate.generating import (
    in_function,
    mutants,
)


def test_ids_stay_when_other_code_moves_or_changes():
    def ids_of(code):
        return {mutant.id for mutant in mutants(code)}

    function = "def f(n):\n    return n + 1\n"
    moved = "LIMIT = 1\n\n\n" + function.replace("    return", "    n *= 2\n    return")
    assert ids_of(function) < ids_of(moved)


def test_an_id_follows_the_stored_recipe():
    [mutant] = mutants("def f():\n    return 7\n", "mutmut")
    assert mutant.id == ids.generated_id("a.py", "f", ids.heading(ast.parse("return 7").body[0]), "7", "8", 0)


@pytest.mark.parametrize("code", ["while True: pass\n", "x = Name or None\n", "f(a or None)\n"])
def test_two_edits_that_give_the_same_code_are_one_mutant_with_mutmuts_id(code):
    def by_text(*operators):
        found = mutants(code, *operators)
        assert len({apply(code, mutant.edits) for mutant in found}) == len(found)
        return {apply(code, mutant.edits): mutant.id for mutant in found}

    theirs, ours = by_text("mutmut"), by_text("structure")
    assert theirs.items() & ours.items()
    assert by_text() == theirs | ours == ours | theirs


def test_no_set_or_rule_changes_another_mutants_claim():
    code = "import logging\n" + in_function("if a or b:\n    logging.info(1)\nif a or b:\n    return a or b")
    apart = [mutant.claim for name in ("mutmut", "structure") for mutant in mutants(code, name, skip=())]
    assert sorted(apart) == sorted(mutant.claim for mutant in mutants(code))


def test_a_mutant_names_its_set_and_its_function():
    code = "A = 1\nclass C:\n  b = 2\n  def add(self, n=3):\n    def inner():\n      return 4\n"
    found = {mutant.name: (mutant.operator_set, mutant.function) for mutant in mutants(code)}
    assert found["1 → 2"] == found["2 → 3"] == ("mutmut", None)
    assert found["3 → 4"] == ("mutmut", "C.add")
    assert found["return 4 → return None"] == ("structure", "C.add.inner")


LARGE = {  # what comes first, a row, and what comes last
    "tuples": ("T = [\n", "    (#, 'a'),\n", "]\n"),
    "dicts": ("T = {\n", "    #: {'a': -#},\n", "}\n"),
    "calls": ("class C:\n    T = (\n", "    Row(\n#,\n'a',\n),\n", ")\n"),
    "closures": ("def f(x):\n    return {\n", "    #: lambda: x + #,\n", "}\n"),
    "statements": ("def f(x):\n", "    v# = g(x, #)\n", ""),
    "methods": ("class C:\n", "    def m#(self):\n        return #\n", ""),
    "functions": ("", "import m#\ndef f#():\n    return #\n", ""),
    "elifs": ("def f(x):\n    if x: pass\n", "    elif x == #:\n        return #\n", ""),
    "cases": ("def f(x):\n  match x:\n", "    case #:\n      return g(\n      #)\n", ""),
    "arguments": ("dict(\n", "    k#=#,\n", "    z=0,  # pragma: no mutate\n)\n"),
}
LARGE_FOR_STRUCTURE = {
    "module calls": ("", "register(#)\n", ""),
    "class calls": ("class C:\n", "    register(#)\n", ""),
    "steps": ("def f(x):\n", "    x.step(#)\n", ""),
    "guards": ("def f(x):\n", "    if x or g#:\n        return x\n", ""),
}


@pytest.mark.parametrize("kind", LARGE | LARGE_FOR_STRUCTURE)
def test_twice_the_code_is_twice_the_work(kind, monkeypatch):
    work = Counter()

    def count(owner, name, size):
        def counted(*arguments, **keywords):
            work[name] += size(*arguments)
            return real(*arguments, **keywords)

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    def cost(rows):
        work.clear()
        top, row, bottom = (LARGE | LARGE_FOR_STRUCTURE)[kind]
        code = top + "".join(row.replace("#", str(100 + index)) for index in range(rows)) + bottom
        mutants(code, *(["mutmut"] if kind in LARGE else ["mutmut", "structure"]))
        return work.copy()

    monkeypatch.setattr(sites, "WORTH_SETTLING_CHARACTERS", 0)
    count(sites, "compile_text", lambda text, *_: len(text))
    count(edits, "git_lines", len)
    count(ids, "digest", lambda *parts: len(str(parts)))
    count(libcst.CSTNode, "_codegen", lambda *_: 1)
    small, large = cost(30), cost(60)
    assert len(small) == 4
    assert {name: large[name] / small[name] for name in small if large[name] > 2.3 * small[name]} == {}
