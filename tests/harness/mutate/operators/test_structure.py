"""The `structure` operators make tidy edits, and leave out those that teach nothing."""

import pytest

from tests.harness.mutate.generating import in_function, mutants, names, texts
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
    assert [mutant.name for mutant in mutants(code, "structure")] == ["self.size = n → (deleted)"]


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


def test_ids_hold_when_the_code_is_reformatted_or_gets_a_neighbour():
    def ids(body):
        return {mutant.id for mutant in mutants(in_function(body), "structure")}

    assert ids("if a or b:\n    c('x')") < ids('g()\nif (\n  a\n  or b\n):\n    c("x",)\n    h()')


def test_pragmas_hide_these_too():
    body = "a()  # pragma: no mutate\nif a or b:  # pragma: no mutate\n    return c\nb(\n 1,  # pragma: no mutate\n)"
    assert [mutant.name for mutant in mutants(in_function(body), "structure")] == ["return c → return None"]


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


@pytest.mark.long
@needs_linux
@pytest.mark.usefixtures("home")
def test_both_engines_agree_on_the_tricky_edits(tmp_path):
    settings = '[tool.doubleunder]\nsource = ["pkg"]\noperators = ["structure", "siblings"]\n'
    root = project(tmp_path, TRICKY, TRICKY_TESTS, {}, **{"pyproject.toml": settings})
    fast, plain = (in_turn(root, "--engine", engine, only="generated") for engine in ("fast", "plain"))
    assert fast.cells == plain.cells
    assert fast.verdicts["hop.landing → hop.takeoff"] == fast.verdicts["yield b → (deleted)"] == "survived"
    assert fast.verdicts["hop.landing → hop.peak"] == "caught"
