import json
import os
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from doubleunder.model.results import Problem, Scope, Shard
from doubleunder.report import github, junit, stryker
from tests.harness.report import reading
from tests.harness.report.build import (
    AWKWARD,
    DIFF,
    FILE,
    SOURCE,
    awkward,
    every_problem,
    green,
    mutant,
    never_run,
    results,
    survivor,
)


def outcomes(run):
    cases = ElementTree.fromstring(junit.document(run)).iter("testcase")
    return {
        case.get("name").split("[")[-1].rstrip("]"): [
            child.tag for child in case if child.tag != "properties"
        ]
        for case in cases
    }


def statuses(run):
    return {m["id"]: m["status"] for m in json.loads(stryker.document(run))["files"][FILE]["mutants"]}


def errors(run, prefix=""):
    return [line for line in github.annotations(run, prefix).splitlines() if line.startswith("::error")]


class TestJunit:
    def test_a_green_gate_has_no_failure(self):
        assert outcomes(green()) == {
            **{id: [] for id in ("rule", "both", "edge", "ctrl")},
            "loop": ["system-out"],
            "same": ["skipped"],
            "junk": ["skipped"],
        }

    def test_each_problem_fails_a_case(self):
        failing = ("lives", "c-hit", "c-far", "e-hit", "e-old", "equivalent-unmatched e-gone")
        assert outcomes(every_problem()) == {"stuck": ["error"]} | {id: ["failure"] for id in failing}

    @pytest.mark.parametrize("kind", ["no-mutants", "withdrawn"])
    def test_a_run_without_a_result_is_an_error(self, kind):
        assert outcomes(results(problems=(Problem(kind),))) == {kind: ["error"]}

    def test_a_known_or_inherited_survivor_is_skipped(self):
        run = results(survivor("debt", known=True), survivor("old", inherited=True), problems=())
        assert outcomes(run) == {"debt": ["skipped"], "old": ["skipped"]}
        assert "It is a known survivor" in junit.document(run)

    def test_a_shard_shows_the_rest_as_skipped(self):
        assert outcomes(green(scope=Scope(shard=Shard(1, 2))))["the rest of the project"] == ["skipped"]

    def test_counts_and_the_survivors_diff(self):
        root = ElementTree.fromstring(junit.document(green(survivor("s1"))))
        for element in (root, root.find("testsuite[@name='shop']")):
            assert [element.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("8102")
        assert root.find(".//failure").get("message") == "Survivor shop/price.py:7"
        assert "-    if total >= FREE_FROM:" in root.find(".//failure").text


class TestStryker:
    def test_it_opens_with_the_ownership_mark(self):
        assert stryker.document(green()).startswith('{"framework": {"name": "doubleunder"}')

    def test_statuses(self):
        assert statuses(green(survivor("near"), survivor("far", unit="unreached", edges="unreached"))) == {
            **dict.fromkeys(("rule", "both", "edge"), "Killed"),
            **dict.fromkeys(("same", "ctrl"), "Ignored"),
            "loop": "Timeout",
            "junk": "CompileError",
            "near": "Survived",
            "far": "NoCoverage",
        }
        assert statuses(every_problem())["stuck"] == "RuntimeError"
        assert statuses(every_problem())["c-hit"] == "Ignored"

    def test_a_known_survivor_still_counts_against_the_score_and_says_that_it_is_known(self):
        report = json.loads(stryker.document(results(survivor("debt", known=True), problems=())))
        [debt] = report["files"][FILE]["mutants"]
        assert debt["status"] == "Survived"
        assert "It is a known survivor" in debt["statusReason"]

    def test_the_essentials(self):
        report = json.loads(stryker.document(green()))
        assert (report["schemaVersion"], report["thresholds"]) == ("2", {"high": 100, "low": 100})
        file = report["files"][FILE]
        assert (file["language"], file["source"]) == ("python", SOURCE)
        first = file["mutants"][0]
        assert first["location"] == {"start": {"line": 7, "column": 14}, "end": {"line": 7, "column": 16}}
        assert (first["mutatorName"], first["replacement"]) == ("hand-written", ">")
        assert first["killedBy"] == [
            test["id"] for test in report["testFiles"]["tests/test_price.py"]["tests"]
        ]

    @pytest.mark.skipif("STRYKER_SCHEMA" not in os.environ, reason="STRYKER_SCHEMA names no schema")
    def test_it_is_valid_against_the_schema(self):
        import jsonschema

        validator = jsonschema.Draft7Validator(json.loads(Path(os.environ["STRYKER_SCHEMA"]).read_bytes()))
        for run in (green(), every_problem(), results(), *map(awkward, AWKWARD)):
            validator.validate(json.loads(stryker.document(run)))


class TestGithub:
    def test_a_survivor_is_annotated_at_its_line_in_the_repository(self):
        (line,) = errors(green(survivor("s1")), "app/")
        assert line.startswith(
            "::error file=app/shop/price.py,line=7,endLine=7,col=14,endColumn=15,title=Survivor s1::>= → >%0A"
        )
        assert "%0A+    if total > FREE_FROM:%0A" in line

    def test_a_span_of_several_lines_has_no_columns(self):
        assert ",line=7,endLine=8,title=" in github.annotations(results(survivor("s1", end_line=8)), "")

    def test_the_protocols_own_characters_are_escaped(self):
        line = github.annotations(results(survivor("s1", file="a,b:c%.py", name="x %0A y")), "")
        assert "file=a%2Cb%3Ac%25.py," in line
        assert "::x %250A y" in line

    def test_there_is_one_annotation_for_each_problem(self):
        assert github.annotations(green(), "") == ""
        assert github.annotations(every_problem(), "").count("::error file=shop/price.py,") == 7

    @pytest.mark.parametrize(("count", "last"), [(10, "title=Survivor s9"), (11, "title=And 2 more")])
    def test_there_are_ten_at_most_and_the_last_counts_the_rest(self, count, last):
        run = results(*(survivor(f"s{n}", line=n + 1) for n in range(count)))
        lines = errors(run)
        assert len(lines) == 10
        assert last in lines[-1]

    def test_the_survivors_of_a_statement_share_one_which_shows_the_most_telling(self):
        [line] = errors(results(survivor("s1"), survivor("s2", operator="condition.false")))
        assert "title=Survivor s2 and 1 more in this statement" in line
        assert "Also s1" in line

    def test_a_function_that_no_test_runs_has_one_at_its_first_line(self):
        [line] = errors(results(*never_run("s1", "s2")))
        assert line.startswith(
            "::error file=shop/price.py,line=6,title=No test runs postage::It has 2 survivors"
        )

    def test_a_failure_comes_with_the_share_caught(self):
        notice, _ = github.annotations(results(mutant("dead"), survivor("s1")), "").splitlines()
        assert notice == "::notice title=doubleunder::The tests catch 50%25 of the mutants: 1 of 2."

    def test_neither_one_function_nor_one_kind_of_problem_takes_them_all(self):
        crowd = [survivor(f"s{n}", line=n + 1, function="big") for n in range(30)]
        run = results(*crowd, survivor("lone", line=99, function="small"))
        stale = (Problem("known-unmatched", f"k{n}", FILE) for n in range(30))
        text = github.annotations(replace(run, problems=(*stale, *run.problems)), "")
        assert "title=Survivor lone" in text
        assert "title=Known survivor matches no mutant k0" in text

    def test_the_summary_shows_survivors_with_their_diffs(self):
        problems = reading.sections(github.summary(green(survivor("s1"))))["Problems"]
        assert problems[0] == "Survivor shop/price.py:7 >= → > (s1)"
        assert "+    if total > FREE_FROM:" in problems[1]

    def test_the_summary_stays_under_a_mebibyte_and_says_what_it_drops(self):
        wide = DIFF + " " + "界" * 10_000 + "\n"
        summary = github.summary(results(*(survivor(f"s{n}", diff=wide) for n in range(100))))
        assert len(summary.encode()) < 2**20
        assert "The gate failed: 100 mutants survived." in summary
        assert f"\n\nNo room for {100 - summary.count('**Survivor**')} more" in summary


class TestALongAnnotation:
    def message(self, run):
        """Return the last annotation as GitHub's runner reads it, once it is known to be within its limit."""
        *_, command = github.annotations(run, "").splitlines()
        message = command.split("::", 2)[2].replace("%0A", "\n")
        assert len(message.encode("utf-16-le")) <= 2 * 4096
        return message

    @pytest.mark.parametrize("character", ["a", "\N{ROCKET}", "\x1b"])
    def test_a_long_edit_leaves_room_for_the_advice(self, character):
        text = character * 5000
        message = self.message(results(survivor("1", name=text, diff=f"{DIFF}+{text}\n")))
        assert "All the tests pass with this edit.\nThe step's summary and index.html have" in message
        assert message.endswith("`doubleunder accept 1 --reason TEXT`.")

    def test_so_do_many_survivors_on_one_line(self):
        message = self.message(results(*(survivor(str(number), name="x" * 900) for number in range(99))))
        assert "Also 2: " in message
        assert message.endswith("`doubleunder accept 0 --reason TEXT`.")

    def test_a_notice_is_cut_too(self):
        assert self.message(green(scope=Scope(targets=("a" * 5000,)))).endswith("a…")
