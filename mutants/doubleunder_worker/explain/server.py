"""A pytest plugin that stops the session once it is configured, and runs scripts in guarded forks of it.

Every process here takes the same requests, each on a connection of its own, and ends when that closes.
"""

import gc
import importlib
import importlib.machinery
import logging
import math
import os
import pickle
import sys
import warnings
from collections.abc import Sequence
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from types import CodeType
from typing import Any, NoReturn

import pytest

from ..system.supervisor import reap
from . import elsewhere, interface
from .evaluate import MAX_LINES, Evaluator, OverrunError, timed, tracing
from .guard import Guard, limit_memory
from .names import WITNESS, Names
from .protocol import SETTINGS, TOO_LONG, Outcome, Request, Settings, loads

IMPORT_SECONDS = 20
MAX_OVERRUNS = 2  # in one request; the rest of it is passed over


@pytest.hookimpl(tryfirst=True)
def pytest_collection() -> None:
    with open(os.environ.pop(SETTINGS), "rb") as stream:
        Server(loads(stream.read())).serve()


class Server:
    def __init__(self, settings: Settings) -> None:
        self.names, self.connection = Names(settings), Connection(settings["channel"])
        self.loader = Loader(self.names)
        sys.meta_path.insert(0, self.loader)
        self.guard = Guard(settings["channel"], self.names.sources)
        self.evaluator = Evaluator(self.names, self.guard)
        # As in a test. The project's own handlers still run, so that the guard sees what they do.
        logging.root.addHandler(logging.NullHandler())
        os.environ["PYTEST_CURRENT_TEST"] = f"{WITNESS}.py::{WITNESS} (call)"
        warnings.simplefilter("ignore")
        self._unload()
        self.load({}, self.names.files)  # so that the forks find its libraries loaded, and its code compiled
        self._unload()
        if settings["is_elsewhere"]:
            elsewhere.move()
        limit_memory()

    def serve(self) -> NoReturn:
        try:
            self._send(os.getpid())
            while True:
                name, *arguments = loads(self.connection.recv_bytes())
                getattr(self, name)(*arguments)
        except EOFError:
            os._exit(0)
        except BaseException as error:
            self._send(RuntimeError(f"{type(error).__name__}: {error}"))
        finally:
            os._exit(1)

    def fork(self) -> None:
        reap()
        gc.freeze()  # or a collection in the fork would copy every page
        with self.guard.trusting():
            connection = Connection(recv_handle(self.connection))
            is_child = os.fork() == 0
        if is_child:
            self.connection, connection = connection, self.connection
            self._send(os.getpid())
        connection.close()

    def load(self, edited: dict[str, bytes], files: Sequence[str]) -> dict[str, str]:
        """Imports the files, and gives the reason for each that can't be."""
        self.loader.edited = {os.path.join(self.names.root, file): text for file, text in edited.items()}
        failures = {}
        for file in files:
            self.guard.refusal = ""
            try:
                if os.path.basename(file) != "__main__.py" or self._has_main_guard(file):
                    with timed(IMPORT_SECONDS):
                        importlib.import_module(self.names.modules[file])
            except OverrunError:
                failures[file] = TOO_LONG
            except (Exception, SystemExit) as error:
                failures[file] = self.guard.refusal or f"{type(error).__name__}: {error}"
        return failures

    def survey(self) -> None:
        lines: list[int] = []
        with tracing(self.names, lines, math.inf):
            failures = self.load({}, self.names.files)
        self._send(interface.survey(self.names, frozenset(lines), failures))

    def run(self, request: Request) -> None:
        overruns, outcomes = 0, []
        for number, script in enumerate(request.scripts, 1):
            seed = 0 if request.first_seed is None else request.first_seed + number
            is_given_up = overruns >= MAX_OVERRUNS
            outcomes.append(
                Outcome({}, stopped=TOO_LONG) if is_given_up else self.evaluator.run(script, request, seed)
            )
            overruns += outcomes[-1].stopped == TOO_LONG and outcomes[-1].steps < MAX_LINES
            if len(outcomes) == request.chunk or number == len(request.scripts):
                self._send(outcomes)
                outcomes = []

    def _has_main_guard(self, file: str) -> bool:
        with open(os.path.join(self.names.root, file), "rb") as source:
            return b"__name__" in source.read()

    def _unload(self) -> None:
        """All of the project's modules, as any of them may hold on to the subject's."""
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if file.startswith(self.names.root + os.sep) and file.endswith(".py"):
                del sys.modules[name]
                package, _, last = name.rpartition(".")  # one with no file stays, and must not offer this
                getattr(sys.modules.get(package), "__dict__", {}).pop(last, None)

    def _send(self, message: object) -> None:
        self.connection.send_bytes(pickle.dumps(message))


class Loader:
    """Imports the subject's files with an edit that is only in memory, so that two versions can run at once."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.edited: dict[str, bytes] = {}
        self._compiled: dict[str, CodeType] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        if name not in self.names.modules.values():
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and spec.loader and (file := spec.origin) in self.names.sources:
            vars(spec.loader)["get_code"] = lambda _: self._code(file)
        return spec

    def _code(self, file: str) -> CodeType:
        if file in self.edited:
            return compile(self.edited[file], file, "exec", dont_inherit=True)
        if file not in self._compiled:
            with open(file, "rb") as source:
                self._compiled[file] = compile(source.read(), file, "exec", dont_inherit=True)
        return self._compiled[file]
