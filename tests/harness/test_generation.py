"""Our mutants include all of mutmut's own, and those of the code that it leaves out."""

from pathlib import Path

import pytest
from mutmut.mutation import file_mutation

from doubleunder.core.edits import apply
from doubleunder.mutant import Source
from doubleunder.mutate import operators
from doubleunder.mutate.generate import generate

SAMPLES = ["modern_syntax", "decorators", "super_and_mangling"]
NESTED = '''\
class Till:
  def total(self, items, *, rate=2):
    match items:
      case []:
        return None
      case _:
        rate += 1
    label = dict(
      name="Total".upper(),
      text="""two
lines""",
    )
    while not items or rate in (1,
                                2):
      break
    return sum(item * rate for item in items if item is not None), label, lambda: -1
'''


def texts(code):
    return {apply(code, each.edits) for each in generate("s", Source("a.py", code, "utf-8")).mutants}


@pytest.mark.parametrize("sample", [None, *SAMPLES])
def test_every_mutant_of_mutmut_is_one_of_ours(sample, tmp_path, monkeypatch):
    code = (
        Path(__file__).parents[1].joinpath(f"projects/{sample}/pkg/core.py").read_text() if sample else NESTED
    )
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(operators.configuration, "_config", None)  # so that mutmut loads its defaults
    module, mutations, *_ = file_mutation.create_mutations("a.py", code)
    theirs = {module.deep_replace(each.original_node, each.mutated_node).code for each in mutations}
    assert theirs
    assert theirs - {code} <= texts(code)


@pytest.mark.parametrize(
    "code",
    [
        "LIMIT = 7\n",
        "TABLE = {1: [7]}\n",
        "class A:\n    size = 7\n",
        "class A:\n    @property\n    def size(self):\n        return 7\n",
        "@cache\ndef f():\n    return 7\n",
        "def f(n=abs(7)):\n    pass\n",
    ],
)
def test_what_mutmut_leaves_out_is_mutated_too(code):
    assert code.replace("7", "8") in texts(code)


def test_a_pragma_hides_its_line_and_is_counted():
    generated = generate("s", Source("a.py", "A = 1  # pragma: no mutate\nB = 2\n", "utf-8"))
    assert generated.hidden_lines == 1
    assert {mutant.sites[0].first for mutant in generated.mutants} == {2}


def test_ids_stay_when_other_code_moves_or_changes():
    def ids(code):
        return {mutant.id for mutant in generate("s", Source("a.py", code, "utf-8")).mutants}

    function = "def f(n):\n    return n + 1\n"
    assert ids(function) < ids("LIMIT = 1\n\n\n" + function.replace("    return", "    n *= 2\n    return"))
