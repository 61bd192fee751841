"""The search finds witnesses for many kinds of code, most of which no test calls."""

import re

import pytest

from tests.harness.cli.support import entry
from tests.harness.explain.support import PYTHONS, explained, project_with

KINDS = """
    import contextlib, enum, random, sys, time, warnings
    from collections.abc import Iterator
    from dataclasses import dataclass, field
    from datetime import date, datetime, timedelta
    from decimal import Decimal
    from typing import Literal

    GRACE_DAYS = 3
    CHUNK = 64

    class Tier(enum.Enum):
        BASIC = 1
        GOLD = 2

    @dataclass
    class Line:
        name: str
        price: Decimal
        tags: list[str] = field(default_factory=list)

        @property
        def is_dear(self) -> bool:
            return self.price > 100

    class Till:
        def __init__(self):
            self._tries = 0

        def try_pin(self, pin):
            self._tries += 1
            if self._tries > 2:
                raise PermissionError("locked")
            return pin == "1234"

    def _rounded(amount):
        return amount.quantize(Decimal("0.01"))

    def tax(line: Line, *, tier: Tier = Tier.BASIC) -> Decimal:
        return Decimal(0) if tier is Tier.GOLD else _rounded(line.price / 3)

    def is_late(due: date, paid: date) -> bool:
        return paid > due + timedelta(days=GRACE_DAYS)

    def pages(count: int) -> Iterator[int]:
        yield from range(1, count + 1)

    def old_name():
        warnings.warn("use new_name", DeprecationWarning)

    def greet(name):
        print("Hello,", name)

    def label(line: Line, tag: str) -> None:
        line.tags.append(tag)

    def pad(text: str, side: Literal["left", "right"]) -> str:
        return text.ljust(5) if side == "left" else text.rjust(5)

    async def fetch(count: int) -> int:
        return count * 2

    async def ticks(total: int):
        yield total * 4

    @contextlib.contextmanager
    def indent(width: int):
        yield "-" * width

    def cost(order):
        return order["each"] * order["number"] + 5

    def tag_count(entry):
        return len(entry.tags) + 6

    def apply(action):
        return action(8)

    def stop():
        raise KeyboardInterrupt("enough")

    def twice(function):
        return lambda value: function(function(value))

    def thirds(size: float) -> list[float]:
        return [size / 3]

    def copied(text: str) -> str:
        return "".join(text[at : at + CHUNK] for at in range(0, len(text), CHUNK))

    def year():
        return datetime.now().year + 1

    def roll():
        return random.randint(1, 2) + 10

    def letters():
        return list({"ab", "cd", "ef", "gh", "ij", "kl"})[:3]

    def _unused(n):
        return n + 7
    """
TESTS = """
    from decimal import Decimal
    from shop.kinds import Line, Till, greet, tax, twice

    def test_it():
        tax(Line("tea", Decimal("3.50")))
        greet("Ada")
        Till().try_pin("1234")
        twice(lambda n: n + 1)(3)
    """
EDITS = {
    "property": ("self.price > 100", "self.price >= 100"),
    "state": ("self._tries += 1", "self._tries = 1"),
    "message": ('"locked"', '"closed"'),
    "helper": ('"0.01"', '"0.1"'),
    "enum": ("Decimal(0)", "Decimal(1)"),
    "constant": ("GRACE_DAYS = 3", "GRACE_DAYS = 4"),
    "generator": ("count + 1", "count"),
    "warning": ("DeprecationWarning", "UserWarning"),
    "output": ('"Hello,"', '"Hi,"'),
    "argument": ("line.tags.append(tag)", "pass"),
    "coroutine": ("count * 2", "count * 3"),
    "stream": ("total * 4", "total * 5"),
    "manager": ('"-" *', '"=" *'),
    "keys": ("] + 5", "] - 5"),
    "attributes": (") + 6", ") - 6"),
    "callback": ("action(8)", "action(9)"),
    "interrupt": ('"enough"', '"more"'),
    "closure": ("function(function(value))", "function(value)"),
    "literal": ('side == "left"', 'side != "right"'),
    "rounding": ("size / 3", "size * 0.1 / 0.3"),
    "tuning": ("CHUNK = 64", "CHUNK = 65"),
    "clock": ("year + 1", "year + 2"),
    "chance": ("+ 10", "+ 11"),
    "hashes": ("[:3]", "[2::-1]"),
    "private": ("n + 7", "n + 8"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"shop/kinds.py": KINDS, "tests/test_kinds.py": TESTS}
    return project_with(
        tmp_path_factory.mktemp("kinds"), files, {name: ("kinds", *edit) for name, edit in EDITS.items()}
    )


@pytest.fixture(scope="module", params=PYTHONS, ids=str)
def found(project, request):
    return explained(project, seconds=1, python=request.param)


@pytest.mark.parametrize(
    ("name", "call", "original", "mutant"),
    [
        ("property", r'Line\(.*"tea", .*Decimal\("100"\)\)\.is_dear', "False", "True"),
        (
            "state",
            r'till = Till\(\)(\ntill\.try_pin\("1234"\)){3}',
            "the exception PermissionError (locked)",
            "True",
        ),
        (
            "message",
            r"(?s).*try_pin.*",
            "the exception PermissionError (locked)",
            "the exception PermissionError (closed)",
        ),
        ("helper", r'tax\(Line\(.*"tea", .*\)\)', 'Decimal("1.17")', 'Decimal("1.2")'),
        ("enum", r"tax\(Line\(.*\), tier=Tier\.GOLD\)", 'Decimal("0")', 'Decimal("1")'),
        ("constant", r"is_late\(date\(20.*\), date\(20.*\)\)", "True", "False"),
        ("generator", r"list\(pages\(1\)\)", "[1]", "[]"),
        (
            "warning",
            r"old_name\(\)",
            "the warning DeprecationWarning (use new_name)",
            "the warning UserWarning (use new_name)",
        ),
        ("output", r'greet\("Ada"\)', r'the output "Hello, Ada\n"', r'the output "Hi, Ada\n"'),
        ("coroutine", r"asyncio\.run\(fetch\(2\)\)", "4", "6"),
        ("closure", r"twice\(lambda n: n \+ 1\)\(3\)", "5", "4"),
    ],
)
def test_a_witness_is_short_and_plausible(found, name, call, original, mutant):
    witness = found[name].witness
    assert re.fullmatch(call, witness.call), witness
    assert (witness.original, witness.mutant) == (original, mutant)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("stream", "asyncio.run(collected(ticks("),
        ("manager", "entered(indent("),
        ("keys", 'cost({"each": '),
        ("attributes", "tag_count(Line("),
        ("interrupt", "stop()"),
        ("callback", "apply(lambda "),
    ],
)
def test_code_that_takes_more_than_a_plain_call_has_a_witness(found, name, call):
    assert found[name].witness.call.splitlines()[-1].startswith(call)


def test_a_witness_sees_what_is_left_in_an_argument(found):
    witness = found["argument"].witness
    assert witness.call.endswith("\nline.tags") and witness.mutant == "[]"


@pytest.mark.parametrize("name", ["literal", "rounding", "tuning"])
def test_an_edit_that_no_caller_could_notice_has_no_witness(found, name):
    search = found[name].search
    assert search.witness is None and search.inputs > 10


@pytest.mark.parametrize("name", ["clock", "chance", "hashes"])
def test_a_result_that_varies_is_no_witness(found, name):
    assert found[name].witness is None and "its results vary" in found[name].search.unexplored


def test_code_that_nothing_public_reaches_is_said_to_be_unexplored(found):
    assert found["private"].search.unexplored == "no call of the public interface was found that reaches it"


@pytest.mark.long
def test_the_same_project_gives_the_same_witnesses_on_any_number_of_workers(project):
    found, again = explained(project, seconds=1), explained(project, seconds=1, jobs=2)
    assert {name: result.explanation for name, result in again.items()} == {
        name: result.explanation for name, result in found.items()
    }


@pytest.mark.long
def test_the_sandbox_imports_what_only_collection_makes_importable_and_lets_conftest_write(tmp_path, home):
    files = {
        "pyproject.toml": '[tool.doubleunder]\nsource = ["src"]\noperators = []\n',
        "conftest.py": "from pathlib import Path\n\n(Path.home() / 'cache').write_text('warm')\n",
        "src/fees.py": "def fee(days: int):\n    return days * 2\n",
        "src/test_fees.py": "from fees import fee\n\ndef test_fee():\n    assert fee(0) == 0\n",
        "mutants/catalog/shop.toml": entry("triple", file="src/fees.py", find="* 2", replace="* 3"),
    }
    found = explained(project_with(tmp_path / "shop", files, {}), reached=True, seconds=0.2)
    assert (found["triple"].cause, found["triple"].witness.call) == ("no-difference", "fee(2)")
