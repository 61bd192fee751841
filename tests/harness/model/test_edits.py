"""Finding, making and showing edits, by example."""

from doubleunder.model.edits import diff, git_lines, narrowest, occurrences, overlap, with_line_ends_of
from doubleunder_worker.source.edits import Edit
from tests.harness.model.support import AWKWARD_CHANGES, patched

ALPHABET = "".join(f"{letter}\n" for letter in "abcdefghijklm")


def test_edits_overlap_when_they_share_or_touch_a_place_in_one_file():
    one = Edit("f", 2, 4, "")
    spans = {(0, 1): False, (0, 2): True, (3, 3): True, (0, 9): True, (4, 6): True, (5, 6): False}
    assert {span: overlap(one, Edit("f", *span, "")) for span in spans} == spans
    assert not overlap(one, one._replace(file="g"))


def test_the_narrowest_edit_leaves_both_ends_alone():
    assert narrowest("f", 10, "a + bc", "a // bc") == Edit("f", 12, 13, "//")
    assert narrowest("f", 10, "aa", "aaa") == Edit("f", 12, 12, "a")
    assert narrowest("f", 10, "not a", "a") == Edit("f", 10, 14, "")


def test_every_occurrence_counts_even_where_they_overlap():
    assert occurrences("aaa", "aa") == [(0, 2), (1, 3)]
    assert occurrences("axb a.b A.B", "a.b") == [(4, 7)]


def test_a_line_end_matches_any_whole_line_end():
    for end in ("\n", "\r\n", "\r"):
        assert occurrences("a\nb a\r\nb a\rb", f"a{end}b") == [(0, 3), (4, 8), (9, 12)]
        assert occurrences("a\r\nb", end) == [(1, 3)]
    assert occurrences("a\r\nb", "a\n\nb") == []


def test_a_replacement_takes_the_sources_first_line_end():
    assert with_line_ends_of("x\r\ny\n", "a\nb\rc\r\n") == "a\r\nb\r\nc\r\n"
    assert with_line_ends_of("x", "a\r\nb\n") == "a\r\nb\n"


def test_a_diff_shows_three_lines_on_each_side():
    shown = diff("src/f.py", ALPHABET, ALPHABET.replace("g\n", "G\nH\n"))
    assert shown == "--- a/src/f.py\n+++ b/src/f.py\n@@ -4,7 +4,8 @@\n d\n e\n f\n-g\n+G\n+H\n h\n i\n j\n"


def test_a_diff_marks_only_the_lines_that_change():
    shown = diff("f.py", ALPHABET, ALPHABET.replace("a", "A").replace("c\n", ""))
    assert shown.endswith("\n@@ -1,6 +1,5 @@\n-a\n+A\n b\n-c\n d\n e\n f\n")


def test_the_diff_of_a_part_of_a_file_counts_lines_from_the_files_start():
    changed = ALPHABET.replace("g\n", "G\nH\n")
    assert diff("f.py", ALPHABET[4:], changed[4:], first_line=3) == diff("f.py", ALPHABET, changed)


def test_only_a_line_feed_ends_a_line_for_git():
    assert git_lines("a\r\nb\rc\f\n\nd") == ["a\r\n", "b\rc\f\n", "\n", "d"]


def test_a_name_with_a_space_ends_in_a_tab():
    assert diff("my shop.py", "a\n", "b\n").startswith("--- a/my shop.py\t\n+++ b/my shop.py\t\n")


def test_the_diff_of_an_awkward_change_applies():
    for kind, (before, after) in AWKWARD_CHANGES.items():
        assert patched(before, diff("f.py", before, after)) == after, kind
