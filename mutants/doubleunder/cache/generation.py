"""Generates each file's mutants once for as long as the file, and the modules that they rest on, stay the same."""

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
from doubleunder.model.mutant import Source
from doubleunder.mutate.generate import Context, Generated, generate
from doubleunder.project.config import Config, Subject
from doubleunder.project.copy import Project
from doubleunder_worker.system.supervisor import die_with_parent

WORTH_A_POOL_CHARACTERS = 20_000
Order = tuple[Subject, Source]  # a subject, and one of its files


def generated(
    config: Config, project: Project, orders: list[Order], *, fresh: bool = False, jobs: int = 1
) -> list[Generated]:
    def place(order: Order) -> tuple[str, str]:
        subject, source = order
        settings = subject.name, subject.operators, config.skip, config.skip_calls
        key = digest(environment_digest(), *settings, source.file, source.encoding, source.text)
        return digest(source.file), key

    def is_current(batch: Generated) -> bool:
        return all(context.modules.digest(module) == then for module, then in batch.consulted.items())

    context = Context(Modules(project.root, project.files), config.skip, config.skip_calls)
    store = Store(config.root, Generated)
    found = {order: [] if fresh else list(filter(is_current, store.read(*place(order)))) for order in orders}
    missing = sorted((order for order in orders if not found[order]), key=lambda order: -len(order[1].text))
    for order, batch in zip(missing, _generate_all(missing, context, jobs), strict=True):
        found[order] = [batch]
        store.write(*place(order), [batch])
    return [found[order][0] for order in orders]


def _generate_all(orders: list[Order], context: Context, jobs: int) -> list[Generated]:
    size = sum(len(source.text) for _, source in orders)
    can_fork = sys.platform == "linux" and hasattr(os, "fork")
    if min(jobs, len(orders)) < 2 or size < WORTH_A_POOL_CHARACTERS or not can_fork:
        return [generate(*order, context) for order in orders]
    import doubleunder.mutate.operators.mutmut  # noqa: F401  (once here, and not in every fork)

    pool = ProcessPoolExecutor(min(jobs, len(orders)), multiprocessing.get_context("fork"), _join_pool)
    try:
        return list(pool.map(partial(generate, context=context), *zip(*orders, strict=True)))
    except BrokenProcessPool as error:
        raise IncompleteError("A process that was generating mutants was killed.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _join_pool() -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
