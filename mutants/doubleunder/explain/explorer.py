"""Explains the mutants of one subject, and shares that work out among threads."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

from doubleunder.engine import CancelledError, Workspace
from doubleunder.explain.batches import InputBatches, diverse_first
from doubleunder.explain.budget import SearchBudget
from doubleunder.explain.causes import CauseFinder, MutantUnderStudy
from doubleunder.explain.confirm import confirm
from doubleunder.explain.corpus import CandidateCall, Corpus
from doubleunder.explain.focus import Focus, FocusFinder
from doubleunder.explain.pool import Sandboxes, SandboxPool
from doubleunder.explain.sandbox import CodeVersion, SandboxLostError
from doubleunder.explain.search import SearchResult, WitnessSearch
from doubleunder.explain.sessions import SubjectSessions, UnknownCauseError
from doubleunder.explain.trees import untyped
from doubleunder.model.mutant import Mutant, edited_files
from doubleunder.model.results import Cause, Difference, Explanation
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Subject
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.protocol import PublicInterface

T = TypeVar("T")
R = TypeVar("R")

# For each mutant, the names of the suites that run its code.
ReachingSuites = Mapping[Mutant, Collection[str]]
SECOND_ROUND_SHARE = 0.4  # of the first round's calls
MAX_BORROWED_PARENTS = 200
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
        return self.search.witness.description if self.search.witness else None

    @property
    def explanation(self) -> Explanation:
        """Return what is stored and reported."""
        search = self.search
        return Explanation(
            self.cause,
            self.unchecked,
            self.witness,
            search.inputs,
            search.unexplored,
            search.varies,
            self.why_unknown,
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

    def explain(
        self, mutants: ReachingSuites, report_progress: Callable[[int], object] = lambda count: None
    ) -> dict[Mutant, ExplainedMutant]:
        """Find each mutant's cause and witness. One thread takes all the mutants of a focus, as they share inputs."""
        groups = self._by_focus(mutants)
        explained: dict[Mutant, ExplainedMutant] = {}
        parents: dict[Focus, list[CandidateCall]] = {}

        def explain_group(focus: Focus) -> tuple[list[ExplainedMutant], list[CandidateCall]]:
            return self._explain_group(focus, {mutant: mutants[mutant] for mutant in groups[focus]})

        for focus, (group, own_parents) in zip(
            groups, self.in_parallel(explain_group, list(groups)), strict=True
        ):
            explained |= {found.mutant: found for found in group}
            parents[focus] = own_parents
            report_progress(len(explained))

        # Every witness is tried on every mutant that has none, until that gives no new one.
        share, tried = SECOND_ROUND_SHARE, set[Expr]()
        while True:
            calls = [found.search.exposing[0] for found in explained.values() if found.search.witness]
            witnesses = list({call.expr: call for call in calls if call.expr not in tried}.values())
            if not witnesses and not parents:
                return explained
            explained |= self._search_again(explained, witnesses, parents, replace(self._budget, share=share))
            tried.update(call.expr for call in witnesses)
            share, parents = 0, {}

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

    def _by_focus(self, mutants: Iterable[Mutant]) -> dict[Focus, list[Mutant]]:
        groups = defaultdict(list)
        for mutant in mutants:
            groups[self.focus_of(mutant)].append(mutant)
        return groups

    def _explain_group(
        self, focus: Focus, mutants: ReachingSuites
    ) -> tuple[list[ExplainedMutant], list[CandidateCall]]:
        """Explain the mutants of one focus. Also return the calls that were worth varying, for others to borrow."""
        with self.pool.borrow() as sandboxes:
            if sandboxes is None or self._corpus is None:
                obstacle = self.pool.obstacle
                return [
                    self._without_search(mutant, suites, obstacle) for mutant, suites in mutants.items()
                ], []
            batches = InputBatches(self._corpus, focus, sandboxes.original, self._budget)
            explained = []
            for mutant, suites in mutants.items():
                if obstacle := _why_unimportable(mutant, sandboxes):
                    explained.append(self._without_search(mutant, suites, obstacle))
                    continue
                with sandboxes.mutant(self.edited_files(mutant)) as version:
                    with_cause = self._find_cause(mutant, suites, sandboxes, version)
                    explained.append(self._with_search(with_cause, batches, sandboxes, version))
            return explained, batches.reaching_parents

    def _search_again(
        self,
        explained: Mapping[Mutant, ExplainedMutant],
        witnesses: Sequence[CandidateCall],
        parents: Mapping[Focus, Sequence[CandidateCall]],
        budget: SearchBudget,
    ) -> dict[Mutant, ExplainedMutant]:
        """Search for the witnesses that are still missing, starting from the calls that other searches found."""
        groups = self._by_focus(
            mutant for mutant, found in explained.items() if not found.search.has_witness_for_a_test
        )

        def search_group(focus: Focus) -> list[ExplainedMutant]:
            others = [call for owner, calls in parents.items() if owner is not focus for call in calls]
            reaching = [call for call in others if not call.original.lines.isdisjoint(focus.lines)]
            borrowed = [call for call in witnesses if focus.may_change(call.original.lines)]
            borrowed += diverse_first(reaching)[:MAX_BORROWED_PARENTS]
            with self.pool.borrow() as sandboxes:
                if not borrowed or sandboxes is None or self._corpus is None:
                    return []
                batches = InputBatches(self._corpus, focus, sandboxes.original, budget, borrowed)
                searched = []
                for mutant in groups[focus]:
                    if not _why_unimportable(mutant, sandboxes):
                        with sandboxes.mutant(self.edited_files(mutant)) as version:
                            searched.append(self._with_search(explained[mutant], batches, sandboxes, version))
                return searched

        return {
            found.mutant: found for group in self.in_parallel(search_group, list(groups)) for found in group
        }

    def _with_search(
        self, earlier: ExplainedMutant, batches: InputBatches, sandboxes: Sandboxes, version: CodeVersion
    ) -> ExplainedMutant:
        if self._workspace.cancelled.is_set():
            raise CancelledError
        try:
            result = WitnessSearch(batches, sandboxes, version).run()
        except SandboxLostError as error:
            result = SearchResult(unexplored=f"with the edit, its module can't be imported: {error}")
        explained = replace(earlier, search=earlier.search.followed_by(result))
        if explained.cause not in ("no-difference", None):
            return explained
        # A witness looks at more than a recording does. If a test makes the same call, it does get another result.
        for call, finder in itertools.product(result.exposing, self._cause_finders):
            test = finder.test_that_makes(untyped(call.expr))
            if test and (witness := confirm(call, batches, sandboxes, version)):
                return replace(
                    explained, cause="unchecked", unchecked=replace(witness.description, test=test)
                )
        return explained

    def _without_search(self, mutant: Mutant, suites: Collection[str], obstacle: str) -> ExplainedMutant:
        return replace(self._find_cause(mutant, suites, None, None), search=SearchResult(unexplored=obstacle))

    def _find_cause(
        self,
        mutant: Mutant,
        suites: Collection[str],
        sandboxes: Sandboxes | None,
        version: CodeVersion | None,
    ) -> ExplainedMutant:
        if self._workspace.cancelled.is_set():
            raise CancelledError
        studied = MutantUnderStudy(
            mutant.id, self.focus_of(mutant), self.edited_files(mutant), sandboxes, version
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


def _why_unimportable(mutant: Mutant, sandboxes: Sandboxes) -> str:
    for edit in mutant.edits:
        if reason := sandboxes.interface.unimportable.get(edit.file):
            return f"{edit.file} can't be imported on its own: {reason}"
    return ""
