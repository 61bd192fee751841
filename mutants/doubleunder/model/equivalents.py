"""Which entry of the equivalents file speaks for which mutant."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from doubleunder.model.ids import squeeze
from doubleunder.model.results import Exemption


class Claim(NamedTuple):
    """A generated mutant, as the equivalents file identifies it."""

    id: str
    file: str
    before: str
    after: str
    fingerprint: str  # of the enclosing function or statement
    constants: str | None = None  # a digest of the module constants that it names, if any


class Entry(NamedTuple):
    claim: Claim
    reason: str


def exemptions(entries: Iterable[Entry], claims: Mapping[str, Claim]) -> dict[str, Exemption]:
    """By mutant id. An entry must show the very edit, so that it can't slide onto another mutant."""
    return {
        claim.id: Exemption(reason, _has_lapsed(claim, claims[claim.id]))
        for claim, reason in entries
        if claim.id in claims and _edit(claim) == _edit(claims[claim.id])
    }


def unmatched(entries: Iterable[Entry], matched: Mapping[str, Exemption]) -> list[Claim]:
    return [entry.claim for entry in entries if entry.claim.id not in matched]


def _has_lapsed(accepted: Claim, today: Claim) -> bool:
    """Earlier releases recorded no constants, and their entries go by the fingerprint alone."""
    return accepted.fingerprint != today.fingerprint or accepted.constants not in (None, today.constants)


def _edit(claim: Claim) -> tuple[str, str, str]:
    return claim.file, squeeze(claim.before), squeeze(claim.after)
