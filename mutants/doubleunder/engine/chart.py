"""The survey of a suite, arranged for planning.

A set of steps is an integer: startup is bit 0, and test n is bit n + 1.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from doubleunder.mutant import Site
from doubleunder.probe.protocol import SHUTDOWN, STARTUP, Step

SMALL_SECONDS = 0.05
SLOW_SECONDS = 0.15
SLOW_TIMES_MEDIAN = 20


def members(steps: int) -> Iterator[int]:
    while steps:
        lowest = steps & -steps
        yield lowest.bit_length() - 1
        steps ^= lowest


@dataclass(frozen=True)
class Chart:
    names: tuple[str, ...]  # startup, each test, then shutdown
    seconds: tuple[float, ...]
    lines: dict[tuple[str, int, bool], int]  # by file, line and whether only lambdas count
    inspectors: dict[str, int]
    opened: dict[
        str, tuple[int, bool]
    ]  # in order: the step that first opens a file, and whether it can fork then
    forkable: int
    glanceable: int  # ordinary tests that are steady and leave no state, so can be run twice
    small: int  # glanceable tests that are mostly pytest's own work
    opaque: int  # they ran code out of the tracer's sight
    elsewhere: dict[int, dict[str, frozenset[int]]]  # for some of those, the only lines that it can have been
    slow: int  # tests that leave no state, and take far longer than most
    loud: int
    blocks: tuple[int, ...]  # runs of steps that are quiet together, but may not be one by one
    volatile: frozenset[str]  # test functions
    sketchable: frozenset[str]  # test functions

    @property
    def functions(self) -> list[str]:
        return [function_of(name) for name in self.names[1:-1]]

    @property
    def tests(self) -> int:
        return (1 << len(self.names) - 1) - 2

    def seen_by(self, site: Site) -> int:
        steps = self.inspectors.get(site.file, 0)
        for line in site.lines:
            steps |= self.lines.get((site.file, line, site.in_lambda), 0)
        return steps

    def may_reach(self, site: Site) -> int:
        """The opaque steps that aren't known to keep away from it."""
        away = (
            step
            for step, lines in self.elsewhere.items()
            if lines.get(site.file, frozenset()).isdisjoint(site.lines)
        )
        return self.opaque & ~sum(away)

    def is_volatile(self, step: str) -> bool:
        return function_of(step) in self.volatile


def function_of(test: str) -> str:
    return test.partition("[")[0]


def draw(steps: Sequence[Step]) -> Chart:
    lines: dict[tuple[str, int, bool], int] = defaultdict(int)
    inspectors: dict[str, int] = defaultdict(int)
    loud, block, blocks = 0, 0, []
    for number, step in enumerate(steps):
        bit = 1 << number
        for in_lambda, by_file in ((False, step["lines"]), (True, step["entries"])):
            for file, numbers in by_file.items():
                for line in numbers:
                    lines[file, line, in_lambda] |= bit
        for file in step["inspected"]:
            inspectors[file] |= bit
        block |= bit
        if step["loud"]:
            loud |= block
        elif step["loud"] is not None and block != bit:
            blocks.append(block)
        if step["loud"] is not None:
            block = 0

    stateful = loud | sum(blocks)
    steady = (number for number, step in enumerate(steps) if step["glanceable"] and not step["volatile"])
    glanceable = sum(1 << number for number in steady) & ~stateful
    seconds = tuple(step["seconds"] for step in steps)
    usual = max(SLOW_SECONDS, SLOW_TIMES_MEDIAN * median(seconds))
    names = (STARTUP, *(step["name"] for step in steps[1:-1]), SHUTDOWN)
    return Chart(
        names=names,
        seconds=seconds,
        lines=dict(lines),
        inspectors=dict(inspectors),
        opened={file: (number, safe) for number, step in enumerate(steps) for file, safe in step["opened"]},
        forkable=sum(1 << number for number, step in enumerate(steps[:-1]) if step["forkable"]),
        opaque=sum(1 << number for number, step in enumerate(steps) if step["opaque"]),
        elsewhere={
            1 << number: {file: frozenset(lines) for file, lines in step["elsewhere"].items()}
            for number, step in enumerate(steps)
            if step["opaque"] and step["elsewhere"] is not None
        },
        glanceable=glanceable,
        small=sum(1 << number for number, each in enumerate(seconds) if each < SMALL_SECONDS) & glanceable,
        slow=sum(1 << number for number, each in enumerate(seconds) if each > usual) & ~stateful,
        loud=loud,
        blocks=tuple(blocks),
        sketchable=frozenset(function_of(step["name"]) for step in steps if step["sketchable"]),
        volatile=frozenset(
            function_of(name) for name, step in zip(names, steps, strict=True) if step["volatile"]
        ),
    )
