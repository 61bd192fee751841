"""Describes the Python that runs the tests, and asks it whatever depends on its version."""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import doubleunder_worker
from doubleunder.errors import IncompleteError
from doubleunder_worker.answer import CallFailed, FunctionName, PythonFacts, describe_python
from doubleunder_worker.wire import decode, encode

WORKER_SCRIPT = Path(doubleunder_worker.__file__).with_name("main.py")
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Interpreter:
    """Stands for the Python that runs the tests. It may be of another version and environment than ours."""

    path: str
    facts: PythonFacts

    @property
    def stdlib_names(self) -> frozenset[str]:
        return self.facts.stdlib_names

    @property
    def is_like_ours(self) -> bool:
        """Say whether it compiles as our own Python does."""
        return self.facts.build == inspect(sys.executable).facts.build

    def call(self, function: Callable[P, T], *arguments: P.args, **_: P.kwargs) -> T:
        """Return what a function of `doubleunder_worker` gives in this Python.

        The function's answer may depend on the version, but not on the installed packages. It takes its arguments by
        position, and reports any expected fault in its answer, as an exception can't be passed back.
        """
        if self.is_like_ours:
            return function(*arguments, **_)
        answer: T = _child(self.path, os.getpid()).call(function, arguments)
        return answer


@cache
def inspect(path: str) -> Interpreter:
    """Describe the Python at this path."""
    if path == sys.executable:
        return Interpreter(path, describe_python())
    return Interpreter(path, _child(path, os.getpid()).call(describe_python, ()))


class _AnsweringProcess:
    """Keeps another Python running for as long as we do, so that a call costs no start-up."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.lock = threading.Lock()
        self.process = subprocess.Popen(
            [path, str(WORKER_SCRIPT), "answer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        atexit.register(self.process.communicate)
        while self._read_line() != encode("ready"):
            pass

    def call(self, function: Callable[..., object], arguments: tuple[object, ...]) -> Any:
        assert self.process.stdin
        name = FunctionName(function.__module__.partition(".")[2], function.__name__)
        with self.lock:
            self.process.stdin.write(encode(name) + encode(arguments))
            self.process.stdin.flush()
            answer = decode(self._read_line())
        if isinstance(answer, CallFailed):
            raise RuntimeError(f"In {self.path}:\n{answer.traceback}")
        return answer

    def _read_line(self) -> bytes:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            raise IncompleteError(f"{self.path} ended while doubleunder was waiting for its answer.")
        return line


@cache
def _child(path: str, parent: int) -> _AnsweringProcess:
    """Return the process that answers for this Python. Each fork of ours needs its own, hence `parent`."""
    return _AnsweringProcess(path)
