"""Defines the exit statuses, and the errors that end a command early."""

from collections.abc import Sequence
from enum import IntEnum


class Exit(IntEnum):
    """Lists the exit statuses. docs/commands.md says when each is given."""

    PASSED = 0
    FAILED = 1
    USAGE = 2
    BASELINE = 3
    INCOMPLETE = 4
    INTERRUPTED = 130


class DoubleunderError(Exception):
    """Ends the command with a message for the user, and no traceback."""

    status: Exit


class InputError(DoubleunderError):
    """Says that the command line, the configuration or one of the user's files can't be used."""

    status = Exit.USAGE


class BaselineError(DoubleunderError):
    """Says that a suite doesn't pass the unmutated code, so that no mutant can be judged by it."""

    status = Exit.BASELINE

    def __init__(self, message: str, failed: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.failed = failed  # the ids of the tests that failed, from the project's root


class IncompleteError(DoubleunderError):
    """Says that doubleunder could not get every verdict, so that the gate has no result."""

    status = Exit.INCOMPLETE
