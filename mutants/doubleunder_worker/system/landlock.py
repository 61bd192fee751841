"""Has Linux's Landlock keep this process, and all that it starts, from writing outside some folders.

Landlock tells nobody what it has denied, and a test that failed for that reason would look like a catch. So it is
used only together with the listener, which refuses each such call first and records that. Landlock then stops
whatever the listener can't hear, such as writes through io_uring or by a 32-bit program.
"""

import contextlib
import ctypes
import struct
import sys
from collections.abc import Iterable

from .originals import os

# These system calls have the same numbers on every machine.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION, PATH_BENEATH = 1, 1
# To write to a file, to remove or make any kind of file but a socket, and to move a file to another folder.
RIGHTS = 0b11_1101_1111_0010
TRUNCATE = 1 << 14
# Version 1 is no use, as it forbids all moves between folders, which ordinary tests make.
OLDEST_VERSION, TRUNCATE_VERSION = 2, 3

_syscall = ctypes.CDLL(None).syscall if sys.platform == "linux" else lambda *_: -1


def version() -> int:
    """Return the kernel's version of Landlock, or 0 if it has none that we can use."""
    found: int = _syscall(CREATE_RULESET, None, 0, ASK_VERSION)
    return found if found >= OLDEST_VERSION else 0


def restrict_to(folders: Iterable[str]) -> None:
    """Give up writing anywhere but below these folders, if the kernel has Landlock."""
    rights = RIGHTS | TRUNCATE if version() >= TRUNCATE_VERSION else RIGHTS
    ruleset = _syscall(CREATE_RULESET, struct.pack("Q", rights), 8, 0) if version() else -1
    if ruleset < 0:
        return
    for folder in folders:
        with contextlib.suppress(OSError):  # the suite makes this folder itself, in another that is listed
            descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
            _syscall(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
            os.close(descriptor)
    _syscall(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
