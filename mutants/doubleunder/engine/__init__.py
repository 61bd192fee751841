"""The engine tests mutants against suites, and tells what it finds as a stream of events.

    with engine.test(workspace, inventory, engine.Assignment(first_catch=True)) as events:
        for event in events:
            ...

Code outside this package imports only the names below.
"""

from doubleunder.engine.assignment import DEFAULT_ENGINE, Assignment, EngineName, Stored
from doubleunder.engine.events import (
    Advanced,
    Decided,
    Event,
    Finished,
    FoundUnreliable,
    Matrix,
    Notice,
    Started,
    Surveyed,
    TakenBack,
)
from doubleunder.engine.execute.jobs import SuiteRun, run_suite, serve_job
from doubleunder.engine.execute.limits import CancelledError
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.process import no_strays
from doubleunder.engine.execute.resources import cores
from doubleunder.engine.execute.workspace import Workspace, open_workspace
from doubleunder.engine.judge.case import Finding
from doubleunder.engine.plan.planner import StepSet
from doubleunder.engine.run import test
from doubleunder.engine.survey.baseline import Baseline, LackingError
from doubleunder.engine.survey.counting import TestCount
from doubleunder.engine.surveyed import SurveyedSuite

__all__ = [
    "DEFAULT_ENGINE",
    "Advanced",
    "Assignment",
    "Baseline",
    "CancelledError",
    "Decided",
    "EngineName",
    "Event",
    "Finding",
    "Finished",
    "FoundUnreliable",
    "LackingError",
    "Matrix",
    "Notice",
    "Outcome",
    "Started",
    "StepSet",
    "Stored",
    "SuiteRun",
    "Surveyed",
    "SurveyedSuite",
    "TakenBack",
    "TestCount",
    "Workspace",
    "cores",
    "no_strays",
    "open_workspace",
    "run_suite",
    "serve_job",
    "test",
]
