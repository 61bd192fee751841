"""Writes mutation.json, in the mutation testing report schema that Stryker's viewers and dashboard read."""

import json
from dataclasses import asdict

from doubleunder.model.results import MutantResult, Results, Verdict
from doubleunder.report import run_wording, tally, wording

_STATUS: dict[Verdict, str] = {
    "caught": "Killed",
    "timeout": "Timeout",
    "survived": "Survived",
    "equivalent": "Ignored",
    "invalid": "CompileError",
    "error": "RuntimeError",
}


def document(results: Results) -> str:
    """Return the contents of mutation.json."""
    files = tally.grouped(results.mutants, lambda mutant: mutant.file)
    test_files: dict[str, list[dict[str, str]]] = {}
    for test in sorted({test for mutant in results.mutants for test in _catching_tests(mutant)}):
        file, _, name = test.partition("::")
        test_files.setdefault(file, []).append({"id": test, "name": name or test})
    report = {
        "framework": {"name": "doubleunder"},  # first, because it marks the file as ours
        "schemaVersion": "2",
        "thresholds": {"high": 100, "low": 100},
        "config": {
            "gate": run_wording.headline(results),
            "notes": run_wording.notes(results),
            "scope": asdict(results.scope),
        },
        "files": {
            file: {
                "language": "python",
                "source": results.sources.get(file, ""),
                "mutants": [*map(_mutant, group)],
            }
            for file, group in files.items()
        },
        "testFiles": {file: {"tests": tests} for file, tests in test_files.items()},
    }
    return json.dumps(report) + "\n"


def _mutant(mutant: MutantResult) -> dict[str, object]:
    return {
        "id": mutant.id,
        "mutatorName": _mutator(mutant),
        "description": f"{mutant.name}: {mutant.why}" if mutant.why else mutant.name,
        "location": {
            "start": {"line": mutant.line, "column": mutant.column},
            "end": {"line": mutant.end_line, "column": mutant.end_column},
        },
        "replacement": mutant.replacement,
        "status": _status(mutant),
        "statusReason": wording.grounds(mutant),
        "killedBy": _catching_tests(mutant),
    }


def _mutator(mutant: MutantResult) -> str:
    """Name a mutant's operator. mutmut's go by their own names, and any other's name starts with its set."""
    name = mutant.operator or wording.ORIGINS[mutant.origin]
    return name if mutant.operator_set in (None, "mutmut") else f"{mutant.operator_set}: {name}"


def _status(mutant: MutantResult) -> str:
    if mutant.control and mutant.verdict != "error":
        return "Ignored"  # whatever becomes of a control, it must not move the score
    if mutant.verdict == "survived" and tally.unreached(mutant):
        return "NoCoverage"
    return _STATUS[mutant.verdict]


def _catching_tests(mutant: MutantResult) -> list[str]:
    return sorted({cell.test for cell in mutant.suites.values() if cell.result == "caught" and cell.test})
