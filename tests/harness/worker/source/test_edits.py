"""Edits are made by offset, and lines are counted as Python counts them."""

from doubleunder_worker.source.edits import Edit, apply, line_starts
from doubleunder_worker.wire import decode, encode


def test_every_offset_refers_to_the_text_as_given():
    changes = [Edit("f", 2, 3, "minus"), Edit("f", 0, 0, "("), Edit("f", 4, 6, "")]
    assert apply("a + bcd", changes) == "(a minus d"


def test_only_pythons_line_ends_start_a_line():
    assert line_starts("a\nb\r\nc\rd\f\u2028e\n") == [0, 2, 5, 7, 12]


def test_an_edit_can_be_sent_to_the_tests_python():
    edit = Edit("f", 2, 3, "minus")
    received = decode(encode(edit))
    assert received == edit and type(received) is Edit
