"""Which entry of the equivalents file speaks for which mutant."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from doubleunder.core.ids import squeeze
from doubleunder.results import Exemption


class Claim(NamedTuple):
    """A generated mutant, as the equivalents file identifies it."""

    id: str
    file: str
    before: str
    after: str
    fingerprint: str  # of the enclosing function or statement


class Entry(NamedTuple):
    claim: Claim
    reason: str


def exemptions(entries: Iterable[Entry], claims: Mapping[str, Claim]) -> dict[str, Exemption]:
    """By mutant id. An entry must show the very edit, so that it can't slide onto another mutant."""
    return {
        claim.id: Exemption(reason, lapsed=claim.fingerprint != claims[claim.id].fingerprint)
        for claim, reason in entries
        if claim.id in claims and _edit(claim) == _edit(claims[claim.id])
    }


def unmatched(entries: Iterable[Entry], matched: Mapping[str, Exemption]) -> list[Claim]:
    return [entry.claim for entry in entries if entry.claim.id not in matched]


def _edit(claim: Claim) -> tuple[str, str, str]:
    return claim.file, squeeze(claim.before), squeeze(claim.after)
