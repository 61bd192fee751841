"""Writes counts and shares as the reports and messages show them."""


def plural(count: int, noun: str) -> str:
    """Give a count with its noun, as in "1 test" or "2 tests"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(run: int, total: int) -> str:
    """Give a share, as in "66% (2/3)"."""
    return f"{percentage(run, total)} ({run}/{total})" if total else "n/a"


def percentage(run: int, total: int) -> str:
    """Give a share rounded down, so that 100% means all."""
    return f"{100 * run // total}%" if total else "n/a"
