"""Explains the mutants of one subject, and shares that work out among threads."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

from doubleunder.engine import CancelledError, Workspace
from doubleunder.explain.batches import InputBatches
from doubleunder.explain.budget import SearchBudget
from doubleunder.explain.causes import CauseFinder, MutantUnderStudy
from doubleunder.explain.corpus import Corpus
from doubleunder.explain.describe import describe_witness
from doubleunder.explain.focus import Focus, FocusFinder
from doubleunder.explain.pool import Sandboxes, SandboxPool
from doubleunder.explain.sandbox import CodeVersion, SandboxLostError
from doubleunder.explain.search import SearchResult, WitnessSearch
from doubleunder.explain.sessions import SubjectSessions, UnknownCauseError
from doubleunder.model.mutant import Mutant, edited_files
from doubleunder.model.results import Cause, Difference, Explanation
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Subject
from doubleunder_worker.explain.protocol import PublicInterface

T = TypeVar("T")
R = TypeVar("R")

# For each mutant, the names of the suites that run its code.
ReachingSuites = Mapping[Mutant, Collection[str]]
NO_INTERFACE = PublicInterface(
    functions=(), constants=(), bases={}, import_lines=frozenset(), unimportable={}
)


@dataclass(frozen=True)
class ExplainedMutant:
    mutant: Mutant
    cause: Cause | None  # None if it is unknown
    unchecked: Difference | None = None
    why_unknown: str = ""
    search: SearchResult = field(default_factory=SearchResult)

    @property
    def witness(self) -> Difference | None:
        return describe_witness(self.search.witness) if self.search.witness else None

    @property
    def explanation(self) -> Explanation | None:
        """Return the explanation to store and report, or None if the cause is unknown."""
        if self.cause is None:
            return None
        return Explanation(
            self.cause, self.unchecked, self.witness, self.search.inputs, self.search.unexplored
        )


class SubjectExplorer:
    """Finds the causes and witnesses of one subject's mutants. Call `prepare` first, and `close` at the end."""

    def __init__(
        self, workspace: Workspace, inventory: Inventory, subject: Subject, budget: SearchBudget
    ) -> None:
        self._workspace = workspace
        self._inventory = inventory
        self._subject = subject
        self._budget = budget
        self._sessions = SubjectSessions(workspace, inventory, subject)
        self.pool = SandboxPool(self._sessions)
        self._corpus: Corpus | None = None
        self._cause_finders: list[CauseFinder] = []

    def prepare(
        self, mutants: Sequence[Mutant], *, finds_causes: bool, recording_seconds: float = math.inf
    ) -> None:
        """Record the tests for these mutants, for `recording_seconds` at most, and run their calls unmutated."""
        suites = self._subject.suites
        recorded_suites = [
            self._sessions.record(suite, recording_seconds / len(suites), mutants) for suite in suites
        ]
        outlines = {file: self._inventory.outline(file) for file in self._sessions.source_files}
        with self.pool.borrow() as sandboxes:
            self.focus_of = FocusFinder(outlines, sandboxes.interface if sandboxes else NO_INTERFACE).focus_of
            if sandboxes:
                recordings = [recorded.recording for recorded in recorded_suites]
                self._corpus = Corpus(sandboxes.interface, recordings, sandboxes.original)
            if finds_causes:
                original = sandboxes.original if sandboxes else None
                self._cause_finders = [
                    CauseFinder(self._sessions, suite, original) for suite in recorded_suites
                ]

    def close(self) -> None:
        self.pool.close()

    def explain(self, mutants: ReachingSuites) -> Iterator[ExplainedMutant]:
        """Find each mutant's cause and witness. One thread takes all the mutants of a focus, as they share inputs."""
        by_focus: dict[Focus, dict[Mutant, Collection[str]]] = defaultdict(dict)
        for mutant, suites in mutants.items():
            by_focus[self.focus_of(mutant)][mutant] = suites
        for group in self.in_parallel(
            lambda focus: self._explain_group(focus, by_focus[focus]), list(by_focus)
        ):
            yield from group

    def edited_files(self, mutant: Mutant) -> Mapping[str, bytes]:
        return edited_files(self._inventory.sources, [mutant])

    def in_parallel(self, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Do the work for each item on as many threads as there are jobs, and yield the results in order."""
        with ThreadPoolExecutor(self._workspace.jobs) as threads:
            try:
                yield from threads.map(work, items)
            except BaseException:
                self._workspace.cancelled.set()
                raise

    def _explain_group(self, focus: Focus, mutants: ReachingSuites) -> list[ExplainedMutant]:
        with self.pool.borrow() as sandboxes:
            if sandboxes is None or self._corpus is None:
                return [
                    self._without_search(mutant, suites, self.pool.obstacle)
                    for mutant, suites in mutants.items()
                ]
            # What is found mustn't depend on the calls that were made for another focus.
            sandboxes.original.discard_fork()
            sandboxes.elsewhere.discard_fork()
            batches = InputBatches(self._corpus, focus, sandboxes.original, self._budget)
            return [
                self._with_search(mutant, suites, sandboxes, batches) for mutant, suites in mutants.items()
            ]

    def _with_search(
        self, mutant: Mutant, suites: Collection[str], sandboxes: Sandboxes, batches: InputBatches
    ) -> ExplainedMutant:
        for edit in mutant.edits:
            if reason := sandboxes.interface.unimportable.get(edit.file):
                return self._without_search(
                    mutant, suites, f"{edit.file} can't be imported on its own: {reason}"
                )
        with sandboxes.mutant(self.edited_files(mutant)) as version:
            explained = self._find_cause(mutant, suites, sandboxes.original, version)
            try:
                result = WitnessSearch(batches, sandboxes.original, sandboxes.elsewhere, version).run()
            except SandboxLostError as error:
                result = SearchResult(unexplored=f"with the edit, its module can't be imported: {error}")
        return replace(explained, search=result)

    def _without_search(self, mutant: Mutant, suites: Collection[str], obstacle: str) -> ExplainedMutant:
        return replace(self._find_cause(mutant, suites, None, None), search=SearchResult(unexplored=obstacle))

    def _find_cause(
        self,
        mutant: Mutant,
        suites: Collection[str],
        original: CodeVersion | None,
        version: CodeVersion | None,
    ) -> ExplainedMutant:
        if self._workspace.cancelled.is_set():
            raise CancelledError
        studied = MutantUnderStudy(
            mutant.id, self.focus_of(mutant), self.edited_files(mutant), original, version
        )
        explained = ExplainedMutant(mutant, "no-difference" if suites else "unreached")
        for finder in self._cause_finders:
            if finder.suite_name not in suites:
                continue
            try:
                if unchecked := finder.find_unchecked(studied):
                    return ExplainedMutant(mutant, "unchecked", unchecked)
            except UnknownCauseError as error:  # another suite may yet show a difference
                explained = ExplainedMutant(mutant, None, why_unknown=str(error))
        return explained
