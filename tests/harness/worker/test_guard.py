"""Python's own guard sees which file a call would change, however the call names it."""

import os

import pytest

from doubleunder_worker.protocol import GuardRules
from doubleunder_worker.system.changes import Change
from doubleunder_worker.system.events import ChangesFiles, classify
from doubleunder_worker.system.guard import refusal_of
from tests.harness.support import needs_linux

pytestmark = needs_linux


@pytest.fixture
def real(tmp_path, monkeypatch):
    """A database, with a link to it and a link to its folder in the current one."""
    file = tmp_path.resolve() / "mine/dev data.db"
    file.parent.mkdir()
    file.touch()
    (tmp_path / "link.db").symlink_to(file)
    (tmp_path / "folder").symlink_to(file.parent)
    monkeypatch.chdir(tmp_path)
    return str(file)


def changed_by(event, *arguments):
    action = classify(event, arguments)
    return [change.path for change in action.changes] if isinstance(action, ChangesFiles) else []


@pytest.mark.parametrize(
    "name",
    [
        "link.db",
        b"link.db",
        "folder/dev data.db",
        "file:link.db",
        "file:folder/dev%20data.db?mode=rw&cache=shared",
    ],
)
def test_every_name_of_a_database_leads_to_its_file(real, name):
    assert changed_by("sqlite3.connect", name) == [real]


@pytest.mark.parametrize(
    "name", ["", ":memory:", "file::memory:", "file:link.db?mode=memory", "file:link.db?mode=ro"]
)
def test_a_database_in_memory_or_only_read_changes_nothing(real, name):
    assert changed_by("sqlite3.connect", name) == []


def test_writing_follows_a_link_and_removing_does_not(real):
    assert changed_by("open", "link.db", "w", os.O_WRONLY | os.O_TRUNC) == [real]
    assert changed_by("os.remove", "link.db", -1) == [os.path.join(os.getcwd(), "link.db")]
    assert changed_by("os.remove", "folder/dev data.db", -1) == [real]


@pytest.mark.parametrize(
    ("change", "is_refused"),
    [
        (Change("/home/new", is_new=True), False),
        (Change("/elsewhere/new", is_new=True), True),
        (Change("/home/notes", is_new=False), True),
        (Change("/home/notes.bak", is_new=True, source="/home/notes"), True),
        (Change("/copy/notes", is_new=True, source="/home/notes"), True),
        (Change("/home/new", is_new=True, source="/copy/made"), False),
    ],
)
def test_a_trial_may_add_a_file_but_never_take_one_that_we_would_then_remove(change, is_refused):
    rules = GuardRules(folders=frozenset({"/home"}))
    assert bool(refusal_of(change, rules, own=["/copy"])) == is_refused
