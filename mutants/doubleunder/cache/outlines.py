"""Makes fingerprints of the parts of Python files.

With independent tests, an edit then invalidates only the stored results that depend on the edited part.

| Name       | Changes with                                                                     |
| function F | the code of an outermost function that isn't just a test                         |
| outline F  | anything in the file but the bodies of its functions, and its tests              |
| headings F | the same, or the name, parameters or decorators of a test                        |
| test T     | the test's own code, its files' outlines, or whether it ran and passed unmutated |
| all tests  | any byte of any test file                                                        |
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from doubleunder.analysis.mentions import names_in
from doubleunder.engine import Baseline, Finding, StepSet
from doubleunder.model.ids import digest
from doubleunder.project.layout import is_around
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function, dump, statements_in


@dataclass(frozen=True)
class ParsedFile:
    """Holds a Python file's tree, and its outermost functions by their qualified names."""

    tree: ast.Module
    functions: dict[str, list[ast.stmt]]  # a property and its setter share a name


class Outlines:
    """Holds the fingerprints of the Python files that one suite opened."""

    def __init__(
        self, root: Path, hashes: Mapping[str, str], baseline: Baseline, read: frozenset[str]
    ) -> None:
        self.hashes, self.baseline, self.read = hashes, baseline, read
        self.map = baseline.coverage_map
        self.test_files = {test.partition("::")[0] for test in baseline.tests}
        self.test_names = {step: f"test {self.map.name(step)}" for step in self.map.tests}
        self.parsed = {file: parsed for file in read if (parsed := _parse(root, file))}
        # A test or a test file that other code names may be used by other tests, so all of them depend on it.
        self.named = {name for parsed in self.parsed.values() for name in names_in(parsed.tree)}

        self.digests = {"all tests": digest(*(hashes.get(file) for file in sorted(self.test_files)))}
        bodies = self._add_files()
        self._add_tests(bodies)
        self.functions = [
            name.removeprefix("function ") for name in self.digests if name.startswith("function ")
        ]
        unshared = {
            file
            for file in self.test_files
            if Path(file).stem not in self.named and file not in baseline.target.files
        }
        self.shared_outlines = {f"outline {file}" for file in self.parsed.keys() - unshared}

    def of_tests(self, steps: StepSet) -> frozenset[str]:
        """Return the fingerprints of these steps' tests."""
        return frozenset(self.test_names[step] for step in steps & self.map.tests)

    def of_finding(self, finding: Finding) -> set[str]:
        """Return the fingerprints of the code that ran in a trial, and of the test that failed, if one did."""
        outcome = finding.outcome
        has_failed = outcome.kind != "passed"
        if has_failed and outcome.step not in self.baseline.tests and not outcome.collector:
            return {f"file {file}" for file in self.read}  # there is no telling what made it fail
        calls = [call for call in self.functions if outcome.calls is None or call in outcome.calls]
        names = self.shared_outlines | {f"function {call}" for call in calls}
        names |= {f"outline {call.rpartition(':')[0]}" for call in calls}
        if outcome.collector:
            names.add(f"headings {outcome.collector}" if outcome.collector in self.parsed else "all tests")
        elif has_failed:
            names |= self.of_tests(self.map.with_all_cases(StepSet.of(self.map.position(outcome.step))))
        return names

    def _add_files(self) -> dict[str, str]:
        """Add the fingerprints of each file and function. Return a digest of every function, as `file:name`."""
        definitions = {self.map.steps[step].definition for step in self.map.tests}
        bodies = {}
        for file, parsed in self.parsed.items():
            only_tests = set()
            for name, nodes in parsed.functions.items():
                qualified = f"{file}:{name}"
                bodies[qualified] = digest(*map(dump, nodes))
                if qualified in definitions and name.rpartition(".")[2] not in self.named:
                    only_tests.add(name)
                else:
                    self.digests[f"function {qualified}"] = bodies[qualified]
            self.digests[f"headings {file}"] = digest(*_outline(parsed.tree, without=()))
            self.digests[f"outline {file}"] = digest(*_outline(parsed.tree, without=only_tests))
        return bodies

    def _add_tests(self, bodies: Mapping[str, str]) -> None:
        for number, name in self.test_names.items():
            step = self.map.steps[number]
            file = step.name.partition("::")[0]
            # A test with no function of its own, such as a doctest, depends on its whole file.
            code: object = self.hashes.get(file)
            if step.definition in bodies:
                # A class may inherit a test from another file.
                files = (file, step.definition.rpartition(":")[0])
                code = bodies[step.definition], [self.digests.get(f"outline {own}") for own in files]
            outcome = self.baseline.tests.get(step.name, True), step.name in self.baseline.fails_any_edit
            # The cases of a function share one name if their order varies.
            self.digests[name] = digest(self.digests.get(name), code, outcome)


def _parse(root: Path, file: str) -> ParsedFile | None:
    if file.endswith(".py") and not is_around(file):
        with suppress(*UNCOMPILABLE):
            tree = ast.parse((root / file).read_bytes(), FILENAME)
            functions: dict[str, list[ast.stmt]] = defaultdict(list)
            for name, node in _outside_functions(tree):
                if isinstance(node, Function):
                    functions[name].append(node)
            return ParsedFile(tree, dict(functions))
    return None


def _outside_functions(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """Yield each statement that is in no function, with the qualified name that it would define."""
    pending = [("", statement) for statement in tree.body]
    for prefix, statement in pending:
        name = prefix + getattr(statement, "name", "")
        yield name, statement
        if not isinstance(statement, Function):
            inner_prefix = f"{name}." if isinstance(statement, ast.ClassDef) else prefix
            pending += [(inner_prefix, inner) for inner in statements_in(statement)]


def _outline(tree: ast.Module, without: Collection[str]) -> Iterator[str]:
    """Describe a file, leaving out every function's body, and the whole of each function named in `without`.

    A function's docstring stays, as it can be read without a call.
    """
    left_out = {
        node for name, node in _outside_functions(tree) if isinstance(node, Function) and name in without
    }
    pending: list[object] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, Function):
            if node not in left_out:
                parts = (node.args, *node.decorator_list, *filter(None, [node.returns]))
                yield ascii(
                    (type(node).__name__, node.name, ast.get_docstring(node, False), *map(dump, parts))
                )
        elif isinstance(node, ast.AST) and any(statements_in(node)):
            for field, value in ast.iter_fields(node):
                pending += [
                    f"{type(node).__name__}.{field}",
                    *(value if isinstance(value, list) else [value]),
                ]
            pending.append("a block")
        else:
            yield dump(node) if isinstance(node, ast.AST) else ascii(node)
