"""Lists Linux's system calls that open or change a file, and reads their arguments from the calling process."""

import ctypes
import os
import re
import struct
from typing import Literal, NamedTuple

from .changes import Change, change_of, change_of_opening, changes_of_moving

CURRENT_FOLDER = -100  # AT_FDCWD
DONT_FOLLOW = 0x100  # AT_SYMLINK_NOFOLLOW
UNIX_FAMILY = struct.pack("H", 1)
INTERNET_FAMILIES = struct.pack("H", 2), struct.pack("H", 10)
NAME_SERVER_PORT = struct.pack("!H", 53)
MAX_PATH_BYTES = 4096
# The copy's repository borrows the user's objects. Git renews the date of one that it would otherwise write again.
GIT_OBJECT = re.compile(r"/objects/([0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]+\.pack)$")

# "alter" follows a link at the end of its path, and "alter link" acts on the link itself.
# "touch" is an "alter" of only the file's dates.
Kind = Literal[
    "open", "open2", "creat", "create", "alter", "alter link", "touch", "move", "bind", "connect", "execute"
]
# Which argument is a descriptor, and which is a path from there. With no descriptor, it is from the current folder.
Operand = tuple[int | None, int | None]
FIRST: Operand = (None, 0)
SECOND: Operand = (None, 1)
AT: Operand = (0, 1)
DESCRIPTOR: Operand = (0, None)


class Syscall(NamedTuple):
    """Describes one system call."""

    x86_64: int
    aarch64: int | None  # None if that machine lacks it
    kind: Kind
    operands: tuple[Operand, ...]
    flags: int | None = None  # which argument holds them


SYSCALLS = {
    "open": Syscall(2, None, "open", (FIRST,), flags=1),
    "openat": Syscall(257, 56, "open", (AT,), flags=2),
    "openat2": Syscall(437, 437, "open2", (AT,), flags=2),
    "creat": Syscall(85, None, "creat", (FIRST,)),
    "mkdir": Syscall(83, None, "create", (FIRST,)),
    "mkdirat": Syscall(258, 34, "create", (AT,)),
    "mknod": Syscall(133, None, "create", (FIRST,)),
    "mknodat": Syscall(259, 33, "create", (AT,)),
    "symlink": Syscall(88, None, "create", (SECOND,)),
    "symlinkat": Syscall(266, 36, "create", ((1, 2),)),
    "rename": Syscall(82, None, "move", (FIRST, SECOND)),
    "renameat": Syscall(264, 38, "move", (AT, (2, 3))),
    "renameat2": Syscall(316, 276, "move", (AT, (2, 3))),
    "link": Syscall(86, None, "move", (FIRST, SECOND)),
    "linkat": Syscall(265, 37, "move", (AT, (2, 3))),
    "unlink": Syscall(87, None, "alter link", (FIRST,)),
    "unlinkat": Syscall(263, 35, "alter link", (AT,)),
    "rmdir": Syscall(84, None, "alter link", (FIRST,)),
    "truncate": Syscall(76, 45, "alter", (FIRST,)),
    "chmod": Syscall(90, None, "alter", (FIRST,)),
    "fchmod": Syscall(91, 52, "alter", (DESCRIPTOR,)),
    "fchmodat": Syscall(268, 53, "alter", (AT,)),
    "fchmodat2": Syscall(452, 452, "alter", (AT,), flags=3),
    "chown": Syscall(92, None, "alter", (FIRST,)),
    "fchown": Syscall(93, 55, "alter", (DESCRIPTOR,)),
    "lchown": Syscall(94, None, "alter link", (FIRST,)),
    "fchownat": Syscall(260, 54, "alter", (AT,), flags=4),
    "utime": Syscall(132, None, "touch", (FIRST,)),
    "utimes": Syscall(235, None, "touch", (FIRST,)),
    "futimesat": Syscall(261, None, "touch", (AT,)),
    "utimensat": Syscall(280, 88, "touch", (AT,), flags=3),
    "setxattr": Syscall(188, 5, "alter", (FIRST,)),
    "lsetxattr": Syscall(189, 6, "alter link", (FIRST,)),
    "fsetxattr": Syscall(190, 7, "alter", (DESCRIPTOR,)),
    "removexattr": Syscall(197, 14, "alter", (FIRST,)),
    "lremovexattr": Syscall(198, 15, "alter link", (FIRST,)),
    "fremovexattr": Syscall(199, 16, "alter", (DESCRIPTOR,)),
    "bind": Syscall(49, 200, "bind", (SECOND,)),
    "connect": Syscall(42, 203, "connect", (SECOND,)),
    "execve": Syscall(59, 221, "execute", (FIRST,)),
}


class HeldCall(NamedTuple):
    """This is a system call that a process has made, and that the kernel is holding until we answer.

    Its methods raise OSError if the process has gone, or won't let us read its memory.
    """

    pid: int
    syscall: Syscall
    arguments: list[int]

    def paths(self) -> list[str]:
        """Return the absolute paths that the call names."""
        if self.syscall.kind not in ("bind", "connect"):
            return [self._path(*operand) for operand in self.syscall.operands]
        address = self._address()
        name = address[2:].partition(b"\0")[0]
        return (
            [self._absolute(os.fsdecode(name), CURRENT_FOLDER)] if address[:2] == UNIX_FAMILY and name else []
        )

    def reaches_network(self) -> bool:
        """Say whether a call to connect names a port, other than that of a name server."""
        address = self._address()
        return address[:2] in INTERNET_FAMILIES and address[2:4] != NAME_SERVER_PORT

    def changes(self, paths: list[str]) -> list[Change]:
        """Return what the call would change, given its `paths`."""
        kind = self.syscall.kind
        if kind in ("execute", "connect") or not paths:
            return []
        if kind == "touch" and GIT_OBJECT.search(paths[0]):
            return []
        if kind == "move":
            return changes_of_moving(*paths)
        if kind in ("open", "open2", "creat"):
            change = change_of_opening(paths[0], self._flags())
        elif kind in ("create", "bind"):
            change = change_of(paths[0], "create", follows=False)
        else:
            change = change_of(
                paths[0], "alter", follows=kind != "alter link" and not self._flags() & DONT_FOLLOW
            )
        return [change] if change else []

    def _address(self) -> bytes:
        return self._read(self.arguments[1], min(self.arguments[2], MAX_PATH_BYTES))

    def _flags(self) -> int:
        if self.syscall.kind == "creat":
            return os.O_CREAT | os.O_WRONLY | os.O_TRUNC
        flags = 0 if self.syscall.flags is None else self.arguments[self.syscall.flags]
        if self.syscall.kind == "open2":  # the argument points to a structure that starts with them
            [flags] = struct.unpack("Q", self._read(flags, 8))
        return flags

    def _path(self, descriptor_argument: int | None, path_argument: int | None) -> str:
        address = 0 if path_argument is None else self.arguments[path_argument]
        name = self._read(address, MAX_PATH_BYTES).partition(b"\0")[0] if address else b""
        if descriptor_argument is None:
            return self._absolute(os.fsdecode(name), CURRENT_FOLDER)
        return self._absolute(os.fsdecode(name), ctypes.c_int(self.arguments[descriptor_argument]).value)

    def _absolute(self, name: str, descriptor: int) -> str:
        if os.path.isabs(name):
            return name
        link = "cwd" if descriptor == CURRENT_FOLDER else f"fd/{descriptor}"
        start = os.readlink(f"/proc/{self.pid}/{link}")
        return os.path.join(start, name) if name else start

    def _read(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)
