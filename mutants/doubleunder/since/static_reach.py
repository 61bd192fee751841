"""Which of the code that runs only at import some tests rely on. Pure.

No trap can show that a test uses a table or a class attribute, so this goes by names. Tests rely on what they
name, on what the code that they run names, and on the functions that made those things at import.
"""

import ast
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from doubleunder.since.changed_tests import Named, words_in
from doubleunder_worker.source.syntax import Function, Outline, first_line, last_line, statements_in

SUBCLASSES = "__subclasses__"  # leads to every subclass, as a base may keep a register of them


class _Part(NamedTuple):
    file: str
    lines: range
    names: set[str]  # any of these leads to it; with none, it may matter to any test
    words: frozenset[str]
    classes: set[str] | None = None  # for a function's body, those around it
    are_bases: bool = False  # they are called at import only if their subclass is


def relied_on(
    outlines: Mapping[str, Outline],
    named: Named,
    run: Mapping[str, Collection[int]],
    run_by_tests: Mapping[str, Collection[int]],
) -> dict[str, set[int]]:
    """Lines, by file. `run` has those that the tests' session ran at any time."""
    every = (part for file, outline in outlines.items() for part in _parts(file, outline.tree.body, set()))
    parts = [part for part in every if any(line in run[part.file] for line in part.lines)]
    words, at_import, found = set(named.ever), set(named.at_import), {file: set[int]() for file in outlines}
    for part in parts:
        if any(line in run_by_tests.get(part.file, ()) for line in part.lines):
            words.update(part.words, part.classes or ())
            found[part.file].update(part.lines)

    size = -1
    while size < (size := len(words) + len(at_import)):
        for part in parts:
            if not part.names or part.names & (words if part.classes is None else at_import):
                words |= part.words
                at_import |= part.words if part.names & at_import or not part.are_bases else set()
                found[part.file].update(part.lines)
    return found


def _parts(file: str, body: list[ast.stmt], classes: set[str]) -> Iterator[_Part]:
    """A framework reads a class's attributes, and Python calls its special methods, without naming them."""
    has_methods = bool(classes) and any(isinstance(node, Function) for node in body)
    for node in body:
        whole = range(first_line(node), last_line(node) + 1)
        if isinstance(node, Function | ast.ClassDef):
            inside = max(first_line(node.body[0]), node.lineno)
            head = range(node.lineno, max(inside, node.lineno + 1))
            if node.decorator_list:  # one may register it
                yield _Part(file, range(whole.start, node.lineno), set(), words_in(*node.decorator_list))
            if isinstance(node, ast.ClassDef):
                yield _Part(file, head, {node.name, *classes}, words_in(*node.keywords))
                yield _Part(file, head, {node.name, *classes}, words_in(*node.bases), are_bases=True)
                if node.bases:
                    yield _Part(file, head, {SUBCLASSES}, frozenset({node.name}))
                yield from _parts(file, node.body, {node.name, *classes})
            else:
                names = classes if node.name.startswith("__") and node.name.endswith("__") else {node.name}
                defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
                yield _Part(file, head, names, words_in(*defaults))
                if node.name == "__init_subclass__":
                    yield _Part(file, head, names, frozenset({SUBCLASSES}))
                yield _Part(
                    file,
                    range(inside, whole.stop),
                    names,
                    words_in(*node.body, skipping=["annotation"]),
                    None if node.name == "__init_subclass__" else classes,
                )
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (
                _Part(file, whole, {each.asname}, words_in(each)) for each in node.names if each.asname
            )
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            own = words_in(*(node.targets if isinstance(node, ast.Assign) else [node.target]))
            yield _Part(
                file,
                whole,
                classes if has_methods else {*own, *classes},
                words_in(node, skipping=["target", "targets"]),
            )
        elif isinstance(node, ast.If | ast.Try):
            inner, tests = list(statements_in(node)), [node.test] if isinstance(node, ast.If) else []
            yield _Part(
                file,
                range(whole.start, max(first_line(inner[0]), whole.start + 1)),
                classes,
                words_in(*tests),
            )
            yield from _parts(file, inner, classes)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield _Part(file, whole, classes, words_in(node))
