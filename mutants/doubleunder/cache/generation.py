"""Stores each file's generated mutants, and generates them again only when something that they depend on changes."""

import importlib
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from doubleunder.analysis.imports import Modules
from doubleunder.cache.environment import environment_digest
from doubleunder.cache.store import Store
from doubleunder.errors import IncompleteError
from doubleunder.model.ids import digest
from doubleunder.mutate.generate import Generated, GenerationContext, generate
from doubleunder.project.config import Config, Subject
from doubleunder.project.copy import Project
from doubleunder_worker.source.text import Source
from doubleunder_worker.system.supervisor import die_with_parent

WORTH_A_POOL_CHARACTERS = 20_000
SubjectFile = tuple[Subject, Source]


def generated(
    config: Config, project: Project, files: list[SubjectFile], *, fresh: bool = False, jobs: int = 1
) -> list[Generated]:
    """Return the mutants of each file, in the order given. With `fresh`, no stored ones are used."""
    modules = Modules(project.root, project.files)
    store = Store(config.root, Generated)

    def is_current(batch: Generated) -> bool:
        return all(modules.digest(module) == stored for module, stored in batch.consulted.items())

    found: dict[SubjectFile, Generated] = {}
    if not fresh:
        for file in files:
            for batch in filter(is_current, store.read(*_name_and_key(config, *file))):
                found[file] = batch

    missing = [file for file in files if file not in found]
    missing.sort(key=_length, reverse=True)  # so that no process is left with a long file at the end
    context = GenerationContext(config.python, modules, config.skip, config.skip_calls)
    for file, batch in zip(missing, _generate_all(missing, context, jobs), strict=True):
        found[file] = batch
        store.write(*_name_and_key(config, *file), [batch])
    return [found[file] for file in files]


def _name_and_key(config: Config, subject: Subject, source: Source) -> tuple[str, str]:
    """Return the name that a file's mutants are stored under, and a digest of what they depend on."""
    tools = environment_digest(config.python)
    settings = subject.name, subject.operators, config.skip, config.skip_calls
    return digest(source.file), digest(tools, *settings, source.file, source.encoding, source.text)


def _length(file: SubjectFile) -> int:
    _, source = file
    return len(source.text)


def _generate_all(files: list[SubjectFile], context: GenerationContext, jobs: int) -> list[Generated]:
    """Generate the files' mutants, in forked processes if there is enough work to pay for starting them."""
    processes = min(jobs, len(files))
    can_fork = sys.platform == "linux" and hasattr(os, "fork")
    if processes < 2 or sum(map(_length, files)) < WORTH_A_POOL_CHARACTERS or not can_fork:
        return [generate(subject, source, context) for subject, source in files]
    importlib.import_module("doubleunder.mutate.operators.mutmut")  # once here, and not in every fork

    subjects, sources = zip(*files, strict=True)
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _prepare_fork)
    try:
        return list(pool.map(partial(generate, context=context), subjects, sources))
    except BrokenProcessPool as error:
        raise IncompleteError("A process that was generating mutants was killed.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_fork() -> None:
    """Leave Ctrl-C to the controller, and make sure that the fork ends when the controller does."""
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
