"""Writes README.md and each SUBJECT.md. They get committed, so they hold nothing that varies between runs."""

from collections.abc import Sequence
from urllib.parse import quote

from doubleunder.model.results import MutantResult, Results, SubjectResult
from doubleunder.report import gfm, run_wording, tables, tally, wording
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import one_line

_LISTED_PROBLEMS = 50
_LISTED_FILES = 10


def overview(results: Results) -> str:
    """Return README.md, with the gate's result and every subject's totals."""
    problems = tally.problems(results)
    lines = [problem_line(reported) for reported in problems[:_LISTED_PROBLEMS]]
    if len(problems) > _LISTED_PROBLEMS:
        lines.append(f"And {len(problems) - _LISTED_PROBLEMS:,} more: see the subjects' pages.")
    suites = [
        gfm.blocks(
            f"### [{gfm.text(subject.name)}]({quote(one_line(subject.name), safe='')}.md)",
            figures(tables.suites(subject, mutants, results.scope.first_catch)),
        )
        for subject, mutants in tally.by_subject(results)
    ]
    return gfm.document(
        "# Mutation report",
        f"**{gfm.text(run_wording.headline(results))}**",
        notes(results),
        figures(tables.verdicts(results)),
        figures(tables.operator_sets(results.mutants)),
        gfm.section("Where the survivors are", _hotspots(results.mutants, _LISTED_FILES)),
        gfm.section("Problems", gfm.bullets(lines)),
        gfm.section(
            "What each suite catches",
            gfm.blocks(*suites),
            "Every suite is green on the unmutated code.",
            " ".join(tables.suites_key(results.subjects, results.mutants)),
        ),
        gfm.section(
            "Out of scope",
            gfm.blocks(gfm.bullets(map(gfm.text, run_wording.unmutated(results))), _outside(results.outside)),
        ),
    )


def subject_page(results: Results, subject_name: str) -> str:
    """Return one subject's page. A run of another subject leaves it in place, so it never gives the gate's result."""
    subject = {subject.name: subject for subject in results.subjects}[subject_name]
    mutants = [mutant for mutant in results.mutants if mutant.subject == subject_name]
    counted = tally.counted(mutants)
    problems = [reported for reported in tally.problems(results) if _concerns(reported, subject)]
    return gfm.document(
        f"# {gfm.text(subject_name)}",
        f"{run_wording.counts(mutants)}.",
        notes(results, subject),
        figures(tables.operator_sets(mutants)),
        gfm.section("Where the survivors are", _hotspots(mutants, None)),
        gfm.section("Problems", gfm.blocks(*map(problem_block, problems))),
        gfm.section("Baseline", _baseline(subject), "Each suite, on the unmutated code."),
        gfm.section(
            "What each suite catches",
            figures(tables.suites(subject, mutants, results.scope.first_catch)),
            " ".join(tables.suites_key([subject], mutants)),
        ),
        gfm.section(
            "Guarded rules",
            _matrix(subject, [mutant for mutant in counted if mutant.origin == "catalog"], "Rule"),
            "Each hand-written mutant breaks one rule. A suite that catches it guards that rule.",
        ),
        gfm.section(
            "Controls",
            _matrix(subject, [mutant for mutant in mutants if mutant.control], "Why it changes nothing"),
            "These edits change no behaviour, so a suite must reach each and none may catch it.",
        ),
        gfm.section(
            "Generated mutants",
            _generated(subject, [mutant for mutant in counted if mutant.origin == "generated"]),
            "By file: the verdicts, then how many each suite catches.",
        ),
        gfm.section(
            "Timeouts",
            gfm.bullets(mutant_line(mutant) for mutant in counted if mutant.verdict == "timeout"),
            "With these edits a suite never finishes, which counts as a catch.",
        ),
        gfm.section(
            "Known survivors",
            gfm.bullets(mutant_line(mutant) for mutant in counted if tally.excuse(mutant) == "known"),
            "No test catches these edits yet. They are on record, and don't fail the gate.",
        ),
        gfm.section(
            "Survived before the change too",
            gfm.bullets(mutant_line(mutant) for mutant in counted if tally.excuse(mutant) == "inherited"),
        ),
        gfm.section(
            "Equivalents",
            gfm.bullets(equivalent_line(mutant) for mutant in counted if mutant.verdict == "equivalent"),
            "These edits survive, and are accepted as changing no promised behaviour.",
            gfm.text(results.equivalents_note or ""),
        ),
        gfm.section("Out of scope", _left_out(subject, results)),
    )


def notes(results: Results, subject: SubjectResult | None = None) -> str:
    """Return the notes on a run, or on one subject of it, as block quotes."""
    return gfm.blocks(*(f"> {gfm.text(note)}" for note in run_wording.notes(results, subject)))


def figures(table: tables.FigureTable) -> str:
    return gfm.table(table.headers, ([gfm.text(name), *rest] for name, *rest in table.rows), left=1)


def mutant_line(mutant: MutantResult) -> str:
    """Name a mutant by its place, its edit and its id."""
    name = gfm.text(mutant.name) if mutant.origin == "catalog" else gfm.code(mutant.name)
    origin = "" if mutant.operator_set in (None, "mutmut") else f", {mutant.operator_set}"
    return f"{gfm.code(wording.location(mutant))} {name} ({gfm.code(mutant.id)}{origin})"


def equivalent_line(mutant: MutantResult) -> str:
    if tally.witness(mutant):
        return f"{mutant_line(mutant)}: {wording.REFUTED}"
    return mutant_line(mutant) + (f": {gfm.text(mutant.exemption.reason)}" if mutant.exemption else "")


def problem_line(reported: ReportedProblem) -> str:
    problem, mutant = reported
    title = f"**{wording.title(reported)}**"
    if mutant:
        return f"{title} {mutant_line(mutant)}"
    return " ".join([title, *(gfm.code(part) for part in (problem.file, problem.id) if part)])


def problem_block(reported: ReportedProblem) -> str:
    """Describe a problem in full, with its mutant's diff."""
    mutant = reported.mutant
    evidence = [gfm.diff(mutant.diff), gfm.text(wording.grounds(mutant))] if mutant else []
    return gfm.blocks(problem_line(reported), *evidence)


def _hotspots(mutants: Sequence[MutantResult], most: int | None) -> str:
    """Return a table of the new survivors by function. `most` limits the files, and the functions in each file."""
    files = tally.hotspots(tally.labelled(mutants, "survived"))
    rows = [
        [
            gfm.code(spot.file),
            gfm.code(spot.function) if spot.function else "",
            spot.survivors,
            spot.unreached,
        ]
        for file in files[:most]
        for spot in file.functions[:most]
    ]
    headers = [
        "File",
        "Function",
        f"{run_wording.survivor_noun(mutants).capitalize()}s",
        tables.UNREACHED_COLUMN,
    ]
    more = sum(len(file.functions) for file in files) - len(rows)
    return gfm.blocks(
        gfm.table(headers, rows, left=2), f"And {more:,} more: see the subjects' pages." if more else ""
    )


def _concerns(reported: ReportedProblem, subject: SubjectResult) -> bool:
    problem, mutant = reported
    return mutant.subject == subject.name if mutant else problem.file in (*subject.files, *subject.excluded)


def _baseline(subject: SubjectResult) -> str:
    """Return a table of the suites on the unmutated code, and a list of the tests that can catch nothing."""
    rows = [
        [
            gfm.text(suite.name),
            gfm.code(" ".join(("pytest", *suite.arguments))),
            "green",
            f"{suite.passed:,}",
            f"{suite.skipped:,}",
            f"{suite.deselected:,}",
        ]
        for suite in subject.suites
    ]
    set_aside = (
        f"{label} in {gfm.text(suite.name)}: {gfm.code(test)}"
        for suite in subject.suites
        for label, tests in (("Flaky", suite.flaky), ("Fails on any edit", suite.fails_any_edit))
        for test in sorted(tests)
    )
    return gfm.blocks(
        gfm.table(["Suite", "Command", "Result", "Tests", "Skipped", "Deselected"], rows, 3),
        gfm.bullets(set_aside),
    )


def _matrix(subject: SubjectResult, mutants: Sequence[MutantResult], why: str) -> str:
    """Return a table of each mutant's result in each suite.

    If any mutant has a reason, the reasons are the first column, with `why` as its header.
    """
    names = [suite.name for suite in subject.suites]
    in_bold = {"caught": "**caught**", "timeout": "**timeout**"}
    rows = []
    for mutant in mutants:
        results = [mutant.suites[name].result if name in mutant.suites else "not-run" for name in names]
        rows.append(
            [
                gfm.text(mutant.why or ""),
                gfm.text(mutant.name),
                *(in_bold.get(result, result) for result in results),
            ]
        )
    headers = [why, "Mutant", *map(gfm.text, names)]
    first_column = 0 if any(mutant.why for mutant in mutants) else 1
    return gfm.table(headers[first_column:], (row[first_column:] for row in rows))


def _generated(subject: SubjectResult, mutants: list[MutantResult]) -> str:
    """Return a table of each file's verdicts, and of how many of its mutants each suite catches."""
    files = tally.grouped(mutants, lambda mutant: mutant.file)
    groups = [(gfm.code(file), files[file]) for file in sorted(files)]
    if len(groups) > 1:
        groups.append(("Total", mutants))
    present = tally.verdicts(mutants)
    verdicts = [verdict for verdict in tally.COUNTED if present[verdict] or verdict in ("caught", "survived")]
    rows = []
    for label, group in groups:
        by_verdict = tally.verdicts(group)
        counts = [len(group), *(by_verdict[verdict] for verdict in verdicts)]
        counts += [suite.catches for suite in tally.suites(subject, group, first_catch=False)]
        rows.append([label, *(f"{count:,}" for count in counts)])
    suites = [gfm.text(suite.name) for suite in subject.suites]
    return gfm.table(["File", "Mutants", *(verdict.title() for verdict in verdicts), *suites], rows, left=1)


def _left_out(subject: SubjectResult, results: Results) -> str:
    nothing = ("", "No file is excluded, and no line is under a no-mutate pragma.")
    items = run_wording.left_out(subject, results) or [nothing]
    return gfm.bullets(f"{gfm.code(file)} {words}" if file else words for file, words in items)


def _outside(files: Sequence[str]) -> str:
    listed = gfm.bullets(
        f"{gfm.code(folder)}: {', '.join(map(gfm.code, names))}"
        for folder, names in tally.by_folder(files).items()
    )
    if not listed:
        return ""
    return gfm.blocks("These Python files belong to no subject, so nothing in them is mutated.", listed)
