"""This is the engine's entry point. It surveys the suites, and then fills the mutant × suite matrix."""

import contextlib
from collections.abc import Generator, Iterator

from doubleunder.engine import notices
from doubleunder.engine.assignment import Assignment
from doubleunder.engine.edits import edits_of
from doubleunder.engine.events import Event, Surveyed
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.filling import Filling
from doubleunder.engine.survey.baseline import measure_all
from doubleunder.engine.survey.counting import TestCount
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.mutate.inventory import Inventory


def test(
    workspace: Workspace, inventory: Inventory, assignment: Assignment
) -> contextlib.AbstractContextManager[Iterator[Event]]:
    """Test the inventory's mutants against their subjects' suites, in the workspace's copy of the project.

    The work is done while the events are read, and leaving the `with` block stops it. Reading raises
    BaselineError if a suite fails on the unmutated code, IncompleteError if no further result could be trusted,
    and LackingError if a suite needs more of the repository than the copy has.
    """
    return contextlib.closing(_events(workspace, inventory, assignment))


def _events(
    workspace: Workspace, inventory: Inventory, assignment: Assignment
) -> Generator[Event, None, None]:
    suites, said = [], set()
    with contextlib.closing(_survey(workspace, inventory, assignment)) as surveys:
        for surveyed in surveys:
            if isinstance(surveyed, TestCount):
                yield surveyed
                continue
            suites.append(surveyed)
            notices.log_steps(workspace.log, surveyed.baseline)
            yield Surveyed(surveyed)
            for notice in notices.about_suite(surveyed.baseline, assignment.engine):
                if notice not in said:  # one about the machine comes with every suite
                    said.add(notice)
                    yield notice
    yield from Filling(workspace, suites, assignment).events(inventory.mutants)


def _survey(
    workspace: Workspace, inventory: Inventory, assignment: Assignment
) -> Generator[SurveyedSuite | TestCount, None, None]:
    """Run each suite without a mutant, and yield it once it has passed."""
    edits = edits_of(workspace.config.python, inventory)
    mutants, traps = {}, {}
    for subject in inventory.subjects:
        own = tuple(mutant for mutant in inventory.mutants if mutant.subject == subject.name and mutant.sites)
        mutants[subject.name] = own
        generated_from = filter(subject.generates_from, workspace.pristine.files)
        editable = {*generated_from, *inventory.edited_by_hand[subject.name]}
        files = editable if inventory.files_in_scope is None else editable & inventory.files_in_scope
        for suite in subject.suites:
            target = Target(
                suite,
                tuple(sorted(files)),
                independent=assignment.independent_tests or subject.independent_tests,
                isolated=assignment.isolated_services or subject.isolated_services,
                is_narrow=files != editable,
                only=assignment.only,
                without=assignment.without,
            )
            traps[target] = edits.traps(own)
    with contextlib.closing(measure_all(workspace, traps)) as baselines:
        for baseline in baselines:
            if isinstance(baseline, TestCount):
                yield baseline
            else:
                yield SurveyedSuite(baseline, mutants[baseline.target.suite.subject], edits)
