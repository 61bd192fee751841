"""Generated mutants: the operators' edits, each given an id, a fingerprint and a site."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from doubleunder.analysis.classes import Classes
from doubleunder.analysis.constants import Constants
from doubleunder.analysis.imports import Imports, Modules
from doubleunder.analysis.names import Names
from doubleunder.analysis.sites import Effects
from doubleunder.analysis.syntax import UNCOMPILABLE, Function, Outline, dotted_name
from doubleunder.errors import InputError
from doubleunder.model import ids
from doubleunder.model.edits import Edit, narrowest
from doubleunder.model.equivalents import Claim
from doubleunder.model.mutant import Mutant, Site, Source
from doubleunder.model.results import Rule
from doubleunder.mutate import naming
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators import siblings, structure
from doubleunder.mutate.skip.rules import Skipping
from doubleunder.project.config import Subject

MAX_DRIFT = 80  # characters that a deletion may move along, among repeated text


@dataclass(frozen=True)
class Context:
    """What a file's mutants depend on, besides the file and its subject."""

    modules: Modules = field(default_factory=Modules)
    skip: tuple[Rule, ...] = ()
    skip_calls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Generated:
    mutants: tuple[Mutant, ...]  # the skipped ones too
    hidden_lines: int
    consulted: dict[str, str] = field(
        default_factory=dict
    )  # the other modules that they rest on, with digests


class _Identified(NamedTuple):
    mutation: Mutation
    id: str
    fingerprint: str
    enclosing: ast.AST  # what the fingerprint is of
    has_twin: bool


def generate(subject: Subject, source: Source, context: Context | None = None) -> Generated:
    try:
        return _generate(subject, source, context or Context())
    except RecursionError as error:
        raise InputError(f"{source.file} can't be parsed for mutation: {error}") from error


def _generate(subject: Subject, source: Source, context: Context) -> Generated:
    from doubleunder.mutate.operators import (
        mutmut as operators,  # slow to import, and not needed when every file is stored
    )

    outline = Outline(source)
    effects, names = Effects(outline), Names(source.file, outline.tree)
    imports = Imports(context.modules, names)
    classes, constants = Classes(imports), cache(Constants(imports).digest)

    # mutmut's are made even when they are off, as an edit that another set shares keeps their id.
    theirs, hidden = operators.mutations(source)
    ours = [
        *(structure.mutations(outline, names) if "structure" in subject.operators else ()),
        *(siblings.mutations(outline, names, classes) if "siblings" in subject.operators else ()),
    ]
    ours = [mutation for mutation in ours if hidden.isdisjoint(_lines(source, mutation))]
    distinct, wanted = _distinct(source, theirs, ours)
    skipping = Skipping(outline, names, classes, context.skip, context.skip_calls)

    mutants = tuple(
        Mutant(
            id=mutant_id,
            name=naming.name(mutation.before, mutation.after),
            origin="generated",
            subject=subject.name,
            edits=(mutation.edit,),
            sites=_sites(effects, mutation.edit, may_clash=mutation.may_clash),
            diff=source.diff([mutation.edit]),
            operator=mutation.operator,
            shifts_lines=source.shifts_lines(mutation.edit),
            claim=Claim(
                mutant_id, source.file, mutation.before, mutation.after, fingerprint, constants(code)
            ),
            has_twin=has_twin,
            operator_set=mutation.operator_set,
            function=outline.function_at(mutation.edit.start),
            skipped=skipping.rule(mutation),
        )
        for mutation, mutant_id, fingerprint, code, has_twin in _identified(outline, distinct)
        if "mutmut" in subject.operators or mutation.edit in wanted
    )
    return Generated(mutants, len(hidden), imports.consulted)


def _distinct(
    source: Source, theirs: list[Mutation], ours: list[Mutation]
) -> tuple[list[Mutation], set[Edit]]:
    """One mutation for each new text, and the edits among those that our own sets call for."""

    def outcome(mutation: Mutation) -> Edit:
        """Equal for two edits of a node that give the same code. What follows settles where a deletion goes."""
        file, start, end, text = mutation.edit
        rest = source.text[end : end + MAX_DRIFT]
        return narrowest(file, start, source.text[start:end] + rest, text + rest)

    changing = (each for each in reversed(theirs) if each.edit.text or each.edit.start < each.edit.end)
    distinct = {mutation.edit: mutation for mutation in changing}
    by_outcome = {outcome(mutation): mutation for mutation in distinct.values()} if ours else {}
    chosen = [by_outcome.setdefault(outcome(mutation), mutation) for mutation in ours]
    own = {mutation.edit: mutation for mutation in chosen}
    return list((distinct | own).values()), set(own)


def _identified(outline: Outline, mutations: Iterable[Mutation]) -> Iterator[_Identified]:
    """In source order."""
    heading, shape, digest = cache(ids.heading), cache(ids.shape), cache(ids.digest)
    placed = []
    for mutation in sorted(mutations, key=lambda mutation: mutation.edit):
        chain: list[ast.AST] = [outline.tree, *outline.enclosing(mutation.edit.start, mutation.edit.end)]
        key = (dotted_name(chain), heading(chain[-1]), *_change(outline.source, mutation))
        enclosing = next((node for node in chain if isinstance(node, Function)), chain[-1])
        placed.append((mutation, key, enclosing))

    # Twins are told apart only by their order, so an entry for one lapses when their number changes.
    twins, seen = Counter(key for _, key, _ in placed), Counter[tuple[str, ...]]()
    for mutation, key, enclosing in placed:
        mutant_id = ids.generated_id(outline.source.file, *key, seen[key])
        seen[key] += 1
        yield _Identified(
            mutation, mutant_id, digest(shape(enclosing), twins[key]), enclosing, twins[key] > 1
        )


def _change(source: Source, mutation: Mutation) -> tuple[str, str]:
    """An edit's part in its id. A formatter can't change it, and no edit is the twin of another set's."""
    if mutation.identity:
        old, new = mutation.identity
        return f"{mutation.operator}:{old}", new
    edit = mutation.edit
    before, after = ids.squeeze(source.text[edit.start : edit.end]), ids.squeeze(edit.text)
    edit = narrowest("", 0, before, after)
    return before[edit.start : edit.end], edit.text


def _lines(source: Source, mutation: Mutation) -> range:
    start, end = mutation.target
    return range(source.position(start)[0], source.position(end - 1)[0] + 1)


def _sites(effects: Effects, edit: Edit, *, may_clash: bool) -> tuple[Site, ...]:
    try:
        edit.text.encode(effects.source.encoding)  # a change of case can leave a legacy encoding
        return (effects.site([edit], one_node=True, may_clash=may_clash),)
    except UNCOMPILABLE:
        return ()
