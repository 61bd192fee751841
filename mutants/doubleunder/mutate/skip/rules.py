"""Decides which rule, if any, skips a mutation."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter

from doubleunder.analysis.classes import Classes
from doubleunder.analysis.strings import Strings
from doubleunder.model.results import Rule
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.skip import declarations, generated, tables
from doubleunder.mutate.skip.logs import LoggingCalls
from doubleunder.mutate.skip.messages import MessageTexts
from doubleunder.mutate.skip.platforms import PlatformTests
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.source.text import Span

REWORDINGS = ("string.wrap", "string.lower", "string.upper", "format.conversion", "format.spec")
# In a message, these take away its text or a part of it, or change only how that part looks.
DROPS = (
    "argument.removal",
    "assignment",
    "assignment.augmented",
    "statement.deletion",
    "cleaning.removal",
    "copy.removal",
)


class SkipRules:
    """Applies the rules that are switched on to the mutations of one file."""

    def __init__(
        self,
        strings: Strings,
        classes: Classes,
        python: Interpreter,
        rules: tuple[Rule, ...],
        skip_calls: tuple[str, ...],
    ) -> None:
        """Find the code that each rule covers. `skip_calls` are globs for more calls to treat as logging."""
        outline, names = strings.outline, strings.names
        logging_calls = LoggingCalls(strings, classes, skip_calls)
        self._rules = rules
        self._platform = PlatformTests(strings, classes.imports, python)
        self._messages = MessageTexts(outline, names, classes, logging_calls)
        # The first rule that covers a mutation is the one reported, so those that cover more code come first.
        spans: dict[Rule, Iterator[Span]] = {
            "generated": generated.spans(outline, names),
            "typing": declarations.for_type_checkers(outline, names, classes.imports),
            "metadata": declarations.metadata(outline, names),
            "platform": self._platform.unreached(),
            "tables": tables.unsampled_entries(outline, names),
        }
        self._covered = {rule: _Regions(found) for rule, found in spans.items() if rule in rules}
        self._logging = _Regions(logging_calls.spans() if "logging" in rules else ())
        self._work_in_logging = _Regions(logging_calls.work() if "logging" in rules else ())
        self._conditions_in_logging = _Regions(logging_calls.conditions() if "logging" in rules else ())
        self._true_logging = (
            _Regions(LoggingCalls(strings, classes, ()).spans()) if skip_calls else self._logging
        )

    def rule_for(self, mutation: Mutation) -> Rule | None:
        for rule, regions in self._covered.items():
            if regions.contain(mutation.target):
                return rule
        if "platform" in self._rules and self._platform.changes_nothing(mutation.edit):
            return "platform"
        if self._logging.contain(mutation.target) and not self._does_more_than_log(mutation):
            return "logging"
        rule_by_use = None
        if mutation.operator in REWORDINGS:
            rule_by_use = self._messages.rule_for(mutation)
        elif mutation.operator in DROPS and not self._logging.contain(mutation.target):
            rule_by_use = self._messages.rule_for_dropping(mutation)
        return rule_by_use if rule_by_use in self._rules else None

    def runs_if_captured(self, mutation: Mutation) -> bool:
        """Say whether a mutation that `logging` skips is to run where a test captures the logs.

        The calls in `skip-calls` write to no log, and the wording of a log needn't be pinned any more than an error's.
        """
        is_listed = self._logging.contain(mutation.target) and not self._true_logging.contain(mutation.target)
        is_wording = "wording" in self._rules and mutation.operator in REWORDINGS
        return not is_listed and not (is_wording and self._messages.rule_for(mutation) == "logging")

    def _does_more_than_log(self, mutation: Mutation) -> bool:
        """Say whether a mutation of a logging call edits a condition in it, or may lose a side effect."""
        is_whole_argument = mutation.operator == "argument.removal"
        edits_condition = not is_whole_argument and self._conditions_in_logging.contain(mutation.target)
        return (
            edits_condition
            or mutation.operator == "if_expression"
            or self._work_in_logging.overlap(mutation.target)
        )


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
