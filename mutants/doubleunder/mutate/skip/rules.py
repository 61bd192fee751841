"""Which rule, if any, skips a mutation."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from doubleunder.analysis.classes import Classes
from doubleunder.analysis.names import Names
from doubleunder.analysis.syntax import Outline, Span
from doubleunder.model.results import Rule
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.skip import declarations
from doubleunder.mutate.skip.logs import Logs
from doubleunder.mutate.skip.messages import Messages
from doubleunder.mutate.skip.platforms import Platform

REWORDINGS = ("string.wrap", "string.lower", "string.upper")


class Regions:
    """Parts of a source, each of which is a node's or a run of statements. So any two are nested or apart."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans: list[Span] = []
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if not self._spans or end > self._spans[-1][1]:
                self._spans.append((start, end))

    def hold(self, span: Span) -> bool:
        start, end = span
        last = bisect_right(self._spans, start, key=lambda each: each[0]) - 1
        return last >= 0 and end <= self._spans[last][1]

    def meet(self, span: Span) -> bool:
        """An insertion at a region's edge meets it."""
        start, end = span
        if start == end:
            return self.hold(span)
        first = bisect_right(self._spans, start, key=lambda each: each[1])
        return first < len(self._spans) and self._spans[first][0] < end


class Skipping:
    def __init__(
        self,
        outline: Outline,
        names: Names,
        classes: Classes,
        rules: tuple[Rule, ...],
        calls: tuple[str, ...],
    ) -> None:
        """`calls` are globs for more calls to treat as logging."""
        logs = Logs(outline, names, classes, calls)
        spans: dict[Rule, Iterator[Span]] = {  # a rule that takes in more code comes first
            "generated": declarations.generated(outline, names),
            "typing": declarations.for_type_checkers(outline, names),
            "metadata": map(outline.span, declarations.metadata(names)),
            "platform": Platform(outline, names, classes.imports).spans(),
            "logging": logs.spans(),
        }
        self._regions = {rule: Regions(found) for rule, found in spans.items() if rule in rules}
        self._work = Regions(logs.work() if "logging" in rules else ())
        self._rules, self._messages = rules, Messages(outline, names, classes, logs)

    def rule(self, mutation: Mutation) -> Rule | None:
        for rule, regions in self._regions.items():
            if regions.hold(mutation.target) and not (rule == "logging" and self._work.meet(mutation.target)):
                return rule
        by_use = self._messages.rule(mutation) if mutation.operator in REWORDINGS else None
        return by_use if by_use in self._rules else None
