"""What is to be measured: which projects, and how much of each."""

from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.speed import projects, tools

# One mutant in so many is run, which keeps the benchmark under half an hour on two cores. A thinner sample
# shares each control among fewer mutants, so it reads slower. Primes keep clear of patterns in the code.
EVERY = {
    "isodate": {"default": 5, "mutmut": 1},
    "cachetools": {"default": 11, "mutmut": 2},
    "semver": {"default": 17},
    "itsdangerous": {"default": 5},
    # A rerun is little more than fixed costs, so it can show its gain only against a thick sample.
    "marshmallow": {"default": 29, "independent": 5, "mutmut": 5},
    "humanize": {"default": 53},
    "django-model-utils": {"default": 19},
    "click": {"default": 199},
    "attrs": {"default": 199},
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
        return self.every or EVERY[project.name].get(run) or EVERY[project.name]["default"]

    def cold(self, project, mode):
        return tools.cold(project, mode, self.one_in(project, mode))
