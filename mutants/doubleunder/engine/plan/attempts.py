"""This module keeps track of the attempts that each mutant of a suite has left."""

from collections import Counter
from collections.abc import Iterable, Mapping

from doubleunder.engine.plan import planner
from doubleunder.engine.plan.ordering import QUICK_SECONDS, spaced
from doubleunder.engine.plan.planner import LAST_RESORT, Attempt, Plan, StepSet
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant


class Attempts:
    """This gives each mutant's plan, less the attempts that have already failed to decide it."""

    def __init__(self, surveyed: SurveyedSuite, passed: Mapping[str, StepSet], *, can_fork: bool) -> None:
        """`passed` has, by mutant id, the independent tests that have passed with it in earlier runs."""
        self._surveyed, self._map, self._passed, self._can_fork = surveyed, surveyed.map, passed, can_fork
        self._snapshots = self._map.snapshots
        self._is_quick = self._map.seconds(self._map.tests.first, self._map.tests.last) < QUICK_SECONDS
        self._given_up: dict[str, set[Attempt]] = {}
        self.strikes = Counter[str]()  # by mutant id, how often its last resort has been given up

    def plan(self, mutant: Mutant) -> Plan:
        """Return the attempts that are left. With none, nothing in the suite can catch the mutant."""
        if not self._can_fork:
            return (LAST_RESORT,)
        reaches = self._surveyed.reaches(mutant)
        if self._surveyed.is_independent:
            plan = self._plan_as_independent(mutant)
        else:
            plan = planner.plan(reaches, self._before_services)
        if plan and self._map.own_services:
            plan = (
                *planner.plan_borrowing(reaches, self._snapshots & self._map.tests, self._map.lends_from),
                *plan,
            )
        given_up = self._given_up.get(mutant.id, ())
        return tuple(attempt for attempt in plan if attempt not in given_up)

    def _plan_as_independent(self, mutant: Mutant) -> Plan:
        """Return the whole plan that a mutant has when the tests are declared independent."""
        passed, tests = self._passed.get(mutant.id, StepSet()), self._map.tests
        reaches = self._surveyed.reaches(mutant)
        plan = planner.plan_independent(reaches, self._before_services, tests, passed)
        if self._is_quick:  # then running every test in order costs less than choosing an order for them
            return tuple(attempt for attempt in plan if attempt.tests != tests)
        # A scout does what the real mutant never might, so it is kept from suites that it could spoil.
        if plan and plan[0].is_guess and not self._map.external and not self._map.own_services:
            return *planner.plan_scouting(reaches, self._snapshots, tests), *plan
        return plan

    @property
    def _before_services(self) -> StepSet:
        """Return the snapshots from which a trial sets up, and tears down, every service that it uses."""
        return self._snapshots.up_to(self._map.lends_from - 1)

    def stop_borrowing(self) -> None:
        """Drop the snapshots in which a trial would borrow a service from its fork server."""
        self._snapshots = self._before_services

    def give_up(self, mutant: Mutant, attempt: Attempt) -> None:
        """Cross an attempt off. The last resort stays in the plan, and gets a strike."""
        if attempt == LAST_RESORT:
            self.strikes[mutant.id] += 1
        else:
            self._given_up.setdefault(mutant.id, set()).add(attempt)

    def share_snapshots(self, mutants: Iterable[Mutant]) -> None:
        """Drop some snapshots, so that these mutants share the unmutated runs that confirm their catches.

        Independent tests gain nothing from that, since only the failing test is run to confirm a catch.
        """
        if not self._surveyed.is_independent:
            starts = [plan[0].snapshot for plan in map(self.plan, mutants) if plan]
            self._snapshots = spaced(self._map, starts)

    def start_before_external_steps(self) -> None:
        """Drop the snapshots that come after a step has dealt with the world outside, which no fork can restore."""
        if self._map.external:
            self._snapshots = self._snapshots.up_to(self._map.external.first)
