import inspect
import textwrap

import pytest
from pygments.lexers.python import PythonLexer

from doubleunder.report import highlight

SYNTAX = """
@cache
async def f(x=.5, *, y=rb'a', z=1e3) -> None:  # note
    match = iffy.format(f"{x + 1!r:>{y}} if")
    match x, y:
        case [1, _] if x is not None and é: yield from x1
class A(B): ...
"""


@pytest.mark.parametrize("source", [SYNTAX, inspect.getsource(textwrap)], ids=["syntax", "textwrap"])
def test_the_shortcut_colours_as_pygments_does(source, monkeypatch):
    def colours():
        runs = (run for line in highlight.lines(source) for run in line)
        return [(style, character) for style, text in runs for character in text if character != " "]

    quick = colours()
    monkeypatch.setattr(highlight, "_Lexer", PythonLexer)
    assert quick == colours()


def test_lines_and_columns_are_those_that_python_sees():
    lines = highlight.lines("\ufeff\na = '\x1b\u2028'\r\n\x0cb\rc")
    assert ["".join(text for _, text in line) for line in lines] == ["", "a = '␛\ufffd'", "␌b", "c"]
