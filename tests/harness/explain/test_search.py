"""The search ignores what varies, builds longer calls and odd text, and knows which witnesses make bad tests."""

import re

import pytest

from doubleunder.explain import flaws
from tests.harness.explain.support import PYTHONS, explained, project_with

SOURCE = r"""
    import datetime, functools, os, re, uuid

    JOBS = []
    _settings = None
    _splitter = None

    class Ticket:
        def __init__(self):
            self.created = datetime.datetime.now()

        def is_late(self, hour):
            return hour > 23

        def is_early(self, hour):
            return min(hour, 9) < 6

    def receipt(total):
        return {"id": str(uuid.uuid4()), "total": total * 2}

    @functools.total_ordering
    class Version:
        def __init__(self, text):
            self._parts = [int(part) for part in text.split(".")]

        def __eq__(self, other):
            return self._parts[:3] == other._parts[:3]

        def __lt__(self, other):
            return self._parts < other._parts

        def __hash__(self):
            return hash(tuple(self._parts[:3]))

    class Query:
        def __init__(self):
            self._table, self._is_unique, self._limit = None, False, None

        def table(self, name):
            self._table = name
            return self

        @property
        def unique(self):
            self._is_unique = True
            return self

        def limit(self, count):
            self._limit = count
            return self

        def text(self):
            if self._table and self._is_unique and self._limit:
                return "all three"
            return "plain"

    class _Word:
        def __init__(self, text):
            self._text = text

        def shout(self):
            return self._text.upper()

    def words(text):
        return [_Word(word) for word in text.split()]

    def depth(text):
        level = 0
        for first, second in zip(text, text[1:]):
            if first == "{" and second == "%":
                level += 1
        return level

    def is_code(text):
        return bool(re.match(r"^#[A-F]{2}-\d+$", text))

    def schedule(hour, jobs=None):
        (JOBS if jobs is None else jobs).append(hour)
        return hour > 12

    def configure(rate: int):
        global _settings
        _settings = {"rate": rate}
        return rate + 1

    def use_zone(name: str):
        os.environ["SHOP_ZONE"] = name
        return name + "!"

    def fields(text):
        global _splitter
        if _splitter is None:
            _splitter = re.compile(",")
        return _splitter.split(text)[:2]

    class Handle:
        def __init__(self):
            self._size = len("ab")

    def pair(first: str, second: str):
        return ", ".join({first + "a", second + "b"} | set())

    class Frozen:
        def __setitem__(self, *args):
            raise TypeError("frozen")

    def wrapped(items):
        return [_Box(item) if item == {} else item for item in items]

    class _Box:
        def __init__(self, item):
            self._item = item

        def size(self):
            return len(self._item) + 9

    def has_semicolon(text):
        return ";" in text
    """
TESTS = """
    from shop.odd import *

    def test_it():
        Ticket().is_late(99), Ticket().is_early(1), receipt(1)
        wrapped([1, 2, {}])
        Version("1.2.3") < Version("4.5.6")
        Query().table("a").text(), Query().unique.text(), Query().limit(2).text()
        words("a b"), depth("ab"), is_code("ab"), schedule(1), schedule(2, []), fields("a"), fields("b,c")
        has_semicolon("select name, price from items where price > 100 order by name; select 1")
    """
EDITS = {
    "timestamp": ("hour > 23", "hour >= 23"),
    "equivalent beside a timestamp": ("hour, 9", "hour, 10"),
    "random id": ("total * 2", "total * 3"),
    "twin": ("self._parts < other", "self._parts <= other"),
    "one field": ("self._parts[:3] == other._parts[:3]", "self._parts[:2] == other._parts[:2]"),
    "hash": ("hash(tuple(self._parts[:3]))", "id(self)"),
    "ordering": ("@functools.total_ordering\n", ""),
    "chain": ('"all three"', '"three"'),
    "inside": (".upper()", ".lower()"),
    "tokens": ("level += 1", "level += 2"),
    "anchor": ('+$"', '+"'),
    "avoidable state": ("hour > 12", "hour >= 12"),
    "global": ("rate + 1", "rate + 2"),
    "environment": ('+ "!"', '+ "?"'),
    "built on first use": ("text)[:2]", "text)[:1]"),
    "vacuous": ('len("ab")', "len(None)"),
    "order of a set": ('{first + "a", second + "b"}', '{(second + "b"), (first + "a")}'),
    "in a set": ('", ".join(', '"; ".join('),
    "operands": ('"frozen"', '"cold"'),
    "index": ("+ 9", "+ 8"),
    "long input": ('";" in text', "False"),
}


@pytest.fixture(scope="module", params=PYTHONS, ids=str)
def found(tmp_path_factory, request):
    files = {"shop/odd.py": SOURCE, "tests/test_odd.py": TESTS}
    edits = {name: ("odd", *edit) for name, edit in EDITS.items()}
    project = project_with(tmp_path_factory.mktemp("search"), files, edits)
    return explained(project, seconds=2, python=request.param)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("timestamp", r"Ticket\(\)\.is_late\(23\)"),
        ("random id", r'receipt\(\d\)\["total"\]'),
        ("twin", r"(Version\(.*\)) [<>]=? \1"),
        ("one field", r'Version\("\d\.\d.*"\) \S+ Version\("\d\.\d.*"\)'),
        ("hash", r"len\({(Version\(.*\)), \1}\)"),
        ("ordering", r"Version\(.*\) [<>]= Version\(.*\)"),
        ("chain", r"Query\(\)(\.unique|\.table\(.*\)|\.limit\(.*\)){3}\.text\(\)"),
        ("inside", r'words\(".{1,3}"\)\[\d\]\.shout\(\)'),
        ("tokens", r'depth\("{%"\)'),
        ("anchor", r'is_code\("#[A-F]{2}-\d\D"\)'),
        ("avoidable state", r"schedule\(12, jobs=\[\]\)"),
        ("built on first use", r'fields\(".?,.?"\)'),
        ("operands", r"frozen = Frozen\(\)\nfrozen\[.*\] = .*"),
        ("index", r"wrapped\(\[{}\]\)\[0\]\.size\(\)"),
        ("long input", r'has_semicolon\(";"\)'),
    ],
)
def test_the_witness_is_short_and_fit_for_a_test(found, name, call):
    witness = found[name].search.witness
    assert re.fullmatch(call, witness.description.call) and not witness.flaw, witness.description


@pytest.mark.parametrize("name", ["order of a set", "in a set"])
def test_no_witness_rests_on_the_order_of_a_set(found, name):
    assert found[name].witness is None


def test_a_timestamp_is_ignored_and_said_to_be(found):
    search = found["equivalent beside a timestamp"].search
    assert search.witness is None and search.inputs > 10 and search.varies


@pytest.mark.parametrize(
    ("name", "flaw"),
    [("global", flaws.LEAVES_STATE), ("environment", flaws.LEAVES_STATE), ("vacuous", flaws.VACUOUS)],
)
def test_a_witness_that_would_make_a_bad_test_is_marked(found, name, flaw):
    assert found[name].search.witness.flaw == flaw
