"""Which of the tests at a ref a change may have weakened. Pure.

It goes by names: a test is affected if it has changed, or names something that is. Adding a test affects none.
"""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from doubleunder.model.ids import shape
from doubleunder.project import layout
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function

EVERY_TEST = "/"
# pytest acts on these by their names alone.
IMPLICIT = re.compile(r"pytest_?\w+|collect_ignore\w*|__test__|(set|tear)_?(up|down)\w*", re.IGNORECASE)
# pytest may collect what is imported or assigned under such a name.
COLLECTED = re.compile(r"test\w*|[A-Z]\w*[a-z]\w*")
WORD = re.compile(r"\w+")
PROSE = re.compile(r"\w \w")
DOCTEST = re.compile(rb"^[ \t]*>>> (?:(?![ \t]*[\"']{3}$).*\S.*\n?)+", re.MULTILINE)


class Named(NamedTuple):
    ever: set[str]
    at_import: set[str]  # by code that runs as the tests are collected


class _Unit(NamedTuple):
    """A statement of a module, or a test of a class."""

    test: str | None  # its name within the file, if it may be a test or hold some
    defines: frozenset[str]
    words: frozenset[str]
    at_import: frozenset[str]  # those of its words that its file's import acts on
    strings: frozenset[str]
    is_implicit: bool  # it can act on tests that don't name it
    shape: str
    is_fixture: bool = False

    @property
    def method(self) -> str:
        return (self.test or "").partition("::")[2]


def affected(
    support: Mapping[str, bytes], changed: Mapping[str, tuple[bytes, bytes]], patterns: Collection[str]
) -> set[str]:
    """The names of tests, classes, files and folders/ at the ref, or EVERY_TEST.

    `support` has the text there of each Python file that isn't the product's. `changed` has each file's two versions.
    """
    units = {file: list(_units(text)) for file, text in support.items()}
    named = {word for own in units.values() for unit in own for word in unit.words}
    methods = {unit.method for own in units.values() for unit in own if unit.method}
    found: set[str] = set()
    pending: list[tuple[str, _Unit]] = []
    for file, (old, new) in changed.items():
        if not set(DOCTEST.findall(old.replace(b"\r", b""))) <= set(DOCTEST.findall(new.replace(b"\r", b""))):
            found.add(file)
        if file in support or (file.endswith(".py") and not old):
            pending += [(file, unit) for unit in _differing(file, old, new, named, methods)]
        elif file.endswith(
            ".py"
        ):  # the product's changes are gated by their lines, but it may have helpers for tests
            gone = set(_units(old)) - set(_units(new))
            pending += [(file, unit._replace(is_implicit=False)) for unit in gone if "Assert(" in unit.shape]
        if not file.endswith(".py") or (file in support and not _holds_tests(file, patterns)):
            readers = list(_readers(file, units, is_new=not old))
            pending += readers
            if old and not readers and not file.endswith(".py") and layout.is_test(file):
                found.add(_tests_around(file))
    seen = set(pending)
    for file, unit in pending:
        holds_tests = _holds_tests(file, patterns)
        if unit.is_implicit:
            found.add(file if holds_tests else _folder_of(file) if _is_conftest(file) else EVERY_TEST)
        elif unit.test and holds_tests:
            found.add(f"{file}::{unit.test}")
        stem = posixpath.basename(file).removesuffix(".py")
        for other, own in units.items():
            # A conftest's fixture may ask for one that a test file defines.
            may_ask = unit.is_fixture and not _holds_tests(other, patterns)
            if other == file or not holds_tests or may_ask or any(stem in each.words for each in own):
                users = {(other, each) for each in own if each.words & unit.defines} - seen
                seen |= users
                pending += users
    return {EVERY_TEST} if EVERY_TEST in found else found


def named_by(tests: Collection[str], support: Mapping[str, bytes], patterns: Collection[str]) -> Named | None:
    """What these tests name, and the fixtures and helpers that they lead to. None if it may be anything."""
    units = {file: list(_units(text)) for file, text in support.items()}
    used: set[_Unit] = set()
    for test in tests:
        file, _, name = test.partition("::")
        own = {each for each in units.get(file, ()) if not name or f"{each.test}::".startswith(f"{name}::")}
        if not own:
            return None
        used |= own
    near = {
        file for file in units if _is_conftest(file) or any(test.partition("::")[0] == file for test in tests)
    }
    used |= {each for file in near for each in units[file] if each.is_implicit}
    # A method doesn't lead to the other tests of its class, but a subclass inherits them.
    alone = {name for each in used if each.method for name in each.defines}
    alone -= {word for each in used for word in each.words}

    def leading_on(words: set[str]) -> set[str]:
        size = -1
        while size < (size := len(words)):
            for file, own in units.items():
                if file in near or Path(file).stem in words or not _holds_tests(file, patterns):
                    named = [
                        each
                        for each in own
                        if each.defines & words and not (each.method and each.defines <= alone)
                    ]
                    words.update(*(each.words for each in named))
                    used.update(named)
        return words

    ever = leading_on({word for each in used for word in each.words | each.defines})
    return Named(ever, leading_on({word for each in used for word in each.at_import}))


def _differing(file: str, old: bytes, new: bytes, named: set[str], methods: set[str]) -> list[_Unit]:
    """What has changed or gone, and what is new and takes the place of something, or acts unasked.

    `named` has the words of all the tests and helpers at the ref, and `methods` the tests of their classes.
    """
    before, after = Counter(_units(old)), Counter(_units(new))
    own = {name for unit in before for name in unit.words | unit.defines}

    def matters(unit: _Unit) -> bool:
        if unit.method:  # it may hide one that its class inherits
            return bool(old) and unit.method in methods
        takes_over = not unit.defines.isdisjoint(named if unit.is_fixture else own)
        return _is_conftest(file) or (bool(old) and (unit.is_implicit or takes_over))

    added = list(filter(matters, after - before))
    taken = {name for unit in added if not unit.method for name in unit.defines}
    hidden = (unit for unit in before if not unit.method and unit.defines & taken)
    # Only a plugin or pytest's settings can ask for a fixture that nothing names.
    unasked = (unit for unit in before - after if unit.is_fixture and unit.defines.isdisjoint(named))
    return [*(before - after), *added, *hidden, *(unit._replace(is_implicit=True) for unit in unasked)]


def _readers(file: str, units: Mapping[str, list[_Unit]], *, is_new: bool) -> Iterator[tuple[str, _Unit]]:
    """Those that may name a data file: outright, by its stem or suffix, by a folder above it, or by a glob.

    A new one is taken for another case, unless it was named before it was there.
    """
    *folders, name = file.split("/")
    stem, suffix = posixpath.splitext(name)
    loose = {*folders, *((stem, suffix) if suffix != ".py" else ())} - {"", "..", "test", "tests"}

    def names_it(text: str) -> bool:
        is_glob = text.startswith("*.") or ("*" in text and text.endswith(suffix or "/"))
        return text == name or (not is_new and (text in loose or (is_glob and fnmatchcase(name, text))))

    return ((other, unit) for other, own in units.items() for unit in own if any(map(names_it, unit.strings)))


def _holds_tests(file: str, patterns: Collection[str]) -> bool:
    return layout.is_test(posixpath.basename(file), patterns) and not _is_conftest(file)


def _tests_around(file: str) -> str:
    return re.sub(r"((^|/)tests?/).*", r"\1", file)


def _folder_of(file: str) -> str:
    folder = posixpath.dirname(file)
    return f"{folder}/" if folder.strip("./") else EVERY_TEST


def _is_conftest(file: str) -> bool:
    return posixpath.basename(file) == "conftest.py"


def _units(text: bytes) -> Iterator[_Unit]:
    try:
        tree = ast.parse(text, FILENAME)
    except UNCOMPILABLE:  # the baseline will say so, if it matters
        return
    for node in tree.body:
        match node:
            case ast.Expr(ast.Constant()) | ast.If(ast.Compare(ast.Name("__name__"))):
                pass
            case ast.Import(names) | ast.ImportFrom(names=names):
                for alias in names:
                    one = ast.ImportFrom(getattr(node, "module", None), [alias], getattr(node, "level", 0))
                    name = (alias.asname or alias.name).partition(".")[0]
                    yield _unit(one, _collected({name}), {name}, alias.name == "*")
            case ast.ClassDef(name=name):
                tests = [
                    each for each in node.body if isinstance(each, Function) and each.name.startswith("test")
                ]
                yield from (_unit(each, f"{name}::{each.name}", {name}) for each in tests)
                node.body = [each for each in node.body if each not in tests]
                yield _unit(node, name, {name})
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                options = [
                    each for decorator in node.decorator_list for each in getattr(decorator, "keywords", ())
                ]
                aliases = {
                    each.value.value
                    for each in options
                    if each.arg == "name" and isinstance(each.value, ast.Constant)
                }
                unit = _unit(
                    node, name, {name, *map(str, aliases)}, any(each.arg == "autouse" for each in options)
                )
                yield unit._replace(is_fixture="fixture" in words_in(*node.decorator_list))
            case _:
                stored = {
                    each.id
                    for each in ast.walk(node)
                    if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
                }
                is_plain = bool(stored) and isinstance(node, ast.Assign | ast.AnnAssign)
                yield _unit(node, _collected(stored), stored, not is_plain)


def _collected(names: set[str]) -> str | None:
    return min(filter(COLLECTED.fullmatch, names), default=None)


def _unit(node: ast.AST, test: str | None, defines: set[str], is_implicit: bool = False) -> _Unit:
    strings = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return _Unit(
        test,
        frozenset(defines),
        words_in(node),
        words_in(
            *(
                node.decorator_list
                if isinstance(node, Function)
                else []
                if isinstance(node, ast.ImportFrom)
                else [node]
            )
        ),
        frozenset(part for text in strings if isinstance(text, str) for part in text.split("/")),
        is_implicit or (not isinstance(node, ast.ImportFrom) and any(map(IMPLICIT.fullmatch, defines))),
        shape(node),
    )


def words_in(*nodes: ast.AST, skipping: Collection[str] = ()) -> frozenset[str]:
    """The names that they use, outside those fields. A string that is no prose may name a fixture."""
    pending: list[object] = list(nodes)
    for each in pending:
        if isinstance(each, list):
            pending += each
        elif isinstance(each, ast.AST):
            own_name = () if isinstance(each, ast.alias) else ("name",)
            pending += [
                value for field, value in ast.iter_fields(each) if field not in (*skipping, *own_name)
            ]
    return frozenset(
        word
        for text in pending
        if isinstance(text, str) and not PROSE.search(text)
        for word in WORD.findall(text)
    )
