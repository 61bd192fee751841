"""Digests of what a result can depend on: whole files, or with independent tests, single functions and tests."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from uuid import uuid4

from doubleunder.cache.environment import environment_digest
from doubleunder.engine import Baseline, Finding, StepSet, Workspace
from doubleunder.model.ids import digest
from doubleunder.project.layout import is_around
from doubleunder_worker.source.syntax import UNCOMPILABLE, Function, statements_in

# They differ from shell to shell, or are set anew for each copy.
PASSING = frozenset(
    {"_", "PWD", "OLDPWD", "SHLVL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "PYTEST_CURRENT_TEST"}
)
# Python and the C library read these where nothing can see it.
UNSEEN = re.compile(r"TZ|TZDIR|LANG|LANGUAGE|LC_\w+|PYTHON\w+|LD_\w+|\w+_NUM_THREADS")
WORD = re.compile(rb"\w+")


class Fingerprints:
    """For one suite. All its results rest on `key`, and each on some of `digests`."""

    def __init__(
        self, workspace: Workspace, hashes: Mapping[str, str], baseline: Baseline, engine: str
    ) -> None:
        self.root, self.hashes, self.baseline = workspace.pristine.root, hashes, baseline
        self.map = baseline.coverage_map
        self.is_fine = baseline.target.independent and engine == "fast" and not self.map.opaque
        self.read = self._known(baseline.opened)
        self.test_files = {name.partition("::")[0] for name in baseline.tests} if self.is_fine else set()
        self.digests = {f"file {file}": own for file, own in hashes.items()}
        whole = self.read
        if self.is_fine:
            self.digests |= self._fine_digests()
            whole = self.read - self._parts.keys() - self.test_files | self.map.reads.keys()
        words = {
            word.decode().upper()
            for file in self.read
            if file.endswith(".py")
            for word in _words(self.root / file)
        }
        variables = [
            (name, value)
            for name, value in sorted(workspace.variables.items())
            if name not in PASSING
            and (name in baseline.variables or name.upper() in words or UNSEEN.fullmatch(name))
        ]
        self.key = digest(
            environment_digest(workspace.config.python),
            baseline.target.suite.arguments,
            workspace.config.timeout,
            ascii((variables, workspace.pristine.links, sorted(self.read - self.test_files))),
            baseline.inputs.is_complete or uuid4(),
            ascii(sorted((file, hashes[file]) for file in whole)),
            ascii([(path, self._state(path)) for path in sorted({*baseline.inputs.paths, "/etc/localtime"})]),
            ascii(
                self.is_fine or (sorted(map(self._outcome, self.map.tests)), sorted(baseline.fails_any_edit))
            ),
        )

    def of_tests(self, steps: StepSet) -> frozenset[str]:
        return (
            frozenset(map(self._test_names.__getitem__, steps & self.map.tests))
            if self.is_fine
            else frozenset()
        )

    def steps_of(self, tests: Collection[str]) -> StepSet:
        return StepSet.of(*(step for step, name in self._test_names.items() if name in tests))

    def of_finding(self, finding: Finding) -> frozenset[str]:
        """Beyond the key, and beyond any tests that passed."""
        outcome = finding.outcome
        also_read = {f"file {file}" for file in self._known(outcome.opened) - self.read}
        if not self.is_fine:
            return frozenset(also_read)
        if outcome.kind != "passed" and outcome.step not in self.baseline.tests and not outcome.collector:
            return frozenset(f"file {file}" for file in self.read) | also_read
        calls = [call for call in self._functions if outcome.calls is None or call in outcome.calls]
        ran = {f"function {call}" for call in calls}
        helpers = {f"outline {call.rpartition(':')[0]}" for call in calls}
        if outcome.collector:
            ran.add(f"headings {outcome.collector}" if outcome.collector in self._parts else "all tests")
        elif outcome.kind != "passed":
            ran |= self.of_tests(self.map.with_all_cases(StepSet.of(self.map.position(outcome.step))))
        return frozenset(ran | helpers | also_read | self._shared_outlines)

    def _fine_digests(self) -> dict[str, str]:
        found = {"all tests": digest(*(self.hashes.get(file) for file in sorted(self.test_files)))}
        tests = {self.map.steps[step]["definition"] for step in self.map.tests}
        bodies: dict[str, str] = {}
        for file, (tree, functions) in self._parts.items():
            own = {
                name
                for name in functions
                if f"{file}:{name}" in tests and name.rpartition(".")[2] not in self._named
            }
            for name, nodes in functions.items():
                code = digest(*map(ast.dump, nodes))
                bodies[f"{file}:{name}"] = code
                if name not in own:
                    found[f"function {file}:{name}"] = code
            found[f"headings {file}"] = digest(*_outline(tree, "", ()))
            found[f"outline {file}"] = digest(*_outline(tree, "", own))
        for step, name in self._test_names.items():
            definition, file = self.map.steps[step]["definition"], self.map.name(step).partition("::")[0]
            files = (file, definition.rpartition(":")[0])
            parts = (
                (bodies[definition], *(found.get(f"outline {each}") for each in files))
                if definition in bodies
                else self.hashes.get(file)
            )
            found[name] = digest(found.get(name), parts, self._outcome(step))
        return found

    @cached_property
    def _parts(self) -> dict[str, tuple[ast.Module, dict[str, list[ast.stmt]]]]:
        """Each Python file that the suite opened, with its outermost functions by their qualified names."""
        parts = {}
        for file in self.read:
            with suppress(*UNCOMPILABLE):
                if file.endswith(".py") and not is_around(file):
                    tree, functions = (
                        ast.parse((self.root / file).read_bytes(), "<mutant>"),
                        defaultdict(list),
                    )
                    for name, node in _functions(tree, ""):
                        functions[name].append(node)
                    parts[file] = tree, dict(functions)
        return parts

    @cached_property
    def _functions(self) -> list[str]:
        """All that a test may call, as `file:name`."""
        return [name.removeprefix("function ") for name in self.digests if name.startswith("function ")]

    @cached_property
    def _named(self) -> set[str]:
        """A test or test file that other code names may be used by other tests, so they all depend on it."""
        nodes = (node for tree, _ in self._parts.values() for node in ast.walk(tree))
        kinds = ast.Name | ast.Attribute | ast.alias | ast.ImportFrom
        names = (
            vars(node).get(field)
            for node in nodes
            if isinstance(node, kinds)
            for field in ("id", "attr", "name", "module")
        )
        return {part for name in names if name for part in name.split(".")}

    @cached_property
    def _shared_outlines(self) -> set[str]:
        own = {
            file
            for file in self.test_files
            if Path(file).stem not in self._named and file not in self.baseline.target.files
        }
        return {f"outline {file}" for file in self._parts.keys() - own}

    @cached_property
    def _test_names(self) -> dict[int, str]:
        return {step: f"test {self.map.name(step)}" for step in self.map.tests}

    def _outcome(self, step: int) -> tuple[str, bool | None, bool]:
        name = self.map.steps[step]["name"]
        return self.map.name(step), self.baseline.tests.get(name, True), name in self.baseline.fails_any_edit

    def _known(self, opened: frozenset[str] | None) -> frozenset[str]:
        return frozenset(self.hashes if opened is None else opened & self.hashes.keys())

    def _state(self, path: str) -> object:
        """What can be learnt of a path without opening it. A copy's dates say nothing."""
        place = self.root / path
        with suppress(OSError, ValueError):
            status = place.stat()
            if place.is_dir():
                return os.path.isabs(path) or sorted(os.listdir(place))
            return (
                (status.st_mtime_ns, status.st_size)
                if os.path.isabs(path)
                else path.endswith(".py") or status.st_size
            )
        return None


def _functions(node: ast.AST, prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    for statement in statements_in(node):
        if isinstance(statement, Function):
            yield prefix + statement.name, statement
        else:
            yield from _functions(
                statement, f"{prefix}{statement.name}." if isinstance(statement, ast.ClassDef) else prefix
            )


def _outline(node: ast.AST, prefix: str, without: Collection[str]) -> Iterator[str]:
    """All but the bodies of functions. A docstring stays, as it can be read without a call."""
    if isinstance(node, Function):
        if prefix + node.name not in without:
            parts = (node.args, *node.decorator_list, *filter(None, [node.returns]))
            yield from (
                type(node).__name__,
                node.name,
                str(ast.get_docstring(node, False)),
                *map(ast.dump, parts),
            )
    elif any(statements_in(node)):
        inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
        for field, value in ast.iter_fields(node):
            yield f"{type(node).__name__}.{field}"
            for each in value if isinstance(value, list) else [value]:
                yield from _outline(each, inner, without) if isinstance(each, ast.AST) else [ascii(each)]
        yield "end"
    else:
        yield ast.dump(node)


@cache
def _words(path: Path) -> set[bytes]:
    return set(WORD.findall(path.read_bytes()))
