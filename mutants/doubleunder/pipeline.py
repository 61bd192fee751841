"""A run: configure, gather mutants, take the baseline, test, judge and gate."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from doubleunder.cache.generation import generated
from doubleunder.cache.journal import Journal
from doubleunder.config import Config
from doubleunder.engine import baseline
from doubleunder.engine.baseline import Baseline
from doubleunder.engine.engines import EngineName
from doubleunder.engine.workshop import Workshop, open_workshop
from doubleunder.mutate.inventory import Inventory, gather
from doubleunder.project import Project, survey
from doubleunder.report import folder, wording
from doubleunder.report.progress import Progress
from doubleunder.results import Results, Scope
from doubleunder.stages import assemble, matrix


@dataclass(frozen=True)
class Options:
    scope: Scope
    engine: EngineName
    jobs: int
    fresh: bool


def run(
    config: Config, options: Options, progress: Progress, cancelled: threading.Event | None = None
) -> Results:
    scope, fresh = options.scope, options.fresh
    if config.guessed:
        [subject] = config.subjects
        suites = ", ".join(suite.name for suite in subject.suites)
        progress.say(f"No source is configured, so mutating {', '.join(subject.source)}. Suites: {suites}.")
    with open_workshop(config, survey(config.root, config.ignore), options.jobs, cancelled) as workshop:
        inventory = take_inventory(config, workshop.pristine, scope, fresh=fresh, jobs=options.jobs)
        progress.say(f"{wording.plural(len(inventory.mutants), 'mutant')}, on the {options.engine} engine.")
        with ThreadPoolExecutor(1) as meanwhile:  # a rerun is little more than the baseline and the reports
            meanwhile.submit(folder.warm_up)
            baselines = take_baselines(workshop, inventory, progress)
        hashes = workshop.pristine.hashes()
        sheets = [
            matrix.Sheet(
                each, inventory.mutants, Journal(workshop, hashes, each, options.engine, fresh=fresh)
            )
            for each in baselines
        ]
        filled = matrix.fill(
            workshop, inventory, sheets, options.engine, progress, first_catch=scope.first_catch
        )
    return assemble.results(config.subjects, hashes, scope, inventory, baselines, filled)


def take_inventory(
    config: Config, project: Project, scope: Scope, *, fresh: bool = False, jobs: int = 1
) -> Inventory:
    return gather(config, project, scope, partial(generated, config.root, fresh=fresh, jobs=jobs))


def take_baselines(workshop: Workshop, inventory: Inventory, progress: Progress) -> list[Baseline]:
    def announce(passed: Baseline) -> None:
        tests = wording.plural(passed.passed, "test")
        progress.say(f"Baseline {passed.target.suite}: {tests} passed on the unmutated code")

    return baseline.measure_all(workshop, matrix.targets(workshop, inventory), announce)
