"""Which survivors may be checked in one run."""

import textwrap

import pytest

from doubleunder.engine import groups
from doubleunder.mutant import Source
from doubleunder.mutate.generate import generate


def are_packed_together(text):
    """The mutants of the numbers 1 and 5."""
    mutants = generate("pkg", Source("core.py", textwrap.dedent(text), "utf-8")).mutants
    pair = [mutant for mutant in mutants if mutant.name in ("1 → 2", "5 → 6")]
    assert len(pair) == 2
    return len(groups.pack(pair, set())) == 1


@pytest.mark.parametrize(
    "text",
    [
        "def f(a):\n    if a:\n        return 1\ndef g():\n    return 5\n",
        "def f(add):\n    add(1)\n    add(5)\n",
        "def f(add):\n    add(1)\n    for each in add(5):\n        add(each)\n",
        "class C:\n    def f(self):\n        self.add(1, 5)\n",
        "TABLE = dict(a=1, b=5)\n",
    ],
)
def test_mutants_that_cant_keep_each_other_from_running_share_a_check(text):
    assert are_packed_together(text)


@pytest.mark.parametrize(
    "body",
    [
        "if a(1):\n        a(5)",
        "if a(1): a(5)",
        "if a(1):\n        return\n    a(5)",
        "assert a(1)\n    a(5)",
        "for _ in a(1):\n        a(5)",
        "if a(1):\n        pass\n    elif a(5):\n        pass",
        "try:\n        a(1)\n    except a(5):\n        pass",
        "return a(1) or a(5)",
        "return a(5) if a(1) else a",
        "return [a(5) for _ in a(1)]",
        "yield a(1)\n    a(5)",
    ],
)
def test_a_mutant_is_kept_from_one_that_it_could_switch_off(body):
    assert not are_packed_together(f"def f(a):\n    {body}\n")
