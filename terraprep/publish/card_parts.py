"""The parts of a published card that depend on what is withheld."""

from collections.abc import Sequence

from terraprep.dataset import card
from terraprep.dataset.files import PLOTS
from terraprep.publish.release import Release


def plots_sentence(release: Release) -> str:
    """Says what `plots.parquet` holds."""
    if release.disclosure.coordinates:
        return f"`{PLOTS}` has the outlines of the plots, where they are known."
    return f"`{PLOTS}` lists the plots that have images, with no coordinates."


def column_blocks(release: Release, columns: Sequence[str]) -> list[str]:
    """Returns the table of the columns, and a paragraph on those that are anonymous."""
    blocks = [card.column_table(columns)]
    if names := [card.escaped(name) for name in columns if name in release.disclosure.anonymous]:
        blocks.append(
            f"These columns hold anonymous numbers in place of names: {', '.join(names)}. Rows "
            "that share a number share the name, and the numbers mean nothing in another dataset."
        )
    return blocks
