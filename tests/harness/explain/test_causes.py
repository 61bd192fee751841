"""`explain` finds whether a test is given something else with the edit, by replaying its calls or rerunning it."""

import pytest

from tests.harness.explain.support import PYTHONS, call_and_values, explained, project_with

SOURCE = """
    import itertools, os, threading, time

    RATE = 20
    LIMIT = 5
    _numbers = itertools.count()
    _seen = []

    def shipping(total):
        return 0 if total >= 50 else 5

    class Cart:
        def __init__(self):
            self.items, self.total = [], 0

        def add(self, name, price):
            self.items.append(name)
            self.total += price

    def region():
        return os.environ.get("REGION", "").lower()

    def stamped(text):
        return text if len(text) < 100 else "", time.time_ns()

    def ticket():
        return next(_numbers) if LIMIT > 0 else None

    def doubled(rate):
        return rate * 2

    def remember(name):
        _seen.append(name)

    def save(path):
        path.write_text("saved")

    def _work(found):
        found.append(7)

    def gathered():
        thread = threading.Thread(target=_work, args=[found := []])
        thread.start()
        thread.join()
        return found

    def in_a_thread():
        return 1 + 1
    """
TESTS = """
    import threading
    from shop import till

    def test_shipping():
        assert till.shipping(80) == 0

    def test_cart():
        cart = till.Cart()
        cart.add("tea", 3)
        assert cart.items == ["tea"]

    def test_region(monkeypatch):
        monkeypatch.setenv("REGION", "North")
        till.region()

    def test_stamp():
        till.stamped("a")

    def test_tickets():
        assert till.ticket() + 1 == till.ticket()

    def test_rate():
        till.doubled(till.RATE)

    def test_memory():
        till.remember("tea")

    def test_file(tmp_path):
        till.save(tmp_path / "bill")

    def test_gathered():
        till.gathered()

    def test_thread():
        thread = threading.Thread(target=till.in_a_thread)
        thread.start()
        thread.join()
    """
EDITS = {
    "tie": ("total >= 50", "total > 50"),
    "state": ("self.total += price", "self.total -= price"),
    "patched": (".lower()", ".upper()"),
    "noisy": ("< 100", "<= 100"),
    "counted": ("LIMIT = 5", "LIMIT = 6"),
    "passed": ("RATE = 20", "RATE = 21"),
    "global": ("_seen.append(name)", "pass"),
    "file": ('"saved"', '"lost"'),
    "worker": ("append(7)", "append(8)"),
    "thread": ("1 + 1", "1 + 2"),
}


def causes(root, names, python=None):
    files = {"shop/till.py": SOURCE, "tests/test_till.py": TESTS}
    edits = {name: ("till", *EDITS[name]) for name in names}
    return explained(project_with(root, files, edits), reached=True, seconds=0.1, python=python)


@pytest.fixture(scope="module", params=PYTHONS, ids=str)
def found(tmp_path_factory, request):
    return causes(tmp_path_factory.mktemp("causes"), EDITS, request.param)


def test_only_a_call_that_needs_its_test_has_that_run_again(tmp_path):
    found = causes(tmp_path, ["state", "patched"])
    assert call_and_values(found["state"].unchecked)[1:] == ("3", "-3")
    assert call_and_values(found["patched"].unchecked) == ("region(...)", '"north"', '"NORTH"')
    # The recording, and then one run with the second edit and one without.
    assert (tmp_path / ".doubleunder/explain.log").read_text().count(" watched ") == 3


@pytest.mark.long
@pytest.mark.parametrize("name", ["tie", "noisy", "counted"])
def test_a_value_that_differs_without_the_edit_is_not_blamed_on_it(found, name):
    assert (found[name].cause, found[name].unchecked) == ("no-difference", None)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "test", "difference"),
    [
        ("state", "test_cart", ('cart = Cart()\ncart.add("tea", 3)\ncart.total', "3", "-3")),
        ("patched", "test_region", ("region(...)", '"north"', '"NORTH"')),
        ("passed", "test_rate", ("doubled(...)", "40", "42")),
        ("global", "test_memory", ("remember(...)\n_seen", '["tea"]', "[]")),
        ("worker", "test_gathered", ("gathered()", "[7]", "[8]")),
    ],
)
def test_an_unchecked_value_comes_with_its_test_and_call(found, name, test, difference):
    assert (found[name].cause, call_and_values(found[name].unchecked)) == ("unchecked", difference)
    assert found[name].unchecked.test == f"tests/test_till.py::{test}"


@pytest.mark.long
def test_a_file_that_a_call_writes_is_output(found):
    call, *values = call_and_values(found["file"].unchecked)
    assert call.endswith('open("bill").read()') and values == ['"saved"', '"lost"']


@pytest.mark.long
def test_no_cause_is_guessed_for_code_that_was_not_watched(found):
    assert found["thread"].cause is None and "aren't watched" in found["thread"].why_unknown
    assert call_and_values(found["thread"].witness) == ("in_a_thread()", "2", "3")
