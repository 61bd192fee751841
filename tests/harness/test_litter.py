"""Which tests are blamed for a change to the project's files."""

import os
from itertools import count

import pytest

from doubleunder.probe.litter import Litter

ROOT = os.path.abspath("project")


class Suite:
    """Its tests take no time, and looking at its files takes a second."""

    def __init__(self):
        self.files, self.looks, self.steps = frozenset(), 0, []
        self.litter = Litter(ROOT, self.look)
        self.litter.clock = count().__next__
        self.end()

    def look(self):
        self.looks += 1
        return hash(self.files)

    def end(self, *, seconds=0, is_last=False):
        self.steps.append({"seconds": seconds, "opaque": False, "loud": False})
        self.litter.has_changed(self.steps[-1], is_last=is_last)

    @property
    def loud(self):
        return [step["loud"] for step in self.steps[1:]]


def test_quick_tests_that_change_nothing_share_one_look():
    suite = Suite()
    for _ in range(50):
        suite.litter.hear("open", (f"{ROOT}/data", "r", os.O_RDONLY))
        suite.litter.hear("open", (os.path.abspath("elsewhere"), "w", os.O_WRONLY))
        suite.end()
    suite.end(is_last=True)
    assert (suite.looks, any(suite.loud)) == (2, False)


@pytest.mark.parametrize(
    "event",
    [
        ("open", ("data", "w", os.O_WRONLY)),
        ("os.rename", (os.path.abspath("elsewhere"), f"{ROOT}/data", -1, -1)),
        ("subprocess.Popen", ("touch",)),
    ],
)
def test_only_the_test_that_announced_a_change_is_blamed(event):
    suite = Suite()
    suite.end()
    suite.litter.hear(*event)
    suite.files = frozenset({"data"})
    suite.end()
    suite.end(is_last=True)
    assert suite.loud == [False, True, False]


def test_an_unannounced_change_is_blamed_on_every_test_since_the_last_look():
    suite = Suite()
    suite.end(seconds=1)
    suite.files = frozenset({"data"})
    suite.end()
    suite.end(seconds=1)
    assert suite.loud == [False, True, True]


def test_an_unannounced_file_is_seen_before_a_later_test_removes_it():
    suite = Suite()
    suite.files = frozenset({"data"})
    suite.end()
    suite.litter.hear("os.remove", ("data", -1))
    suite.files = frozenset()
    suite.end()
    assert suite.loud == [True, True]
