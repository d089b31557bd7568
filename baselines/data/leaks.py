"""Keeping what a model is tested on out of what it learns from."""

from collections.abc import Sequence

from terraprep.dataset import TerraprepError
from terraprep.dataset.reader import Reader
from terraprep.dataset.schema import Row

_KINDS = {"plot": "plot", "observation": "observation", "sha256": "image"}


def identities(rows: Sequence[Row]) -> dict[str, list[str]]:
    return {column: sorted({row[column] for row in rows if row.get(column)}) for column in _KINDS}


def training_rows(reader: Reader) -> list[Row]:
    """Less any image or plant that a published copy also tests on. The test split stays whole."""
    tested = {column: set(found) for column, found in identities(reader.rows["test"]).items()}
    return [
        row
        for row in reader.rows["train"]
        if not any(row.get(column) in tested[column] for column in ("observation", "sha256"))
    ]


def refuse_leaks(trained_on: dict[str, list[str]], reader: Reader) -> None:
    for column, kind in _KINDS.items():
        known = set(trained_on[column])
        if row := next((row for row in reader.rows["test"] if row.get(column) in known), None):
            raise TerraprepError(
                f"The {kind} of test/{row['file_name']} is in the training data too, so a score "
                "would be inflated. Use data whose test split the model does not learn from."
            )
