"""`defer`: puts today's survivors on record, and takes off what no longer survives."""

import shlex
from dataclasses import replace

from doubleunder import pipeline
from doubleunder.cache import history
from doubleunder.cli.context import (
    console,
    from_root,
    latest_results,
    lock,
    project_root,
    settings_of,
    warn_if_ignored,
)
from doubleunder.errors import IncompleteError
from doubleunder.model.results import Scope
from doubleunder.records import known
from doubleunder.report import folder, wording


def defer(targets: tuple[str, ...], jobs: int) -> None:
    """An entry's id is a target too, even once its mutant has gone."""
    root = project_root()
    with lock(root):
        config, entries = settings_of(root), known.load(root)
        project = pipeline.survey_of(config)
        gone = (
            {
                each.id
                for each in pipeline.take_inventory(config, project, Scope(), jobs=jobs).unmatched
                if each.kind == "known-unmatched"
            }
            if entries
            else set()
        )
        scope = from_root(Scope(tuple(each for each in targets if each not in gone)), config)
        inventory = pipeline.take_inventory(config, project, scope, jobs=jobs)
        mutants = [each for each in inventory.mutants if each.sites and (scope.targets or not targets)]

        current, arguments = latest_results(project)
        if arguments:
            console.say(f"Going by the latest run, with these pytest arguments: {shlex.join(arguments)}")
        verdicts = {each.id: each.verdict for results in reversed(current) for each in results.mutants}
        if any(each.id not in verdicts for each in mutants):
            console.say("Not every mutant has a verdict for today's code, so running them first.")
            scope = replace(scope, first_catch=True, pytest_arguments=arguments)
            options = pipeline.Options(scope, pipeline.DEFAULT_ENGINE, jobs, fresh=False)
            results = pipeline.run(settings_of(root, arguments), options, console)
            history.keep_run(root, results.scope, folder.encode(results))
            verdicts |= {each.id: each.verdict for each in results.mutants}
        if undecided := [each.id for each in mutants if verdicts[each.id] == "error"]:
            raise IncompleteError(
                f"{undecided[0]} has no verdict, so nothing was recorded. `doubleunder show {undecided[0]}` says why."
            )

        # A mutant with an entry as an equivalent is a matter for that file, even if the entry has lapsed.
        survivors = [
            each
            for each in mutants
            if verdicts[each.id] in ("survived", "equivalent")
            and not each.control
            and each.id not in inventory.exemptions
        ]
        judged = gone | {each.id for each in (*mutants, *inventory.skipped)}
        kept = [entry for entry in entries if entry.id not in judged]
        now = kept + [known.entry_for(each, inventory.sources) for each in survivors]
        known.write(root, now)
    before, after = {entry.id for entry in entries}, {entry.id for entry in now}
    change = f"{len(after - before):,} added, {len(before - after):,} dropped"
    console.say(f"{known.FILE} has {wording.plural(len(after), 'known survivor')}: {change}.")
    warn_if_ignored(root, [known.FILE])
