"""Says what each kind of problem is called, and what to do about one."""

from typing import NamedTuple

from doubleunder.model.results import ProblemKind
from doubleunder.records.equivalents_file import FILE as EQUIVALENTS

DELETE_THE_EQUIVALENT = f"Delete the entry {{id}} from `{EQUIVALENTS}`."


class KindWords(NamedTuple):
    """Holds the words for one kind of problem."""

    title: str
    one: str  # follows a count of 1 in the headline
    many: str  # follows any other count
    advice: str  # `{id}` stands for the mutant's id


KINDS: dict[ProblemKind, KindWords] = {
    "survivor": KindWords(
        "Survivor",
        "mutant survived",
        "mutants survived",
        "Add a test that fails with the edit. `doubleunder watch` reruns the survivors each time you save a test. "
        "`doubleunder show {id}` lists the tests that run the code.",
    ),
    "control-caught": KindWords(
        "Control caught",
        "control was caught",
        "controls were caught",
        "Either the edit does change behaviour, or a test depends on how the code is written. "
        "`doubleunder show {id}` names the test: fix it, or the control.",
    ),
    "control-unreached": KindWords(
        "Control unreached",
        "control was not reached",
        "controls were not reached",
        "A control that never runs proves nothing. Move it to code that a suite runs, or add a test for it.",
    ),
    "equivalent-caught": KindWords(
        "Equivalent caught",
        "equivalent was caught",
        "equivalents were caught",
        f"A test tells this edit from the real code. {DELETE_THE_EQUIVALENT}",
    ),
    "equivalent-lapsed": KindWords(
        "Equivalent lapsed",
        "accepted equivalent needs rechecking",
        "accepted equivalents need rechecking",
        "If that reason still holds, renew it with `doubleunder accept {id} --reason TEXT`. "
        f"If not, delete its entry from `{EQUIVALENTS}`, and add a test.",
    ),
    "equivalent-unmatched": KindWords(
        "Equivalent matches no mutant",
        "equivalent matches no mutant",
        "equivalents match no mutant",
        f"Its code has changed or gone. {DELETE_THE_EQUIVALENT}",
    ),
    "known-caught": KindWords(
        "Known survivor caught",
        "known survivor is now caught",
        "known survivors are now caught",
        "A test now catches it. Take it off the list with `doubleunder defer {id}`. "
        "With no id, `defer` drops all such entries, and records any new survivors.",
    ),
    "known-unmatched": KindWords(
        "Known survivor matches no mutant",
        "known survivor matches no mutant",
        "known survivors match no mutant",
        "Its code has changed or gone. Take it off the list with `doubleunder defer {id}`.",
    ),
    "error": KindWords(
        "Error",
        "mutant has no verdict",
        "mutants have no verdict",
        "doubleunder could not decide. `doubleunder show {id}` says why, "
        "and `doubleunder run {id} --engine plain` tries it in a fresh process.",
    ),
    "no-mutants": KindWords(
        "No mutants",
        "there are no mutants",
        "there are no mutants",
        "Nothing was tested. Check `source`, `exclude` and `skip` in pyproject.toml and the arguments of the run; "
        "`doubleunder list` shows what is found.",
    ),
    "withdrawn": KindWords(
        "Withdrawn",
        "these results are withdrawn",
        "these results are withdrawn",
        "A later run ended without results, so these may be out of date. Run `doubleunder run` again.",
    ),
}
