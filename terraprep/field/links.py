"""Joining numbered items into sets."""

from collections.abc import Hashable, Iterable

Link = tuple[int, int]


def links_by_kind(kinds: Iterable[tuple[int, Hashable]]) -> list[Link]:
    """Links each item to the first of its kind."""
    first: dict[Hashable, int] = {}
    links = ((first.setdefault(kind, item), item) for item, kind in kinds)
    return [(a, b) for a, b in links if a != b]


def components(items: Iterable[int], links: Iterable[Link]) -> list[list[int]]:
    """Returns the sets of items that are linked, in order. Links to other items are ignored."""
    members = {item: [item] for item in items}
    for a, b in links:
        if a in members and b in members and members[a] is not members[b]:
            smaller, larger = sorted((members[a], members[b]), key=len)
            larger += smaller
            members |= dict.fromkeys(smaller, larger)
    return sorted(map(sorted, {id(each): each for each in members.values()}.values()))
