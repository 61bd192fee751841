"""The `siblings` operator, and what is stored of mutants that rest on other files."""

import pytest

from tests.harness.mutate.generating import modules, mutants, names

MODEL = """
class Hop:
    takeoff: int
    name: str
    landing: int
    _cache: int

class Run:
    first: "Hop | None"
    hops: list[Hop]
"""
SWAP = ["landing", "takeoff"]


def swaps(code, **options):
    return [
        side.rpartition(".")[2] for name in names(code, "attribute", **options) for side in name.split(" → ")
    ]


@pytest.mark.parametrize(
    "code",
    [
        "def f(hop: Hop): hop.landing",
        "import typing as t\ndef f(hop: t.Optional['Hop']): hop.landing",
        "def f():\n    hop = Hop()\n    hop.landing",
        "Hop().landing",
        "def f(run: Run): run.first.landing",
        "def f(run: Run): [hop.landing for hop in run.hops]",
        "def make() -> Hop: pass\nmake().landing",
        "class Leap(Hop):\n    def f(this): this.landing",
        "class Judge:\n    def __init__(self, hop: Hop): self.hop = hop\n    def f(self): self.hop.landing",
    ],
)
def test_the_class_comes_from_self_annotations_and_constructors(code):
    assert swaps(MODEL + code) == SWAP


@pytest.mark.parametrize(
    "code",
    [
        "def f(hop): hop.landing",
        "def f(*hop: Hop): hop.landing",
        "def f(hop: Hop | Run): hop.landing",
        "def f(other):\n    hop = Hop()\n    hop = other\n    hop.landing",
        "def f(hop: Hop):\n    lambda hop: hop.landing",
        "def f(hop: Hop): hop.landing = hop.name",
        "class Leap(Hop):\n    @staticmethod\n    def f(self): self.landing",
        "from elsewhere import Jump\ndef f(hop: Jump): hop.landing",
    ],
)
def test_nothing_is_guessed(code):
    assert swaps(MODEL + code) == []


def test_a_property_is_a_sibling_but_not_inside_itself():
    code = "class A:\n    a: int\n    @property\n    def b(self) -> int: self.a\n    def f(self): self.a\n"
    assert [(mutant.name, mutant.function) for mutant in mutants(code, "siblings")] == [
        ("self.a → self.b", "A.f")
    ]


def test_a_site_has_two_at_most_and_their_ids_hold():
    def found(fields):
        code = "class A:\n" + "".join(f"    {name}: int\n" for name in fields) + "def f(x: A): x.c\n"
        return {mutant.name: mutant.id for mutant in mutants(code, "siblings")}

    assert list(found("abcde")) == ["x.c → x.b", "x.c → x.d"]
    assert found("abcde") == found("zabcdef")
    assert found("abcde")["x.c → x.d"] == found("cd")["x.c → x.d"]


@pytest.mark.parametrize(
    "code",
    [
        "from .model import Hop as H\ndef f(hop: H): hop.landing",
        "from pkg import Hop\ndef f(hop: Hop): hop.landing",
        "import pkg.model\ndef f(hop: 'pkg.model.Hop'): hop.landing",
    ],
)
def test_a_class_is_followed_across_files(code, tmp_path):
    files = {"src/pkg/__init__.py": "from .model import *", "src/pkg/model.py": MODEL}
    assert swaps(code, file="src/pkg/a.py", modules=modules(tmp_path, files)) == SWAP
