"""The `structure` operators: what they make, what they leave out, and where each edit takes effect."""

import pytest

from doubleunder.analysis.footprints import footprints_of
from doubleunder.project.config import Subject
from doubleunder_worker.source.edits import apply
from doubleunder_worker.source.places import Site
from tests.harness.mutate import test_generation
from tests.harness.mutate.generating import context, in_function, mutants, names, source, texts
from tests.harness.support import in_turn, needs_linux, project


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("# why\na()  # so\nb()\n", ["# why\nb()\n", "# why\na()  # so\n"]),
        ("if x:\r\n\ta(\r\n1)\r\n\tb()", ["if x:\r\n\tb()", "if x:\r\n\ta(\r\n1)\r\n"]),
        ("if x:\n    a()  # so\n", ["if x:\n    pass  # so\n"]),
        ("if x: a('é'); b()\n", ["if x: b()\n", "if x: a('é')\n"]),
        ("if x: \\\n a(); b()\n", ["if x: \\\n b()\n", "if x: \\\n a()\n"]),
        ("def f():\n    'Doc.'\n    a()\n", ["def f():\n    'Doc.'\n"]),
        ("def f():\n    a()\n    'No doc.'\n", ["def f():\n    pass\n    'No doc.'\n"]),
        ("a()\na()\n", ["a()\n"]),
    ],
)
def test_a_deletion_leaves_tidy_code(code, expected):
    assert texts(code, "statement") == expected


@pytest.mark.parametrize(
    ("body", "deleted"),
    [
        ("'Doc.'\npass\n...\nimport os\nglobal g\ndef h(): pass\nclass C: pass\nx: int\nassert a\ndel b", ""),
        ("raise NotImplementedError", ""),
        ("if a:\n    raise NotImplementedError", "raise NotImplementedError"),
        ("if a:\n    raise AssertionError('unreachable')", ""),
        ("if a:\n    return\nif b:\n    return None", "return"),
        ("try:\n    return a\nexcept E:\n    pass\nreturn b", "return a"),
        ("try:\n    pass\nfinally:\n    return", "return"),
        (
            "for x in a:\n    if b:\n        continue\n    if c:\n        break\n    continue",
            "continue|break",
        ),
        ("while True:\n    if a:\n        break", ""),
        ("x = 1\nx = 2\nx += 3\na = 4", "x = 2|x += 3|a = 4"),
        ("if a:\n    x = 1\nelse:\n    x = 2\nx = abs(x)", "x = abs(x)"),
        ("global g\ng = 1\na.b = 2\na[0] = 3\ndel a[1]", "g = 1|a.b = 2|a[0] = 3|del a[1]"),
        ("a, x = b\nprint(y := 1)", ""),
        ("yield a", ""),
        ("yield a\nyield b", "yield a|yield b"),
    ],
)
def test_only_a_deletion_that_could_go_unnoticed_is_made(body, deleted):
    found = [name.removesuffix(" → (deleted)") for name in names(in_function(body), "statement")]
    assert "|".join(found) == deleted


def test_definitions_and_first_values_stay():
    code = """
        LIMIT = 1
        class A:
            size = 1
            def __init__(self, n):
                super().__init__()
                self.n = n
                self.size = n
        if __name__ == "__main__":
            main()
    """
    assert [each.name for each in mutants(code, "structure")] == ["self.size = n → (deleted)"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if a: pass\n", ["if False: pass\n", "if True: pass\n"]),
        ("if(a  # so\n  ):  # b\n pass\n", ["if False:  # b\n pass\n", "if True:  # b\n pass\n"]),
        ("while a: pass\n", ["while False: pass\n"]),
        ("if m := a: pass\n", ["if (m := a) and False: pass\n", "if (m := a) or True: pass\n"]),
        ("[x for x in a if x]\n", ["[x for x in a if False]\n", "[x for x in a if True]\n"]),
        ("x = a if b else c\nassert a\n", []),  # mutmut forces the first
        ("from typing import TYPE_CHECKING as T\nif T: pass\n", []),
    ],
)
def test_a_condition_is_forced(code, expected):
    assert texts(code, "condition") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = a or b or c", {"x = b or c", "x = a or c", "x = a or b"}),
        ("x = not(a or b)", {"x = not a", "x = not b"}),
        ("x = a and (b or c)", {"x = a", "x = (b or c)", "x = a and b", "x = a and c"}),
        ("if (a < 1) and (b): pass", {"if a < 1: pass", "if b: pass"}),
        ("x = (\n a  # one\n or b  # two\n)", {"x = (\n b  # two\n)", "x = (\n a  # one\n)"}),
        ("x = (m := a) and m", {"x = (m := a)"}),
        ("x = a and a", {"x = a"}),
    ],
)
def test_each_operand_is_dropped(code, expected):
    assert sorted(texts(code, "operand")) == sorted(expected)


def test_a_value_is_returned_as_none():
    assert texts("def f():\n    return(\n  1\n)  # so\n", "return") == ["def f():\n    return None  # so\n"]
    assert names(in_function("if a: return None\nif b: return False\nreturn"), "return") == []


def test_only_the_real_builtins_are_swapped():
    assert names("min(a), max(a), any(a), all(a), a.min()", "builtin") == [
        "min → max",
        "max → min",
        "any → all",
        "all → any",
    ]
    assert names(in_function("return min(a), max(a)", "a, max"), "builtin") == []


@pytest.mark.parametrize("code", ["while True: pass\n", "x = Name or None\n", "f(a or None)\n"])
def test_two_edits_that_give_the_same_code_are_one_mutant_with_mutmuts_id(code):
    def by_text(*operators):
        found = mutants(code, *operators)
        assert len({apply(code, each.edits) for each in found}) == len(found)
        return {apply(code, each.edits): each.id for each in found}

    theirs, ours = by_text("mutmut"), by_text("structure")
    assert theirs.items() & ours.items()
    assert by_text() == theirs | ours == ours | theirs


def test_no_set_or_rule_changes_another_mutants_claim():
    code = "import logging\n" + in_function("if a or b:\n    logging.info(1)\nif a or b:\n    return a or b")
    apart = [each.claim for name in ("mutmut", "structure") for each in mutants(code, name, skip=())]
    assert sorted(apart) == sorted(each.claim for each in mutants(code))


def test_ids_hold_when_the_code_is_reformatted_or_gets_a_neighbour():
    def ids(body):
        return {each.id for each in mutants(in_function(body), "structure")}

    assert ids("if a or b:\n    c('x')") < ids('g()\nif (\n  a\n  or b\n):\n    c("x",)\n    h()')


def test_pragmas_hide_these_too():
    body = "a()  # pragma: no mutate\nif a or b:  # pragma: no mutate\n    return c\nb(\n 1,  # pragma: no mutate\n)"
    assert [each.name for each in mutants(in_function(body), "structure")] == ["return c → return None"]


def test_a_mutant_names_its_set_and_its_function():
    code = "A = 1\nclass C:\n  b = 2\n  def add(self, n=3):\n    def inner():\n      return 4\n"
    found = {each.name: (each.operator_set, each.function) for each in mutants(code)}
    assert found["1 → 2"] == found["2 → 3"] == ("mutmut", None)
    assert found["3 → 4"] == ("mutmut", "C.add")
    assert found["return 4 → return None"] == ("structure", "C.add.inner")


def test_a_long_name_shows_the_part_that_differs():
    code = "register(first_argument, second_argument, third_argument,\n  fourth_argument, fifth)"
    found = names(code, "argument")
    assert "…fourth_argument, fifth) → …fourth_argument, None)" in found
    assert len(set(found)) == len(found) == 10
    assert all(len(set(name.split(" → "))) == 2 and len(name) <= 103 for name in found)


def site(code, name):
    [mutant] = (each for each in mutants(code) if each.name == name)
    return mutant.sites[0]


def test_a_deletion_that_changes_a_scope_is_not_contained():
    code = "x\ndef f(n):\n    g(lambda: n)\n    h()\n"
    assert site(code, "h() → (deleted)") == Site("a.py", 4, 4, at_load=False, is_contained=True)
    assert site(code, "g(lambda: n) → (deleted)") == Site("a.py", 3, 4, at_load=False)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("def f():\n    return (yield)\n", "return (yield) → return None"),
        ("class A(B):\n    def f(self):\n        super().f()\n", "super().f() → (deleted)"),
    ],
)
def test_an_edit_that_changes_the_function_object_takes_effect_at_import(code, name):
    found = site(code, name)
    assert (found.first, found.at_load, found.is_contained) == (1, True, False)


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
    [mutant] = (each for each in mutants(code) if each.name == name)
    [footprint] = footprints_of(context().python, {"a.py": source(code)}, [mutant])[mutant.id]
    effect = footprint.effect
    assert (effect.kind, effect.detail) == (kind, detail)


@pytest.fixture
def with_structure(monkeypatch):
    monkeypatch.setattr(test_generation, "SUBJECT", Subject("s", (".",), (), ()))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.usefixtures("with_structure")
@pytest.mark.parametrize(
    "code",
    [
        *test_generation.ENTANGLED,
        "def f():\n    a()\n    k = 1\n    b()\n    c()\n    d(lambda: k)\n    e()\n    g()\n",
        "def f():\n    yield 1\n    a()\n    b()\n    c()\n    yield 2\n    'text'\n",
        "class A(B):\n  def f(self):\n    super().f()\n    a()\n    b()\n    c()\n    super().g()\n",
    ],
)
def test_abridging_narrows_no_site_of_these(code, monkeypatch):
    test_generation.test_abridging_changes_no_validity_and_narrows_no_site(code, monkeypatch)


@pytest.mark.usefixtures("with_structure")
@pytest.mark.parametrize("kind", ["calls", "class calls", "steps", "guards"])
def test_twice_the_code_is_twice_the_work_for_these(kind, monkeypatch):
    monkeypatch.setitem(test_generation.LARGE, "calls", ("", "register(#)\n", ""))
    monkeypatch.setitem(test_generation.LARGE, "class calls", ("class C:\n", "    register(#)\n", ""))
    monkeypatch.setitem(test_generation.LARGE, "steps", ("def f(x):\n", "    x.step(#)\n", ""))
    monkeypatch.setitem(
        test_generation.LARGE, "guards", ("def f(x):\n", "    if x or g#:\n        return x\n", "")
    )
    test_generation.test_twice_the_code_is_twice_the_work(kind, monkeypatch)


TRICKY = """
    import inspect
    from dataclasses import dataclass

    HOOKS = []
    HOOKS.append(len)
    if HOOKS:
        def hooked():
            return HOOKS

    class Base:
        def __init__(self, log):
            log.append(self)

    @dataclass
    class Hop(Base):
        takeoff: int
        landing: int

        def announce(self, log):
            super().__init__(log)

        @property
        def peak(self) -> int:
            HOOKS.append(self); return self.takeoff

    def landing(hop: Hop):
        return hop.landing

    def steps(a, b):
        yield a
        yield b

    def remember(log, item):
        log.append(lambda: item)
        "Not a docstring."

    def pick(a, b):
        if (
            a  # first
            and b
        ):
            def inner():
                return a
            return inner
        return min(a, b)

    def line():
        return inspect.getsource(line)
"""
TRICKY_TESTS = """
    def test_landing():
        assert landing(Hop(1, 1)) == 1

    def test_no_hook_was_added():
        assert hooked() == [len]

    def test_announce():
        Hop(1, 2).announce(log := [])
        remember(log, 1)
        assert len(log) == 2 and remember.__doc__ is None

    def test_steps():
        assert next(steps(1, 2)) == 1

    def test_pick():
        assert pick(0, 0) == 0 and pick(1, 1)() == 1

    def test_source():
        assert line().startswith("def line")
"""


@needs_linux
@pytest.mark.usefixtures("home")
def test_both_engines_agree_on_the_tricky_edits(tmp_path):
    settings = '[tool.doubleunder]\nsource = ["pkg"]\noperators = ["structure", "siblings"]\n'
    root = project(tmp_path, TRICKY, TRICKY_TESTS, {}, **{"pyproject.toml": settings})
    fast, plain = (in_turn(root, "--engine", engine, only="generated") for engine in ("fast", "plain"))
    assert fast.cells == plain.cells
    assert fast.verdicts["hop.landing → hop.takeoff"] == fast.verdicts["yield b → (deleted)"] == "survived"
    assert fast.verdicts["hop.landing → hop.peak"] == "caught"
