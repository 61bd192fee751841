"""What the reports need to know that only a real run can find out."""

import pytest

from doubleunder.report import entries, folder, tally
from tests.harness.cli.support import SHOP, Project

SOURCE = """\
__version__ = "1"


def unused(size=2):
    def inner():
        return size + 1

    return inner


def run_on_nothing(rows):
    for row in rows:
        yield row + 1


class Box:
    @property
    def size(self):
        raise ValueError("Empty")

    @size.setter
    def size(self, value):
        self.held = value
"""
TESTS = """\
import pytest
from shop import Box, run_on_nothing


def test_little():
    assert list(run_on_nothing([])) == []
    pytest.raises(ValueError, lambda: Box().size)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    files = {"pyproject.toml": SHOP["pyproject.toml"], "shop/__init__.py": SOURCE, "tests/test_a.py": TESTS}
    project = Project(tmp_path_factory.mktemp("real")).write(files)
    project.expect(1, "run", "--jobs", 1)
    return folder.read(project.root / "reports")


def test_only_a_function_whose_body_never_ran_is_said_to_be_unreached(results):
    found = entries.entries(tally.labelled(results.mutants, "survived"), results.sources)
    lines = {entry.function.name: {s.line for s in entry.survivors} for entry in found if entry.function}
    assert lines == {"unused": {4, 6}, "Box.size": {23}}
    [in_the_loop] = [entry for entry in found if entry.lead.function == "run_on_nothing"]
    assert all(map(tally.unreached, in_the_loop.survivors))
    assert in_the_loop.function is None


def test_a_skipped_mutant_has_its_function_and_its_diff(results):
    assert {skipped.function for skipped in results.skipped} == {None, "Box.size"}
    assert any('+        raise ValueError("XXEmptyXX")' in skipped.diff for skipped in results.skipped)
