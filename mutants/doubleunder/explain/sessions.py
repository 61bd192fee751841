"""Starts the pytest sessions that `explain` needs: the engine's own workers, each with one more plugin."""

import ast
import contextlib
import math
import pickle
import shutil
import socket
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import doubleunder_worker as worker
from doubleunder.engine.execute import resources, subprocess_runner
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.process import Limits, Watchdog, Worker
from doubleunder.engine.execute.workdir import Workdir
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.survey.baseline import GIB
from doubleunder.errors import BaselineError
from doubleunder.explain.focus import stores
from doubleunder.explain.sandbox import LostError, Process
from doubleunder.project import layout
from doubleunder.project.config import Subject, Suite
from doubleunder_worker.explain.protocol import ALIAS, SETTINGS, Recording, Settings, loads
from doubleunder_worker.protocol import Spec, Trial

STARTUP_SECONDS = 600  # for a sandbox to import the subject


@dataclass(frozen=True)
class Sessions:
    """For one subject."""

    workspace: Workspace
    subject: Subject
    files: tuple[str, ...]  # its source, in the order by which lines are numbered

    @cached_property
    def test_files(self) -> list[str]:
        found = (file for file in self.workspace.pristine.files if self.workspace.config.is_test(file))
        return [file for file in found if file.endswith(".py") and file not in self.files]

    @cached_property
    def _stores(self) -> dict[tuple[str, str], set[str]]:
        found: dict[tuple[str, str], set[str]] = {}
        for file in self.files:
            with contextlib.suppress(SyntaxError, ValueError):
                tree = ast.parse((self.workspace.pristine.root / file).read_bytes())
                found |= {(file, function): names for function, names in stores(tree).items()}
        return found

    def record(self, suite: Suite, enough: float) -> Recording:
        """The unmutated suite's calls. No test begins after `enough` seconds."""
        outcome, recording = self._watch(suite, {}, {}, Settings(wanted=None, seconds=enough), None)
        if enough == math.inf and (
            outcome.kind not in ("passed", "failed") or outcome.collector or outcome.error
        ):
            raise BaselineError(
                f"Suite {suite} fails on the unmutated code, at {outcome.step}: {outcome.detail}."
            )
        return recording

    def rerun(
        self,
        suite: Suite,
        trial: Trial,
        edited: Mapping[str, bytes],
        wanted: dict[str, set[int]],
        seconds: float,
    ) -> tuple[Outcome, Recording]:
        """Notes only what the `wanted` calls of each test give. No step may take over `seconds`."""
        limits = Limits({}, seconds, resources.memory() // 2, GIB, tick=0.25)
        return self._watch(suite, trial, edited, Settings(wanted=wanted, seconds=math.inf), limits)

    def _watch(
        self,
        suite: Suite,
        trial: Trial,
        edited: Mapping[str, bytes],
        settings: Settings,
        limits: Limits | None,
    ) -> tuple[Outcome, Recording]:
        with self._workdir() as workdir:
            output = workdir.home / "recording"
            output.write_bytes(b"")
            settings = settings | Settings(output=str(output), stores=self._stores)
            spec = self._spec("watch", suite, workdir, trial, settings)
            watchdog = Watchdog(limits, self.workspace.cancelled)
            outcome = subprocess_runner.run(self.workspace, workdir, spec, edited, watchdog)
            self.workspace.log.info("watched %s: %s in %.2f s", suite, outcome.kind, outcome.seconds)
            return outcome, _read(output)

    @contextlib.contextmanager
    def sandbox(self, *, is_elsewhere: bool) -> Iterator[Process]:
        """Raises LostError if it can't start."""
        ours, theirs = socket.socketpair()
        environment = self.workspace.environment
        if is_elsewhere:
            environment = environment | {
                "PYTHONHASHSEED": "2" if environment["PYTHONHASHSEED"] == "1" else "1"
            }
        with ours, theirs, self._workdir() as workdir, workdir.output.open("wb") as output:
            settings = Settings(channel=theirs.fileno(), is_elsewhere=is_elsewhere)
            spec = self._spec("server", self.subject.suites[0], workdir, {}, settings)
            spec["channel"] = theirs.fileno()
            workdir.clear_log()
            with contextlib.closing(Worker(spec, environment, output, keeps_stdout=True)):
                theirs.close()
                try:
                    process = Process(ours, STARTUP_SECONDS)
                except LostError:
                    self.workspace.log.info("a sandbox: %s", subprocess_runner.output_of(workdir))
                    raise
                with contextlib.closing(process):
                    yield process

    @contextlib.contextmanager
    def _workdir(self) -> Iterator[Workdir]:
        workdir = self.workspace.take_workdir()
        try:
            yield workdir
        finally:
            self.workspace.give_back(workdir)

    def _spec(self, plugin: str, suite: Suite, workdir: Workdir, trial: Trial, settings: Settings) -> Spec:
        folder = workdir.home / "plugins"
        if not folder.exists():  # under a name of its own, as doubleunder may be the subject
            shutil.copytree(Path(worker.__file__).parent, folder / ALIAS)
        # Output that is captured in memory can be read at any moment.
        arguments = ("-p", f"{ALIAS}.explain.{plugin}", *suite.arguments, "--capture=sys")
        target = Target(replace(suite, arguments=arguments), self.files, independent=False)
        spec = self.workspace.spec("whole", target, workdir, trial)
        names = {
            file: name
            for name, file in layout.import_names(
                self.workspace.pristine.root, self.files, self.workspace.config.python.stdlib_names
            ).items()
        }
        modules = {file: names.get(file, "") for file in self.files}
        settings |= Settings(
            root=spec["root"], scratch=spec["scratch"], modules=modules, tests=self.test_files
        )
        (folder / "settings").write_bytes(pickle.dumps(settings))
        spec["import_roots"] = [*spec["import_roots"], str(folder)]
        spec["variables"] = {**spec["variables"], SETTINGS: str(folder / "settings")}
        return spec


def _read(file: Path) -> Recording:
    """Joins the steps. The last may have been cut short."""
    whole = Recording({}, [], [], shares=False, is_partial=False)
    with file.open("rb") as stream:
        while (size := int.from_bytes(stream.read(4))) and len(data := stream.read(size)) == size:
            step: Recording = loads(data)
            whole.tests.update(step.tests)
            whole.inner.extend(step.inner)
            whole = step._replace(tests=whole.tests, inner=whole.inner)
    return whole
