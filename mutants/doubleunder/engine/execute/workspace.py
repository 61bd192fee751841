"""What all the workers of a run share: a frozen copy of the project, scratch space and the run's log."""

import contextlib
import itertools
import logging
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import filelock

from doubleunder.engine.execute.workdir import Workdir, remove
from doubleunder.model.ids import digest
from doubleunder.project import layout
from doubleunder.project.config import Config, Suite
from doubleunder.project.copy import Project
from doubleunder.project.git import LOCATING_VARIABLES
from doubleunder_worker.protocol import Mode, Spec, Trial

# Python reads these as it starts. Without cached bytecode, pytest would rewrite its plugins in every process.
HIDDEN_AT_START = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")


@dataclass(frozen=True)
class Target:
    """A suite, with the files that its mutants edit."""

    suite: Suite
    files: tuple[str, ...]
    independent: bool
    only: tuple[str, ...] = ()  # if not empty: the tests, classes, files and folders/ to keep of the suite
    without: tuple[str, ...] = ()  # tests to leave out


@dataclass(frozen=True)
class Workspace:
    config: Config
    pristine: Project
    scratch: Path
    jobs: int
    variables: Mapping[str, str]  # the environment that the tests are to have
    log: logging.Logger
    cancelled: threading.Event
    _numbers: Iterator[int] = field(default_factory=itertools.count)
    _idle: list[Workdir] = field(default_factory=list)

    def new_workdir(self) -> Workdir:
        return Workdir(self.pristine, self.config.root, self.scratch / str(next(self._numbers)))

    def take_workdir(self) -> Workdir:
        """One that has been used, if there is any, as its bytecode is warm."""
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        return self.new_workdir()

    def give_back(self, workdir: Workdir) -> None:
        workdir.reset()
        self._idle.append(workdir)

    def alone(self) -> contextlib.AbstractContextManager[object]:
        """Keeps shards on one machine from running a suite that uses fixed ports or files at the same time."""
        names = digest(ascii(Path.home()), *(subject.name for subject in self.config.subjects))
        return filelock.FileLock(self.scratch.with_name(f"doubleunder-{names}.lock"))

    @cached_property
    def environment(self) -> dict[str, str]:
        env = {**self.variables, "HYPOTHESIS_STORAGE_DIRECTORY": str(self.scratch / "hypothesis")}
        if not env.get("PYTHONHASHSEED", "").isdigit():
            env["PYTHONHASHSEED"] = "0"
        dropped = (*HIDDEN_AT_START, *LOCATING_VARIABLES, "PYTEST_CURRENT_TEST", "PYTEST_XDIST_")
        return {name: value for name, value in env.items() if not name.startswith(dropped)}

    def spec(self, mode: Mode, target: Target, workdir: Workdir, trial: Trial) -> Spec:
        import_roots, packages, modules = self._imports
        return Spec(
            mode=mode,
            arguments=list(target.suite.arguments),
            only=list(target.only),
            without=list(target.without),
            root=str(workdir.root),
            top=str(workdir.top),
            pristine=str(self.pristine.root),
            original=str(self.config.top),
            scratch=str(self.scratch),
            tmp=str(workdir.tmp),
            log=str(workdir.log),
            import_roots=import_roots,
            packages=packages,
            modules=modules if mode != "plain" else [],
            sources=list(target.files),
            variables={name: self.variables[name] for name in HIDDEN_AT_START if name in self.variables},
            independent=target.independent,
            trial=trial,
            channel=None,
            traps=[],
            steps=[],
        )

    @cached_property
    def _imports(self) -> tuple[list[str], list[str], list[str]]:
        root, files = self.pristine.root, [file for file in self.pristine.files if file.endswith(".py")]
        owned = [file for file in files if any(subject.owns(file) for subject in self.config.subjects)]
        stdlib = self.config.python.stdlib_names
        roots = sorted({str(layout.import_root(root, file, stdlib)) for file in owned})
        packages = sorted(
            {name.partition(".")[0] for name in layout.import_names(root, owned, stdlib)} - {""}
        )
        return roots, packages, list(layout.import_names(root, files, stdlib))


@contextlib.contextmanager
def open_workspace(
    config: Config,
    project: Project,
    jobs: int,
    log: logging.Logger,
    variables: Mapping[str, str] = os.environ,
    cancelled: threading.Event | None = None,
) -> Iterator[Workspace]:
    """The caller holds the project's lock, so any scratch folder with its prefix is from a run that was killed.

    Copies live outside the project, where its repository and configuration can't be found by looking upwards.
    """
    prefix, temporary = f"du-{digest(ascii(config.root))}", Path(tempfile.gettempdir()).resolve()
    for abandoned in temporary.glob(prefix + "*"):
        with contextlib.suppress(OSError):
            remove(abandoned)
    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=temporary))
    idle: list[Workdir] = []
    try:
        pristine = project.copy_to(scratch / "pristine")
        yield Workspace(
            config, pristine, scratch, jobs, variables, log, cancelled or threading.Event(), _idle=idle
        )
    finally:
        for workdir in idle:
            workdir.watch.close()
        remove(scratch)
