"""Says what keeps made-up calls from an edit, when none that a test could use has reached it. It is pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from doubleunder.explain.corpus import CandidateCall, Corpus
from doubleunder.explain.describe import exception_in
from doubleunder.explain.focus import Focus
from doubleunder.explain.stock import ValueStock
from doubleunder.explain.trees import untyped
from doubleunder_worker.explain.expressions import ARGUMENT_FORMS, STR, Expr
from doubleunder_worker.explain.mentions import is_database_library, last_name, spell_out
from doubleunder_worker.explain.protocol import RAISED_TYPE, PublicFunction

LONGEST_ERROR = 120  # characters
NOTHING_TO_ASSERT = "it gives nothing that a test could assert"


def obstacle_of(candidate: CandidateCall, stock: ValueStock) -> str:
    """Say why a call is of no use to a test, or return nothing if that isn't known."""
    if candidate.original.stopped or not candidate.error:
        return candidate.original.stopped
    error = spell_out(exception_in(candidate.error))
    if len(error) > LONGEST_ERROR:
        error = error[:LONGEST_ERROR] + "…)"
    if _is_of_a_database(candidate.error[RAISED_TYPE].identity, stock):
        return f"it needs a database that a test has set up, and raises {error}"
    return f"it raises an error that it doesn't mean to, such as {error}"


def why_unreached(corpus: Corpus, focus: Focus, calls_nearby: Sequence[CandidateCall]) -> str:
    """Give the obstacle for which there is the best evidence. `calls_nearby` ran the function around the edit.

    The tests' own calls come first. They show what the code needs, whereas a made-up call may just be wrong.
    """
    reaching = [call for call in calls_nearby if not call.original.lines.isdisjoint(focus.lines)]
    reasons: list[Iterable[str]] = [_in_the_tests_calls(corpus, focus.lines)]
    if not any(call.is_fit for call in calls_nearby):  # otherwise only the right input is missing
        reasons.append(_in_the_tests_calls(corpus, focus.nearby_lines))
        reasons += [_in_the_signature(corpus, function) for function in _functions_of(corpus, focus)]
    reasons.append(
        f"on the inputs that reach it, {obstacle_of(call, corpus.stock) or NOTHING_TO_ASSERT}"
        for call in reaching
    )
    stopped = [call for call in calls_nearby if call.original.was_cut_short]
    if 2 * len(stopped) > len(calls_nearby) or not any(call.is_fit for call in calls_nearby):
        reasons.append(f"on the way to it, {call.original.stopped}" for call in stopped)
    if found := list(filter(None, map(_commonest, reasons))):
        return _about_a_database(found)[0]
    if focus.extent == "statement":
        return "no call of the public interface was found that reaches it"
    return "it acts at import, and no call of the public interface was found that uses it"


def _commonest(reasons: Iterable[str]) -> str | None:
    return next((reason for reason, _ in Counter(reasons).most_common(1)), None)


def _in_the_tests_calls(corpus: Corpus, lines: frozenset[int]) -> list[str]:
    """Say why the tests' calls that run these lines can't be made outside them. There is no reason if one can."""
    replays = {untyped(candidate.expr): candidate for candidate in corpus.candidates}
    reasons = []
    for call in corpus.recorded_calls:
        if call.lines.isdisjoint(lines):
            continue
        replay = replays.get(untyped(call.expr))
        if replay and replay.is_fit and not replay.original.lines.isdisjoint(lines):
            return []
        if replay and (obstacle := obstacle_of(replay, corpus.stock)):
            reasons.append(f"outside the tests that call it, {obstacle}")
        reasons += [
            _needs(type_name, corpus.stock)
            for type_name in _unwritable_types(call.expr)
            if type_name == STR or type_name not in corpus.stock.by_type
        ]
    return _about_a_database(reasons)


def _about_a_database(reasons: list[str]) -> list[str]:
    """Keep the reasons that name a database, if any does, since the others are then mostly its symptoms."""
    return [reason for reason in reasons if "database" in reason] or reasons


def _functions_of(corpus: Corpus, focus: Focus) -> list[PublicFunction]:
    functions = corpus.stock.interface.functions
    return [
        function
        for function in functions
        if function.file == focus.file and last_name(function.key) == focus.function
    ]


def _in_the_signature(corpus: Corpus, function: PublicFunction) -> Iterator[str]:
    """Say why the function can't be given a receiver, or one of the arguments that it requires."""
    stock = corpus.stock
    if not any(
        type_name in stock.by_type and _can_build(corpus, type_name) for type_name in function.receiver_types
    ):
        for type_name in function.receiver_types:
            for constructor in stock.constructors.get(type_name, ()):
                yield from _in_the_constructor(corpus, constructor)
    for parameter in function.parameters:
        if not parameter.is_required or (function.key, parameter.name) in stock.by_parameter:
            continue
        wanted = [option.type_name for option in parameter.options] or _types_passed_as(
            corpus, parameter.name
        )
        if not any(not type_name or type_name in stock.by_type for type_name in wanted):
            yield from (_needs(type_name, stock) for type_name in wanted)


def _can_build(corpus: Corpus, type_name: str) -> bool:
    return any(candidate.is_fit and candidate.expr.type_name == type_name for candidate in corpus.candidates)


def _in_the_constructor(corpus: Corpus, constructor: PublicFunction) -> list[str]:
    calls = [candidate for candidate in corpus.candidates if candidate.expr.text == constructor.key]
    obstacles = filter(None, (obstacle_of(call, corpus.stock) for call in calls))
    name = last_name(constructor.key)
    return [*_in_the_signature(corpus, constructor)] or [
        f"it needs an instance of {name}, and when one is made {obstacle}" for obstacle in obstacles
    ]


def _types_passed_as(corpus: Corpus, parameter_name: str) -> list[str]:
    """Return the types of the unwritable values that the tests pass to any parameter of this name."""
    return [
        node.value.type_name
        for call in corpus.recorded_calls
        for node in call.expr.walk()
        if node.form in ARGUMENT_FORMS and node.text == parameter_name and node.value.form == "opaque"
    ]


def _unwritable_types(call: Expr) -> list[str]:
    return [node.type_name for node in call.walk() if node.form == "opaque" and node.type_name]


def _needs(type_name: str, stock: ValueStock) -> str:
    name = type_name.removeprefix("builtins:").replace(":", ".")
    if type_name == STR:
        return "it needs a file or a long text that only its test has"
    if _is_of_a_database(type_name, stock):
        return f"it needs a database, through a {name} that only a test can supply"
    return f"it needs a {name}, and no way was found to make a suitable one"


def _is_of_a_database(type_name: str, stock: ValueStock) -> bool:
    return not stock.is_subject_type(type_name) and is_database_library(type_name.partition(":")[0])
