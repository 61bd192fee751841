"""What holds for any text, any names and any run."""

import re
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from doubleunder.model import edits, ids
from doubleunder.model.results import Scope, Shard
from doubleunder_worker.source.edits import Edit, apply
from tests.harness.model.support import CURRENT, LAPSED, decide, judged, patched

few = settings(max_examples=10)  # every mutant that these reach pays for them


def spelt(alphabet, **sizes):
    """Alphabets are tiny, since the hard cases are repeats. `st.text` would load Unicode tables for each mutant."""
    return st.binary(**sizes).map(lambda data: "".join(alphabet[byte % len(alphabet)] for byte in data))


texts = spelt("ab\r\n", max_size=10)
results = st.sampled_from(["caught", "timeout", "missed", "unreached", "not-run", "error"])
roles = st.sampled_from([{}, {"exemption": CURRENT}, {"exemption": LAPSED}, {"control": True}])
runs = st.lists(st.tuples(results, results, roles), max_size=3)


def is_acceptable(one, other, role):
    """The gate's rule for one mutant, as a list of what passes where the gate lists what fails."""
    if role == {}:
        return "error" not in (one, other) and bool({one, other} & {"caught", "timeout"})
    if role == {"exemption": CURRENT}:
        return {one, other} <= {"missed", "unreached"}
    return role == {"control": True} and {one, other} in ({"missed"}, {"missed", "unreached"})


@few
@given(texts, texts, texts)
def test_edits_apart_give_one_text_in_either_order(old, between, new):
    text, second = f"{old}{between}.{old}", len(old + between) + 1
    pair = [Edit("f", 0, len(old), new), Edit("f", second, len(text), new * 2)]
    assert not edits.overlap(*pair) and not edits.overlap(*pair[::-1])
    assert apply(text, pair) == apply(text, pair[::-1]) == f"{new}{between}.{new}{new}"


@few
@given(texts, texts, texts)
def test_the_narrowest_edit_makes_the_change_and_could_be_no_narrower(above, before, after):
    text = above + before + "."
    edit = edits.narrowest("f", len(above), before, after)
    assert apply(text, [edit]) == above + after + "."
    removed = text[edit.start : edit.end]
    assert not (removed and edit.text) or (removed[0] != edit.text[0] and removed[-1] != edit.text[-1])


@few
@given(spelt("a.\n", min_size=3, max_size=12))
def test_a_passage_is_found_at_the_same_places_whatever_the_line_ends(text):
    for length, in_source, in_wanted in product((1, 3), ("\n", "\r\n", "\r"), ("\n", "\r\n", "\r")):
        wanted = text[-length:]
        moved = [len(text[:at].replace("\n", in_source)) for at in range(len(text) + 1)]
        places = [(moved[at], moved[at + length]) for at in range(len(text)) if text.startswith(wanted, at)]
        assert edits.occurrences(text.replace("\n", in_source), wanted.replace("\n", in_wanted)) == places


@few
@given(spelt("aB1+é→", min_size=1, max_size=4))
def test_an_id_is_short_and_depends_on_every_part_but_not_on_layout(word):
    parts = [word] * 5
    first = ids.generated_id(*parts, 0)
    assert re.fullmatch("[0-9a-f]{10}", first)
    assert ids.generated_id(word, word, word, " ".join(word), f"\t{word}\r\n", 0) == first
    others = [ids.generated_id(*parts[:n], word * 2, *parts[n + 1 :], 0) for n in range(5)]
    assert len({first, *others, ids.generated_id(*parts, 1), ids.catalog_id(word)}) == 8


@few
@given(runs)
def test_the_gate_passes_just_when_there_are_mutants_and_each_is_acceptable(run):
    mutants = [judged(one, other, **role, id=str(n)) for n, (one, other, role) in enumerate(run)]
    found, passed, status = decide(mutants)
    at_fault = {str(n) for n, row in enumerate(run) if not is_acceptable(*row)}
    assert {problem.id for problem in found} - {None} == at_fault
    assert passed == (status == 0) == (bool(run) and not at_fault)
    assert decide(mutants[::-1])[1:] == (passed, status)
    assert decide(mutants, scope=Scope(shard=Shard(1, 1)))[1:] == (False, status)


@few
@given(spelt("a\n", max_size=16), texts, texts, spelt("a\n", max_size=16))
def test_a_diff_applies_and_gives_the_edited_text(above, old, new, below):
    before, after = above + old + below, above + (new if new != old else new + "b") + below
    assert patched(before, edits.diff("f.py", before, after)) == after
