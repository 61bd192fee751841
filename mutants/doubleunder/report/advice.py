"""Says what to do about a problem or a survivor. Backticks mark code."""

import shlex

from doubleunder.model.results import MutantResult
from doubleunder.report import tally
from doubleunder.report.problem_kinds import DELETE_THE_EQUIVALENT, KINDS
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import one_line

USE_THE_WITNESS = (
    "Put the witness in a test, and assert what it should give. "
    "`doubleunder explain {id} --write FILE` can write that test."
)
CHECK_THE_RESULT = "Add an assertion to the test that already gets a different result."
RUN_THE_CODE = "Where no test runs the code, add one that does, or delete the code."
LOOK_FOR_A_WITNESS = "`doubleunder explain {id}` looks for a witness: a call whose result the edit changes."
ACCEPT = "If the edit can't change any result, record why: `doubleunder accept {id} --reason TEXT`."
TAKE_OFF_THE_LIST = "Once a test catches it, run `doubleunder defer {id}` to take it off that list."
DEFER_THEM_ALL = (
    "To pass the gate now and write tests later, `doubleunder defer` records them as known survivors."
)


def for_problem(reported: ReportedProblem, placeholder: str | None = None) -> str:
    """Say what to do about a problem. A `placeholder` is written in place of its id."""
    problem, mutant = reported
    if mutant and problem.kind in ("survivor", "equivalent-lapsed") and (step := _step(mutant)):
        return _with_id(step, placeholder or mutant.id)
    return _with_id(KINDS[problem.kind].advice, placeholder or problem.id or "ID")


def for_survivor(mutant: MutantResult, placeholder: str | None = None) -> str:
    """Say how to catch a survivor, whether or not it fails the gate. For any other mutant, return nothing.

    An equivalent that a witness refutes counts as a survivor.
    """
    return _with_id(_step(mutant), placeholder or mutant.id)


def sentences(words: str) -> list[str]:
    """Split advice into sentences. With one on a line, a command stays whole in a narrow terminal."""
    return words.replace(". ", ".\n").splitlines()


def _step(mutant: MutantResult) -> str:
    if mutant.control or mutant.verdict not in ("survived", "equivalent"):
        return ""
    if mutant.exemption:
        return f"{DELETE_THE_EQUIVALENT} {USE_THE_WITNESS}" if tally.witness(mutant) else ""
    return f"{_how_to_catch(mutant)} {TAKE_OFF_THE_LIST}" if mutant.known else _how_to_catch(mutant)


def _how_to_catch(survivor: MutantResult) -> str:
    """Give the shortest way to a test, from what is known of the survivor so far."""
    if tally.witness(survivor):
        return USE_THE_WITNESS
    if survivor.explanation and survivor.explanation.unchecked:
        return CHECK_THE_RESULT
    # The decorators and default values of a function that no test runs are reached, but only as it is defined.
    if tally.unreached(survivor) or survivor.unreached_function:
        return RUN_THE_CODE
    sentences = [KINDS["survivor"].advice]
    if not survivor.explanation:
        sentences.append(LOOK_FOR_A_WITNESS)
    if survivor.origin == "generated":
        sentences.append(ACCEPT)
    return " ".join(sentences)


def _with_id(words: str, mutant_id: str) -> str:
    return words.format(id=shlex.quote(one_line(mutant_id)))
