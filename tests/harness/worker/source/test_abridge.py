"""Leaving out the far parts of a long statement never makes a site too narrow."""

import pytest

from doubleunder_worker.source import abridge, sites
from tests.harness.mutate.generating import NESTED, mutants

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")

# In all of these, what an edit does depends on code that an abridged copy leaves out.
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
    "def f():\n    a()\n    k = 1\n    b()\n    c()\n    d(lambda: k)\n    e()\n    g()\n",
    "def f():\n    yield 1\n    a()\n    b()\n    c()\n    yield 2\n    'text'\n",
    "class A(B):\n  def f(self):\n    super().f()\n    a()\n    b()\n    c()\n    super().g()\n",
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
