"""Describes where an edit takes effect, and how a test session can come to notice it."""

from dataclasses import dataclass
from typing import Literal

from ..protocol import Trap
from ..wire import message


@message
@dataclass(frozen=True, slots=True)
class Site:
    """Says where an edit takes effect: it changes nothing until the code on these lines begins to run.

    The lines are those of a statement, of a function's whole body, or of the whole module.
    """

    file: str
    first: int
    last: int
    # The edit changes what importing the module does, so replacing a function's code can't make it.
    # Unless the edit is also contained, its site is the whole module.
    at_load: bool
    # The edit replaces one node of the syntax tree, and changes nothing outside that node's statement.
    is_contained: bool = False

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


@message
@dataclass(frozen=True, slots=True)
class Footprint:
    """Names the traps that tell when a session could notice the edit at one site."""

    reach: Trap  # fires when the edited code runs
    effect: Trap  # the edit makes no difference until this fires
    swap: Literal["code", "default"] | None  # what to replace in a loaded module, if that can be done
    shifts_lines: bool  # the code below the edit gets other line numbers
    # For each function around the edit, the first line of its body, and a trap that fires when that runs.
    function_starts: tuple[tuple[int, Trap], ...] = ()

    @property
    def file(self) -> str:
        return self.reach.file
