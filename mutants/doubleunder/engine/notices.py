"""This module words what the engine has to say about a run, for the user and for the log."""

import logging
from collections import Counter
from collections.abc import Iterator

from doubleunder.engine.assignment import EngineName
from doubleunder.engine.events import Notice
from doubleunder.engine.survey.baseline import Baseline


def about_suite(baseline: Baseline, engine: EngineName) -> Iterator[Notice]:
    """Yield what a survey found that limits the suite's catches or its speed."""
    suite = baseline.target.suite
    for test in sorted(baseline.fails_any_edit):
        yield Notice(f"{test} fails after an edit that changes nothing, so it catches nothing.")
    yield from map(Notice, baseline.notices)
    if baseline.unmapped and engine == "fast":
        yield Notice(f"Suite {suite} needs the plain engine: {baseline.unmapped}.")
    if sharing := baseline.coverage_map.shared:
        step = baseline.coverage_map.steps[sharing.first]
        effect = step.effects.get("shares") or step.effects["service"]
        yield Notice(f"Suite {suite} gets one worker: {step.name} {effect}.")
        if not baseline.coverage_map.having("shares"):
            yield Notice(
                "If your tests can run under pytest-xdist, each worker with a database of its own, "
                "`isolated-services = true` makes this much quicker."
            )


def about_engines(decided: Counter[EngineName]) -> Iterator[Notice]:
    """Yield how many cells each engine decided, as a mutant can fall back from the fast one to the plain one."""
    if len(decided) > 1:
        yield Notice(
            f"Decided {decided['fast']:,} on the fast engine, and {decided['plain']:,} on the plain engine."
        )
    elif decided:
        [(engine, count)] = decided.items()
        yield Notice(f"Decided {count:,} on the {engine} engine.")


def log_steps(log: logging.Logger, baseline: Baseline) -> None:
    """Log each step of the session that does something which can slow the engine down."""
    suite, coverage_map = baseline.target.suite, baseline.coverage_map
    drawing, opaque = set(coverage_map.drawing), set(coverage_map.opaque)
    log.info("%s: the first test is step %d", suite, coverage_map.tests.first)
    for number, step in enumerate(coverage_map.steps):
        notes = [text for kind, text in step.effects.items() if kind != "waits"]
        notes += [f"reads {file}" for file in sorted(step.read)]
        if number in drawing:
            notes.append("draws random numbers")
        if number in opaque:
            notes.append("behaves differently when the source is instrumented")
        if step.obstacle:
            notes.append(f"no snapshot, as {step.obstacle}")
        if notes:
            log.info("%s: step %d, %s: %s", suite, number, step.name, "; ".join(dict.fromkeys(notes)))
