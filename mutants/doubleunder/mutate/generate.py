"""Generates a file's mutants: it collects the operators' edits, and gives each an id, a site and a skip rule."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from doubleunder.analysis.classes import Classes
from doubleunder.analysis.constants import Constants
from doubleunder.analysis.deep_stack import call_with_deep_stack
from doubleunder.analysis.imports import Imports, Modules
from doubleunder.analysis.names import Names
from doubleunder.analysis.parsing import parse
from doubleunder.analysis.strings import Strings
from doubleunder.errors import InputError
from doubleunder.model import ids
from doubleunder.model.diffs import diff_of
from doubleunder.model.edits import narrowest
from doubleunder.model.equivalents import Claim
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import OperatorSet, Rule
from doubleunder.mutate import naming
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators import idioms, siblings, structure
from doubleunder.mutate.operators.editing import Editor
from doubleunder.mutate.operators.idioms import constraints
from doubleunder.mutate.skip.rules import SkipRules
from doubleunder.project.config import Subject
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.sites import NodeEdit, generated_sites
from doubleunder_worker.source.syntax import Function, Outline, dotted_name
from doubleunder_worker.source.text import Source

# How many characters a deletion may slide along repeated text, and still count as the same edit.
MAX_DRIFT = 80


@dataclass(frozen=True)
class GenerationContext:
    """Holds what a file's mutants depend on, besides the file and its subject."""

    python: Interpreter
    modules: Modules
    skip: tuple[Rule, ...] = ()
    skip_calls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Generated:
    """Holds the mutants of one file."""

    mutants: tuple[Mutant, ...]  # the skipped ones too
    hidden_lines: int  # how many lines pragmas hide
    consulted: dict[
        str, str
    ]  # what else in the project the mutants depend on, each with its `Modules.digest`


class _Identified(NamedTuple):
    mutation: Mutation
    id: str
    fingerprint: str
    enclosing: ast.AST  # the function or statement that the fingerprint is of
    has_twin: bool


def generate(subject: Subject, source: Source, context: GenerationContext) -> Generated:
    """Generate the mutants of one of a subject's files, in source order."""
    outline = parse(source, context.python)
    try:
        return call_with_deep_stack(lambda: _generate(subject, outline, context))
    except RecursionError as error:
        raise InputError(
            f"{source.file} is nested too deeply to be mutated. Split its longest expression, or add it to `exclude`."
        ) from error
    except ValueError as error:
        if "integer string conversion" not in str(error):  # Python gives this error no class of its own
            raise
        raise InputError(
            f"{source.file} has a number with too many digits to be mutated. Add the file to `exclude`."
        ) from error


def _generate(subject: Subject, outline: Outline, context: GenerationContext) -> Generated:
    source = outline.source
    names = Names(source.file, outline.tree)
    imports = Imports(context.modules, names, context.python)
    classes = Classes(imports)
    strings = Strings(outline, names)
    identified, hidden = _mutations(subject, Editor(outline, names, strings), classes)
    node_edits = [NodeEdit(found.mutation.edit, found.mutation.may_clash) for found in identified]
    sites = context.python.call(generated_sites, source, node_edits)
    rules = SkipRules(strings, classes, context.python, context.skip, context.skip_calls)
    constants = cache(Constants(imports).digest)

    mutants = []
    for (mutation, mutant_id, fingerprint, enclosing, has_twin), site in zip(identified, sites, strict=True):
        claim = Claim(
            mutant_id, source.file, mutation.before, mutation.after, fingerprint, constants(enclosing)
        )
        rule = rules.rule_for(mutation)
        mutant = Mutant(
            id=mutant_id,
            name=naming.name(mutation.before, mutation.after),
            origin="generated",
            subject=subject.name,
            edits=(mutation.edit,),
            sites=(site,) if site else (),
            diff=diff_of(source, [mutation.edit]),
            operator=mutation.operator,
            shifts_lines=source.shifts_lines(mutation.edit),
            claim=claim,
            has_twin=has_twin,
            operator_set=mutation.operator_set,
            function=outline.function_at(mutation.edit.start),
            skipped=rule,
            runs_if_captured=rule == "logging" and rules.runs_if_captured(mutation),
        )
        mutants.append(mutant)
    return Generated(tuple(mutants), len(hidden), imports.consulted)


def _mutations(subject: Subject, editor: Editor, classes: Classes) -> tuple[list[_Identified], set[int]]:
    """Return the mutations of the subject's operator sets, and the lines that pragmas hide."""
    # This is slow to import, and isn't needed when every file's mutants are stored.
    from doubleunder.mutate.operators import mutmut

    outline, names, source = editor.outline, editor.names, editor.outline.source
    by_region, hidden = mutmut.mutations(source)
    # An edit that several sets make has the id of the first of them, so those are made even when they are off.
    from_mutmut = [mutation for mutation in by_region["ordinary"] if _changes_text(mutation.edit)]
    ours = list(structure.mutations(outline, names, editor.strings))
    if "siblings" in subject.operators:
        ours += siblings.mutations(outline, names, classes)
    if "idioms" in subject.operators:
        ours += idioms.mutations(editor, classes)
    ours = [mutation for mutation in ours if hidden.isdisjoint(_target_lines(source, mutation))]
    if "idioms" in subject.operators:
        borrowed = [*by_region["len"], *constraints.in_metadata(editor, by_region["annotation"])]
        ours += [mutation for mutation in borrowed if _changes_text(mutation.edit)]

    mutmuts_by_edit = {mutation.edit: mutation for mutation in reversed(from_mutmut)}  # the first one wins
    ours_by_edit = _without_repeats(source, ours, mutmuts_by_edit.values(), subject.operators)
    identified = list(_identified(outline, (mutmuts_by_edit | ours_by_edit).values()))
    if "mutmut" not in subject.operators:
        identified = [found for found in identified if found.mutation.edit in ours_by_edit]
    return identified, hidden


def _without_repeats(
    source: Source, mutations: list[Mutation], preferred: Iterable[Mutation], sets: tuple[OperatorSet, ...]
) -> dict[Edit, Mutation]:
    """Keep one mutation for each text that these sets give: a preferred one if there is one, or else the first."""

    def normalised(mutation: Mutation) -> Edit:
        """Slide the edit as far down as it can go, so that two edits with one result compare equal."""
        file, start, end, text = mutation.edit
        following = source.text[end : end + MAX_DRIFT]
        return narrowest(file, start, source.text[start:end] + following, text + following)

    if not any(mutation.operator_set in sets for mutation in mutations):
        return {}
    by_result = {normalised(mutation): mutation for mutation in preferred}
    kept = {}
    for mutation in mutations:
        first = by_result.setdefault(normalised(mutation), mutation)
        if mutation.operator_set in sets:
            kept[first.edit] = first
    return kept


def _identified(outline: Outline, mutations: Iterable[Mutation]) -> Iterator[_Identified]:
    """Yield the mutations in source order, each with its id and its fingerprint."""
    heading, shape, digest = cache(ids.heading), cache(ids.shape), cache(ids.digest)
    keyed = []
    for mutation in sorted(mutations, key=lambda mutation: mutation.edit):
        chain: list[ast.AST] = [outline.tree, *outline.enclosing(mutation.edit.start, mutation.edit.end)]
        key = (dotted_name(chain), heading(chain[-1]), *_change(outline.source, mutation))
        enclosing = next((node for node in chain if isinstance(node, Function)), chain[-1])
        keyed.append((mutation, key, enclosing))

    # Mutations with one key are twins, and are told apart only by their order. So their number goes into the
    # fingerprint, and an equivalent's entry lapses when it changes.
    twins = Counter(key for _, key, _ in keyed)
    seen = Counter[tuple[str, ...]]()
    for mutation, key, enclosing in keyed:
        mutant_id = ids.generated_id(outline.source.file, *key, seen[key])
        seen[key] += 1
        fingerprint = digest(shape(enclosing), twins[key])
        yield _Identified(mutation, mutant_id, fingerprint, enclosing, has_twin=twins[key] > 1)


def _change(source: Source, mutation: Mutation) -> tuple[str, str]:
    """Return the old and new code that stand for an edit in its id.

    A formatter can't change them, and they never make an edit the twin of one from another operator set.
    """
    if mutation.identity:
        old, new = mutation.identity
        return f"{mutation.operator}:{old}", new
    edit = mutation.edit
    before, after = ids.squeeze(source.text[edit.start : edit.end]), ids.squeeze(edit.text)
    difference = narrowest("", 0, before, after)
    mark = "" if mutation.operator_set == "mutmut" else f"{mutation.operator_set}:"
    return mark + before[difference.start : difference.end], difference.text


def _changes_text(edit: Edit) -> bool:
    return bool(edit.text) or edit.start < edit.end


def _target_lines(source: Source, mutation: Mutation) -> range:
    start, end = mutation.target
    first, _ = source.position(start)
    last, _ = source.position(end - 1)
    return range(first, last + 1)
