"""Makes digests of all that a suite's stored results can depend on.

What every result of the suite depends on goes into one `key`. What only some depend on has a fingerprint of its own,
which is a name and a digest:

| Name                  | Changes with                                                           |
| file F                | any byte of that file                                                  |
| file names            | any file or folder that is added to the project, or removed            |
| variables             | any environment variable                                               |
| test T, function F, … | one part of a Python file, if tests are independent: see `outlines.py` |
"""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from uuid import uuid4

from doubleunder.cache.environment import environment_digest
from doubleunder.cache.outlines import Outlines
from doubleunder.engine import Baseline, Finding, StepSet, Workspace
from doubleunder.model.ids import digest

# These differ from shell to shell, or are set anew for each copy.
TRANSIENT_VARIABLES = frozenset(
    {"_", "PWD", "OLDPWD", "SHLVL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "PYTEST_CURRENT_TEST"}
)
# Python, pytest or a C library may read these without our seeing it, so they are always part of the key.
UNHEARD_VARIABLES = re.compile(
    r"TZ|TZDIR|LANG|LANGUAGE|COLUMNS|CI|(LC|LD|SSL|OPENSSL|SQLITE|PYTEST|HYPOTHESIS)_\w+|PYTHON\w+"
)
TIME_ZONE = "/etc/localtime"
FILE_NAMES, VARIABLES = "file names", "variables"


class Fingerprints:
    """Holds one suite's `key` and the `digests` of its fingerprints, and says which ones each result depends on."""

    def __init__(
        self, workspace: Workspace, hashes: Mapping[str, str], baseline: Baseline, engine: str
    ) -> None:
        """Work out the key and the fingerprints. `hashes` has a digest of each file of the project."""
        self.workspace, self.hashes, self.baseline = workspace, hashes, baseline
        self.map = baseline.coverage_map
        self.read = self._files_among(baseline.opened)
        self.variables = sorted(
            item for item in workspace.variables.items() if item[0] not in TRANSIENT_VARIABLES
        )
        # Whether a result can depend on single functions and tests, in place of whole files.
        self.is_fine_grained = baseline.target.independent and engine == "fast" and not self.map.opaque
        self.outlines = (
            Outlines(workspace.pristine.root, hashes, baseline, self.read) if self.is_fine_grained else None
        )
        project = workspace.pristine
        self.digests = {
            **{f"file {file}": own for file, own in hashes.items()},
            FILE_NAMES: digest(ascii((sorted(hashes), project.folders))),
            VARIABLES: digest(ascii(self.variables)),
            **(self.outlines.digests if self.outlines else {}),
        }
        self.key = digest(
            environment_digest(workspace.config.python),
            baseline.target.suite.arguments,
            workspace.config.timeout,
            ascii((project.links, self._files_of_key(), self._paths_of_key(), self._variables_of_key())),
            ascii(self._tests_of_key()),
            baseline.inputs.is_complete or uuid4(),  # a new key each time, so that nothing is reused
        )

    def of_finding(self, finding: Finding) -> frozenset[str]:
        """Return what a trial's result depends on, beyond the key, and beyond any tests that passed in it."""
        outcome, lookups = finding.outcome, finding.outcome.lookups
        files = (self._files_among(outcome.opened) - self.read) | (lookups.paths & self.hashes.keys())
        names = {f"file {file}" for file in files}
        if lookups.listed or lookups.paths - self.hashes.keys():
            names.add(FILE_NAMES)
        if lookups.variables or lookups.lists_variables:
            names.add(VARIABLES)
        return frozenset(names | (self.outlines.of_finding(finding) if self.outlines else set()))

    def of_tests(self, steps: StepSet) -> frozenset[str]:
        """Return the fingerprints of these steps' tests, if tests have any."""
        return self.outlines.of_tests(steps) if self.outlines else frozenset()

    def steps_of(self, tests: Collection[str]) -> StepSet:
        """Return the steps of the tests that have these fingerprints."""
        names = self.outlines.test_names if self.outlines else {}
        return StepSet.of(*(step for step, name in names.items() if name in tests))

    def _files_of_key(self) -> object:
        """Return which project files the suite opened, with the digests of those that count as a whole."""
        opened, whole = self.read, self.read
        if self.outlines:
            opened = self.read - self.outlines.test_files
            whole = (opened - self.outlines.parsed.keys()) | self.map.reads.keys()
        # A mutant may make a C extension look for any file without our seeing it, so all data files' names count.
        may_be_sought = self.hashes if self.baseline.inputs.has_extensions else ()
        data_files = sorted(file for file in may_be_sought if not file.endswith(".py"))
        return sorted(opened), sorted((file, self.hashes[file]) for file in whole), data_files

    def _paths_of_key(self) -> object:
        """Return the state of each other path that the suite looked for and found.

        One that it didn't find needs no entry: if it appears, the next baseline will find it, and add one.
        """
        paths = sorted({*self.baseline.inputs.paths, TIME_ZONE} - self.read)
        states = ((path, self._state(path)) for path in paths)
        return [(path, state) for path, state in states if state is not None]

    def _variables_of_key(self) -> object:
        inputs = self.baseline.inputs
        if inputs.lists_variables or inputs.has_extensions:
            return self.variables
        return [
            item
            for item in self.variables
            if item[0] in inputs.variables or UNHEARD_VARIABLES.fullmatch(item[0])
        ]

    def _tests_of_key(self) -> object:
        """Return which tests ran, unless each has a fingerprint of its own that says so."""
        if self.is_fine_grained:
            return None
        ran = (
            (self.map.name(step), self.baseline.tests.get(self.map.steps[step].name))
            for step in self.map.tests
        )
        return sorted(ran, key=repr), sorted(self.baseline.fails_any_edit)

    def _files_among(self, opened: frozenset[str] | None) -> frozenset[str]:
        return frozenset(self.hashes if opened is None else opened & self.hashes.keys())

    def _state(self, path: str) -> object:
        """Return what can be learnt of a path without reading it, or None if it isn't there."""
        place = self.workspace.pristine.root / path
        with suppress(OSError, ValueError):
            status = place.stat()
            if place.is_dir():
                is_listed = path in self.baseline.inputs.listed
                return sorted(set(os.listdir(place)) - {"__pycache__"}) if is_listed else "a folder"
            if os.path.isabs(path):
                return status.st_mtime_ns, status.st_size, status.st_mode
            return status.st_size, status.st_mode  # a checkout's dates say nothing
        return None
