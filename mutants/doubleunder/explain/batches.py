"""Produces the calls to try on the mutants of one statement, a batch at a time.

It works like a coverage-guided fuzzer. A call that takes a new path near the edit becomes a parent, and later
batches are mostly variations of the parents. Only the unmutated code guides it, so the mutants can share the batches.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from random import Random
from typing import TypeVar

from doubleunder.explain import sweep, texts
from doubleunder.explain.budget import SearchBudget
from doubleunder.explain.corpus import CandidateCall, Corpus
from doubleunder.explain.focus import Focus
from doubleunder.explain.invent import CallInventor
from doubleunder.explain.sandbox import CodeVersion
from doubleunder.explain.shrink import inner_calls
from doubleunder.explain.stock import ValueStock, as_argument, sample
from doubleunder.explain.trees import Position, after_call, literal_value, positions, replace_at, untyped
from doubleunder.explain.vary import CallVarier
from doubleunder_worker.explain.expressions import MEMBER_FORMS, STR, Expr, literal
from doubleunder_worker.explain.mentions import last_name
from doubleunder_worker.explain.protocol import BAD_ARGUMENTS, Facts

T = TypeVar("T")

FIRST_BATCH_SIZE = 30  # it is small, since most witnesses are among the first calls
BATCH_SIZE = 100
MAX_CORPUS_CALLS = 300
MANY_PARENTS = 40  # beyond this, a parent must take a new path through the lines around the edit
FEW_PARENTS = 10  # below this, a parent need not take a new path at all
PARENTS_SWEPT = 10


class InputBatches:
    """Yields the batches for one focus. Each is made when first needed, and kept for the focus's other mutants."""

    def __init__(
        self,
        corpus: Corpus,
        focus: Focus,
        original: CodeVersion,
        budget: SearchBudget,
        borrowed: Sequence[CandidateCall] = (),
    ) -> None:
        """Set up the batches. They start from the corpus, or else from calls `borrowed` from other searches."""
        self.budget = budget
        self.calls_nearby: list[CandidateCall] = []  # kept to say why, should no fit one reach the edit
        self.corpus = corpus
        self.focus = focus
        self.facts_elsewhere: dict[Expr, Facts] = {}  # a cache for the searches, which fill it
        self._original = original
        self._seeds = [candidate for candidate in corpus.candidates if not candidate.reads_a_constant]
        in_file = [function for function in corpus.stock.interface.functions if function.file == focus.file]
        self._functions = [
            function for function in in_file if last_name(function.key) in focus.names
        ] or in_file

        self._random = Random(f"{focus.seed}, again" if borrowed else focus.seed)
        self._sweep_values = (*focus.own_literals, *corpus.stock.texts_passed_to(focus.names))
        constants = filter(None, map(as_argument, focus.constants))
        hints = (*focus.nearby_literals, *constants, *self._sweep_values)
        self._inventor = CallInventor(corpus.stock, self._random, hints, focus.names)
        self._varier = CallVarier(self._inventor)

        self.reaching_parents: list[CandidateCall] = []  # these are fit, and run the edit
        self._nearby_parents: list[CandidateCall] = []
        self._unfinished: list[
            Expr
        ] = []  # these run the edit and raise, while their arguments are being built
        self._paths_taken: set[tuple[frozenset[int], tuple[str, ...]]] = set()
        # These give objects of the subject's that the edit has helped to build or change, each a different one.
        self._object_builders: dict[str, Expr] = {}

        self._made: list[list[CandidateCall]] = []
        self._unmade: Iterator[list[CandidateCall]]
        if borrowed:
            self._unmade = itertools.chain(self._borrowed_batches(borrowed), self._new_batches())
        else:
            self._unmade = itertools.chain(
                self._corpus_batches(), self._new_batches(), self._constant_batches()
            )

    def __iter__(self) -> Iterator[list[CandidateCall]]:
        yield from list(self._made)
        for batch in self._unmade:
            self._made.append(batch)
            yield batch

    def _corpus_batches(self) -> Iterator[list[CandidateCall]]:
        reaching = diverse_first(self._learn_from(self._seeds))[:MAX_CORPUS_CALLS]
        yield reaching[:FIRST_BATCH_SIZE]
        yield reaching[FIRST_BATCH_SIZE:]
        if self.focus.extent == "anywhere":
            others = [seed for seed in self._seeds if seed.is_fit and not self._reaches(seed)]
            yield diverse_first(others)[:MAX_CORPUS_CALLS]

    def _borrowed_batches(self, borrowed: Sequence[CandidateCall]) -> Iterator[list[CandidateCall]]:
        self._learn_from(borrowed)
        yield list(borrowed)

    def _new_batches(self) -> Iterator[list[CandidateCall]]:
        # An edit that acts at import can show in a call that runs none of its lines, through a changed constant.
        required_lines = self.focus.lines if self.focus.extent == "statement" else None
        tried = {untyped(seed.expr) for seed in self._seeds}
        strategies = (self._sweep, self._random_calls, self._calls_with_tokens, self._random_calls)
        line_count = 0
        for number in range(math.ceil(self.budget.calls / BATCH_SIZE)):
            chosen = _first_untried(strategies[number % len(strategies)](), tried)
            chosen = chosen or _first_untried(self._random_calls(), tried)
            tried.update(chosen)
            candidates = self.corpus.run(chosen, self._original, required_lines)
            reaching = self._learn_from(candidates)
            yield reaching if required_lines else [candidate for candidate in candidates if candidate.is_fit]
            line_count += sum(candidate.original.line_count for candidate in candidates)
            if line_count > self.budget.lines:
                return

    def _constant_batches(self) -> Iterator[list[CandidateCall]]:
        """Yield the last resort: reading the exported constants that the edit may change."""
        yield [
            candidate
            for candidate in self.corpus.candidates
            if candidate.reads_a_constant and last_name(candidate.expr.text) in self.focus.affected_variables
        ]

    def _sweep(self) -> Iterator[Expr]:
        """Vary a few parents in every place, and try every use of the objects that the edit helps build."""
        stock = self.corpus.stock
        parents = self._some_parents(PARENTS_SWEPT)
        objects = sample(self._object_builders.values(), PARENTS_SWEPT)
        receivers = sample(
            (parent.parts[0] for parent in parents if parent.form in MEMBER_FORMS), PARENTS_SWEPT
        )
        kinds = (
            [sweep.with_constants(parent, self._sweep_values, stock) for parent in parents],
            [inner_calls(call) for call in sample(self._unfinished, PARENTS_SWEPT)],
            [sweep.with_equal_numbers(parent) for parent in parents],
            [sweep.with_edge_cases(parent, stock) for parent in parents],
            [self._inventor.uses_of(value) for value in objects],
            [sweep.with_second_instance(value, self.focus.names, stock) for value in (*receivers, *objects)],
            [
                self._inventor.on_every_receiver(method)
                for method in self._functions
                if last_name(method.key) == self.focus.function
            ],
        )
        return _round_robin(map(_round_robin, kinds))

    def _some_parents(self, count: int) -> list[Expr]:
        by_function: dict[str, list[Expr]] = defaultdict(list)
        for parent in self.reaching_parents or self._nearby_parents:
            by_function[parent.expr.text].append(parent.expr)
        return list(itertools.islice(_round_robin(by_function.values()), count))

    def _calls_with_tokens(self) -> Iterator[Expr]:
        """Give calls that take text short strings of the source's tokens, which find a parser's odd corners."""
        stock, random = self.corpus.stock, self._random
        calls = self._some_parents(MANY_PARENTS) or [seed.expr for seed in self._seeds if seed.is_fit]
        places = [(call, *place) for call in calls[:MANY_PARENTS] for place in _places_of_text(call, stock)]
        pools = (*self.focus.tokens, stock.common_tokens)
        for _ in range(BATCH_SIZE * 3 // 2 if places else 0):
            call, position, node = self._inventor.early_one_of(places)
            if self._inventor.chance(0.5):
                text = texts.made_of_tokens(pools, random)
            else:
                text = texts.with_tokens_inside(literal_value(node), pools, random)
            yield replace_at(call, position, literal(text))

    def _random_calls(self) -> Iterator[Expr]:
        return filter(None, (self._random_call() for _ in range(BATCH_SIZE)))

    def _random_call(self) -> Expr | None:
        roll = self._random.random()
        if self.reaching_parents and roll < 0.75:
            return self._vary_one_of(self.reaching_parents)
        if self._nearby_parents and roll < 0.9:
            return self._vary_one_of(self._nearby_parents)
        if self._functions and (not self._seeds or self._inventor.chance(0.6)):
            return self._inventor.invent(self._random.choice(self._functions))
        return self._vary_one_of(self._seeds) if self._seeds else None

    def _vary_one_of(self, candidates: Sequence[CandidateCall]) -> Expr:
        parent = self._random.choice(candidates)
        return self._varier.vary(parent.expr, parent.objects_inside)

    def _learn_from(self, candidates: Iterable[CandidateCall]) -> list[CandidateCall]:
        """Keep the candidates that are worth varying as parents, and return those that are fit and run the edit."""
        reaching = []
        for candidate in filter(self._comes_near, candidates):
            result = candidate.original
            if candidate.is_fit and self._reaches(candidate):
                reaching.append(candidate)
                self._note_object(candidate)
                self._consider_as_parent(candidate, self.reaching_parents)
                continue
            if not self.reaching_parents:
                self.calls_nearby.append(candidate)
            if result.stopped == BAD_ARGUMENTS and self._reaches(candidate):
                self._unfinished.append(candidate.expr)
            if not result.stopped:
                self._consider_as_parent(candidate, self._nearby_parents)
        return reaching

    def _reaches(self, candidate: CandidateCall) -> bool:
        return not candidate.original.lines.isdisjoint(self.focus.lines)

    def _comes_near(self, candidate: CandidateCall) -> bool:
        if not candidate.original.lines:  # it may have ended its process, and then its lines are lost
            return last_name(candidate.expr.text) == self.focus.function
        return not candidate.original.lines.isdisjoint(self.focus.nearby_lines)

    def _note_object(self, candidate: CandidateCall) -> None:
        call = candidate.expr
        objects = [call, *candidate.objects_inside]
        if call.form in ("method", "setter"):
            objects.append(after_call(call.parts[0], call))
        for number, value in enumerate(objects):
            if (
                self.corpus.stock.is_subject_type(value.type_name)
                and len(self._object_builders) < MANY_PARENTS
            ):
                self._object_builders.setdefault(f"{number} {candidate.original.facts!r}", value)

    def _consider_as_parent(self, candidate: CandidateCall, parents: list[CandidateCall]) -> None:
        keywords = tuple(part.text for part in candidate.expr.parts if part.form == "keyword")
        path = candidate.original.lines, keywords
        if path in self._paths_taken and not (candidate.is_fit and len(parents) < FEW_PARENTS):
            return
        self._paths_taken.add(path)
        if len(parents) < MANY_PARENTS or self._nearby_path(candidate) not in map(self._nearby_path, parents):
            parents.append(candidate)

    def _nearby_path(self, candidate: CandidateCall) -> frozenset[int]:
        return candidate.original.lines & self.focus.nearby_lines


def _first_untried(calls: Iterable[Expr], tried: Collection[Expr]) -> list[Expr]:
    untried = (call for call in map(untyped, calls) if call not in tried)
    return list(dict.fromkeys(itertools.islice(untried, 2 * BATCH_SIZE)))


def _places_of_text(call: Expr, stock: ValueStock) -> list[tuple[Position, Expr]]:
    return [
        (position, node)
        for position, node in positions(call)
        if node.form == "literal" and node.type_name == STR and not stock.is_fixed_choice(call, position)
    ]


def diverse_first(candidates: Iterable[CandidateCall]) -> list[CandidateCall]:
    """Order the candidates with one for each path through the code, then a second for each, and so on."""
    by_path: dict[frozenset[int], list[CandidateCall]] = defaultdict(list)
    for candidate in candidates:
        by_path[candidate.original.lines].append(candidate)
    return list(_round_robin(by_path.values()))


def _round_robin(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    return (item for row in itertools.zip_longest(*groups) for item in row if item is not None)
