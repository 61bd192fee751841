"""Defines what an operator proposes: an edit that has no id and no site yet."""

from dataclasses import dataclass

from doubleunder.model.results import OperatorSet
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.text import Span


@dataclass(frozen=True)
class Mutation:
    """Describes one operator's edit to one node."""

    operator_set: OperatorSet
    operator: str
    edit: Edit
    before: str  # the node's code as it is
    after: str  # and as it becomes, which is empty if it is deleted
    target: Span  # the code that changes, by which pragmas and skip rules judge the mutation
    # The old and new code that stand for the edit in its id. Without them, it goes by the text that it changes.
    identity: tuple[str, str] | None = None
    may_clash: bool = False  # it brings in a name that the code around it may already use
    is_interpolated: bool = False  # it lies in a replacement field of an f-string
