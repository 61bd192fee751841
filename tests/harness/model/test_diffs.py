"""A diff is made from the lines near its edit."""

from hypothesis import assume, given
from hypothesis import strategies as st

from doubleunder.model import diffs, edits
from doubleunder_worker.source.edits import Edit, apply
from doubleunder_worker.source.text import Source


@given(st.text("a\n\r", max_size=60), st.text("a\n", max_size=6), st.sampled_from(["", "\ufeff"]), st.data())
def test_a_diff_of_the_nearby_lines_is_that_of_the_whole_file(noise, new, mark, data):
    text = noise + "a\n" * data.draw(st.integers(0, 20)) + noise[:9]
    start = data.draw(st.integers(0, len(text)))
    edit = Edit("a.py", start, data.draw(st.integers(start, min(start + 6, len(text)))), new)
    assume(apply(text, [edit]) != text)
    source = Source("a.py", text, "utf-8-sig" if mark else "utf-8")
    assert diffs.diff_of(source, [edit]) == edits.diff("a.py", mark + text, mark + apply(text, [edit]))
