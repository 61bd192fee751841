"""Hears of every file that a process and its descendants open, even in C, where Python raises no audit event.

Linux's seccomp holds each such call until the supervisor has noted its path. The call itself is not changed.
"""

import contextlib
import ctypes
import os
import re
import socket
import struct
import sys
from fcntl import ioctl

# By machine: the number of `seccomp`, and for each call that opens a file, which argument is the path.
CALLS = {"x86_64": (317, {2: 0, 257: 1, 437: 1}), "aarch64": (277, {56: 1, 437: 1})}
OLDEST_KERNEL = (5, 5)  # that can let a held call go on
PR_SET_NO_NEW_PRIVS, SET_FILTER, WITH_LISTENER_AT_FULL_SPEED, AT_FDCWD = 38, 1, 8 | 4, -100
LOAD, JUMP_IF_EQUAL, RETURN, ALLOW, NOTIFY = 0x20, 0x15, 0x06, 0x7FFF0000, 0x7FC00000
RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTICE, ANSWER, INSTRUCTION = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("HBBI")


class Opens:
    """Made before the supervisor forks. The worker then calls `start`, and a thread of the supervisor `listen`."""

    def __init__(self) -> None:
        self.ends = socket.socketpair()
        self.paths: set[str] | None = None  # None where they can't all be heard

    def start(self) -> None:
        system, libc = os.uname(), ctypes.CDLL(None)
        release = tuple(map(int, re.findall(r"\d+", system.release)[:2]))
        if sys.platform == "linux" and system.machine in CALLS and release >= OLDEST_KERNEL:
            seccomp, calls = CALLS[system.machine]
            tests = [(JUMP_IF_EQUAL, len(calls) - place, 0, call) for place, call in enumerate(calls)]
            steps = [(LOAD, 0, 0, 0), *tests, (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, NOTIFY)]
            code = ctypes.create_string_buffer(b"".join(INSTRUCTION.pack(*step) for step in steps))
            libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            program = struct.pack("HP", len(steps), ctypes.addressof(code))
            if (listener := libc.syscall(seccomp, SET_FILTER, WITH_LISTENER_AT_FULL_SPEED, program)) >= 0:
                # Nothing may open a file until this is sent, and `send_fds` imports a module from Python 3.14.
                rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener)
                self.ends[0].sendmsg([b"."], [rights])
                os.close(listener)
        for end in self.ends:
            end.close()

    def listen(self) -> None:
        self.ends[0].close()
        listeners = socket.recv_fds(self.ends[1], 1, 1)[1]
        self.paths = set() if listeners else None
        for listener in listeners:
            try:
                self._answer(listener)
            finally:  # then held calls fail, rather than wait for ever
                os.close(listener)

    def _answer(self, listener: int) -> None:
        while True:
            with contextlib.suppress(FileNotFoundError, InterruptedError):  # the caller has gone
                ioctl(listener, RECEIVE, notice := bytearray(NOTICE.size))
                key, pid, _, call, _, _, *arguments = NOTICE.unpack(notice)
                self._note(pid, arguments, CALLS[os.uname().machine][1][call])
                ioctl(listener, SEND, ANSWER.pack(key, 0, 0, CONTINUE))

    def _note(self, pid: int, arguments: list[int], place: int) -> None:
        try:
            with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
                path = os.fsdecode(os.pread(memory.fileno(), 4096, arguments[place]).partition(b"\0")[0])
            if not os.path.isabs(path):
                folder = ctypes.c_int(arguments[0]).value if place else AT_FDCWD
                link = "cwd" if folder == AT_FDCWD else f"fd/{folder}"
                path = os.path.join(os.readlink(f"/proc/{pid}/{link}"), path)
            if self.paths is not None:
                self.paths.add(path)
        except PermissionError:
            self.paths = None
        except (OSError, OverflowError):  # a call that will fail, or whose caller has gone
            pass
