"""What all the workers of a run share: a frozen copy of the project, scratch space, and a pool of threads."""

import contextlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import filelock

from doubleunder.config import Config, Suite
from doubleunder.core.ids import digest
from doubleunder.engine.processes import CancelledError
from doubleunder.engine.sandbox import Sandbox, remove
from doubleunder.files import layout
from doubleunder.probe.protocol import Spec
from doubleunder.project import Project

Job = TypeVar("Job")
Answer = TypeVar("Answer")
ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Target:
    """A suite, with the files that its mutants edit."""

    suite: Suite
    files: tuple[str, ...]


@dataclass(frozen=True)
class Workshop:
    config: Config
    pristine: Project
    scratch: Path
    jobs: int
    cancelled: threading.Event

    def sandbox(self) -> Sandbox:
        return Sandbox(self.pristine, self.config.root, self.scratch)

    def alone(self, *, if_shared: bool) -> contextlib.AbstractContextManager[object]:
        """Keeps shards on one machine from running a suite that uses fixed ports or files at the same time."""
        names = (ascii(Path.home()), *(subject.name for subject in self.config.subjects)) if if_shared else ()
        lock = self.scratch.with_name(f"doubleunder-{digest(*names)}.lock")
        return filelock.FileLock(lock) if if_shared else contextlib.nullcontext()

    def environment(self) -> dict[str, str]:
        env = {**os.environ, **dict.fromkeys(ONE_THREAD, "1")}
        env["HYPOTHESIS_STORAGE_DIRECTORY"] = str(self.scratch / "hypothesis")
        if not env.get("PYTHONHASHSEED", "").isdigit():
            env["PYTHONHASHSEED"] = "0"
        # Without cached bytecode, pytest rewrites its plugins again in every process.
        for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX", "PYTEST_CURRENT_TEST"):
            env.pop(name, None)
        return {name: value for name, value in env.items() if not name.startswith("PYTEST_XDIST_")}

    def spec(
        self,
        mode: Literal["plain", "baseline", "survey", "lead"],
        target: Target,
        sandbox: Sandbox,
        forgiven: frozenset[str] = frozenset(),
        functions: Sequence[str] = (),
        patterns: Sequence[tuple[str, int]] = (),
    ) -> Spec:
        files = [
            file
            for file in self.pristine.files
            if any(subject.owns(file) for subject in self.config.subjects)
        ]
        one_a_folder = {os.path.dirname(file): file for file in files}.values()
        return Spec(
            mode=mode,
            arguments=list(target.suite.arguments),
            root=str(sandbox.root),
            pristine=str(self.pristine.root),
            original=str(self.config.root),
            scratch=str(self.scratch),
            tmp=str(sandbox.tmp),
            log=str(sandbox.log),
            import_roots=sorted({str(layout.import_root(self.pristine.root, file)) for file in one_a_folder}),
            sources=list(target.files),
            forgiven=sorted(forgiven),
            functions=list(functions),
            patterns=list(patterns),
        )

    def each(self, work: Callable[[int, Job], Answer], jobs: Sequence[Job], workers: int = 0) -> list[Answer]:
        """Start the jobs in order. `work` is also given its worker's number, which no two threads share."""
        queue, answers = iter(list(enumerate(jobs))), {}

        def serve(worker: int) -> None:
            try:
                for index, job in queue:
                    if self.cancelled.is_set():
                        return
                    answers[index] = work(worker, job)
            except CancelledError:
                pass
            except BaseException:
                self.cancelled.set()
                raise

        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                for future in [
                    pool.submit(serve, worker) for worker in range(min(workers or self.jobs, len(jobs)))
                ]:
                    future.result()
            except BaseException:
                self.cancelled.set()
                raise
        if self.cancelled.is_set():
            raise CancelledError
        return [answers[index] for index in range(len(jobs))]


@contextlib.contextmanager
def open_workshop(
    config: Config, project: Project, jobs: int, cancelled: threading.Event | None = None
) -> Iterator[Workshop]:
    """The caller holds the project's lock, so any scratch folder with its prefix is from a run that was killed.

    Copies live outside the project, where its repository and configuration can't be found by looking upwards.
    """
    prefix, temporary = f"doubleunder-{digest(ascii(config.root))}-", Path(tempfile.gettempdir()).resolve()
    for abandoned in temporary.glob(prefix + "*"):
        with contextlib.suppress(OSError):
            remove(abandoned)
    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=temporary))
    try:
        pristine = project.copy_to(scratch / "pristine" / (config.root.name or "project"))
        yield Workshop(config, pristine, scratch, jobs, cancelled or threading.Event())
    finally:
        remove(scratch)
