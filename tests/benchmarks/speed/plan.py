"""What is to be measured: which projects, and how much of each."""

from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.speed import projects, tools

# One mutant in so many is run, which keeps the benchmark within half an hour on two cores. A run's fixed
# costs are charged to its sample, so a thinner one reads slower. Primes keep clear of patterns in the code.
EVERY = {
    "isodate": {"default": 1, "independent": 1, "mutmut": 1},
    "cachetools": {"default": 1, "independent": 1, "mutmut": 1},  # compared by the clock
    "semver": {"default": 7, "independent": 5},
    "itsdangerous": {"default": 3, "independent": 2},
    # A rerun is little more than fixed costs, so it can show its gain only against a whole run.
    "marshmallow": {"default": 11, "independent": 1, "mutmut": 3},
    "humanize": {"default": 19, "independent": 13},
    "django-model-utils": {"default": 7, "independent": 5},
    "click": {"default": 89, "independent": 53},
    "attrs": {"default": 59, "independent": 37},
}


@dataclass(frozen=True)
class Plan:
    work: Path
    names: tuple
    every: int | None  # overrides EVERY
    catches: int  # how many to audit

    def projects(self, among=EVERY):
        return projects.releases([name for name in self.names if name in among], self.work)

    def one_in(self, project, run):
        return self.every or EVERY[project.name][run]

    def cold(self, project, mode):
        return tools.cold(project, mode, self.one_in(project, mode))
