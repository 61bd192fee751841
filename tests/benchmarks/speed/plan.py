"""What is to be measured: which projects, and how much of each."""

from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.speed import projects, tools

# One mutant in so many is run, which keeps the benchmark under half an hour on two cores. A thinner sample
# shares each control among fewer mutants, so it reads slower. Primes keep clear of patterns in the code.
EVERY = {
    "isodate": {"default": 3, "independent": 3, "mutmut": 3},
    "cachetools": {"default": 1, "independent": 11, "mutmut": 1},  # compared by the clock
    "semver": {"default": 11, "independent": 11},
    "itsdangerous": {"default": 5, "independent": 5},
    # A rerun is little more than fixed costs, so it can show its gain only against a thick sample.
    "marshmallow": {"default": 23, "independent": 5, "mutmut": 13},
    "humanize": {"default": 53, "independent": 53},
    "django-model-utils": {"default": 19, "independent": 19},
    "click": {"default": 199, "independent": 199},
    "attrs": {"default": 149, "independent": 149},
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
