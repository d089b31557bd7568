"""`plots.parquet`: every plot of the field, as GeoParquet in longitude and latitude."""

from collections.abc import Sequence
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from terraprep.dataset.files import PLOTS, replace_file
from terraprep.dataset.schema import COLUMNS, Columns, Row
from terraprep.dataset.split_tables import parquet_bytes
from terraprep.errors import TerraprepError

_GEOPARQUET = {
    "version": "1.1.0",
    "primary_column": "geometry",
    # An empty list of types allows any: a plot may have several parts.
    "columns": {"geometry": {"encoding": "WKB", "geometry_types": []}},
}
_FIELDS = [
    *((name, COLUMNS[name][0]) for name in ("plot", "range", "column", "cultivar", "label")),
    ("split", pa.string()),
    ("border", pa.bool_()),
    ("flags", COLUMNS["flags"][0]),
    ("geometry", pa.binary()),
]


def write_plots(folder: Path, plots: Sequence[Row], carried: Columns | None = None) -> None:
    """Writes `plots.parquet`. `carried` are the extra columns from the user's map or book."""
    more = [(name, kind) for name, (kind, _) in (carried or {}).items()]
    schema = pa.schema(_FIELDS + more, metadata={"geo": orjson.dumps(_GEOPARQUET)})
    replace_file(folder, PLOTS, parquet_bytes(pa.Table.from_pylist(list(plots), schema)))


def read_plots(folder: Path) -> list[Row]:
    """Returns the plots with their outlines, and refuses a published copy that has none."""
    path = folder / PLOTS
    try:
        with pq.ParquetFile(path) as file:
            rows: list[Row] = file.read().to_pylist()
    except (pa.ArrowException, OSError):
        raise TerraprepError(f"{path} is missing or damaged. Restore it from a copy.") from None
    if rows and "geometry" not in rows[0]:
        raise TerraprepError(
            f"{folder} was published without the outlines of its plots, so it cannot say where to "
            "crop. Use the dataset that it was published from, or ask its owner to publish it "
            "with --coordinates."
        )
    return rows
