"""Each edit gets the trap that fires as late as is safe."""

import pytest

from doubleunder.analysis.footprints import footprints_of, swap_for
from doubleunder_worker.protocol import Swap
from tests.harness.mutate.generating import context, in_function, named, source


@pytest.mark.parametrize(
    ("body", "name", "kind", "detail"),
    [
        ("if a > 1: pass", "a > 1 → True", "infection", ("True", "condition")),
        ("if (\n  a.b\n): pass", "a.b → False", "infection", ("False", "condition")),
        ("while (a and b): pass", "a and b → b", "infection", ("b", "condition")),
        ("c(a or b)", "a or b → a", "infection", ("a", "value")),
        ("return a", "return a → return None", "infection", ("None", "value")),
        ("if a(): pass", "a() → True", "expression", ()),
        ("if a and b(): pass", "a and b() → a", "expression", ()),
        ("c(min(a))", "min → max", "expression", ()),
        ("if a: b()", "b() → (deleted)", "statement", ()),
    ],
)
def test_an_edit_without_effects_has_an_infection_trap(body, name, kind, detail):
    code = in_function(body)
    mutant = named(name, code)
    [footprint] = footprints_of(context().python, {"a.py": source(code)}, [mutant])[mutant.id]
    effect = footprint.effect
    assert (effect.kind, effect.detail) == (kind, detail)


def test_an_edited_default_is_swapped_by_its_parameter():
    code = "x\ndef f(a, *, size=(7, 1)):\n    pass\n"
    mutant, sources, python = named("7 → 8", code), {"a.py": source(code)}, context().python
    [footprint] = footprints_of(python, sources, [mutant])[mutant.id]
    assert (footprint.effect.kind, footprint.effect.detail) == ("default", ("size", "(7, 1)"))
    assert swap_for(python, sources, mutant, footprint) == Swap(
        file="a.py", kind="default", old="size", new="(8, 1)", number=2
    )


@pytest.mark.parametrize("inner", ["def g(n: Annotated[int, 7]): pass", "class C:\n  n: Annotated[int, 7]"])
def test_no_trap_goes_into_an_annotation(inner):
    code = "from __future__ import annotations\nfrom typing import Annotated\n" + in_function(inner)
    mutant = named("7 → 8", code)
    [footprint] = footprints_of(context().python, {"a.py": source(code)}, [mutant])[mutant.id]
    assert footprint.effect.kind == "statement"
