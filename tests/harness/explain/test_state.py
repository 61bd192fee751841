"""What a call leaves in global state is noticed and undone, wherever it is kept."""

import sys
import types

import pytest

from doubleunder_worker.explain.names import SubjectNames
from doubleunder_worker.explain.protocol import SubjectFiles
from doubleunder_worker.explain.state import StateKeeper

SOURCE = """
import collections, threading

JOBS, TAGS, RATE, NESTED = [1], {"a"}, 2, {"rows": ([],)}
RECENT, QUEUE, LOCAL = collections.OrderedDict(a=1), collections.deque([1]), threading.local()
_cache = {}

class Shop:
    __slots__ = ("name",)
    opened = 0

DEFAULT = Shop()

def remember(item, seen=[]):
    seen.append(item)
    return len(seen)

def counting():
    count = 0
    def tick():
        nonlocal count
        count += 1
        return count
    return tick

tick = counting()
"""


def watched_module(monkeypatch):
    module = types.ModuleType("stateful_shop")
    exec(compile(SOURCE, "/nowhere/shop.py", "exec"), vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    keeper = StateKeeper(SubjectNames("/nowhere", SubjectFiles({"shop.py": module.__name__}, ())))
    keeper.remember()
    return vars(module), keeper


@pytest.mark.parametrize(
    ("change", "variable", "is_as_before"),
    [
        ("JOBS.append(2)", "JOBS", "JOBS == [1]"),
        ("TAGS.clear()", "TAGS", "TAGS == {'a'}"),
        ("RATE = 3", "RATE", "RATE == 2"),
        ("NESTED['rows'][0].append(1)", "NESTED", "NESTED == {'rows': ([],)}"),
        ("RECENT['b'] = 2", "RECENT", "list(RECENT) == ['a']"),
        ("QUEUE.pop()", "QUEUE", "list(QUEUE) == [1]"),
        ("LOCAL.user = 'a'", "LOCAL.user", "not hasattr(LOCAL, 'user')"),
        ("Shop.opened += 1", "Shop.opened", "Shop.opened == 0"),
        ("DEFAULT.name = 'a'", "DEFAULT.name", "not hasattr(DEFAULT, 'name')"),
        ("remember(1)", "remember", "remember(1) == 1"),
        ("tick()", "tick", "tick() == 1"),
    ],
)
def test_a_change_is_named_and_undone(monkeypatch, change, variable, is_as_before):
    variables, keeper = watched_module(monkeypatch)
    exec(change, variables)
    assert [leftover.variable for leftover in keeper.restore()] == [f"stateful_shop.{variable}"]
    assert keeper.restore() == ()
    assert eval(is_as_before, variables)


def test_a_private_cache_is_left_alone(monkeypatch):
    variables, keeper = watched_module(monkeypatch)
    variables["_cache"]["a"] = 1
    assert keeper.restore() == () and variables["_cache"]
