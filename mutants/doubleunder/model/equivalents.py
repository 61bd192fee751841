"""Matches the entries of the equivalents file with today's mutants."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from doubleunder.model.ids import squeeze
from doubleunder.model.results import Exemption


class Claim(NamedTuple):
    """Identifies a generated mutant in the equivalents file, along with the code that its reason depends on."""

    id: str
    file: str
    before: str
    after: str
    fingerprint: str  # a digest of the enclosing function or statement
    constants: str | None = None  # a digest of the module constants that this code names, if any


class Entry(NamedTuple):
    """Says that a mutant is equivalent, and why."""

    claim: Claim
    reason: str


def exemptions(entries: Iterable[Entry], claims: Mapping[str, Claim]) -> dict[str, Exemption]:
    """Return the exemption of each mutant that has an entry, by its id. `claims` has today's mutants by id.

    An entry must show the same edit as its mutant, so that it can't come to excuse another with that id.
    """
    return {
        claim.id: Exemption(reason, _has_lapsed(claim, claims[claim.id]))
        for claim, reason in entries
        if claim.id in claims and _edit(claim) == _edit(claims[claim.id])
    }


def unmatched(entries: Iterable[Entry], matched: Mapping[str, Exemption]) -> list[Claim]:
    """Return the claims of the entries that match no mutant."""
    return [entry.claim for entry in entries if entry.claim.id not in matched]


def _has_lapsed(accepted: Claim, today: Claim) -> bool:
    """Say whether the code has changed since the entry was written.

    If the entry has no digest of constants, only the fingerprints are compared.
    """
    return accepted.fingerprint != today.fingerprint or accepted.constants not in (None, today.constants)


def _edit(claim: Claim) -> tuple[str, str, str]:
    return claim.file, squeeze(claim.before), squeeze(claim.after)
