"""Chooses, among the edits that mutmut's operators make inside annotations, those of a constraint's values."""

import ast
import re
from collections.abc import Iterable, Iterator

from doubleunder.analysis.classes import unsubscripted
from doubleunder.analysis.names import Names
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.editing import Editor
from doubleunder_worker.source.syntax import Function
from doubleunder_worker.source.text import Span

# These arguments and classes only describe a field to its readers.
DESCRIBING_KEYWORDS = ("title", "description", "example", "examples", "openapi_examples", "help", "doc")
DESCRIBING_CLASSES = (".Doc", ".doc", ".deprecated")
CONSTRAINED_TYPE = re.compile(r"pydantic\.(\w+\.)*con[a-z]+")


def in_metadata(editor: Editor, in_annotations: Iterable[Mutation]) -> Iterator[Mutation]:
    """Yield the mutations that lie in the metadata of `Annotated[...]`, and change more than a description.

    pydantic's constrained types, such as `conint(ge=1)`, are short for such metadata.
    """
    metadata = list(_metadata(editor.names))
    constraints = [editor.span(node) for node in metadata]
    keywords = (node for item in metadata for node in ast.walk(item) if isinstance(node, ast.keyword))
    descriptions = [editor.span(keyword) for keyword in keywords if keyword.arg in DESCRIBING_KEYWORDS]
    for mutation in in_annotations:
        if _is_within(mutation.target, constraints) and not _is_within(mutation.target, descriptions):
            yield mutation


def _metadata(names: Names) -> Iterator[ast.expr]:
    for node in names.nodes:
        match node:
            case ast.Subscript(slice=ast.Tuple([_, *metadata])) if _is_annotated(names, node) and _is_kept(
                names, node
            ):
                for item in metadata:
                    is_text = isinstance(item, ast.Constant) and isinstance(item.value, str)
                    maker = names.qualified(item.func) if isinstance(item, ast.Call) else ""
                    if not is_text and not maker.endswith(DESCRIBING_CLASSES):
                        yield item
            case ast.Call(function) if CONSTRAINED_TYPE.fullmatch(names.qualified(function)) and _is_kept(
                names, node
            ):
                yield node


def _is_annotated(names: Names, node: ast.Subscript) -> bool:
    return names.qualified(unsubscripted(node)).endswith(".Annotated")


def _is_kept(names: Names, node: ast.expr) -> bool:
    """Say whether a program can read this part of an annotation. Python keeps none for a local variable."""
    statement = next(ancestor for ancestor in names.ancestors(node) if isinstance(ancestor, ast.stmt))
    return not (isinstance(statement, ast.AnnAssign) and isinstance(names.scope[statement], Function))


def _is_within(target: Span, spans: list[Span]) -> bool:
    return any(start <= target[0] and target[1] <= end for start, end in spans)
