"""Adapts the commands that doubleunder suggests, so that they work when they are pasted."""

import re
import shlex
from dataclasses import dataclass

# A suggested command stands in backticks, or alone on an indented line.
SUGGESTION = re.compile(
    r"(`|^ +)doubleunder (run|watch|list|show|explain|accept|defer|audit|merge)\b", re.MULTILINE
)


@dataclass(frozen=True)
class Invocation:
    """Says how the user started doubleunder."""

    program: tuple[str, ...] = ("doubleunder",)  # the words before the command's name
    python: str | None = None  # the value of `--python`

    def adapt(self, message: str) -> str:
        """Return one of our own messages, with each suggested command written as this user must type it."""
        options = ("--python", self.python) if self.python else ()
        return SUGGESTION.sub(
            lambda found: found[1] + shlex.join([*self.program, found[2], *options]), message
        )


AS_INSTALLED = Invocation()  # for a `doubleunder` on PATH, without `--python`
