"""Names a generated mutant by its code before and after the edit, cut down to the part that differs."""

from doubleunder.model.edits import narrowest

WIDTH = 50  # the most characters that each side of a name has
MIN_DIFFERENCE_SHOWN = 15  # characters from the place where the two sides part
CONTEXT = 20  # characters of shared code that are kept before that place, when the start is cut off


def name(before: str, after: str) -> str:
    """Return a one-line name such as `>= 50 → > 50`."""
    if not after:
        return f"{_brief(before)} → (deleted)"
    shared = before[: narrowest("", 0, before, after).start]
    is_too_long = any(_brief(code).endswith("…") for code in (before, after))
    if is_too_long and len(_brief(shared)) > WIDTH - MIN_DIFFERENCE_SHOWN:
        context = "…" + _last_words(shared)
        before, after = context + before[len(shared) :], context + after[len(shared) :]
    return f"{_brief(before)} → {_brief(after)}"


def _last_words(code: str) -> str:
    """Return the end of the code on one line, starting at a word if it can. A trailing blank is kept."""
    # The dot keeps a trailing blank from being stripped.
    words = f"{code}.".rsplit(maxsplit=CONTEXT)[-CONTEXT:]
    tail = " ".join(words).removesuffix(".")[-CONTEXT:]
    _, _, whole_words = tail.partition(" ")
    return whole_words if whole_words.strip() else tail


def _brief(code: str) -> str:
    """Return the start of the code on one line, with an ellipsis if there is more."""
    line = " ".join(code.split(maxsplit=WIDTH)[:WIDTH])
    return line if len(line) <= WIDTH else line[: WIDTH - 1] + "…"
