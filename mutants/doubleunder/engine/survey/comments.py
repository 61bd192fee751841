"""Makes the edit that changes nothing: a comment. A test that fails for it would fail for any mutant."""

import re

from doubleunder.model.ids import digest

COMMENT = b"# An edit that changes nothing."
# A byte-order mark, an interpreter's line and an encoding's line must stay where they are.
HEAD = re.compile(rb"(\xef\xbb\xbf)?([ \t\f]*(#.*)?\r?\n){0,2}")


def with_comment(file: str, text: bytes) -> bytes:
    """Return the text with a comment at its end, laid out as a formatter would have it.

    No two files get the same comment, as a test may compare them.
    """
    end = b"\r\n" if b"\r\n" in text else b"\n"
    blank_lines = end * (2 if text.endswith(b"\n") else 3)
    return text + blank_lines + COMMENT + b" " + digest(file).encode() + end


def moved_down(text: bytes) -> bytes:
    """Return the text with a comment near its top, which shows up tests that depend on line numbers."""
    head = HEAD.match(text)
    assert head
    return head[0] + COMMENT + b"\n" + text[head.end() :]
