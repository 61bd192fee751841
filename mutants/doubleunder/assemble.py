"""This module turns a filled matrix into results: it gives each mutant its verdict, and decides the gate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace

from doubleunder.cache.checkout import is_code
from doubleunder.cache.environment import harness_digest
from doubleunder.engine import Baseline, Matrix
from doubleunder.model import gate, verdict
from doubleunder.model.ids import ID_LENGTH, digest
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import (
    Cell,
    Coverage,
    MutantResult,
    Results,
    Scope,
    Skipped,
    SubjectResult,
    SuiteResult,
    UnreachedFunction,
)
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Config, Subject
from doubleunder.project.layout import is_around
from doubleunder.report import tally
from doubleunder_worker.source.syntax import Function, first_line, last_line, outline_of
from doubleunder_worker.source.text import Source

NOT_RUN = Cell("not-run")


def results(
    config: Config, hashes: Mapping[str, str], scope: Scope, inventory: Inventory, matrix: Matrix
) -> Results:
    """Return all that results.json holds. `hashes` has a digest of each of the project's files."""
    baselines = [surveyed.baseline for surveyed in matrix.suites]
    mutants = tuple(judged(mutant, matrix.cells[mutant.id], inventory) for mutant in inventory.mutants)
    mutants = _with_unreached_functions(mutants, inventory.sources, matrix)
    problems = gate.problems(mutants, inventory.unmatched, scope, inventory.in_scope)
    code = [
        file for file in hashes if file.endswith(".py") and not config.is_test(file) and not is_around(file)
    ]
    return Results(
        passed=gate.passed(problems, scope),
        problems=problems,
        scope=scope,
        digest=project_digest(hashes, baselines),
        in_scope=inventory.in_scope,
        sampled_from=inventory.sampled_from,
        subjects=tuple(_subject(subject, list(hashes), inventory, matrix) for subject in inventory.subjects),
        outside=tuple(file for file in code if not any(subject.owns(file) for subject in config.subjects)),
        equivalents_note=inventory.equivalents_note,
        project=config.name,
        unmutated=inventory.unmutated,
        files={file: file_hash[:ID_LENGTH] for file, file_hash in _files_used(hashes, baselines)},
        mutants=mutants,
        skipped=tuple(skipped(inventory)),
        sources={file: inventory.sources[file].text for file in sorted({mutant.file for mutant in mutants})},
    )


def judged(mutant: Mutant, cells: dict[str, Cell], inventory: Inventory) -> MutantResult:
    """Return a mutant's result, with the verdict that follows from its cells."""
    edit, exemption = mutant.edits[0], inventory.exemptions.get(mutant.id)
    source = inventory.sources[edit.file]
    (line, column), (end_line, end_column) = source.position(edit.start), source.position(edit.end)
    return MutantResult(
        id=mutant.id,
        name=mutant.name,
        origin=mutant.origin,
        subject=mutant.subject,
        file=edit.file,
        line=line,
        column=column,
        end_line=end_line,
        end_column=end_column,
        replacement=edit.text,
        control=mutant.control,
        verdict=verdict.verdict(cells.values(), exemption) if mutant.sites else "invalid",
        diff=mutant.diff,
        suites=cells,
        operator=mutant.operator,
        why=mutant.why,
        exemption=exemption,
        operator_set=mutant.operator_set,
        function=mutant.function,
        known=mutant.id in inventory.known,
    )


def skipped(inventory: Inventory) -> Iterator[Skipped]:
    """Yield a `Skipped` record for each mutant that a skip rule keeps from running."""
    for mutant in inventory.skipped:
        line, _ = inventory.sources[mutant.file].position(mutant.edits[0].start)
        assert mutant.skipped
        yield Skipped(
            mutant.id,
            mutant.name,
            mutant.subject,
            mutant.file,
            line,
            mutant.skipped,
            mutant.function,
            mutant.diff,
        )


def project_digest(hashes: Mapping[str, str], baselines: Sequence[Baseline]) -> str:
    """Return a digest of doubleunder and the project, by which shards and audits know that they match."""
    return digest(harness_digest(), *map(ascii, _files_used(hashes, baselines)))


def _with_unreached_functions(
    mutants: Sequence[MutantResult], sources: Mapping[str, Source], matrix: Matrix
) -> tuple[MutantResult, ...]:
    """Mark each survivor that lies in a function which no test runs, so that the reports can name it once."""
    marked = {}
    by_suite = [surveyed.lines_seen_to_run() for surveyed in matrix.suites]
    compiling = (mutant for mutant in mutants if mutant.suites)
    for file, in_file in tally.grouped(compiling, lambda mutant: mutant.file).items():
        if not any(map(tally.unreached, in_file)):
            continue
        lines_run = {line for lines in by_suite for line in lines.get(file, ())}
        lines_reached = {mutant.line for mutant in in_file if not tally.unreached(mutant)}
        functions = _unreached_functions(sources[file], lines_run | lines_reached)
        for mutant in in_file:
            if mutant.verdict == "survived" and mutant.line in functions:
                marked[mutant.id] = replace(mutant, unreached_function=functions[mutant.line])
    return tuple(marked.get(mutant.id, mutant) for mutant in mutants)


def _unreached_functions(source: Source, lines_run: set[int]) -> dict[int, UnreachedFunction]:
    """Return the functions in which no line has run, by each of their lines. A nested one is part of its parent."""
    by_line: dict[int, UnreachedFunction] = {}
    for name, definition in outline_of(source).named:
        if not isinstance(definition, Function) or definition.lineno in by_line:
            continue
        end = last_line(definition) + 1
        # Its decorators and default values run when it is defined, so only its body counts.
        if lines_run.isdisjoint(range(first_line(definition.body[0]), end)):
            function = UnreachedFunction(name, definition.lineno)
            by_line |= dict.fromkeys(range(first_line(definition), end), function)
    return by_line


def _files_used(hashes: Mapping[str, str], baselines: Sequence[Baseline]) -> list[tuple[str, str]]:
    """Return the code, and the other files that a suite reads, each with its digest.

    A file that no suite reads is left out, as it may be a log that differs from shard to shard.
    """

    def is_read(file: str) -> bool:
        return any(baseline.opened is None or file in baseline.opened for baseline in baselines)

    return [(file, hashes[file]) for file in sorted(hashes) if is_code(file) or is_read(file)]


def _subject(subject: Subject, files: list[str], inventory: Inventory, matrix: Matrix) -> SubjectResult:
    generated = tuple(file for file in files if subject.generates_from(file))
    suites = [surveyed for surveyed in matrix.suites if surveyed.suite.subject == subject.name]
    in_scope = inventory.files_in_scope
    measured = tuple(file for file in generated if in_scope is None or file in in_scope)
    return SubjectResult(
        name=subject.name,
        suites=tuple(_suite(surveyed.baseline, measured, matrix) for surveyed in suites),
        files=generated,
        excluded=tuple(file for file in files if subject.owns(file) and not subject.generates_from(file)),
        hidden_lines={file: count for file in generated if (count := inventory.hidden_lines.get(file))},
        independent_tests=any(surveyed.is_independent for surveyed in suites),
        isolated_services=any(surveyed.baseline.target.isolated for surveyed in suites),
        measured=None if measured == generated else measured,
    )


def _suite(baseline: Baseline, files: Sequence[str], matrix: Matrix) -> SuiteResult:
    suite = baseline.target.suite
    counts = [astuple(baseline.coverage[file]) for file in files]
    totals = map(sum, zip((0, 0, 0, 0), *counts, strict=True))
    return SuiteResult(
        name=suite.name,
        arguments=suite.arguments,
        passed=baseline.passed,
        skipped=baseline.not_run,
        coverage=Coverage(*totals),
        flaky=matrix.flaky[suite],
        fails_any_edit=tuple(sorted(baseline.fails_any_edit)),
        deselected=baseline.deselected,
    )
