"""The two engines behind one face: survey the suites, then fill a column of the matrix at a time."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import entry_points
from typing import Literal

from doubleunder.engine import chart, plain, plan
from doubleunder.engine.baseline import Baseline
from doubleunder.engine.bench import Bench, Route, traced
from doubleunder.engine.chart import Chart
from doubleunder.engine.fast import FastColumn
from doubleunder.engine.forks import ForkServer
from doubleunder.engine.matrix import Column
from doubleunder.engine.outcome import Outcome
from doubleunder.engine.workshop import Target, Workshop
from doubleunder.mutant import Mutant
from doubleunder.probe.protocol import Trial

EngineName = Literal["fast", "plain"]
# Slow to import, and the same however early they are imported.
PRELOADABLE = re.compile(r"(numpy|scipy|pandas)(\.[a-z]\w*)?|asyncio|unittest\.mock")


class PlainEngine:
    def __init__(self, workshop: Workshop) -> None:
        self.workshop = workshop

    def survey(self, baselines: Sequence[Baseline]) -> list[Chart | None]:
        workers = 1 if any(baseline.shares for baseline in baselines) else 0
        with self.workshop.alone(if_shared=bool(workers)):
            outcomes = self.workshop.each(self._survey, baselines, workers)
        return [chart.draw(outcome.facts["steps"]) if _is_whole(outcome) else None for outcome in outcomes]

    def fill(self, column: Column, mutants: Sequence[Mutant]) -> None:
        column.run_plain(mutants)

    def close(self) -> None:
        pass

    def _survey(self, worker: int, baseline: Baseline) -> Outcome:
        return plain.run(self.workshop, baseline.target, {}, traced(baseline.limits), mode="survey")


class FastEngine(PlainEngine):
    def __init__(self, workshop: Workshop) -> None:
        super().__init__(workshop)
        self.benches = [Bench(workshop) for _ in range(workshop.jobs)]
        self.servers: dict[tuple[str, ...], ForkServer] = {}
        self.mind_preloading: set[Target] = set()  # such as code that asks whether a library is loaded

    def fill(self, column: Column, mutants: Sequence[Mutant]) -> None:
        if column.chart is None:
            column.run_plain(mutants)
        else:
            baseline, drawn = column.baseline, column.chart
            route = Route(self._server(baseline), baseline, drawn.functions, plan.order(drawn))
            FastColumn(column, drawn, route, self.benches).fill(mutants)

    def close(self) -> None:
        for bench in self.benches:
            bench.close()
        for server in self.servers.values():
            server.close()

    def _survey(self, worker: int, baseline: Baseline) -> Outcome:
        route = Route(self._server(baseline), baseline, [], {None: 0})
        outcome = self.benches[worker].run(route, None, Trial(survey=True), {}, traced(baseline.limits))
        if route.server.libraries and not _runs_the_same_lines(outcome, baseline):
            self.mind_preloading.add(baseline.target)
            return self._survey(worker, baseline)
        # If pytest itself imports the subject, the fork server holds an installed copy that no edit reaches.
        opened = {file for step in outcome.facts.get("steps", ()) for file, _ in step["opened"]}
        return (
            outcome
            if opened >= {file for file, run in baseline.lines_run.items() if run}
            else Outcome("void")
        )

    def _server(self, baseline: Baseline) -> ForkServer:
        scratch = str(self.workshop.scratch)
        installed = (name for name, file in baseline.modules.items() if scratch not in file)
        libraries = (
            () if baseline.target in self.mind_preloading else tuple(sorted(filter(_can_preload, installed)))
        )
        return self.servers.setdefault(libraries, ForkServer(self.workshop, libraries))


@contextlib.contextmanager
def start(name: EngineName, workshop: Workshop) -> Iterator[PlainEngine]:
    engine = FastEngine(workshop) if name == "fast" else PlainEngine(workshop)
    with contextlib.closing(engine):
        yield engine


def _can_preload(module: str) -> bool:
    if module == "hypothesis":
        return not entry_points(group="hypothesis")  # its plugins load with it, and could import the subject
    return bool(PRELOADABLE.fullmatch(module))


def _runs_the_same_lines(survey: Outcome, baseline: Baseline) -> bool:
    steps = survey.facts.get("steps", ())
    seen = {(file, line) for step in steps for file, lines in step["lines"].items() for line in lines}
    return seen == {(file, line) for file, lines in baseline.lines_run.items() for line in lines}


def _is_whole(outcome: Outcome) -> bool:
    """Startup, at least one test and shutdown were all seen."""
    return len(outcome.facts.get("steps", ())) > 2
