"""An excerpt stands in for its module."""

from doubleunder_worker.source.edits import apply
from doubleunder_worker.source.excerpts import Excerpts
from doubleunder_worker.source.syntax import Outline, compile_text
from doubleunder_worker.source.text import Source
from tests.harness.mutate.generating import mutants


def test_an_excerpt_compiles_to_the_modules_own_code():
    def method(code):
        [owner] = (inner for inner in code.co_consts if getattr(inner, "co_name", "") == "A")
        return next(inner for inner in owner.co_consts if getattr(inner, "co_name", "") == "f")

    code = "import os\nOTHER: int\nclass A:\n    def f(self):\n        return os.cpu_count() or super().__x\n"
    [mutant] = mutants(code, "mutmut")
    old, new, flags = Excerpts(Outline(Source("a.py", code, "utf-8"))).for_swap(mutant.edits)
    assert "OTHER" not in old
    assert method(compile_text(old, flags)) == method(compile_text(code))
    assert method(compile_text(new, flags)) == method(compile_text(apply(code, mutant.edits)))
