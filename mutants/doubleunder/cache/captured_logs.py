"""Finds out which logging calls are reached by a test that captures logs, and stores the answer.

Only running those tests can tell. A command that runs none goes by the stored answer, and without one takes every
logging call to be reached.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from doubleunder import engine
from doubleunder.analysis import log_capture
from doubleunder.analysis.log_capture import LogCapture
from doubleunder.cache import checkout
from doubleunder.cache.environment import environment_digest
from doubleunder.cache.store import Store
from doubleunder.errors import BaselineError
from doubleunder.model.ids import ID_LENGTH, digest
from doubleunder.model.mutant import Mutant
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Config
from doubleunder.project.copy import Project


@dataclass(frozen=True)
class CapturedLogs:
    """Holds what one run of the capturing tests showed."""

    is_reached: dict[str, bool]  # by the id of each mutant that was asked about
    files: dict[str, str]  # a digest of each file that the answer depends on


def reached(
    config: Config, project: Project, inventory: Inventory, workspace: engine.Workspace | None, *, fresh: bool
) -> frozenset[str]:
    """Return the ids of the skipped mutants that are to run after all. With a `workspace`, tests may be run."""
    candidates = [mutant for mutant in inventory.skipped if mutant.runs_if_captured and mutant.sites]
    if not candidates:
        return frozenset()
    capture = log_capture.find(_tests_and_helpers(config, project))
    if not capture.places:
        return frozenset()

    store = Store(config.root, CapturedLogs)
    key = digest(environment_digest(config.python), [subject.suites for subject in config.subjects])
    stored = [] if fresh else store.read("", key)
    answers = [answer for answer in stored if _is_current(answer, project)]
    is_reached = {mutant_id: found for answer in answers for mutant_id, found in answer.is_reached.items()}
    unknown = [mutant for mutant in candidates if mutant.id not in is_reached]
    if unknown and workspace and (answer := _survey(workspace, inventory, unknown, capture)):
        store.write("", key, [*answers, answer])
        is_reached |= answer.is_reached
    return frozenset(mutant.id for mutant in candidates if is_reached.get(mutant.id, True))


def _survey(
    workspace: engine.Workspace, inventory: Inventory, mutants: Sequence[Mutant], capture: LogCapture
) -> CapturedLogs | None:
    """Run the files that hold capturing tests, without a mutant. Return None if they don't pass on their own."""
    owners = {mutant.subject for mutant in mutants}
    narrowed = replace(
        inventory,
        subjects=tuple(subject for subject in inventory.subjects if subject.name in owners),
        mutants=tuple(mutants),
        files_in_scope=frozenset(mutant.file for mutant in mutants),
    )
    assignment = engine.Assignment(only=() if "" in capture.places else capture.places, choose=lambda _: ())
    workspace.log.info("finding the logging calls that tests capture")
    try:
        with engine.test(workspace, narrowed, assignment) as events:
            suites = next(event.suites for event in events if isinstance(event, engine.Started))
    except BaselineError:
        return None

    found = {
        mutant.id
        for surveyed in suites
        for mutant in surveyed.mutants
        # A test that behaves differently with the traps laid may reach anything.
        if any(map(capture.includes, surveyed.names(surveyed.steps_reaching(mutant) | surveyed.map.opaque)))
    }
    opened = {file for surveyed in suites for file in surveyed.baseline.opened or ()}
    hashes = workspace.pristine.hashes()
    files = {
        file: own[:ID_LENGTH] for file, own in hashes.items() if checkout.is_code(file) or file in opened
    }
    return CapturedLogs({mutant.id: mutant.id in found for mutant in mutants}, files)


def _is_current(answer: CapturedLogs, project: Project) -> bool:
    return all(file in checkout.RECORDS for file in checkout.differences(answer.files, project))


def _tests_and_helpers(config: Config, project: Project) -> dict[str, str]:
    """Return the text of each test file by its path, and of any fixtures and helpers that ship with the source."""
    files = (file for file in project.files if file.endswith(".py"))
    texts = {file: (project.root / file).read_text("utf-8-sig", errors="replace") for file in files}
    return {
        file: text
        for file, text in texts.items()
        if config.is_test(file) or log_capture.IMPORTS_A_TEST_LIBRARY.search(text)
    }
