"""Explains one subject's mutants: records its tests, starts the sandboxes, and shares out the work."""

import contextlib
import math
import os
import queue
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

from doubleunder.engine.execute.limits import CancelledError
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.explain.budget import Budget
from doubleunder.explain.causes import SuiteCalls, UndecidedError
from doubleunder.explain.corpus import Corpus, Inputs
from doubleunder.explain.differences import Witness
from doubleunder.explain.focus import Focus, Focuses
from doubleunder.explain.sandbox import IMPORT_PATIENCE_SECONDS, LostError, Process, Version, version
from doubleunder.explain.search import Finding, Search
from doubleunder.explain.sessions import Sessions
from doubleunder.model.mutant import Mutant, edited_files
from doubleunder.model.results import Cause, Difference, Explanation
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Subject, Suite
from doubleunder_worker.explain.protocol import BAD_ARGUMENTS, RAISED_TYPE, Interface, Request
from doubleunder_worker.explain.source import script

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Explained:
    mutant: Mutant
    cause: Cause | None
    unchecked: Difference | None = None
    undecided: str = ""  # why there is no cause
    finding: Finding = field(default_factory=Finding)

    @property
    def witness(self) -> Difference | None:
        return self.finding.witness.in_words() if self.finding.witness else None

    @property
    def explanation(self) -> Explanation | None:
        found = self.finding
        return self.cause and Explanation(
            self.cause, self.unchecked, self.witness, found.inputs, found.unexplored
        )


@dataclass(frozen=True)
class Sandboxes:
    """One worker's."""

    usual: Process
    original: Version
    elsewhere: Version
    interface: Interface


@dataclass(frozen=True)
class Exposure:
    """Which of some witnesses, by number, tell one mutant from the original."""

    exposing: frozenset[int]
    stopped: frozenset[int]  # by the guard or a limit


class Explorer:
    def __init__(self, workspace: Workspace, inventory: Inventory, subject: Subject, budget: Budget) -> None:
        self.workspace, self.inventory, self.budget = workspace, inventory, budget
        files = {file for file in workspace.pristine.files if subject.generates_from(file)}
        files |= inventory.edited_by_hand[subject.name]
        self.sessions = Sessions(workspace, subject, tuple(sorted(files)))
        self.suites: dict[Suite, SuiteCalls] = {}
        self.corpus: Corpus | None = None
        self.obstacle = "" if hasattr(os, "fork") else "this system has no fork"  # to any search
        self._stack, self._idle = contextlib.ExitStack(), queue.SimpleQueue[Sandboxes | None]()

    def start(self, *, enough: float = math.inf, finds_causes: bool) -> None:
        """`enough` is how many seconds of the suites to record."""
        recorded = {}
        for suite in self.sessions.subject.suites:
            began = time.monotonic()
            recorded[suite] = (
                self.sessions.record(suite, enough / len(self.sessions.subject.suites)),
                time.monotonic() - began,
            )
        with self._sandboxes() as own:
            interface = own.interface if own else Interface((), (), {}, frozenset(), {})
            outlines = {file: self.inventory.outline(file) for file in self.sessions.files}
            self.focuses = Focuses(outlines, interface)
            if own:
                self.corpus = Corpus(
                    interface, [recording for recording, _ in recorded.values()], own.original
                )
            for suite, (recording, seconds) in recorded.items() if finds_causes else ():
                self.suites[suite] = SuiteCalls(
                    self.sessions, suite, recording, seconds, own.original if own else None
                )

    def close(self) -> None:
        self._stack.close()

    def explore(self, mutants: Mapping[Mutant, Collection[str]]) -> Iterator[Explained]:
        """Each mutant comes with the names of the suites that reach it."""
        groups: dict[Focus, dict[Mutant, Collection[str]]] = defaultdict(dict)
        for mutant, suites in mutants.items():
            groups[self.focuses.of(mutant)][mutant] = suites
        for found in self._map(lambda focus: list(self._explore(focus, groups[focus])), list(groups)):
            yield from found

    def exposures(self, mutants: Sequence[Mutant], witnesses: Sequence[Witness]) -> list[Exposure]:
        scripts = [script(each.call)._replace(checks=each.checks) for each in witnesses]

        def of(mutant: Mutant) -> Exposure:
            focus = self.focuses.of(mutant)
            numbers = [n for n, each in enumerate(witnesses) if _may_reach(each, focus)]
            with self._sandboxes() as own:
                assert own
                with self._version(own, mutant) as edited:
                    outcomes = dict(
                        zip(numbers, edited.run(Request([scripts[n] for n in numbers])), strict=True)
                    )
            stopped = {n for n, each in outcomes.items() if each.stopped not in ("", BAD_ARGUMENTS)}
            exposing = {
                n
                for n, each in outcomes.items()
                if each.failed or (RAISED_TYPE in each.facts) != (RAISED_TYPE in witnesses[n].facts)
            }
            return Exposure(frozenset(exposing - stopped), frozenset(stopped))

        return list(self._map(of, mutants))

    def _explore(self, focus: Focus, mutants: Mapping[Mutant, Collection[str]]) -> Iterator[Explained]:
        with self._sandboxes() as own:
            if own and self.corpus:
                for each in (own.original, own.elsewhere):  # so that no other statement's calls have a say
                    each.renew()
                inputs = Inputs(self.corpus, focus, own.original, self.budget)
            for mutant, suites in mutants.items():
                if self.workspace.cancelled.is_set():
                    raise CancelledError
                obstacle = self._obstacle(mutant, own) if own else self.obstacle
                if obstacle or not own or not self.corpus:
                    yield replace(self._cause(mutant, suites, None), finding=Finding(unexplored=obstacle))
                    continue
                with self._version(own, mutant) as edited:
                    explained = self._cause(mutant, suites, (own.original, edited))
                    try:
                        finding = Search(self.corpus, own.original, own.elsewhere, edited).run(inputs)
                    except LostError as error:
                        finding = Finding(unexplored=f"with the edit, its module can't be imported: {error}")
                yield replace(explained, finding=finding)

    def _cause(
        self, mutant: Mutant, suites: Collection[str], versions: tuple[Version, Version] | None
    ) -> Explained:
        focus, edited = self.focuses.of(mutant), edited_files(self.inventory.sources, [mutant])
        explained = Explained(mutant, "no-difference" if suites else "unreached")
        for calls in (each for suite, each in self.suites.items() if suite.name in suites):
            try:
                if unchecked := calls.unchecked(focus, edited, versions):
                    return Explained(mutant, "unchecked", unchecked)
            except UndecidedError as error:
                explained = Explained(mutant, None, undecided=str(error))
        return explained

    def _obstacle(self, mutant: Mutant, own: Sandboxes) -> str:
        for file in (edit.file for edit in mutant.edits):
            if reason := own.interface.unimportable.get(file):
                return f"{file} can't be imported on its own: {reason}"
        return ""

    def _version(self, own: Sandboxes, mutant: Mutant) -> contextlib.AbstractContextManager[Version]:
        edited = edited_files(self.inventory.sources, [mutant])
        return version(own.usual, edited, list(edited))

    def _map(self, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """On all the workers, with the results in order."""
        with ThreadPoolExecutor(self.workspace.jobs) as pool:
            try:
                yield from pool.map(work, items)
            except BaseException:
                self.workspace.cancelled.set()
                raise

    @contextlib.contextmanager
    def _sandboxes(self) -> Iterator[Sandboxes | None]:
        """None if they can't be started."""
        try:
            own = self._idle.get_nowait()
        except queue.Empty:
            own = None if self.obstacle else self._start_sandboxes()
        try:
            yield own
        finally:
            self._idle.put(own)

    def _start_sandboxes(self) -> Sandboxes | None:
        enter = self._stack.enter_context
        try:
            usual, other = (enter(self.sessions.sandbox(is_elsewhere=each)) for each in (False, True))
            original = enter(version(usual, {}, []))
            original.loaded.send("survey")
            interface = original.loaded.receive(IMPORT_PATIENCE_SECONDS)
            packages = [file for file in self.sessions.files if file.endswith("__init__.py")][:1]
            return Sandboxes(usual, original, enter(version(other, {}, packages)), interface)
        except LostError as error:
            self.obstacle = f"the code can't be imported outside its tests: {error}"
            return None


def _may_reach(witness: Witness, focus: Focus) -> bool:
    """By its call, or by a property that it looks at."""
    return focus.bears_on(witness.lines) or not focus.words.isdisjoint(
        re.findall(r"\w+", witness.check.key[1])
    )
