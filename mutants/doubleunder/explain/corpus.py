"""The calls that are worth trying on a mutant, each with what the unmutated code gives for it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, islice, zip_longest
from random import Random
from typing import TypeVar

from doubleunder.explain import sweep
from doubleunder.explain.budget import Budget
from doubleunder.explain.focus import Focus
from doubleunder.explain.sandbox import Version
from doubleunder.explain.shrink import cost
from doubleunder.explain.stock import CALLS, Stock, is_usable, spread
from doubleunder.explain.vary import Variations
from doubleunder_worker.explain.protocol import (
    BAD_ARGUMENTS,
    RAISED,
    RAISED_TYPE,
    Expr,
    Facts,
    Function,
    Interface,
    Outcome,
    Recording,
    Request,
    Script,
)
from doubleunder_worker.explain.source import COMPARISONS, INFIX, name_of, script

SEEDS_OF_A_FUNCTION = 80
MADE_UP_OF_A_FUNCTION = 3  # in each of two rounds, of which the second can use the first's results
FIRST_BATCH, BATCH = 30, 100
SEEDS_OF_A_FOCUS = 300
PARENTS, SWEPT = 40, 10
SWEEP_EVERY = 3  # batches
T = TypeVar("T")
NEVER_ASSERTED = ("__hash__",)


@dataclass(frozen=True)
class Trial:
    call: Expr
    script: Script
    original: Outcome  # it has no facts if the call is no fit witness


class Corpus:
    """The tests' own calls, and a few of everything that is public."""

    def __init__(self, interface: Interface, recordings: Sequence[Recording], original: Version) -> None:
        seen = [each for recording in recordings for calls in recording.tests.values() for each in calls]
        outer = dict.fromkeys(each.call for each in seen)
        inner = [call for each in recordings for call in each.inner]
        refused = outer.keys() - {each.call for each in seen if RAISED_TYPE not in each.facts}
        self.stock = Stock(interface, outer, inner, refused)
        self._expected = {
            (each.call.text, each.facts[RAISED_TYPE]) for each in seen if RAISED_TYPE in each.facts
        }
        self.steady: dict[Expr, Facts] = {}  # for the calls that have been repeated
        variations = Variations(self.stock, Random(0))
        by_function: dict[str, list[Expr]] = defaultdict(list)
        for call in dict.fromkeys((*outer, *inner)):
            if call.form in CALLS and (usable := variations.repaired(call)) and is_usable(usable):
                by_function[call.text].append(usable._replace(kind=""))
        seeds = [call for each in by_function.values() for call in spread(each, SEEDS_OF_A_FUNCTION)]
        self.trials = self._tried_apart(
            [*seeds, *(each.reference for each in interface.constants if each.is_exported)], original
        )
        for _ in range(2):
            fit = (each.call for each in self.trials if each.original.facts)
            self.stock.add(call for call in fit if call.kind in interface.bases)
            made = (
                variations.made_up(each) for each in interface.functions for _ in range(MADE_UP_OF_A_FUNCTION)
            )
            known = {each.call._replace(kind="") for each in self.trials}
            self.trials += self._tried_apart([call for call in made if call and call not in known], original)
        self.trials.sort(key=self.rank)

    def tried(
        self, calls: Iterable[Expr], original: Version, needs: frozenset[int] | None = None
    ) -> list[Trial]:
        scripts = {call: script(call) for call in calls if self.stock.has_constants_in_place(call)}
        outcomes = original.run(Request(list(scripts.values()), is_traced=True, needs=needs))
        return [
            Trial(call._replace(kind=outcome.kind), made, self._judged(call, outcome))
            for (call, made), outcome in zip(scripts.items(), outcomes, strict=True)
        ]

    def _tried_apart(self, calls: Iterable[Expr], original: Version) -> list[Trial]:
        """A function that hangs or ends its process cuts short only its own request."""
        groups = groupby(calls, lambda call: call.text)
        return [trial for _, group in groups for trial in self.tried(group, original)]

    def rank(self, trial: Trial) -> tuple[bool, float]:
        """Lower for a better witness. To read a constant is the last resort."""
        return trial.call.form not in CALLS, cost(trial.call, self.stock)

    def _judged(self, call: Expr, outcome: Outcome) -> Outcome:
        """An input that the code trips over is outside what it is meant for, unless a test does that too."""
        if not outcome.facts:
            return outcome
        error, name = outcome.facts.get(RAISED_TYPE), name_of(call.text)
        has_misfit = any(each.form == "misfit" for each in call.walk())
        if error and not outcome.is_deliberate:
            is_unsupported = name in INFIX and error.identity == "builtins:TypeError"
            is_fit = is_unsupported or ((call.text, error) in self._expected and not has_misfit)
            # The wording is Python's, and changes with its version.
            facts = {
                key: each for key, each in outcome.facts.items() if key[0] != RAISED or key == RAISED_TYPE
            }
        else:
            is_fit, facts = bool(error) or not has_misfit or name in COMPARISONS, outcome.facts
        return outcome._replace(
            facts=facts if is_fit and not outcome.stopped and name not in NEVER_ASSERTED else {}
        )


class Inputs:
    """The batches for one focus. They are made as they are first needed, and are the same for whoever asks."""

    def __init__(self, corpus: Corpus, focus: Focus, original: Version, budget: Budget) -> None:
        self.corpus, self.focus, self.original, self.budget = corpus, focus, original, budget
        self.obstacles: Counter[str] = Counter()  # why calls that reach the edit were of no use
        self._random = Random(focus.name)
        constants = filter(None, map(corpus.stock.as_argument, focus.constants))
        self._nearest = (*focus.nearest, *corpus.stock.passed_to(focus.words))
        self._variations = Variations(
            corpus.stock, self._random, (*focus.hints, *constants, *self._nearest), focus.words
        )
        self._reaching: list[Trial] = []
        self._near: list[Trial] = []
        self._paths: set[tuple[frozenset[int], tuple[str, ...]]] = set()
        self._results: dict[str, Expr] = {}  # calls that reach it, and give unlike objects of the project's
        self._batches: list[list[Trial]] = []
        self._source = self._make()

    def __iter__(self) -> Iterator[list[Trial]]:
        for number in count():
            if number == len(self._batches):
                if (batch := next(self._source, None)) is None:
                    return
                self._batches.append(batch)
            yield self._batches[number]

    def _make(self) -> Iterator[list[Trial]]:
        calls = [each for each in self.corpus.trials if each.call.form in CALLS]
        reaching = _varied_first(self._sifted(calls))[:SEEDS_OF_A_FOCUS]
        yield reaching[:FIRST_BATCH]
        yield reaching[FIRST_BATCH:]
        if self.focus.extent == "anywhere":
            others = [
                each for each in calls if each.original.facts and not each.original.lines & self.focus.lines
            ]
            yield _varied_first(others)[:SEEDS_OF_A_FOCUS]
        functions = [each for each in self.corpus.stock.interface.functions if each.file == self.focus.file]
        functions = [each for each in functions if name_of(each.key) in self.focus.words] or functions
        tried, lines = {each.call._replace(kind="") for each in calls}, 0
        # A call may also be given a changed constant, or an object that was built with one.
        needs = self.focus.lines if self.focus.extent == "statement" else None
        for number in range(-(-self.budget.calls // BATCH)):
            made = (
                (self._next_call(functions, calls) for _ in range(BATCH))
                if number % SWEEP_EVERY
                else self._swept()
            )
            fresh = dict.fromkeys(
                bare for call in made if call and (bare := call._replace(kind="")) not in tried
            )
            new = dict.fromkeys(islice(fresh, 2 * BATCH))
            tried |= new.keys()
            trials = self.corpus.tried(new, self.original, needs)
            reaching = self._sifted(trials)
            yield reaching if needs else [each for each in trials if each.original.facts]
            if (lines := lines + sum(each.original.steps for each in trials)) > self.budget.lines:
                break
        constants = (each for each in self.corpus.trials if each.call.form not in CALLS)
        yield [each for each in constants if name_of(each.call.text.strip("\0")) in self.focus.affected]

    def _swept(self) -> Iterator[Expr]:
        """Around a few calls of as many functions as can be, taking a step from each in turn."""
        by_function: dict[str, list[Expr]] = defaultdict(list)
        for trial in self._reaching or self._near:
            by_function[trial.call.text].append(trial.call)
        parents = list(islice(_in_turn(by_function.values()), SWEPT))
        changed = (sweep.with_constants(each, self._nearest, self.corpus.stock) for each in parents)
        used = map(self._variations.uses, spread(list(self._results.values()), SWEPT))
        return islice(_in_turn((*changed, *used)), 4 * BATCH)

    def _next_call(self, functions: Sequence[Function], seeds: Sequence[Trial]) -> Expr | None:
        chance = self._random.random()
        if self._reaching and chance < 0.75:
            return self._variations.varied(self._random.choice(self._reaching).call)
        if self._near and chance < 0.9:
            return self._variations.varied(self._random.choice(self._near).call)
        if functions and (not seeds or self._random.random() < 0.6):
            return self._variations.made_up(self._random.choice(functions))
        return self._variations.varied(self._random.choice(seeds).call) if seeds else None

    def _sifted(self, trials: Iterable[Trial]) -> list[Trial]:
        """Those that are fit and reach the edit. Any that takes a new path near it is kept to be varied."""
        found = []
        for trial in trials:
            outcome = trial.original
            # A call that ends its process takes its lines with it.
            is_lost = not outcome.lines and name_of(trial.call.text) == self.focus.function
            if not is_lost and not outcome.lines & self.focus.around:
                continue
            reaches = bool(outcome.lines & self.focus.lines)
            if reaches and outcome.facts:
                found.append(trial)
                if trial.call.kind in self.corpus.stock.interface.bases and len(self._results) < PARENTS:
                    self._results.setdefault(repr(outcome.facts), trial.call)
            elif outcome.stopped not in ("", BAD_ARGUMENTS) or (reaches and not outcome.stopped):
                self.obstacles[outcome.stopped or "it raises an error that it doesn't mean to"] += 1
            parents = self._reaching if reaches and outcome.facts else self._near
            path = outcome.lines, tuple(each.text for each in trial.call.parts if each.form == "keyword")
            is_new = path not in self._paths
            if not outcome.stopped and (is_new or (outcome.facts and len(parents) < PARENTS // 4)):
                self._paths.add(path)
                if len(parents) < PARENTS or self._is_new_nearby(outcome, parents):
                    parents.append(trial)
        return found

    def _is_new_nearby(self, outcome: Outcome, parents: Iterable[Trial]) -> bool:
        path = outcome.lines & self.focus.around
        return all(each.original.lines & self.focus.around != path for each in parents)


def _varied_first(trials: Iterable[Trial]) -> list[Trial]:
    """One from each path through the code, then a second from each, and so on."""
    by_path: dict[frozenset[int], list[Trial]] = defaultdict(list)
    for trial in trials:
        by_path[trial.original.lines].append(trial)
    return list(_in_turn(by_path.values()))


def _in_turn(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    return (each for row in zip_longest(*groups) for each in row if each)
