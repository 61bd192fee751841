"""Finds the mutants that mutmut and doubleunder both make, by the syntax tree of the edited function."""

import ast
import json
import re
from functools import cache

from tests.benchmarks.speed.meter import measure

MUTMUT_FUNCTION = re.compile(r"x(?:_|ǁ(\w+)ǁ)(\w+?)__mutmut_\d+")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def of_mutmut(project, names):
    """By each mutant's key, its name. mutmut must have generated them."""
    by_ending = {(name.rpartition(".")[0], name.rpartition(".")[2]): name for name in names}
    found = {}
    for path in sorted(project.root.glob("mutants/src/**/*.py")):
        file = path.relative_to(project.root / "mutants")
        module = ".".join(file.with_suffix("").parts[1:]).removesuffix(".__init__")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, FUNCTIONS) and (module, node.name) in by_ending:
                function = ".".join(filter(None, MUTMUT_FUNCTION.fullmatch(node.name).groups()))
                found[_key(file.as_posix(), function, node)] = by_ending[module, node.name]
    return found


def of_doubleunder(project):
    """By each mutant's key, its id."""
    output = measure(project, "doubleunder", "list", "--json").output
    mutants = json.JSONDecoder().raw_decode(output[output.index("[") :])[0]
    return {
        _key(mutant["file"], mutant["function"], node): mutant["id"]
        for mutant in mutants
        if mutant["function"] and (node := _edited_function(project.root / mutant["file"], mutant))
    }


def _key(file, function, node):
    return file, function.partition(".<locals>")[0], ast.dump(node.args), *map(ast.dump, node.body)


def _edited_function(path, mutant):
    """The outermost function around a mutant, with its diff applied. None if the edit is to its decorators."""
    lines, functions = _parsed(path)
    around = next((node for node in functions if node.lineno <= mutant["line"] <= node.end_lineno), None)
    hunk = re.search(r"^@@ -(\d+),(\d+) .*\n", mutant["diff"], re.MULTILINE)
    if around is None or hunk is None:
        return None
    start, length = int(hunk[1]) - 1, int(hunk[2])
    new = [line[1:] for line in mutant["diff"][hunk.end() :].splitlines(keepends=True) if line[0] in " +"]
    edited = [*lines[:start], *new, *lines[start + length :]]
    text = "".join(edited[around.lineno - 1 : around.end_lineno + len(new) - length])
    try:
        return ast.parse("if 1:\n" + text).body[0].body[0] if around.col_offset else ast.parse(text).body[0]
    except SyntaxError:
        return None


@cache
def _parsed(path):
    """A file's lines, and its functions with the outermost first."""
    text = path.read_text("utf-8")
    return text.splitlines(keepends=True), [
        node for node in ast.walk(ast.parse(text)) if isinstance(node, FUNCTIONS)
    ]
