"""Python source, split into the few styles that the page colours."""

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
    """Pygments tries dozens of patterns on each token. Taking uncoloured runs whole saves most of that."""

    tokens = {"root": [(_PLAIN_RUN, Text), inherit]}  # noqa: RUF012


def lines(source: str) -> list[list[list[str]]]:
    """For each line, its runs of one style, as pairs of style and text."""
    found: list[list[list[str]]] = [[]]
    for _, kind, text in _Lexer().get_tokens_unprocessed(listing(source).removesuffix("\n") + "\n"):
        style = _style(kind)
        for index, piece in enumerate(text.split("\n")):
            if index:
                found.append([])
            if found[-1] and found[-1][-1][0] == style:
                found[-1][-1][1] += piece
            elif piece:
                found[-1].append([style, piece])
    return found[:-1]


@cache
def _style(kind: _TokenType) -> str:
    return next((style for family, style in _STYLES.items() if kind[: len(family)] == family), "")
