"""A dataset's images as columns, with each one's split, class, plot and day as a number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from terraprep.dataset.files import SPLITS
from terraprep.dataset.info import DatasetInfo
from terraprep.dataset.opening import Dataset
from terraprep.dataset.schema import COLUMNS
from terraprep.errors import TerraprepError

Numbers = NDArray[np.int64]  # One for each image, with -1 for none.
FIGURES = ("exposure", "sharpness", "green_cover")

_MOST_DAYS = 200
_UNDATED = "undated"


@dataclass(frozen=True, slots=True)
class Catalogue:
    table: pa.Table  # Both splits, in order of time.
    split: Numbers
    label: Numbers
    unit: Numbers  # An index into `units`, as `moment` is into `moments`.
    units: list[str]
    has_plots: bool  # Or else the units are plants.
    moment: Numbers
    moments: list[str]  # Days, months, or the names of undated mosaics.

    def figure(self, name: str) -> NDArray[np.float64]:
        return np.asarray(self.table[name].to_numpy(), float)

    def paths(self) -> list[str]:
        names = self.table["file_name"].to_pylist()
        return [f"{SPLITS[split]}/{name}" for split, name in zip(self.split, names, strict=True)]


def catalogue_of(dataset: Dataset) -> Catalogue:
    if not dataset.tables:
        raise TerraprepError(f"{dataset.path} has no images. Run the command that makes it.")
    tables = []
    for split, table in dataset.tables.items():
        if not set(COLUMNS) <= set(table.column_names):
            raise TerraprepError(f"The {split} table lacks columns. Run: terraprep verify")
        kept = table.select([c for c in table.column_names if c in (*COLUMNS, "observation")])
        tables.append(kept.append_column("split", pa.repeat(SPLITS.index(split), len(table))))
    table = pa.concat_tables(tables).sort_by([("date", "ascending"), ("image_id", "ascending")])
    has_plots = "observation" not in table.column_names or table["plot"].null_count < len(table)
    names = table["plot" if has_plots else "observation"]
    units = sorted(names.unique().drop_null().to_pylist())
    moment, moments = _moments(table, dataset.info)
    label = np.asarray(table["label"].fill_null(-1).to_numpy())
    splits, unit = table["split"].to_numpy(), _numbers(names, units)
    return Catalogue(table, splits, label, unit, units, has_plots, moment, moments)


def _moments(table: pa.Table, info: DatasetInfo) -> tuple[Numbers, list[str]]:
    """Returns the number of each image's moment, and the names of the moments."""
    days = table["date"].cast(pa.string())
    found = set(days.unique().drop_null().to_pylist())
    if len(found) > _MOST_DAYS:
        days = pc.utf8_slice_codeunits(days, 0, len("2017-06"))
        found = set(days.unique().drop_null().to_pylist())
    elif len(info.recipe_days) <= _MOST_DAYS:  # Days without images are listed, so that gaps show.
        found |= {str(day) for day in info.recipe_days}
    # An undated mosaic is a moment of its own, but each imported image has its own source.
    names = pc.coalesce(days, _UNDATED if info.is_imported else table["source"])
    moments = sorted(found) + sorted(set(names.unique().to_pylist()) - found)
    return _numbers(names, moments), moments


def _numbers(column: pa.ChunkedArray, names: Sequence[str]) -> Numbers:
    return np.asarray(pc.index_in(column, pa.array(names, pa.string())).fill_null(-1), np.int64)
