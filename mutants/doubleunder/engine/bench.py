"""One worker of the fast engine: a sandbox, and a lead that it moves to wherever the next trial starts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from doubleunder.engine.baseline import Baseline
from doubleunder.engine.forks import LOST, ForkServer, Lead
from doubleunder.engine.outcome import Outcome
from doubleunder.engine.processes import Limits
from doubleunder.engine.sandbox import Sandbox
from doubleunder.engine.workshop import Workshop
from doubleunder.probe.protocol import Stop, Trial

MAX_LOST_LEADS = 3
TRACING_SLOWDOWN = 10


class Route:
    """What the leads of one suite have in common."""

    def __init__(
        self, server: ForkServer, baseline: Baseline, functions: Sequence[str], order: dict[Stop, int]
    ) -> None:
        self.server = server
        self.target = baseline.target
        self.patterns = baseline.patterns
        self.functions = functions
        self.order = order
        self.lost_before: list[int] = []  # the places that a lead died on its way to

    def is_open(self, stop: Stop) -> bool:
        return sum(place <= self.order[stop] for place in self.lost_before) < MAX_LOST_LEADS


class Bench:
    def __init__(self, workshop: Workshop) -> None:
        self.workshop = workshop
        self.sandbox: Sandbox | None = None
        self.lead: Lead | None = None
        self.route: Route | None = None

    def run(
        self, route: Route, stop: Stop, trial: Trial, files: Mapping[str, bytes], limits: Limits
    ) -> Outcome:
        if not route.is_open(stop):
            return Outcome("void")
        try:
            lead = self._lead_at(route, stop, trial.forgiven, limits)
        except LOST:
            route.lost_before.append(route.order[stop])
            self.dismiss()
            return Outcome("void")
        try:
            return lead.fork(trial, files, limits) if lead.can_fork else Outcome("void")
        except LOST:
            self.dismiss()
            return Outcome("void")

    def dismiss(self) -> None:
        if self.lead:
            self.lead.close()
        self.lead = None

    def close(self) -> None:
        self.dismiss()
        if self.sandbox:
            self.sandbox.close()

    def _lead_at(self, route: Route, stop: Stop, forgiven: frozenset[str], limits: Limits) -> Lead:
        if self.lead and (self.route is not route or route.order[self.lead.stop] > route.order[stop]):
            self.dismiss()  # a lead can't go back
        if self.lead is None:
            self.sandbox = self.sandbox or self.workshop.sandbox()
            self.sandbox.reset()
            spec = self.workshop.spec(
                "lead", route.target, self.sandbox, forgiven, route.functions, route.patterns
            )
            self.lead, self.route = Lead(route.server, self.sandbox, spec), route
        if self.lead.stop != stop:
            self.lead.advance(stop, traced(limits))
        return self.lead


def traced(limits: Limits) -> Limits:
    return replace(limits, startup=limits.startup * TRACING_SLOWDOWN, test=limits.test * TRACING_SLOWDOWN)
