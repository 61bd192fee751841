"""A generated mutant's name: the code before and after, cut down to the part that differs."""

from doubleunder.model.edits import narrowest

WIDTH = 50
SHOWN = 15  # characters from where the two part, at least
CONTEXT = 20  # characters of shared code before that, once the start is cut off


def name(before: str, after: str) -> str:
    if not after:
        return f"{_brief(before)} → (deleted)"
    shared = before[: narrowest("", 0, before, after).start]
    is_cut = any(_brief(code).endswith("…") for code in (before, after))
    if is_cut and len(_brief(shared)) > WIDTH - SHOWN:
        context = "…" + _last_words(shared)
        before, after = (context + code[len(shared) :] for code in (before, after))
    return f"{_brief(before)} → {_brief(after)}"


def _last_words(code: str) -> str:
    """With the space after them, if there is one."""
    line = " ".join(f"{code}.".rsplit(maxsplit=CONTEXT)[-CONTEXT:])[:-1]
    tail = line[-CONTEXT:]
    _, _, whole_words = tail.partition(" ")
    return whole_words if whole_words.strip() else tail


def _brief(code: str) -> str:
    line = " ".join(code.split(maxsplit=WIDTH)[:WIDTH])
    return line if len(line) <= WIDTH else line[: WIDTH - 1] + "…"
