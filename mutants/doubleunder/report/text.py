"""Makes users' text fit to show in any report."""

import re

# Controls, line and paragraph separators, marks that reorder text, and what UTF-8 or XML cannot hold.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LINE_END = re.compile(r"\r\n?")
MOST_CHANGED_LINES = 3  # on each side of a diff
WIDEST_LINE = 160


def visible(text: str) -> str:
    """Spell out control characters as Python would. Newlines and tabs stay."""
    return _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """Put a name, a path or a test id on one line. Every character stays visible, since each counts."""
    if text.isprintable():  # nearly always, and much quicker to find out
        return text
    return visible(text).replace("\n", r"\n").replace("\t", r"\t")


def prose(text: str) -> str:
    """Put a reason on one line. Its line breaks are only those of the file that it was typed in."""
    return re.sub(r"[ \t\n]+", " ", visible(text.replace("\r\n", "\n"))).strip()


def listing(source: str) -> str:
    """Prepare source for reading. Each control character becomes one symbol, so lines and columns still hold."""
    source = _LINE_END.sub("\n", source.removeprefix("\ufeff"))
    return _UNSEEN.sub(lambda match: _symbol(match[0]), source)


def hunks(diff: str) -> str:
    """Prepare a diff for reading. It keeps its file headers only if it edits several files."""
    if diff.count("\n+++ ") == 1:
        diff = diff[diff.find("\n@@") + 1 :]
    return visible(diff.replace("\r\n", "\n").removesuffix("\n"))


def changed_lines(diff: str) -> list[str]:
    """Return the first few lines that a diff removes, and then the first few that it adds, each cut to fit."""
    shown = []
    for sign in "-+":
        side = [line for line in hunks(diff).split("\n") if line.startswith(sign)]
        shown += side[:MOST_CHANGED_LINES]
        if len(side) > MOST_CHANGED_LINES:
            shown.append(f"{sign} …")
    return [line if len(line) <= WIDEST_LINE else f"{line[:WIDEST_LINE]}…" for line in shown]


def _symbol(character: str) -> str:
    """Return Unicode's picture of an ASCII control character, or the replacement character for any other."""
    return chr(ord("␀") + ord(character)) if character < " " else "\ufffd"
