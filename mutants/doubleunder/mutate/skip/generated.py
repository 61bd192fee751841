"""Finds the code that a program wrote. It takes the generator's own word, and never a phrase in a person's comment."""

import ast
import re
from collections.abc import Iterator

from doubleunder.analysis.names import Names
from doubleunder_worker.source.syntax import Outline, matched
from doubleunder_worker.source.text import Span

OPENING_COMMENTS = re.compile(r"(?:\s|#[^\r\n]*)*+")
FLAGS = re.IGNORECASE | re.MULTILINE
# Before most nouns the word is about something else, as in "Generated passwords are stored here".
GENERATED = (
    r"(auto-?|automatically |machine[- ])?@?generated\b"
    r"(?! +(?!(by|from|with|using|via|on|at|in|for|and|do|don|\w+ly|(source |python )?(file|code|module))\b)[a-z])"
)
# A line says that the file is generated. With no subject, any line but the first needs a capital, or it may go on from
# the line above.
SAYS_GENERATED = (
    r"(\bthis (file|module|code) (is|was|has been) |\A\W*|^[^\w\n]*((file|code) |(?-i:(?=[A-Z]))))"
    + GENERATED
)
GENERATORS = (
    r"django \d|(the )?protocol buffer compiler|(the )?grpc|thrift compiler|antlr|swig|(the )?flatbuffers"
    r"|setuptools[-_]scm|vcs[-_]versioning|'?versioneer|datamodel-codegen|ariadne-codegen|(openapi|swagger).(code)?gen"
)
MARKER = re.compile(
    rf"^[^\w\n]*(this file is (automatically )?)?@generated\b"
    rf"|{SAYS_GENERATED}( from .+?)? by:? ({GENERATORS})"
    r"|^# Form implementation generated from reading ui file",
    FLAGS,
)
STATEMENT = re.compile(SAYS_GENERATED, FLAGS)
WARNING = re.compile(  # it must be about the file: "do not change the order" doesn't count
    r"\bdo(n't| not) (edit|modify|change)\b"
    r"(?! +(?!(it|this|by hand|manually|directly|unless|or|(the|its) (file|code|module|class|contents?))\b)\w)",
    FLAGS,
)


def spans(outline: Outline, names: Names) -> Iterator[Span]:
    """Yield the span of the whole file if a program wrote it, and that of a Django migration's class.

    A marker counts only in the comments above the code, or in the first paragraph of the docstring.
    """
    comments = matched(OPENING_COMMENTS, outline.source.text, 0)[0]
    summary = (ast.get_docstring(outline.tree) or "").partition("\n\n")[0]
    if _is_marked(comments) or _is_marked(summary):
        yield 0, len(outline.source.text)
    for node in outline.tree.body:
        if "django.db.migrations.Migration" in map(names.qualified, getattr(node, "bases", ())):
            yield outline.block_span([node])


def _is_marked(text: str) -> bool:
    """Say whether the text has a known generator's marker, or says both that it is generated and not to edit it."""
    return bool(MARKER.search(text) or (STATEMENT.search(text) and WARNING.search(text)))
