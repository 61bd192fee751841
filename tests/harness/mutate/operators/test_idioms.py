"""The `idioms` operators take away Python's own safeguards, and leave out the edits that teach nothing."""

import re

import pytest

from doubleunder_worker.source.edits import apply
from tests.harness.mutate.generating import in_function, mutants

IMPORTS = """\
import abc, attrs, contextlib, copy, dataclasses, functools, html, os, pydantic, re, shutil
from typing import Annotated, final, overload
from typing_extensions import Doc
"""


def edited(code):
    """Return the code after each of the set's edits. All must compile."""
    found = mutants(IMPORTS + code, "idioms", skip=())
    assert all(mutant.sites for mutant in found)
    return [apply(IMPORTS + code, mutant.edits).removeprefix(IMPORTS) for mutant in found]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("@a\n@b.c(1)  # why\ndef f(): pass", ["@b.c(1)  # why\ndef f(): pass", "@a\ndef f(): pass"]),
        ("if x:\r\n\t@(a)\r\n\tclass C: pass", ["if x:\r\n\tclass C: pass"]),
        ("@a(\n  'x@y')\n@classmethod\nasync def f(): pass", ["@classmethod\nasync def f(): pass"]),
        ("@functools.wraps(g)\ndef f(): pass", ["def f(): pass"]),
        ("with lock: a", ["if True: a"]),
        ("with (\n  lock,  # why: so\n): a", ["if True: a"]),
        ("async def f():\n  async with lock: await a", ["async def f():\n  if True: await a"]),
        ("with a, b as c, d: e", ["with b as c, d: e", "with a, b as c: e"]),
        ("try: a\nexcept(A, B) as e: b", ["try: a\nexcept A as e: b", "try: a\nexcept B as e: b"]),
        (
            "try: a\nexcept* (A, B, C): b",
            ["try: a\nexcept* (B, C): b", "try: a\nexcept* (A, C): b", "try: a\nexcept* (A, B): b"],
        ),
        ("try: a\nexcept (KeyError, LookupError): b", ["try: a\nexcept KeyError: b"]),
        (
            "E = A, B\ntry: a\nexcept E: b",
            ["E = (A,)\ntry: a\nexcept E: b", "E = (B,)\ntry: a\nexcept E: b"],
        ),
        ("y = f'{a=!s} {a=!r:3}'", ["y = f'{a=} {a=!r:3}'", "y = f'{a=!s} {a=:3}'", "y = f'{a=!s} {a=!r}'"]),
        ("a: pydantic.conint(ge=1)", ["a: pydantic.conint(ge=2)", "a: pydantic.conint(ge=None)"]),
        ("y = x.strip().lower()", ["y = x.lower()", "y = x.strip()"]),
        ("y = (a + 'é').strip('/')", ["y = (a + 'é')"]),
        ("async def f(): return (await a).copy()", ["async def f(): return (await a)"]),
        ("y = x[:]", ["y = x"]),
        ("y = sorted(x, key=k)", ["y = x"]),
        ("y = sorted(a for a in x)", ["y = [a for a in x]"]),
        ("y = abs(a - b)", ["y = a - b"]),
        ("y = 2 * abs(a - b)", ["y = 2 * (a - b)"]),
        ("y = abs(a -\n b)", ["y = (a -\n b)"]),
        ("y = copy.deepcopy(x), list(x)", ["y = x, list(x)", "y = copy.deepcopy(x), x"]),
        ("y = x[a:b:c]", ["y = x[:b:c]", "y = x[a::c]"]),
        ("x[(a) : (b), :c] = y", ["x[: (b), :c] = y", "x[(a) :, :c] = y", "x[(a) : (b), :] = y"]),
        ("y = x[0:b]", ["y = x[0:]"]),
        ("y = f'{a!r:>{w}} {a != b}'", ["y = f'{a:>{w}} {a != b}'", "y = f'{a!r} {a != b}'"]),
        ("y = ('é' f'{a}'\r\n f'''\n{a:.2f}''')", ["y = ('é' f'{a}'\r\n f'''\n{a}''')"]),
        (
            "y = f'''\n {x}{html.escape(x)}\n{x[-4:]}'''",
            ["y = f'''\n {x}{x}\n{x[-4:]}'''", "y = f'''\n {x}{html.escape(x)}\n{x[:]}'''"],
        ),
        ("y = f'{sorted({a})}'", ["y = f'{({a})}'"]),
        (
            'y = f\'{f"{a!r}" if f"{b:3}" else c}\'',
            ['y = f\'{f"{a}" if f"{b:3}" else c}\'', 'y = f\'{f"{a!r}" if f"{b}" else c}\''],
        ),
        ("def f(): yield a, b", ["def f(): yield None"]),
        ("async def f(): yield a", ["async def f(): yield None"]),
        ("def f(): yield from a", ["def f(): yield from ()"]),
        ("def f(): yield", ["def f(): yield from ()"]),
        ("y = len(a + b), len('Ab')", ["y = len(a - b), len('Ab')", "y = len(a + b), len('XXAbXX')"]),
        (
            "a: Annotated[int | None, Gt(1)]",
            ["a: Annotated[int | None, Gt(2)]", "a: Annotated[int | None, Gt(None)]"],
        ),
        ("def f(a: list[Annotated['A', 5]]): pass", ["def f(a: list[Annotated['A', 6]]): pass"]),
    ],
)
def test_the_edits_of(code, expected):
    assert edited(code) == expected


@pytest.mark.parametrize(
    "code",
    [
        "@dataclasses.dataclass(frozen=True)\n@final\nclass C: pass\n@attrs.define\nclass D: pass",
        "@property\n@abc.abstractmethod\ndef f(): pass\n@f.setter\ndef f(): pass",
        "@staticmethod\n@functools.cached_property\ndef f(): pass",
        "@contextlib.contextmanager\ndef f(): yield",
        "@overload\n@guard\ndef f(): pass",
        "with a as b, contextlib.nullcontext(), (c := d): e",
        "try: a\nexcept (A,): b\nexcept (IOError, OSError): c",
        "y = shutil.copy(a, b), str.strip(a), sorted(*a), list(f()), dict(a, b=c), x.title(a)",
        "x.copy()\nx[:] = a\ny = x[::2], x[None:None]",
        "def f(sorted): return sorted(a)",
        "class C:\n  def f(self): return self.title(), super().copy()",
        "assert a.strip()",
        "y = a.lstrip(), list(a) == set(b), {**a.copy()}, set(a) or set(b)",
        "def __repr__(self): return f'{sorted(a)!r:3}'",
        "from gettext import gettext as _\ny = _('No {}').format(a.title())",
        "def _guard(f):\n  @functools.wraps(f)\n  def inner(): pass",
        "found = [re.compile('(?:^a)|^b')]\ndef f(): return found[0].match(s)",
        "y = f'{a!s} {a:d} {a=} {a=!r} {a:}', '{a!r:3}'",
        "def f():\n  yield a\n  yield b",
        "a: Annotated[int, 'metres', Doc('How far')]\nb: Literal[1]",
        "def f():\n  a: Annotated[int, Gt(1)] = b",
        "y = isinstance(a + b, c)",
        "with lock:  # pragma: no mutate\n  y = len(a + b)  # pragma: no mutate",
    ],
)
def test_there_is_no_edit_of(code):
    assert edited(code) == []


@pytest.mark.parametrize(
    ("call", "patterns"),
    [
        (r"re.search(r'^a+$', s)", "a+$ ^a*$ ^a+"),
        (r"re.match(r'^a\b', s)", "^a"),
        (r"re.fullmatch(r'\Aa*?$', s)", r"\Aa+?$"),
        (r"re.compile('^a\\Z').match", "^a"),
        (r"re.sub(pattern=b'(?:a)??', repl=r, string=s)", "(?:a)"),
        (r"re.compile(r'[]^$*+?]\$\+(?#+)')", ""),
        (r"re.compile('a{2}b{1,}')", "a{1,2}b{1,} a{2,3}b{1,} a{2}b{0,}"),
        (r"re.compile(f'{A}{{,2}}')", "x{0,3} x{1,2}"),
        (r"re.compile('^' + A + 'b' '+')", "xb+ ^xb*"),
        (r"re.compile('{0}+'.format(A))", "x*"),
        ("re.compile('''a+#b?\n''', re.I | re.X)", "a*#b?"),
        (r"re.compile(WORD)", r"\w*"),
        (r"glob('a*')", ""),
    ],
)
def test_the_edits_of_a_pattern(call, patterns):
    class Recorder:
        I, X = re.I, re.X  # noqa: E741

        def __getattr__(self, _):
            def record(pattern, *_, **__):
                seen.append(pattern.decode() if isinstance(pattern, bytes) else pattern.strip())
                return self

            return record

    seen = []
    for code in edited(f"A, s, r = 'xyz'\nWORD = r'\\w+'\n{call}"):
        exec(code, {"re": Recorder()})
    assert seen == patterns.split()


def test_an_anchor_that_every_use_of_a_compiled_pattern_implies_stays():
    code = "class C:\n  ID = re.compile('^a')\n  def f(self): return self.ID.match(s)\n"
    assert edited(code) == []
    assert len(edited(code + "C.ID.search(s)")) == 1


@pytest.mark.parametrize("owner", ["self", "C"])
def test_a_pattern_is_followed_into_its_class(owner):
    code = f"class C:\n  ID = 'a+'\n  def f(self): return re.match({owner}.ID, s)\n"
    assert edited(code) == [code.replace("a+", "a*")]


def test_the_kind_of_line_end_changes_no_id_of_a_patterns_edits():
    code = IMPORTS + "re.compile(r'''\n^a+  # one\nb*$\n''', re.X)\n"
    unix, windows = (
        [found.id for found in mutants(code.replace("\n", end), "idioms")] for end in ("\n", "\r\n")
    )
    assert unix == windows and len(unix) == 4


def test_the_set_changes_no_other_mutants_id_or_fingerprint():
    """Each line has an edit in `len` or an annotation that reads like an older mutant's, and comes before it."""
    code = "from typing import Annotated\nn: Annotated[int, 1] = 1\n" + in_function(
        "if len(a + b) + c:\n    return len(g(a or None)), g(a or None), a[1:].lower()"
    )
    older = {(mutant.edits, mutant.claim) for mutant in mutants(code, "mutmut", "structure")}
    alone = {(mutant.edits, mutant.claim) for mutant in mutants(code, "idioms")}
    together = {(mutant.edits, mutant.claim) for mutant in mutants(code, "mutmut", "structure", "idioms")}
    assert older < together == older | alone


def test_a_formatter_changes_no_id():
    def ids_of(code):
        return {mutant.id for mutant in mutants(IMPORTS + code, "idioms")}

    tight = ids_of("@a(b)\ndef f():\n with a,b:\n  yield sorted(x[a:b]),f'{a!r}',re.compile('a+'),len(a+b)")
    loose = ids_of(
        "@a(\n  b,\n)\ndef f():\n  with (a, b):\n"
        '    yield sorted(x[a : b]), f"{a!r}", re.compile(r"a+"), len(a + b)'
    )
    assert tight == loose and len(tight) == 10
