"""Writes junit.xml, with a test case for each mutant. The case fails if that mutant fails the gate."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from doubleunder.model.results import MutantResult, Results
from doubleunder.project.ownership import MARK
from doubleunder.report import advice, run_wording, tally, wording
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import hunks, one_line, visible

_COUNTED_TAGS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def document(results: Results) -> str:
    """Return the contents of junit.xml."""
    problems = tally.grouped(tally.problems(results), lambda reported: reported.mutant and reported.mutant.id)
    root = Element("testsuites", name="doubleunder")
    root.append(_run_suite(results, problems.get(None, [])))
    for subject, mutants in tally.by_subject(results):
        suite = SubElement(root, "testsuite", name=one_line(subject.name))
        suite.extend([_case(mutant, problems.get(mutant.id, [])) for mutant in mutants])
    for element in (root, *root):
        for attribute, tag in _COUNTED_TAGS.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{MARK}\n{tostring(root, encoding="unicode")}\n'


def _run_suite(results: Results, problems: list[ReportedProblem]) -> Element:
    """Return a test suite for what concerns the run as a whole, and no one mutant."""
    suite = Element("testsuite", name="doubleunder")
    properties = SubElement(suite, "properties")
    SubElement(properties, "property", name="gate", value=run_wording.headline(results))
    if notes := " ".join(run_wording.notes(results)):
        SubElement(properties, "property", name="scope", value=notes)
    # Few CI pages show properties, but all of them show a skipped test.
    if run_wording.is_partial(results.scope):
        case = SubElement(suite, "testcase", classname="doubleunder", name="the rest of the project")
        SubElement(case, "skipped", message=notes)
    for reported in problems:
        name = " ".join(filter(None, (reported.problem.kind, one_line(reported.problem.id or ""))))
        _fail(SubElement(suite, "testcase", classname="doubleunder", name=name), [reported])
    return suite


def _case(mutant: MutantResult, problems: list[ReportedProblem]) -> Element:
    file = one_line(mutant.file)
    case = Element(
        "testcase",
        classname=file,
        name=one_line(f"{mutant.name} [{mutant.id}]"),
        file=file,
        line=str(mutant.line),
    )
    properties = SubElement(case, "properties")
    SubElement(properties, "property", name="operators", value=wording.operator_set(mutant))
    if problems:
        _fail(case, problems)
    elif mutant.verdict in ("equivalent", "invalid") or tally.excuse(mutant):
        SubElement(case, "skipped", message=wording.grounds(mutant))
    elif mutant.verdict == "timeout":
        SubElement(case, "system-out").text = wording.grounds(mutant)
    return case


def _fail(case: Element, problems: list[ReportedProblem]) -> None:
    """Mark a case as failed, or as an error if the gate is undecided, with the diff and the advice."""
    first = problems[0]
    problem, mutant = first
    lines = [advice.for_problem(reported) for reported in problems]
    if mutant:
        details = [visible(cell.detail) for cell in mutant.suites.values() if cell.detail]
        lines = [hunks(mutant.diff), "", wording.grounds(mutant), *details, *lines]
    tag = "error" if problem.kind in run_wording.UNDECIDED else "failure"
    message = f"{wording.title(first)} {wording.place(first)}".rstrip()
    SubElement(case, tag, type=problem.kind, message=message).text = "\n".join(lines)
