"""Entries are added to the equivalents file and read back."""

from doubleunder.model.equivalents import Claim, Entry
from doubleunder.records import equivalents_file


def test_many_entries_are_recorded_and_renewed_at_once(tmp_path):
    one, two, three = (Entry(Claim(name, "a.py", "1", "2", "print", "digest"), "Why.") for name in "abc")
    equivalents_file.record(tmp_path, one, two, one)
    renewed = Entry(one.claim._replace(constants=None), "Because.")
    equivalents_file.record(tmp_path, three, renewed)
    assert equivalents_file.load(tmp_path).entries == (renewed, two, three)
