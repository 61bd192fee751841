"""Our mutants include all of mutmut's own, and those of the code that it leaves out."""

from pathlib import Path

import pytest
from mutmut.mutation import file_mutation

from doubleunder.mutate.operators import mutmut
from doubleunder_worker.source.edits import apply
from tests.harness.mutate.generating import NESTED, generated, mutants

SAMPLES = ["modern_syntax", "decorators", "super_and_mangling"]


def texts(code):
    return {apply(code, mutant.edits) for mutant in mutants(code, "mutmut")}


@pytest.mark.parametrize("sample", [None, *SAMPLES])
def test_every_mutant_of_mutmut_is_one_of_ours(sample, tmp_path, monkeypatch):
    code = (
        Path(__file__).parents[3].joinpath(f"projects/{sample}/pkg/core.py").read_text() if sample else NESTED
    )
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mutmut.configuration, "_config", None)  # so that mutmut loads its defaults
    module, mutations, *_ = file_mutation.create_mutations("a.py", code)
    theirs = {
        module.deep_replace(mutation.original_node, mutation.mutated_node).code for mutation in mutations
    }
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
    batch = generated("A = 1  # pragma: no mutate\nB = 2\n")
    assert batch.hidden_lines == 1
    assert {mutant.sites[0].first for mutant in batch.mutants} == {2}
