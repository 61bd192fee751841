"""What an operator proposes, before it has an id or a site."""

from dataclasses import dataclass

from doubleunder.model.results import OperatorSet
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.text import Span


@dataclass(frozen=True)
class Mutation:
    operator_set: OperatorSet
    operator: str
    edit: Edit
    before: str  # the node as it is
    after: str  # empty if it is deleted
    target: Span  # the code that changes, which pragmas and skip rules go by
    # Stands for the edit in its id. mutmut's have none, and go by the text that they change.
    identity: tuple[str, str] | None = None
    may_clash: bool = False  # it brings in a name that the code around it may already use
    is_interpolated: bool = False  # it lies in a replacement field of an f-string
