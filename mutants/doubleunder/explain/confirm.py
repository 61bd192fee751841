"""Makes sure of a call on which a mutant differs, by running it and its assertion afresh on both versions."""

import re
from collections.abc import Set
from dataclasses import replace

from doubleunder.explain.batches import InputBatches
from doubleunder.explain.compare import common_facts, differing_keys, with_items
from doubleunder.explain.corpus import CandidateCall, Corpus
from doubleunder.explain.describe import describe_replayed, observed
from doubleunder.explain.flaws import VACUOUS, is_vacuous
from doubleunder.explain.pool import Sandboxes
from doubleunder.explain.sandbox import CodeVersion
from doubleunder.explain.witness import Witness, check_for
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.protocol import (
    HOLE,
    RAISED_TYPE,
    RESULT,
    RESULT_VALUE,
    FactKey,
    Facts,
    RunScripts,
)

REPEATS = 6  # of a witness, in each of two processes
MAX_CHECKS = 8  # assertions that are tried for one witness


def confirm(
    candidate: CandidateCall, batches: InputBatches, sandboxes: Sandboxes, mutant: CodeVersion
) -> Witness | None:
    """Find an assertion that holds for the original and fails for the mutant, each in a process of its own."""
    corpus = batches.corpus
    facts = _steady_facts(candidate, corpus, sandboxes)
    if not facts:
        return None
    script = candidate.script._replace(shows=(RESULT_VALUE,))
    first_try, second_try = sandboxes.run_elsewhere(RunScripts([script]), mutant.edited)
    telling = _most_telling_first(candidate.expr, facts, batches.focus.attributes_set)
    if RAISED_TYPE in first_try.facts and RAISED_TYPE not in facts:
        keys = telling[:MAX_CHECKS]
        vacuous = {key for key in keys if is_vacuous(candidate.expr, key, facts)}
    else:
        keys = _keys_that_always_differ(facts, first_try.facts, second_try.facts, telling)[:MAX_CHECKS]
        # That a call prints nothing is worth asserting if the mutant does print, unless the call fails anyway.
        doubtful = [key for key in keys if key[0] == RESULT or RAISED_TYPE in facts]
        vacuous = {key for key in doubtful if is_vacuous(candidate.expr, key, facts)}
    checks = tuple(check_for(key, facts[key], first_try.facts.get(key)) for key in keys)
    request = RunScripts([candidate.script._replace(checks=checks, shows=(RESULT_VALUE, *keys))])
    [without_edit] = sandboxes.original.run_in_new_fork(request)
    [with_edit] = mutant.run_in_new_fork(request)
    if without_edit.stopped or with_edit.was_cut_short:
        return None
    before = observed(without_edit, sandboxes.elsewhere.run(RunScripts([script] * 2, first_seed=1)), facts)
    after = observed(with_edit, [first_try, second_try])
    # The mutant may also raise before the call, while the arguments are being built.
    has_no_arguments = with_edit.stopped and RAISED_TYPE in with_edit.facts
    for check in checks:
        fails_with_edit = has_no_arguments or check.key in with_edit.failed_checks
        if after.facts and fails_with_edit and check.key not in without_edit.failed_checks:
            driver = candidate.original.driver
            key = RAISED_TYPE if has_no_arguments else check.key
            if description := describe_replayed(candidate.expr, driver, key, before, after):
                flaw = (
                    VACUOUS
                    if check.key in vacuous
                    else corpus.flaw_of(replace(candidate, original=without_edit))
                )
                return Witness(candidate.expr, driver, facts, check, description, flaw)
    return None


def _keys_that_always_differ(
    facts: Facts, first: Facts, second: Facts, telling: list[FactKey]
) -> list[FactKey]:
    """Return the facts that both runs of the mutant deny. Those that it lacks come last, in the `telling` order."""
    denied_again = set(differing_keys(facts, second))
    keys = [key for key in differing_keys(facts, first) if key in denied_again]
    contradicted = [key for key in keys if key == RAISED_TYPE or key in with_items(first)]
    return contradicted + [key for key in telling if key in keys and key not in contradicted]


def with_lines_of_reading(candidate: CandidateCall, original: CodeVersion) -> CandidateCall:
    """Find the lines that the call runs, and those that looking at its result does, as in a property or `__repr__`."""
    [traced] = original.run(RunScripts([candidate.script], traces_lines=True, traces_reading=True))
    lines = candidate.original.lines | traced.lines
    return replace(candidate, original=candidate.original._replace(lines=lines))


def _steady_facts(candidate: CandidateCall, corpus: Corpus, sandboxes: Sandboxes) -> Facts:
    """Return the facts that stay the same when the call is repeated with other seeds, here and elsewhere."""
    if candidate.expr not in corpus.steady_facts:
        scripts = [candidate.script] * REPEATS
        results = sandboxes.original.run_in_new_fork(RunScripts(scripts, first_seed=1))
        results += sandboxes.elsewhere.run_in_new_fork(RunScripts(scripts, first_seed=1 + REPEATS))
        steady = common_facts(candidate.original.facts, *(result.facts for result in results))
        corpus.steady_facts[candidate.expr] = {} if any(result.stopped for result in results) else steady
    return corpus.steady_facts[candidate.expr]


def _most_telling_first(call: Expr, facts: Facts, attributes_set: Set[str]) -> list[FactKey]:
    """Order the facts for a mutant that raises. Any of them would catch it, but a test should assert something real."""

    def rank(key: FactKey) -> tuple[int, ...]:
        root, path = key
        is_whole_value = path == HOLE or path.startswith(("str(", "repr("))
        is_beside_the_point = attributes_set.isdisjoint(re.findall(r"\w+", path))
        is_shape = path.startswith(("type(", "len("))
        is_empty = not facts[key] and not is_whole_value
        return (
            is_vacuous(call, key, facts),
            facts[key] is None,
            is_beside_the_point,
            root != RESULT,
            is_shape,
            is_empty,
            not is_whole_value,
            len(path),
        )

    return sorted(facts, key=rank)
