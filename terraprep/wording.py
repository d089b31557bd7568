"""Shortening long lists for a message."""

from collections.abc import Iterable


def first_few(items: Iterable[str], most: int = 5) -> list[str]:
    """Returns the first `most` items, followed by a count of any others."""
    every = list(items)
    return every if len(every) <= most else [*every[:most], f"and {len(every) - most:,} more"]


def in_brief(items: Iterable[str]) -> str:
    return ", ".join(first_few(items))
