"""What doubleunder's run.log says of a run. A figure is None if the log lacks its lines."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Log:
    text: str

    @property
    def engine(self):
        found = self._lines("engine: (fast and plain|fast|plain)")
        return found[-1][2] if found else None

    @property
    def first_verdict(self):
        """Seconds from the start, generation aside."""
        verdict, began, ended = map(self._time, ("first verdict", "generating", "generated "))
        generation = 0 if None in (began, ended) else ended - began
        return verdict and verdict - generation

    @property
    def preparation(self):
        """Processor seconds until the baselines were taken."""
        return next((float(line[2]) for line in self._lines(r"ready, after ([\d.]+) s")), 0)

    @property
    def estimate(self):
        """The time left as estimated after a tenth of the trials' time, over what it really was."""
        ready, finished = self._time("ready"), self._time("finished")
        for line in self._lines(r"progress \d+/\d+, ([\d.]+) s left"):
            now, left = map(float, line.groups())
            if finished and ready + (finished - ready) / 10 <= now < finished:
                return left / (finished - now)
        return None

    @property
    def ready(self):
        """Seconds by the clock until the first mutant could start."""
        return self._time("ready")

    @property
    def waste(self):
        """The share of the trials' time that went on unmutated runs, and on trials after a mutant's first failure."""
        failed, wasted, total = set(), 0, 0
        for line in self._lines(r"(\S+): (\S+) from step (\d+): (\w+) at .* in ([\d.]+) s$"):
            _, suite, mutant, step, kind, seconds = line.groups()
            total += float(seconds)
            if mutant == "unmutated" or (suite, mutant, step) in failed:
                wasted += float(seconds)
            if kind != "passed":
                failed.add((suite, mutant, step))
        return wasted / total if total else None

    def _time(self, message):
        return next((float(line[1]) for line in self._lines(message)), None)

    def _lines(self, message):
        return list(re.finditer(rf"^ *([\d.]+) +{message}", self.text, re.MULTILINE))


def read(project):
    file = project.root / ".doubleunder/run.log"
    return Log(file.read_text("utf-8", "replace") if file.exists() else "")
