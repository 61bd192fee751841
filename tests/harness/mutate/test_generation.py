"""Our mutants include all of mutmut's own, and those of the code that it leaves out.

The work of making them grows with the size of what is in scope, and no faster.
"""

import ast
from collections import Counter
from pathlib import Path

import libcst
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from mutmut.mutation import file_mutation

from doubleunder.errors import InputError
from doubleunder.model import diffs, edits, ids
from doubleunder.model.equivalents import Claim, Entry
from doubleunder.model.results import Scope
from doubleunder.mutate.generate import generate
from doubleunder.mutate.inventory import Recalled, gather
from doubleunder.mutate.operators import mutmut as operators
from doubleunder.project.config import Subject
from doubleunder.project.copy import survey
from doubleunder.project.settings import load
from doubleunder.records import equivalents_file
from doubleunder.since.changed_mutants import change_in
from doubleunder_worker.source import abridge, sites
from doubleunder_worker.source.edits import Edit, apply
from doubleunder_worker.source.excerpts import Excerpts
from doubleunder_worker.source.places import Site
from doubleunder_worker.source.syntax import Outline, compile_text
from doubleunder_worker.source.text import Source
from tests.harness.cli.support import Project
from tests.harness.mutate.generating import context

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")

SUBJECT = Subject("s", (".",), (), (), operators=("mutmut",))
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


def mutants(code):
    return generate(SUBJECT, Source("a.py", code, "utf-8"), context(skip=())).mutants


def texts(code):
    return {apply(code, each.edits) for each in mutants(code)}


@pytest.mark.parametrize("sample", [None, *SAMPLES])
def test_every_mutant_of_mutmut_is_one_of_ours(sample, tmp_path, monkeypatch):
    code = (
        Path(__file__).parents[2].joinpath(f"projects/{sample}/pkg/core.py").read_text() if sample else NESTED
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
    generated = generate(SUBJECT, Source("a.py", "A = 1  # pragma: no mutate\nB = 2\n", "utf-8"), context())
    assert generated.hidden_lines == 1
    assert {mutant.sites[0].first for mutant in generated.mutants} == {2}


def test_ids_stay_when_other_code_moves_or_changes():
    def names(code):
        return {
            mutant.id for mutant in generate(SUBJECT, Source("a.py", code, "utf-8"), context(skip=())).mutants
        }

    function = "def f(n):\n    return n + 1\n"
    assert names(function) < names(
        "LIMIT = 1\n\n\n" + function.replace("    return", "    n *= 2\n    return")
    )


def test_an_id_follows_the_stored_recipe():
    [mutant] = mutants("def f():\n    return 7\n")
    assert mutant.id == ids.generated_id("a.py", "f", ids.heading(ast.parse("return 7").body[0]), "7", "8", 0)


@given(st.text("a\n\r", max_size=60), st.text("a\n", max_size=6), st.sampled_from(["", "\ufeff"]), st.data())
def test_a_diff_of_the_nearby_lines_is_that_of_the_whole_file(noise, new, mark, data):
    text = noise + "a\n" * data.draw(st.integers(0, 20)) + noise[:9]
    start = data.draw(st.integers(0, len(text)))
    edit = Edit("a.py", start, data.draw(st.integers(start, min(start + 6, len(text)))), new)
    assume(apply(text, [edit]) != text)
    source = Source("a.py", text, "utf-8-sig" if mark else "utf-8")
    assert diffs.diff_of(source, [edit]) == edits.diff("a.py", mark + text, mark + apply(text, [edit]))


@pytest.mark.parametrize(
    ("code", "first", "last", "at_load", "is_contained"),
    [
        ("if a:\n    b\n    C = 7\n", 3, 3, True, True),
        ("a\ndef f(n=7):\n    pass\n", 2, 3, True, True),
        ("def f():\n    a\n    return 7\n", 3, 3, False, True),
        ("a\nb[\n    lambda: 7\n]\n", 2, 4, False, True),
        ("def f():\n    a\n    return a is 7\n", 1, 4, True, False),
    ],
)
def test_a_site_is_the_innermost_statement_unless_the_compiler_warns(
    code, first, last, at_load, is_contained
):
    [mutant] = (each for each in mutants(code) if each.name == "7 → 8")
    assert mutant.sites == (Site("a.py", first, last, at_load, is_contained),)


def test_an_edit_that_changes_a_scope_is_not_contained():
    [unshared] = mutants("a\ndef f(n):\n    b\n    return lambda: n\n")
    assert unshared.sites == (Site("a.py", 3, 4, at_load=False),)
    [no_generator] = mutants("a\ndef f():\n    b = yield\n")
    assert no_generator.sites == (Site("a.py", 1, 4, at_load=True),)


def test_an_excerpt_compiles_to_the_modules_own_code():
    def method(code):
        [owner] = (each for each in code.co_consts if getattr(each, "co_name", "") == "A")
        return next(each for each in owner.co_consts if getattr(each, "co_name", "") == "f")

    code = "import os\nOTHER: int\nclass A:\n    def f(self):\n        return os.cpu_count() or super().__x\n"
    [mutant] = mutants(code)
    old, new, flags = Excerpts(Outline(Source("a.py", code, "utf-8"))).for_swap(mutant.edits)
    assert "OTHER" not in old
    assert method(compile_text(old, flags)) == method(compile_text(code))
    assert method(compile_text(new, flags)) == method(compile_text(apply(code, mutant.edits)))


# In each, what an edit does depends on code that an abridged copy leaves out.
ENTANGLED = [
    "def f():\n    a\n    k = 1\n    b\n    def g():\n        return h(k, 2)\n    c\n",
    "class A:\n  def f(self):\n    a\n    __k = 1\n    b\n    c = lambda: __k\n    d\n",
    "def f():\n    a\n    h(n := 1)\n    b\n    def g():\n        nonlocal n\n    c\n",
    "def f():\n    a\n    copy = 1\n    b\n    h(lambda: deepcopy)\n    c\n",
    "def f():\n    a = yield\n    b\n    c = yield\n    d\n",
    "def f():\n    a is 1\n    b\n    c = 2\n    d\n",
    "dict(z=0, aXX=1, b=2, c=3, a=4, d=5)\n",
    "match a:\n    case {0: b, 1: c, 8: d, 9: e, 2: f, 5: g}:\n        pass\n",
    "if a:\n    while True:\n        if b: break\n        c\n    d = 1\n",
    "T = [('é'), # a, b\n  ((2)), 0xF.real, f'{g(1, 2, 3)}', {**a, 1: 2, 3: 4}]\n",
    "if a: b = 1\nelif c: d = 2; e = 3\nelif f:\n    g = 4\nelse:\n    if h: i = 5\n",
    NESTED,
]


@pytest.mark.parametrize("code", ENTANGLED)
def test_abridging_changes_no_validity_and_narrows_no_site(code, monkeypatch):
    monkeypatch.setattr(abridge, "WORTH_OMITTING_CHARACTERS", len(code))
    exact = mutants(code)
    monkeypatch.setattr(abridge, "WORTH_OMITTING_CHARACTERS", 0)
    monkeypatch.setattr(sites, "WORTH_SETTLING_CHARACTERS", 0)
    for whole, abridged in zip(exact, mutants(code), strict=True):
        assert len(abridged.sites) == len(whole.sites), whole.name
        for narrow, wide in zip(whole.sites, abridged.sites, strict=True):
            assert set(wide.lines) >= set(narrow.lines), whole.name
            assert wide.at_load >= narrow.at_load, whole.name
            assert wide.is_contained <= narrow.is_contained, whole.name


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


@pytest.mark.parametrize("kind", LARGE)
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
        top, row, bottom = LARGE[kind]
        mutants(top + "".join(row.replace("#", str(100 + index)) for index in range(rows)) + bottom)
        return work.copy()

    monkeypatch.setattr(sites, "WORTH_SETTLING_CHARACTERS", 0)
    count(sites, "compile_text", lambda text, *_: len(text))
    count(edits, "git_lines", len)
    count(ids, "digest", lambda *parts: len(str(parts)))
    count(libcst.CSTNode, "_codegen", lambda *_: 1)
    small, large = cost(30), cost(60)
    assert len(small) == 4
    assert {name: large[name] / small[name] for name in small if large[name] > 2.3 * small[name]} == {}


FILES = [f"shop/{name}.py" for name in "abcdef"]


@pytest.fixture
def shop(tmp_path):
    settings = '[tool.doubleunder.subjects]\nshop.source = ["shop"]\ntill.source = ["till"]\n'
    code = dict.fromkeys([*FILES, "till/a.py"], "A = 1\nB = 2\n")
    return Project(tmp_path).write({"pyproject.toml": settings, "tests/test_it.py": "", **code})


def gathered(shop, *targets, **scope):
    """The inventory, and the files that were generated for it."""
    files = []

    def generator(orders):
        files.extend(source.file for _, source in orders)
        return [generate(*order, context()) for order in orders]

    config, scope = load(shop.root), Scope(targets, **scope)
    recalled = Recalled(change_in(config, scope, jobs=1))
    return gather(config, survey(shop.root, ()), scope, generator, recalled), files


def accept(shop, claim):
    equivalents_file.record(shop.root, Entry(claim, "It makes no difference."))


def last_mutant(shop, file):
    return gathered(shop, file)[0].mutants[-1]


def test_a_subject_or_path_generates_only_its_files(shop):
    assert gathered(shop, "till", "shop/c.py")[1] == ["shop/c.py", "till/a.py"]
    assert gathered(shop, only="catalog")[1] == []


def test_the_search_for_an_id_ends_when_it_is_found(shop):
    mutant = last_mutant(shop, "shop/c.py")
    accept(shop, Claim("gone", "shop/a.py", "1", "2", ""))
    accept(shop, Claim("lost", "shop/c.py", "1", "2", ""))
    inventory, files = gathered(shop, mutant.id)
    assert (inventory.mutants, files) == ((mutant,), FILES[:3])
    assert [problem.file for problem in inventory.unmatched] == ["shop/c.py"]
    with pytest.raises(InputError, match="is not a subject"):
        gathered(shop, "0123456789")


def test_an_accepted_id_needs_no_search(shop):
    mutant = last_mutant(shop, "shop/f.py")
    accept(shop, mutant.claim)
    assert gathered(shop, mutant.id)[1] == ["shop/f.py"]


def test_since_generates_only_the_changed_files_and_those_whose_equivalents_may_lapse(shop):
    unchanged = last_mutant(shop, "shop/a.py")
    accept(shop, unchanged.claim)
    shop.commit().edit("shop/c.py", "2", "3").write({"till/new.py": "A = 1\n"})
    inventory, files = gathered(shop, since="main")
    assert (files, inventory.unmatched) == (["shop/a.py", "shop/c.py", "till/new.py"], ())
    assert {mutant.file for mutant in inventory.mutants} == {"shop/c.py", "till/new.py"}
    assert gathered(shop, "till", since="main")[1] == ["till/new.py"]
    assert gathered(shop, unchanged.id, since="main")[0].mutants == ()


def test_since_finds_the_entries_that_the_change_leaves_unmatched(shop):
    for file in FILES[:2]:
        accept(shop, last_mutant(shop, file).claim)
    shop.commit().edit("shop/a.py", "B = 2\n", "")
    (shop.root / "shop/b.py").unlink()
    accept(shop, Claim("new", "shop/c.py", "1", "2", ""))
    assert [problem.file for problem in gathered(shop, since="main")[0].unmatched] == FILES[:3]
