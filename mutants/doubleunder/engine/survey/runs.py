"""Makes the unmutated runs of a survey: the baseline, which is measured, and the run that draws the map."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from doubleunder.engine.execute.fresh_process import run_session
from doubleunder.engine.execute.limits import Watchdog
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.survey.comments import moved_down, with_comment
from doubleunder.engine.survey.counting import TestCounter
from doubleunder_worker.protocol import DrawMap, Job, Listening, MeasureBaseline, Trap


@dataclass(frozen=True)
class SurveyRun:
    """Holds how one unmutated run ended, and the last of what it printed."""

    outcome: Outcome
    output: str
    listening: Listening | None  # what its supervisor was asked to listen to


@dataclass(frozen=True)
class Surveyor:
    """Runs one suite without a mutant. Each run goes on after a failure, and has no limits."""

    workspace: Workspace
    target: Target
    counter: TestCounter = field(default_factory=TestCounter)

    def baseline_and_map(self, traps: Sequence[Trap]) -> tuple[SurveyRun, SurveyRun]:
        """Run the baseline and the map's run, and return them in that order.

        With more than one job they overlap. The baseline then takes a step only once the map's run has shown that the
        two can't clash in it, and otherwise waits for that run to end.
        """
        edited = self._edited(lambda file, text: with_comment(file, moved_down(text)))
        drawing = DrawMap(tuple(traps))
        if self.workspace.jobs == 1 or sys.platform == "win32":
            return self.baseline("opens"), self._run("map", drawing, edited)
        reading, writing = os.pipe()
        with open(reading, "rb") as follow, open(writing, "wb") as lead, ThreadPoolExecutor(1) as meanwhile:
            mapped = meanwhile.submit(self._run, "map", drawing, edited, pipe=lead)
            try:
                return self.baseline("opens", follow), mapped.result()
            except BaseException:
                self.workspace.cancelled.set()
                raise

    def baseline(self, listening: Listening | None, pipe: IO[bytes] | None = None) -> SurveyRun:
        """Run the code as it is, and measure it."""
        job = MeasureBaseline(_coverage_folder(), self.target.is_narrow)
        return self._run("baseline", job, {}, listening=listening, pipe=pipe)

    def unmeasured(self) -> SurveyRun:
        """Run the code as it is, with nothing to slow it down."""
        return self._run("plain run", None, {})

    def commented(self) -> SurveyRun:
        """Run the code with a comment at the end of each source file."""
        return self._run("commented run", None, self._edited(with_comment))

    def map_without_traps(self) -> SurveyRun:
        """Draw a map that shows only where each source file is imported."""
        return self._run("map", DrawMap(()), self._edited(with_comment))

    def _edited(self, edit: Callable[[str, bytes], bytes]) -> dict[str, bytes]:
        texts = {file: (self.workspace.pristine.root / file).read_bytes() for file in self.target.files}
        return {file: edit(file, text) for file, text in texts.items() if text}

    def _run(
        self,
        name: str,
        job: Job | None,
        files: Mapping[str, bytes],
        *,
        listening: Listening | None = None,
        pipe: IO[bytes] | None = None,
    ) -> SurveyRun:
        workspace = self.workspace
        with pipe or contextlib.nullcontext():
            workdir = workspace.take_workdir()
            session = replace(
                workspace.session(self.target, workdir),
                job=job,
                stops_at_failure=False,
                listening=listening,
                channel=pipe.fileno() if pipe else None,
            )
            if isinstance(job, MeasureBaseline):
                workdir.start_log(None)  # or the counter could read an earlier session's
                self.counter.log = workdir.log
            watchdog = Watchdog(None, workspace.cancelled)
            outcome = run_session(workspace, workdir, session, files, watchdog, rules=None, pipe=pipe)
        workspace.log.info("%s of %s: %s in %.2f s", name, self.target.suite, outcome.kind, outcome.seconds)
        run = SurveyRun(outcome, workdir.end_of_output(), listening)
        if isinstance(job, MeasureBaseline):
            workspace.pristine.take_test_bytecode(workdir.root)
        workspace.give_back(workdir)
        return run


def _coverage_folder() -> str | None:
    """Return the folder that holds our own coverage.py."""
    spec = importlib.util.find_spec("coverage")
    return str(Path(spec.origin).parents[1]) if spec and spec.origin else None
