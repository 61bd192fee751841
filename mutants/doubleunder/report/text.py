"""Users' text, made fit to show in any report."""

import re

# Controls, line and paragraph separators, marks that reorder text, and what UTF-8 or XML cannot hold.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LINE_END = re.compile(r"\r\n?")


def visible(text: str) -> str:
    """Spell out control characters as Python would. Newlines and tabs stay."""
    return _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """For a name, a path or a test id, in which every character counts."""
    if text.isprintable():  # nearly always, and much quicker to find out
        return text
    return visible(text).replace("\n", r"\n").replace("\t", r"\t")


def prose(text: str) -> str:
    """For a reason, whose line breaks are only those of the file that it was typed in."""
    return re.sub(r"[ \t\n]+", " ", visible(text.replace("\r\n", "\n"))).strip()


def listing(source: str) -> str:
    """Source for reading. Each control character becomes one symbol, so that lines and columns still hold."""
    source = _LINE_END.sub("\n", source.removeprefix("\ufeff"))
    return _UNSEEN.sub(lambda match: chr(ord("␀") + ord(match[0])) if match[0] < " " else "\ufffd", source)


def hunks(diff: str) -> str:
    """A diff for reading. It keeps its file headers only if it edits several files."""
    if diff.count("\n+++ ") == 1:
        diff = diff[diff.find("\n@@") + 1 :]
    return visible(diff.replace("\r\n", "\n").removesuffix("\n"))
