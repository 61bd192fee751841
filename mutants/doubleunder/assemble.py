"""From a filled matrix to judged, gated results. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass

from doubleunder.cache.checkout import is_code
from doubleunder.cache.environment import harness_digest
from doubleunder.engine.survey.baseline import Baseline
from doubleunder.model import gate
from doubleunder.model import verdict as judging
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
)
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Config, Subject, Suite
from doubleunder.project.layout import is_around


@dataclass(frozen=True)
class Matrix:
    cells: dict[str, dict[str, Cell]]  # by mutant id, then by suite name
    flaky: dict[Suite, tuple[str, ...]]


def results(
    config: Config,
    hashes: Mapping[str, str],
    scope: Scope,
    inventory: Inventory,
    baselines: Sequence[Baseline],
    matrix: Matrix,
) -> Results:
    mutants = tuple(judged(mutant, matrix.cells[mutant.id], inventory) for mutant in inventory.mutants)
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
        subjects=tuple(
            _subject(each, list(hashes), inventory, baselines, matrix) for each in inventory.subjects
        ),
        outside=tuple(file for file in code if not any(subject.owns(file) for subject in config.subjects)),
        equivalents_note=inventory.equivalents_note,
        project=config.name,
        unmutated=inventory.unmutated,
        files={file: own[:ID_LENGTH] for file, own in _rested_on(hashes, baselines)},
        mutants=mutants,
        skipped=tuple(skipped(inventory)),
        sources={file: inventory.sources[file].text for file in sorted({each.file for each in mutants})},
    )


def judged(mutant: Mutant, cells: dict[str, Cell], inventory: Inventory) -> MutantResult:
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
        verdict=judging.verdict(cells.values(), exemption) if mutant.sites else "invalid",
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
    for mutant in inventory.skipped:
        line, _ = inventory.sources[mutant.file].position(mutant.edits[0].start)
        assert mutant.skipped
        yield Skipped(mutant.id, mutant.name, mutant.subject, mutant.file, line, mutant.skipped)


def project_digest(hashes: Mapping[str, str], baselines: Sequence[Baseline]) -> str:
    return digest(harness_digest(), *map(ascii, _rested_on(hashes, baselines)))


def _rested_on(hashes: Mapping[str, str], baselines: Sequence[Baseline]) -> list[tuple[str, str]]:
    """Leaves out files that no suite reads, such as a log that differs from shard to shard."""
    return [
        (file, own)
        for file, own in sorted(hashes.items())
        if is_code(file) or any(each.opened is None or file in each.opened for each in baselines)
    ]


def _subject(
    subject: Subject, files: list[str], inventory: Inventory, baselines: Sequence[Baseline], matrix: Matrix
) -> SubjectResult:
    generated = tuple(file for file in files if subject.generates_from(file))

    def suite(baseline: Baseline) -> SuiteResult:
        counts = [astuple(baseline.coverage[file]) for file in generated]
        coverage = Coverage(*map(sum, zip((0, 0, 0, 0), *counts, strict=True)))
        own = baseline.target.suite
        edgy = tuple(sorted(baseline.fails_any_edit))
        return SuiteResult(
            own.name,
            own.arguments,
            baseline.passed,
            baseline.not_run,
            coverage,
            matrix.flaky[own],
            edgy,
            baseline.deselected,
        )

    return SubjectResult(
        name=subject.name,
        suites=tuple(suite(each) for each in baselines if each.target.suite.subject == subject.name),
        files=generated,
        excluded=tuple(file for file in files if subject.owns(file) and not subject.generates_from(file)),
        hidden_lines={file: count for file in generated if (count := inventory.hidden_lines.get(file))},
        independent_tests=any(
            each.target.independent for each in baselines if each.target.suite in subject.suites
        ),
    )
