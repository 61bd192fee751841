"""Decides which rule, if any, skips a mutation."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter

from doubleunder.analysis.classes import Classes
from doubleunder.analysis.names import Names
from doubleunder.model.results import Rule
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.skip import declarations
from doubleunder.mutate.skip.logs import LoggingCalls
from doubleunder.mutate.skip.messages import MessageTexts
from doubleunder.mutate.skip.platforms import PlatformTests
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Span

REWORDINGS = ("string.wrap", "string.lower", "string.upper", "format.conversion", "format.spec")


class SkipRules:
    """Applies the rules that are switched on to the mutations of one file."""

    def __init__(
        self,
        outline: Outline,
        names: Names,
        classes: Classes,
        python: Interpreter,
        rules: tuple[Rule, ...],
        skip_calls: tuple[str, ...],
    ) -> None:
        """Find the code that each rule covers. `skip_calls` are globs for more calls to treat as logging."""
        logging_calls = LoggingCalls(outline, names, classes, skip_calls)
        # The first rule that covers a mutation is the one reported, so those that cover more code come first.
        spans: dict[Rule, Iterator[Span]] = {
            "generated": declarations.generated(outline, names),
            "typing": declarations.for_type_checkers(outline, names),
            "metadata": declarations.metadata(outline, names),
            "platform": PlatformTests(outline, names, classes.imports, python).spans(),
            "logging": logging_calls.spans(),
        }
        self._rules = rules
        self._covered = {rule: _Regions(found) for rule, found in spans.items() if rule in rules}
        self._work_in_logging = _Regions(logging_calls.work() if "logging" in rules else ())
        self._messages = MessageTexts(outline, names, classes, logging_calls)

    def rule_for(self, mutation: Mutation) -> Rule | None:
        for rule, regions in self._covered.items():
            if not regions.contain(mutation.target):
                continue
            if rule != "logging" or not self._work_in_logging.overlap(mutation.target):
                return rule
        if mutation.operator not in REWORDINGS:
            return None
        rule_by_use = self._messages.rule_for(mutation)
        return rule_by_use if rule_by_use in self._rules else None


class _Regions:
    """Holds spans of nodes and blocks for quick searching. Any two such spans are either nested or apart."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._outermost: list[Span] = []
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if not self._outermost or end > self._outermost[-1][1]:
                self._outermost.append((start, end))

    def contain(self, span: Span) -> bool:
        start, end = span
        last_begun = bisect_right(self._outermost, start, key=itemgetter(0)) - 1
        return last_begun >= 0 and end <= self._outermost[last_begun][1]

    def overlap(self, span: Span) -> bool:
        """Say whether the span overlaps a region. An insertion at a region's edge counts."""
        start, end = span
        if start == end:
            return self.contain(span)
        first_open = bisect_right(self._outermost, start, key=itemgetter(1))
        return first_open < len(self._outermost) and self._outermost[first_open][0] < end
