"""Verdicts, exemptions and exit statuses, a row of their tables at a time."""

from dataclasses import replace

import pytest

from doubleunder.model import gate
from doubleunder.model.equivalents import Claim, Entry, exemptions, unmatched
from doubleunder.model.results import Exemption, Problem, Results, Scope, Shard
from tests.harness.model.support import CURRENT, LAPSED, WHOLE, decide, judged

SHARD = Scope(shard=Shard(1, 2))
CLAIM = Claim("m1", "shop.py", "price * 1", "price / 1", "as accepted")


@pytest.mark.parametrize(
    ("results", "given", "verdict", "faults", "status"),
    [
        ("missed caught", {}, "caught", "", 0),
        ("caught not-run", {}, "caught", "", 0),
        ("timeout caught", {}, "caught", "", 0),
        ("missed timeout", {}, "timeout", "", 0),
        ("missed unreached", {}, "survived", "survivor", 1),
        ("unreached unreached", {}, "survived", "survivor", 1),
        ("missed error", {}, "error", "error", 4),
        ("missed not-run", {}, "error", "error", 4),
        ("", {}, "error", "error", 4),
        ("caught error", {}, "caught", "error", 4),
        ("missed", {"exemption": CURRENT}, "equivalent", "", 0),
        ("missed", {"exemption": LAPSED}, "survived", "equivalent-lapsed", 1),
        ("caught", {"exemption": LAPSED}, "caught", "equivalent-lapsed", 1),
        ("caught", {"exemption": CURRENT}, "caught", "equivalent-caught", 1),
        ("timeout", {"exemption": CURRENT}, "timeout", "equivalent-caught", 1),
        ("error", {"exemption": CURRENT}, "error", "error", 4),
        ("missed", {"known": True}, "survived", "", 0),
        ("caught", {"known": True}, "caught", "known-caught", 1),
        ("timeout", {"known": True}, "timeout", "known-caught", 1),
        ("error", {"known": True}, "error", "error", 4),
        ("missed", {"known": True, "exemption": LAPSED}, "survived", "equivalent-lapsed", 1),
        ("missed", {"inherited": True}, "survived", "", 0),
        ("missed", {"inherited": True, "exemption": LAPSED}, "survived", "", 0),
        ("error", {"inherited": True}, "error", "error", 4),
        ("missed unreached", {"control": True}, "survived", "", 0),
        ("missed caught", {"control": True}, "caught", "control-caught", 1),
        ("timeout", {"control": True}, "timeout", "control-caught", 1),
        ("unreached unreached", {"control": True}, "survived", "control-unreached", 1),
        ("error", {"control": True}, "error", "error", 4),
        ("caught error", {"control": True}, "caught", "error control-caught", 4),
    ],
)
def test_from_the_suites_results_to_the_exit_status(results, given, verdict, faults, status):
    mutant = judged(*results.split(), **given)
    assert mutant.verdict == verdict
    problems = tuple(Problem(kind, "m1", "shop.py") for kind in faults.split())
    assert decide([mutant]) == (problems, status == 0, status)


def test_an_error_outranks_a_survivor_and_both_are_listed():
    found, _, status = decide([judged("missed", id="a"), judged("caught", id="b"), judged("error", id="c")])
    assert [(problem.kind, problem.id) for problem in found] == [("survivor", "a"), ("error", "c")]
    assert status == 4


def test_an_invalid_mutant_is_not_counted():
    invalid = replace(judged(), verdict="invalid")
    assert decide([invalid, judged("caught")]) == ((), True, 0)
    assert decide([invalid]) == ((Problem("no-mutants"),), False, 4)


def test_only_a_since_or_survivors_scope_may_be_empty():
    for scope in (Scope(), Scope(targets=("shop",)), Scope(only="catalog"), SHARD):
        assert decide([], scope=scope) == ((Problem("no-mutants"),), False, 4)
    for scope in (Scope(since="main"), Scope(survivors=True)):
        assert decide([], scope=scope) == ((), True, 0)


def test_a_partial_run_forgives_no_survivor():
    for scope in (Scope(since="main"), Scope(targets=("shop",)), Scope(first_catch=True), SHARD):
        assert decide([judged("missed")], scope=scope)[1:] == (False, 1)


def test_a_sample_without_survivors_has_not_passed_the_gate():
    assert not gate.passed((), Scope(sample=10))


def test_a_clean_shard_exits_0_but_has_not_passed_the_gate():
    assert decide([judged("caught")], scope=SHARD) == ((), False, 0)
    assert gate.problems([], [], SHARD, in_scope=1) == ()  # the other shard has the only mutant


def test_an_entry_that_matches_no_mutant_fails_the_gate():
    stray = Problem("equivalent-unmatched", "gone", "shop.py")
    assert decide([judged("caught")], [stray]) == ((stray,), False, 1)
    assert decide([], [stray], Scope(since="main")) == ((stray,), False, 1)


def regated(mutants, problems, scope=WHOLE):
    rest = {"digest": "", "subjects": (), "outside": (), "in_scope": len(mutants), "passed": None}
    results = gate.regated(Results(mutants=mutants, problems=problems, scope=scope, **rest))
    return results.problems, results.passed


def test_gating_again_judges_the_mutants_as_they_are_now():
    survivor = Problem("survivor", "m1", "shop.py")
    assert regated((judged("missed", inherited=True),), (survivor,)) == ((), True)
    assert regated((judged("missed"),), ()) == ((survivor,), False)
    assert regated((judged("caught"),), (), SHARD) == ((), False)
    assert regated((), (), Scope(since="main")) == ((), True)
    assert regated((), ()) == ((Problem("no-mutants"),), False)


@pytest.mark.parametrize("kind", ["equivalent-unmatched", "known-unmatched"])
def test_gating_again_keeps_an_entry_that_matches_no_mutant(kind):
    stray = Problem(kind, "gone", "shop.py")
    assert regated((judged("caught"),), (stray,)) == ((stray,), False)


def test_an_entry_exempts_its_own_mutant_however_the_edit_is_laid_out():
    entries = [Entry(CLAIM, "one is one")]
    claims = {"m1": CLAIM._replace(before="price*1", after="price\n    / 1"), "m2": CLAIM._replace(id="m2")}
    matched = exemptions(entries, claims)
    assert matched == {"m1": Exemption("one is one", lapsed=False)}
    assert unmatched(entries, matched) == []


def test_an_entry_lapses_when_the_code_around_it_changes():
    entries = [Entry(CLAIM, "one is one")]
    matched = exemptions(entries, {"m1": CLAIM._replace(fingerprint="rewritten")})
    assert matched == {"m1": Exemption("one is one", lapsed=True)}
    assert unmatched(entries, matched) == []


@pytest.mark.parametrize(
    ("accepted", "today", "lapsed"),
    [("five", "five", False), ("five", "zero", True), ("five", None, True)],
)
def test_an_entry_lapses_with_the_constants_that_it_recorded(accepted, today, lapsed):
    entries = [Entry(CLAIM._replace(constants=accepted), "one is one")]
    assert exemptions(entries, {"m1": CLAIM._replace(constants=today)})["m1"].lapsed is lapsed


def test_an_entry_from_before_constants_were_recorded_stands():
    matched = exemptions([Entry(CLAIM, "one is one")], {"m1": CLAIM._replace(constants="five")})
    assert matched == {"m1": Exemption("one is one", lapsed=False)}


@pytest.mark.parametrize("field", ["id", "file", "before", "after"])
def test_an_entry_never_slides_onto_another_mutant(field):
    other, kept = CLAIM._replace(**{field: "other"}), CLAIM._replace(id="m2", after="price * 2")
    entries = [Entry(CLAIM, "one is one"), Entry(kept, "never read")]
    matched = exemptions(entries, {other.id: other, kept.id: kept})
    assert list(matched) == ["m2"]
    assert unmatched(entries, matched) == [CLAIM]
