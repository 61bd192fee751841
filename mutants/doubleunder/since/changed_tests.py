"""Works out which tests each changed file may affect, going by its text alone. Nothing runs here.

The *tests' side* is every file that has no mutants of its own: tests, helpers, data and settings, wherever they lie.
"""

import ast
import configparser
import doctest
import posixpath
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from doubleunder.project import layout, pytest_settings
from doubleunder.project.config import Config
from doubleunder.project.documents import value_at
from doubleunder.records import catalog, equivalents_file, known
from doubleunder.since.git_diff import GitDiff
from doubleunder.since.names_in_use import NamesInUse, names_in_use
from doubleunder.since.python_edits import EVERY_USER, Impact, impact_of_edit, impact_of_new_test_file
from doubleunder.since.statements import has_same_statements
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function, dump

# The parts of a settings file that decide which tests run, or which mutants there are.
TOML_TABLES = (("pytest",), ("tool", "pytest"), ("tool", "doubleunder"), ("tool", "mutmut"))
INI_SECTIONS = ("pytest", "tool:pytest", "mutmut")


class ChangedTests:
    """Judges the changes on the tests' side. `project_files` are all the files that a copy of the project has now."""

    def __init__(self, diff: GitDiff, config: Config, project_files: Iterable[str]) -> None:
        self._diff, self._config, self._project_files = diff, config, tuple(project_files)

    @cached_property
    def files(self) -> list[str]:
        """Return the files that may have changed what some test checks."""
        return [file for file in self._diff.files if self._may_matter(file)]

    def cause_to_run_everything(self) -> str | None:
        """Return a changed file that counts for every test, since no run could show which tests use it."""
        diff = self._diff
        for file in self.files:
            if diff.is_link(file):
                return file
            if _is_settings_file(file) and settings_in(file, diff.at_ref(file)) != settings_in(
                file, diff.now(file)
            ):
                return file
        return None

    def is_new(self, file: str) -> bool:
        return self._diff.mode_at_ref(file) is None

    def impact(self, file: str) -> Impact:
        """Return which tests the change to a file may affect. The file must be one of `files`."""
        old, new = self._diff.at_ref(file), self._diff.now(file)
        if _is_settings_file(file):  # pytest always opens it, so being opened doesn't make it a test's data
            is_named = any(text.endswith(posixpath.basename(file)) for text in self._names.looked_up)
            return EVERY_USER if is_named else Impact()
        if new is None or old == new or not file.endswith(".py") or self._has_mutants(file):
            return EVERY_USER
        if old is None:
            path = PurePosixPath(file)
            module = path.parent.name if path.name == "__init__.py" else path.stem
            may_replace_a_module = module in self._names.modules
            return EVERY_USER if may_replace_a_module or self.acts_when_loaded(file) else Impact()
        impact = impact_of_edit(old, new, self._names)
        if self._is_test_file(file):
            return impact
        # Anywhere else a function is a helper, whatever its name. And a file in which no statement has changed
        # may be a sample that a test reads as text.
        is_addition = not (impact.edited or impact.every_user) and not has_same_statements(old, new)
        is_reformatted_conftest = posixpath.basename(file) == "conftest.py" and has_same_statements(old, new)
        return Impact() if is_addition or is_reformatted_conftest else EVERY_USER

    def acts_when_loaded(self, file: str) -> bool:
        """Say whether merely loading a file, which the ref's tests didn't load, may change what they do."""
        if not file.endswith(".py") or self._has_mutants(file):
            return False
        text = self._diff.now(file) or b""
        if self._is_test_file(file):
            return impact_of_new_test_file(text, self._names).every_user
        return impact_of_edit(b"", text, self._names).every_user

    def _may_matter(self, file: str) -> bool:
        diff = self._diff
        if file in (equivalents_file.FILE, known.FILE) or layout.is_within(file, catalog.FOLDER):
            return False
        if diff.is_link(file):
            return True
        if self._has_mutants(file) and self._has_mutants(diff.new_name(file)):
            return has_lost_a_check(diff.at_ref(file) or b"", diff.now(diff.new_name(file)) or b"")
        return diff.at_ref(file) != diff.now(file) or diff.has_changed_mode(file)

    def _has_mutants(self, file: str) -> bool:
        return any(subject.generates_from(file) for subject in self._config.subjects)

    def _is_test_file(self, file: str) -> bool:
        """Say whether pytest collects tests from the file.

        Only its base name is matched, so that a helper in a folder of tests doesn't count.
        """
        name = posixpath.basename(file)
        return name != "conftest.py" and self._config.is_test(name)

    @cached_property
    def _names(self) -> NamesInUse:
        files = {*self._project_files, *self.files}
        support = [file for file in files if file.endswith(".py") and not self._has_mutants(file)]
        return names_in_use(
            filter(None, map(self._diff.at_ref, support)), filter(None, map(self._diff.now, support))
        )


def has_lost_a_check(old_text: bytes, new_text: bytes) -> bool:
    """Say whether a source file has lost or changed a doctest, an `assert` or a test function.

    Those make it part of the tests' side too.
    """
    return bool(_checks_in(old_text) - _checks_in(new_text))


def settings_in(file: str, text: bytes | None) -> object:
    """Return what one version of a settings file says to pytest and to doubleunder."""
    if text is None:
        return None
    words = text.decode("utf-8-sig", "replace")
    try:
        if file.endswith(".toml"):
            document = tomllib.loads(words)
            return [value_at(document, *table) for table in TOML_TABLES]
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_file(words.splitlines())
        return {section: dict(parser[section]) for section in INI_SECTIONS if section in parser}
    except (ValueError, configparser.Error):
        return words


def _is_settings_file(file: str) -> bool:
    """Say whether it is one of pytest's settings files, at the project's root or in a folder above it."""
    return file.replace("../", "") in pytest_settings.FILES


def _checks_in(text: bytes) -> Counter[str]:
    try:
        tree = ast.parse(text, FILENAME)
    except UNCOMPILABLE:
        return Counter()
    checks = Counter[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) or (isinstance(node, Function) and node.name.startswith("test_")):
            checks[dump(node)] += 1
        elif isinstance(node, ast.Module | ast.ClassDef | Function):
            checks.update(_doctests_in(ast.get_docstring(node), getattr(node, "name", "")))
        elif isinstance(node, ast.Dict):  # as `__test__` is
            for value in node.values:
                checks.update(_doctests_in(value.value if isinstance(value, ast.Constant) else None, ""))
    return checks


def _doctests_in(text: object, owner: str) -> list[str]:
    """Describe each example by its owner, its place and its code, so that only one added at the end is no change."""
    if not isinstance(text, str):
        return []
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return [text]
    return [repr((owner, place, example.source, example.want)) for place, example in enumerate(examples)]
