"""Lays out the file of written tests: its header, its imports and its functions. It is pure."""

import ast
import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from doubleunder.explain.testcases import INDENT, LINE_WIDTH, WrittenTest
from doubleunder_worker.explain.mentions import Spelling, spell_out, spellings

MARK = "Written by `doubleunder explain`."
HEADER = f'''"""{MARK}

These tests record what the code does today, which may not be what it should do. Check each before you keep it.
The comments name mutants that the other tests missed; `doubleunder show ID` has their edits.
"""
'''
ImportStatement = ast.Import | ast.ImportFrom


def is_ours(text: str) -> bool:
    return text.startswith(f'"""{MARK}')


@dataclass(frozen=True)
class FileOfTests:
    """Adds tests to the text of a file. All of its present text is kept."""

    text: str  # empty if it doesn't exist yet
    standard_modules: Collection[str]  # of the tests' Python
    project_modules: Collection[str]  # the top-level ones

    def function_names(self) -> set[str]:
        return set(re.findall(r"^def (\w+)", self.text, re.MULTILINE))

    def with_tests(self, tests: Sequence[WrittenTest], catches: Mapping[str, Sequence[str]]) -> str:
        """Return the text with the tests added. `catches` has the ids of the mutants that each test catches."""
        text = self.text or HEADER
        statements = ast.parse(text).body
        imports = [statement for statement in statements if isinstance(statement, ImportStatement)]
        spelling_of = spellings((test.body for test in tests), _modules_of_imported_names(imports))
        needed = {spelling.import_line for spelling in spelling_of.values() if spelling.import_line}
        new_imports = self._import_block(needed - _import_lines(imports))
        if new_imports and not imports:
            new_imports = "\n" + new_imports
        # They go after the last import, or else after the docstring.
        position = (imports[-1] if imports else statements[0]).end_lineno or 0
        lines = text.splitlines(keepends=True)
        text = "".join([*lines[:position], new_imports, *lines[position:]]).rstrip("\n") + "\n"
        functions = [_function(test, catches.get(test.name, ()), spelling_of) for test in tests]
        return "\n\n".join([text, *functions])

    def _import_block(self, import_lines: Iterable[str]) -> str:
        """Merge lines that import one name each, and put them in the order and the sections that isort would."""
        names_by_statement: dict[tuple[int, bool, str], list[str]] = defaultdict(list)
        for line in import_lines:
            keyword, module, *rest = line.split()  # "import module", or "from module import name"
            names_by_statement[self._section_of(module), keyword == "from", module] += rest[1:]
        sections: dict[int, str] = defaultdict(str)
        for (section, _, module), names in sorted(names_by_statement.items()):
            sections[section] += _import_statement(module, names)
        return "\n".join(sections.values())

    def _section_of(self, module: str) -> int:
        """Number the sections in their order: the standard library, other libraries, the project."""
        package = module.partition(".")[0]
        if package in self.project_modules:
            return 2
        return 0 if package in self.standard_modules else 1


def _modules_of_imported_names(imports: Iterable[ImportStatement]) -> dict[str, str]:
    return {
        alias.asname or alias.name: getattr(statement, "module", None) or ""
        for statement in imports
        for alias in statement.names
    }


def _import_lines(imports: Iterable[ImportStatement]) -> set[str]:
    """Split the statements into lines that import one name each."""
    lines = set()
    for statement in imports:
        start = f"from {statement.module} import" if isinstance(statement, ast.ImportFrom) else "import"
        lines |= {f"{start} {alias.name}" for alias in statement.names if not alias.asname}
    return lines


def _import_statement(module: str, names: Iterable[str]) -> str:
    # Constants come first, then classes, then the rest.
    ordered = sorted(names, key=lambda name: (not name.isupper(), not name[0].isupper(), name.lower()))
    if not ordered:
        return f"import {module}\n"
    line = f"from {module} import {', '.join(ordered)}"
    if len(line) <= LINE_WIDTH:
        return f"{line}\n"
    one_to_a_line = "".join(f"{INDENT}{name},\n" for name in ordered)
    return f"from {module} import (\n{one_to_a_line})\n"


def _function(test: WrittenTest, mutant_ids: Sequence[str], spelling_of: Mapping[str, Spelling]) -> str:
    body = []
    if mutant_ids:
        sentence = f"Catches {', '.join(mutant_ids)}."
        width = LINE_WIDTH - len(f"{INDENT}# ")
        wrapped = textwrap.wrap(sentence, width, break_long_words=False, break_on_hyphens=False)
        body += [f"# {line}" for line in wrapped]
    body += spell_out(test.body, spelling_of).removesuffix("\n").split("\n")
    lines = [f"def {test.name}({', '.join(test.fixtures)}):"]
    for line in body:
        lines += _broken_if_long(INDENT + line) if line else [""]
    return "".join(f"{line}\n" for line in lines)


def _broken_if_long(line: str) -> list[str]:
    """Put the arguments of a call that is too long on a line of their own."""
    if len(line) <= LINE_WIDTH:
        return [line]
    source = line.lstrip()
    try:
        statement = ast.parse(source).body[0]
    except (SyntaxError, IndexError):  # it is a part of a statement, or a comment
        return [line]
    call = getattr(statement, "value", None)
    if not isinstance(call, ast.Call) or not (call.args or call.keywords):
        return [line]
    margin = line.removesuffix(source)
    encoded = source.encode()  # `ast` counts columns in bytes
    start = encoded.index(b"(", call.func.end_col_offset) + 1
    return [margin + encoded[:start].decode(), margin + INDENT + encoded[start:-1].decode(), margin + ")"]
