"""junit.xml: a test case for each mutant, which fails if that mutant fails the gate."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from doubleunder.model.results import MutantResult, Results
from doubleunder.project.ownership import MARK
from doubleunder.report import tally, wording
from doubleunder.report.tally import Finding
from doubleunder.report.text import hunks, one_line, visible

_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def document(results: Results) -> str:
    findings: dict[str, list[Finding]] = {}
    for finding in tally.findings(results):
        findings.setdefault(finding.mutant.id if finding.mutant else "", []).append(finding)
    root = Element("testsuites", name="doubleunder")
    root.append(_run(results, findings.get("", [])))
    for subject, mutants in tally.by_subject(results):
        suite = SubElement(root, "testsuite", name=one_line(subject.name))
        suite.extend([_case(mutant, findings.get(mutant.id, [])) for mutant in mutants])
    for element in (root, *root):
        for attribute, tag in {"tests": "testcase", **_COUNTS}.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{MARK}\n{tostring(root, encoding="unicode")}\n'


def _run(results: Results, findings: list[Finding]) -> Element:
    """What concerns the run and no one mutant."""
    suite = Element("testsuite", name="doubleunder")
    properties = SubElement(suite, "properties")
    SubElement(properties, "property", name="gate", value=wording.headline(results))
    if notes := " ".join(wording.notes(results)):
        SubElement(properties, "property", name="scope", value=notes)
    # Few CI pages show properties, but all of them show a skipped test.
    if wording.is_partial(results.scope):
        case = SubElement(suite, "testcase", classname="doubleunder", name="the rest of the project")
        SubElement(case, "skipped", message=notes)
    for finding in findings:
        name = " ".join(filter(None, (finding.problem.kind, one_line(finding.problem.id or ""))))
        _fail(SubElement(suite, "testcase", classname="doubleunder", name=name), [finding])
    return suite


def _case(mutant: MutantResult, findings: list[Finding]) -> Element:
    file = one_line(mutant.file)
    case = Element(
        "testcase",
        classname=file,
        name=one_line(f"{mutant.name} [{mutant.id}]"),
        file=file,
        line=str(mutant.line),
    )
    SubElement(
        SubElement(case, "properties"), "property", name="operators", value=wording.operator_set(mutant)
    )
    if findings:
        _fail(case, findings)
    elif mutant.verdict in ("equivalent", "invalid") or tally.excuse(mutant):
        SubElement(case, "skipped", message=wording.explanation(mutant))
    elif mutant.verdict == "timeout":
        SubElement(case, "system-out").text = wording.explanation(mutant)
    return case


def _fail(case: Element, findings: list[Finding]) -> None:
    problem, mutant = first = findings[0]
    lines = [wording.advice(finding) for finding in findings]
    if mutant:
        details = [visible(cell.detail) for cell in mutant.suites.values() if cell.detail]
        lines = [hunks(mutant.diff), "", wording.explanation(mutant), *details, *lines]
    tag = "error" if problem.kind in wording.UNDECIDED else "failure"
    message = f"{wording.title(first)} {wording.place(first)}".rstrip()
    SubElement(case, tag, type=problem.kind, message=message).text = "\n".join(lines)
