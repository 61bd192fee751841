"""Hears what a worker and its descendants do to files, even in C code, where Python raises no audit event.

Linux's seccomp holds each such system call until the supervisor answers. In the baseline, the supervisor only notes
the call. In a trial, it asks the guard whether the call may go ahead.
"""

import contextlib
import ctypes
import errno
import os
import re
import socket
import stat
import struct
import sys
from fcntl import ioctl

from ..protocol import Heard, Listening, Places
from ..wire import Channel
from . import guard, landlock
from .changes import WRITING, is_outside
from .syscalls import SYSCALLS, HeldCall, Syscall

# By machine: the number of the `seccomp` call, and the kernel's name for the architecture.
MACHINES = {"x86_64": (317, 0xC000003E), "aarch64": (277, 0xC00000B7)}
OLDEST_KERNEL = (5, 5)  # the first that can let a held call go on
PR_SET_NO_NEW_PRIVS, SET_FILTER = 38, 1
WITH_LISTENER, AT_FULL_SPEED, DEAF_TO_SIGNALS = 8, 4, 32  # flags of a filter; Linux 5.19 brought the last
RECEIVE, SEND, SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104  # requests to the listener
GO_ON, WAKE_ON_SAME_CORE = 1, 1
NOTICE, ANSWER, INSTRUCTION = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("HBBI")

# A filter is a program in classic BPF. An instruction is an operation, how many instructions to skip if its test
# is true, how many if it is false, and a value.
Instruction = tuple[int, int, int, int]
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
NUMBER_OFFSET, ARCHITECTURE_OFFSET, ARGUMENTS_OFFSET = 0, 4, 16
ALLOW, HOLD = (RETURN, 0, 0, 0x7FFF0000), (RETURN, 0, 0, 0x7FC00000)


class Listener:
    """This answers a worker's held system calls, from its supervisor.

    Make it before the supervisor forks. The worker then calls `attach`, and a thread of the supervisor calls `listen`.
    """

    def __init__(self, places: Places, listening: Listening) -> None:
        self.places = places
        self.listening = listening
        self.machine = os.uname().machine
        self.worker_end, self.supervisor_end = (Channel(end.detach()) for end in socket.socketpair())
        self.is_attached = self.gave_up_privileges = self.lost_privileges = False
        self.has_heard_all = listening == "opens"
        self.worker_pid = 0
        self.used_sockets = self.child_connected = False
        self.opened: set[str] = set()
        self.changed: set[str] = set()

    def attach(self) -> bool:
        """Have the kernel hold this process's calls from now on, and say whether it will."""
        release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        descriptor = -1
        if self.machine in MACHINES and sys.maxsize > 2**32 and release >= OLDEST_KERNEL:
            descriptor = self._install_filter()
            if descriptor < 0 and ctypes.get_errno() == errno.EACCES:
                # Only an administrator may have a filter and still gain privileges through a program such as sudo.
                ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
                self.gave_up_privileges = True
                descriptor = self._install_filter()
        if descriptor >= 0:
            # Nothing may open a file until this is sent, as nobody would answer the held call.
            self.worker_end.send((os.getpid(), self.gave_up_privileges), descriptor)
            os.close(descriptor)
        self.worker_end.close()
        self.supervisor_end.close()
        return descriptor >= 0

    def listen(self) -> None:
        """Answer the worker's calls for as long as this process lives."""
        self.worker_end.close()
        try:
            self.worker_pid, self.gave_up_privileges = self.supervisor_end.receive()
        except EOFError:
            return
        self.is_attached = True
        descriptor = self.supervisor_end.take_descriptor()
        with contextlib.suppress(OSError):  # before Linux 6.6
            ioctl(descriptor, SET_FLAGS, WAKE_ON_SAME_CORE)
        syscalls = self._syscalls()
        try:
            while True:
                with contextlib.suppress(FileNotFoundError, InterruptedError):  # the caller has gone
                    self._answer_next(descriptor, syscalls)
        finally:
            os.close(descriptor)  # held calls then fail, rather than wait for ever

    def heard(self) -> Heard | None:
        """Return what has been heard, or None if the kernel would not let us listen."""
        if not self.is_attached:
            return None
        opened = frozenset(self.opened) if self.has_heard_all else None
        return Heard(
            opened,
            frozenset(self.changed),
            self.used_sockets or not self.has_heard_all,
            self.child_connected,
            bool(landlock.version()),
            self.lost_privileges,
        )

    def _answer_next(self, descriptor: int, syscalls: dict[int, Syscall]) -> None:
        notice = bytearray(NOTICE.size)
        ioctl(descriptor, RECEIVE, notice)
        key, pid, _, number, _, _, *arguments = NOTICE.unpack(notice)
        try:
            may_go_on = self._hear(HeldCall(pid, syscalls[number], arguments))
        except (OSError, OverflowError, struct.error) as error:
            # The call's arguments are bad, its caller has gone, or we may not read the caller's memory.
            may_go_on = True
            self.has_heard_all &= not isinstance(error, PermissionError)
        answer = ANSWER.pack(key, 0, 0, GO_ON) if may_go_on else ANSWER.pack(key, 0, -errno.EACCES, 0)
        ioctl(descriptor, SEND, answer)

    def _hear(self, call: HeldCall) -> bool:
        """Note the call, and say whether it may go on."""
        paths = call.paths()
        if self.listening == "opens" and call.syscall.kind in ("open", "open2"):
            self.opened.update(paths)
        if call.syscall.kind == "execute" and self.gave_up_privileges:
            self.lost_privileges |= bool(os.stat(paths[0]).st_mode & (stat.S_ISUID | stat.S_ISGID))
        self.used_sockets |= call.syscall.kind == "bind"
        if call.syscall.kind == "connect":
            self._hear_connection(call, paths)
        changes = call.changes(paths)
        self.changed.update(change.path for change in changes if is_outside(change.path, self.places.private))
        return guard.admits(self.places, changes)

    def _hear_connection(self, call: HeldCall, paths: list[str]) -> None:
        """Note a call to connect, unless it names a missing file, as the C library does to look for a name cache."""
        if not all(map(os.path.exists, paths)):
            return
        self.used_sockets = True
        if not os.path.exists(f"/proc/{self.worker_pid}/task/{call.pid}"):
            is_outside_file = any(is_outside(path, self.places.private) for path in paths)
            self.child_connected |= call.reaches_network() or is_outside_file

    def _syscalls(self) -> dict[int, Syscall]:
        numbered = ((getattr(syscall, self.machine), syscall) for syscall in SYSCALLS.values())
        return {number: syscall for number, syscall in numbered if number is not None}

    def _install_filter(self) -> int:
        """Return the descriptor through which calls are answered, or -1."""
        seccomp, architecture = MACHINES[self.machine]
        program = [(LOAD, 0, 0, ARCHITECTURE_OFFSET), (IF_EQUAL, 1, 0, architecture), ALLOW]
        program.append((LOAD, 0, 0, NUMBER_OFFSET))
        for number, syscall in self._syscalls().items():
            body = self._instructions_for(syscall)
            program += [(IF_EQUAL, 0, len(body), number), *body]
        program.append(ALLOW)
        code = ctypes.create_string_buffer(
            b"".join(INSTRUCTION.pack(*instruction) for instruction in program)
        )
        header = struct.pack("HP", len(program), ctypes.addressof(code))
        call = ctypes.CDLL(None, use_errno=True).syscall
        descriptor: int = call(seccomp, SET_FILTER, WITH_LISTENER | AT_FULL_SPEED | DEAF_TO_SIGNALS, header)
        if descriptor < 0 and ctypes.get_errno() == errno.EINVAL:
            descriptor = call(seccomp, SET_FILTER, WITH_LISTENER | AT_FULL_SPEED, header)
        return descriptor

    def _instructions_for(self, syscall: Syscall) -> list[Instruction]:
        """Return what the filter does with this call. Most opens only read, and holding those would slow trials."""
        if syscall.kind == "connect" and self.listening != "opens":
            return [ALLOW]
        if syscall.kind != "open" or syscall.flags is None or self.listening == "opens":
            return [HOLD]
        load_flags = (LOAD, 0, 0, ARGUMENTS_OFFSET + 8 * syscall.flags)
        return [load_flags, (IF_ANY_BIT, 0, 1, WRITING | os.O_CREAT), HOLD, ALLOW]
