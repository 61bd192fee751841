"""The fast engine. Each shortcut that can't decide hands the mutant to a slower, more exact way of running it."""

import itertools
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from doubleunder.engine import groups, plan, tripwire
from doubleunder.engine.bench import Bench, Route
from doubleunder.engine.chart import Chart
from doubleunder.engine.matrix import Column
from doubleunder.engine.plan import Attempt, Plan
from doubleunder.engine.trials import Trials
from doubleunder.mutant import Mutant, edited_files

FROM_THE_START = Plan((Attempt(None),), conclusive=True)
HANDFUL = 12
TEXT_SUFFIXES = (".py", ".rst", ".md", ".txt", ".toml", ".cfg", ".ini")


@dataclass(frozen=True)
class Job:
    mutant: Mutant
    plan: Plan
    opened: frozenset[str] | None = frozenset()


class FastColumn:
    def __init__(self, column: Column, chart: Chart, route: Route, benches: Sequence[Bench]) -> None:
        self.column = column
        self.chart = chart
        self.route = route
        self.benches = benches
        misleading: set[int] = set()
        self.trials = [Trials(column, chart, route, bench, misleading) for bench in benches]
        self.workers = 1 if column.baseline.shares else 0

    def fill(self, mutants: Sequence[Mutant]) -> None:
        unread = groups.unread_constants(
            [each for each in mutants if each.origin == "generated"], self._texts()
        )
        plans = [(mutant, self._plan(mutant, is_unread=mutant.id in unread)) for mutant in mutants]
        unseen = [mutant for mutant, planned in plans if planned is None]
        doubtful, undecided = self._run_alone([Job(mutant, planned) for mutant, planned in plans if planned])
        batches, loners = self._arrange(doubtful, unread)
        suspects = self._run_together(batches, unseen, doubtful)
        _, more = self._run_alone([*loners, *(Job(mutant, self._whole(mutant)) for mutant in suspects)])
        for bench in self.benches:
            bench.dismiss()
        self.column.run_plain([*undecided, *more])

    def _plan(self, mutant: Mutant, *, is_unread: bool) -> Plan | None:
        planned = plan.plan(self.chart, mutant, is_unread=is_unread)
        # What a fork does outside its copy can't be wound back for the lead.
        return FROM_THE_START if planned and self.column.baseline.shares else planned

    def _whole(self, mutant: Mutant) -> Plan:
        return Plan((self._before_opening({site.file for site in mutant.sites}),), conclusive=True)

    def _before_opening(self, files: set[str]) -> Attempt:
        return Attempt(None) if self.column.baseline.shares else plan.before_opening(self.chart, files)

    def _run_alone(self, jobs: list[Job]) -> tuple[list[Job], list[Mutant]]:
        """Returns the apparent survivors that are still to be checked, and the mutants that no fork could decide."""
        doubtful: list[Job] = []
        undecided: list[Mutant] = []

        def work_through(worker: int, handful: list[Job]) -> list[Job | None]:
            return [work(worker, job) for job in handful]

        def work(worker: int, job: Job) -> Job | None:
            """Stays with the mutant while its attempts start here, as a lead can't come back."""
            stop, left = job.plan.attempts[0].stop, attempt_once(worker, job)
            while left and left.plan.attempts and left.plan.attempts[0].stop == stop:
                left = attempt_once(worker, left)
            return left

        def attempt_once(worker: int, job: Job) -> Job | None:
            attempt, *rest = job.plan.attempts
            outcome = self.trials[worker].examine(job.mutant, attempt)
            if outcome.kind == "void":
                if attempt.stop is None:
                    undecided.append(job.mutant)
                    return None
                is_shortcut = attempt.swaps or attempt.tests is not None
                return Job(job.mutant, self._whole(job.mutant) if is_shortcut else FROM_THE_START)
            opened = _union(job.opened, outcome.opened)
            if outcome.kind == "passed" and (rest or not job.plan.conclusive):
                return Job(job.mutant, replace(job.plan, attempts=tuple(rest)), opened)
            self.column.settle(job.mutant, replace(outcome, opened=opened))
            return None

        while jobs:
            doubtful += [job for job in jobs if not job.plan.attempts]
            ready = [job for job in jobs if job.plan.attempts]
            ready.sort(key=lambda job: self.route.order[job.plan.attempts[0].stop])
            done = self.column.workshop.each(work_through, _handfuls(ready), self.workers)
            jobs = [job for handful in done for job in handful if job]
        return doubtful, undecided

    def _arrange(self, doubtful: list[Job], unread: set[str]) -> tuple[list[list[Mutant]], list[Job]]:
        """Groups to check together, and the jobs that are quicker to check one by one."""
        jobs = {job.mutant.id: job for job in doubtful}
        survivors = sorted((job.mutant for job in doubtful), key=lambda mutant: mutant.edits)
        batches, loners = [], []
        for batch in groups.pack(survivors, unread):
            checks = [(job, job.plan.check) for mutant in batch if (job := jobs[mutant.id]).plan.check]
            alone = sum(plan.seconds(self.chart, check) for _, check in checks)
            if len(checks) == len(batch) and alone < sum(self.chart.seconds):
                loners += [replace(job, plan=Plan((check,), conclusive=True)) for job, check in checks]
            else:
                batches.append(batch)
        return batches, loners

    def _run_together(
        self, batches: list[list[Mutant]], unseen: list[Mutant], doubtful: list[Job]
    ) -> list[Mutant]:
        """Check with whole runs, edited on disk. Returns the mutants that may be caught after all."""
        sources, workshop = self.column.sources, self.column.workshop
        opened = {job.mutant.id: job.opened for job in doubtful}
        batches = [*batches, unseen] if unseen else batches
        # One stop for all, so that no lead has to start again.
        attempt = self._before_opening(
            {site.file for batch in batches for each in batch for site in each.sites}
        )
        suspects: list[Mutant] = []

        def work(worker: int, batch: list[Mutant]) -> list[list[Mutant]]:
            if len(batch) == 1:
                suspects.extend(batch)
                return []
            tripped = workshop.scratch / f"tripped-{uuid.uuid4()}"
            if batch[0].id in opened:
                files = edited_files(sources, batch)
            else:
                files = tripwire.trapped_files(
                    sources, (site for mutant in batch for site in mutant.sites), tripped
                )
            outcome = self.trials[worker].run(attempt, files, frozenset(self.column.flaky))
            if outcome.kind != "passed" or tripped.exists():
                return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            for mutant in batch:
                read = _union(opened.get(mutant.id, frozenset()), outcome.opened)
                self.column.settle(mutant, replace(outcome, opened=read))
            return []

        while batches:
            batches = [part for parts in workshop.each(work, batches, self.workers) for part in parts]
        return suspects

    def _texts(self) -> Iterator[str]:
        project, opened = self.column.workshop.pristine, self.column.baseline.opened
        for file in project.files:
            if file.endswith(TEXT_SUFFIXES) and (opened is None or file in opened):
                yield (project.root / file).read_text("utf-8", errors="replace")


def _handfuls(jobs: list[Job]) -> list[list[Job]]:
    """A few that start at one stop go to one worker, so that the other leads needn't halt there."""
    size = min(HANDFUL, 1 + len(jobs) // 50)
    runs = (list(run) for _, run in itertools.groupby(jobs, lambda job: job.plan.attempts[0].stop))
    return [run[start : start + size] for run in runs for start in range(0, len(run), size)]


def _union(one: frozenset[str] | None, other: frozenset[str] | None) -> frozenset[str] | None:
    return None if one is None or other is None else one | other
