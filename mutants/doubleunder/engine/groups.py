"""Packs apparent survivors together, so that one whole run can check many. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from doubleunder.core.edits import overlap
from doubleunder.mutant import Mutant


def pack(mutants: Iterable[Mutant], unread: set[str]) -> list[list[Mutant]]:
    """One mutant a function, so that none can keep another from running. Those that always run only need room."""
    groups: list[tuple[list[Mutant], dict[tuple[str, int], list[Mutant]]]] = []
    for mutant in mutants:
        units = [(site.file, site.unit) for site in mutant.sites]
        for members, taken in groups:  # noqa: B007  (the group that fits is used below)
            if all(_can_share(mutant, other, unread) for unit in units for other in taken.get(unit, ())):
                break
        else:
            members, taken = [], {}
            groups.append((members, taken))
        members.append(mutant)
        for unit in units:
            taken.setdefault(unit, []).append(mutant)
    return [members for members, _ in groups]


def unread_constants(mutants: Sequence[Mutant], texts: Iterable[str]) -> set[str]:
    """The ids of mutants of constants whose names stand nowhere but in module-level assignments to them."""
    names = {name for mutant in mutants for site in mutant.sites for name in site.defines}
    mentions = Counter[str]()
    for text in texts if names else ():
        mentions.update(
            word
            for word in re.findall(r"\w+", re.sub(r"(?m)^(\w+ *(:.*?)?= *)+(?!=)", "", text))
            if word in names
        )
        mentions["__all__"] += len(re.findall(r"import +\*", text))
    return {
        mutant.id
        for mutant in mutants
        if all(site.defines and not any(mentions[name] for name in site.defines) for site in mutant.sites)
    }


def _can_share(one: Mutant, other: Mutant, unread: set[str]) -> bool:
    only_need_room = all(
        each.id in unread or all(site.always_runs for site in each.sites) for each in (one, other)
    )
    return only_need_room and not any(overlap(mine, its) for mine in one.edits for its in other.edits)
