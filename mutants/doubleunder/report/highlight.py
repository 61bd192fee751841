"""Splits Python source into the few styles that the page colours."""

import keyword
from functools import cache

from pygments.lexer import inherit
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text, _TokenType

from doubleunder.report.text import listing

_STYLES = {
    Comment: "comment",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Function: "name",
    Name.Class: "name",
    Name.Decorator: "name",
    Number: "number",
    String: "string",
}
_KEYWORD = rf"(?:{'|'.join(keyword.kwlist)}|match|case)\b"
_PLAIN_NAME = rf"""(?!{_KEYWORD})[A-Za-z_]\w*\b(?!["'])"""
# Pygments knows `match` and `case` by their indentation, so that is left to it.
_PLAIN_RUN = rf"(?! *(?:match|case)\b)(?:{_PLAIN_NAME}|[][(){{}} :,=+*/<>%-]|\.(?!\d))+"


class _Lexer(PythonLexer):
    """Takes each uncoloured run of code as one token, which saves Pygments from trying dozens of patterns on it."""

    tokens = {"root": [(_PLAIN_RUN, Text), inherit]}  # noqa: RUF012


def lines(source: str) -> list[list[list[str]]]:
    """Return each line as its runs of one style. A run is a pair of a style and its text."""
    styled: list[list[list[str]]] = [[]]
    for _, kind, text in _Lexer().get_tokens_unprocessed(listing(source).removesuffix("\n") + "\n"):
        style = _style(kind)
        for index, piece in enumerate(text.split("\n")):
            if index > 0:
                styled.append([])
            runs = styled[-1]
            if runs and runs[-1][0] == style:
                runs[-1][1] += piece
            elif piece:
                runs.append([style, piece])
    return styled[:-1]  # nothing follows the last line end


@cache
def _style(kind: _TokenType) -> str:
    return next((style for family, style in _STYLES.items() if kind[: len(family)] == family), "")
