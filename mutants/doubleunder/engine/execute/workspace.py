"""Holds what all the workers of a run share: a frozen copy of the project, scratch space and the log."""

import contextlib
import itertools
import logging
import os
import posixpath
import tempfile
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import filelock

from doubleunder.engine.execute.identities import Identities
from doubleunder.engine.execute.workdir import Workdir, remove
from doubleunder.model.ids import digest
from doubleunder.project import layout
from doubleunder.project.config import Config, Suite
from doubleunder.project.copy import Project
from doubleunder.project.git import LOCATING_VARIABLES
from doubleunder_worker.protocol import Places, Session

# Python reads these as it starts. Without cached bytecode, pytest would rewrite its plugins in every process.
HIDDEN_AT_START = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
HYPOTHESIS_FOLDER = "hypothesis"  # all copies share its tables of characters, which are slow to build


@dataclass(frozen=True)
class Target:
    """Names a suite to run, and the files that its mutants edit."""

    suite: Suite
    files: tuple[str, ...]
    independent: bool
    isolated: bool = False  # each worker has services of its own
    is_narrow: bool = False  # `files` are only those of the subject's that are in scope
    only: tuple[str, ...] = ()  # if not empty: the tests, classes, files and folders/ to keep of the suite
    without: tuple[str, ...] = ()  # tests to leave out


@dataclass(frozen=True)
class Workspace:
    """Hands out copies of the project, and describes the sessions to run in them."""

    config: Config
    pristine: Project  # the copy that nothing edits, of which all others are copies
    scratch: Path
    jobs: int
    variables: Mapping[str, str]  # the environment that the tests are to have
    log: logging.Logger
    cancelled: threading.Event
    # Held by the one trial that may make files outside its copy where the unmutated suite makes none.
    new_files_lock: threading.Lock = field(default_factory=threading.Lock)
    _numbers: Iterator[int] = field(default_factory=itertools.count)
    _idle: list[Workdir] = field(default_factory=list)

    def new_workdir(self) -> Workdir:
        return Workdir(self.pristine, self.config.root, self.scratch / str(next(self._numbers)))

    def take_workdir(self) -> Workdir:
        """Return a copy that is not in use. One that has been used before is best, as its bytecode is warm."""
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        return self.new_workdir()

    def give_back(self, workdir: Workdir) -> None:
        workdir.reset()
        self._idle.append(workdir)

    def alone(self) -> contextlib.AbstractContextManager[object]:
        """Return the lock that makes shards on one machine take turns at a suite with fixed ports or files."""
        return filelock.FileLock(f"{self._lock_prefix}.lock")

    @cached_property
    def identities(self) -> Identities:
        return Identities(self._lock_prefix, self.jobs)

    @property
    def _lock_prefix(self) -> Path:
        """Return how the names of lock files start. It is the same for all this user's checkouts of the project."""
        names = digest(ascii(Path.home()), *(subject.name for subject in self.config.subjects))
        return self.scratch.with_name(f"doubleunder-{names}")

    @cached_property
    def environment(self) -> dict[str, str]:
        """Return the variables that a worker starts with."""
        env = {**self.variables, "HYPOTHESIS_STORAGE_DIRECTORY": str(self.scratch / HYPOTHESIS_FOLDER)}
        if not env.get("PYTHONHASHSEED", "").isdigit():
            env["PYTHONHASHSEED"] = "0"
        dropped = (*HIDDEN_AT_START, *LOCATING_VARIABLES, "PYTEST_CURRENT_TEST", "PYTEST_XDIST_")
        return {name: value for name, value in env.items() if not name.startswith(dropped)}

    def session(self, target: Target, workdir: Workdir) -> Session:
        """Describe one unmutated run of the suite in this copy. Callers replace the fields that they need to."""
        places = Places(
            root=str(workdir.root),
            top=str(workdir.top),
            pristine=str(self.pristine.root),
            original=str(self.config.top),
            scratch=str(self.scratch),
            tmp=str(workdir.tmp),
            log=str(workdir.log),
            private=(str(workdir.area), str(workdir.home), str(self.scratch / HYPOTHESIS_FOLDER)),
        )
        return Session(
            places=places,
            arguments=tuple(target.suite.arguments),
            only=target.only,
            without=target.without,
            sources=target.files,
            modules=tuple(self._modules),
            packages=self._packages,
            namesakes=self._namesakes,
            variables={name: self.variables[name] for name in HIDDEN_AT_START if name in self.variables},
            independent=target.independent,
            isolated=target.isolated,
        )

    @cached_property
    def _modules(self) -> dict[str, str]:
        """Return the file of each of the project's modules, by the name that it is usually imported under."""
        files = [file for file in self.pristine.files if file.endswith(".py")]
        return layout.import_names(self.pristine.root, files, self.config.python.stdlib_names)

    @cached_property
    def _packages(self) -> dict[str, str]:
        """Return the source's outermost packages and modules. An installed one of the same name is a copy of it."""
        files = [
            file
            for file in self.pristine.files
            if any(subject.owns(file) for subject in self.config.subjects)
        ]
        modules = layout.import_names(self.pristine.root, files, self.config.python.stdlib_names)
        outermost = {name for name in modules if name.rpartition(".")[0] not in modules}
        # A file in a package that isn't source itself must still come with the rest of that package.
        return {
            package: self._modules.get(package) or modules[package]
            for package in (self._outermost_package(name) for name in outermost - {""})
        }

    def _outermost_package(self, module: str) -> str:
        parts = module.split(".")
        enclosing = (".".join(parts[:depth]) for depth in range(1, len(parts)))
        return next((package for package in enclosing if package in self._modules), module)

    @cached_property
    def _namesakes(self) -> frozenset[str]:
        """Return the names of the project's top-level modules and packages, in whatever folder they are.

        Any such folder may get onto `sys.path`, and then the name would hide a module that the worker has imported.
        """
        files = set(self.pristine.files)
        paths = [file.removesuffix(".py").removesuffix("/__init__") for file in files if file.endswith(".py")]
        return frozenset(
            posixpath.basename(path)
            for path in paths
            if posixpath.join(posixpath.dirname(path), "__init__.py") not in files
        )


@contextlib.contextmanager
def open_workspace(
    config: Config,
    project: Project,
    jobs: int,
    log: logging.Logger,
    variables: Mapping[str, str] = os.environ,
    cancelled: threading.Event | None = None,
) -> Iterator[Workspace]:
    """Make a scratch folder with a copy of the project, and remove it afterwards.

    It lies outside the project, so that no test finds the user's own files by looking upwards. The caller holds the
    project's lock, so any other scratch folder of this project is from a run that was killed, and is removed too.
    """
    prefix, temporary = f"du-{digest(ascii(config.root))}", Path(tempfile.gettempdir()).resolve()
    for abandoned in temporary.glob(prefix + "*"):
        with contextlib.suppress(OSError):
            remove(abandoned)
    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=temporary))
    idle: list[Workdir] = []
    try:
        (scratch / HYPOTHESIS_FOLDER).mkdir()
        pristine = project.copy_to(scratch / "pristine")
        yield Workspace(
            config, pristine, scratch, jobs, variables, log, cancelled or threading.Event(), _idle=idle
        )
    finally:
        for workdir in idle:
            workdir.watch.close()
        remove(scratch)
