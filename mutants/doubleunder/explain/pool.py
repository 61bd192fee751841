"""Gives each of the controller's threads a set of sandboxes to itself, and starts them when they are first needed."""

import contextlib
import os
import queue
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from doubleunder.explain.sandbox import CodeVersion, SandboxLostError, SandboxProcess, imported_version
from doubleunder.explain.sessions import SubjectSessions
from doubleunder_worker.explain.protocol import PublicInterface, RunScripts, ScriptResult


@dataclass(frozen=True)
class Sandboxes:
    """Holds the sandboxes that one thread needs to compare mutants with the original."""

    process: SandboxProcess  # it has nothing of the subject imported
    process_elsewhere: SandboxProcess  # this one seems to be on another day and machine
    original: CodeVersion
    elsewhere: CodeVersion  # the original too, in a fork of that
    interface: PublicInterface

    def mutant(self, edited: Mapping[str, bytes]) -> contextlib.AbstractContextManager[CodeVersion]:
        return imported_version(self.process, list(edited), edited)

    def run_elsewhere(self, request: RunScripts, edited: Mapping[str, bytes]) -> list[ScriptResult]:
        """Run one script on a mutant, on another day and machine. It runs twice, once for each order of sets."""
        with imported_version(self.process_elsewhere, list(edited), edited) as version:
            return version.run(request._replace(scripts=request.scripts * 2, first_seed=1))


class SandboxPool:
    def __init__(self, sessions: SubjectSessions) -> None:
        self.obstacle = "" if hasattr(os, "fork") else "this system has no fork"  # why none can be started
        self._sessions = sessions
        self._idle = queue.SimpleQueue[Sandboxes]()
        self._cleanup = contextlib.ExitStack()

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Sandboxes | None]:
        """Lend a set of sandboxes, or None if they can't be started."""
        try:
            sandboxes: Sandboxes | None = self._idle.get_nowait()
        except queue.Empty:
            sandboxes = None if self.obstacle else self._start()
        try:
            yield sandboxes
        finally:
            if sandboxes:
                # What the next borrower finds mustn't depend on the calls that this one made.
                sandboxes.original.discard_fork()
                sandboxes.elsewhere.discard_fork()
                self._idle.put(sandboxes)

    def close(self) -> None:
        self._cleanup.close()

    def _start(self) -> Sandboxes | None:
        keep_open = self._cleanup.enter_context
        first_package = [file for file in self._sessions.source_files if file.endswith("__init__.py")][:1]
        try:
            here = keep_open(self._sessions.sandbox(is_elsewhere=False))
            there = keep_open(self._sessions.sandbox(is_elsewhere=True))
            original = keep_open(imported_version(here, []))
            interface = original.describe_interface()
            return Sandboxes(
                here, there, original, keep_open(imported_version(there, first_package)), interface
            )
        except SandboxLostError as error:
            self.obstacle = f"the code can't be imported outside its tests: {error}"
            return None
