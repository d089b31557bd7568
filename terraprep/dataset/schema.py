"""The columns of a split's table."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

Row = dict[str, Any]
Columns = dict[str, tuple[pa.DataType, str]]  # Each with its type and its meaning.

COLUMNS: Columns = {
    "file_name": (pa.string(), "The image's path within its split's folder"),
    "image_id": (pa.string(), "Unique in the dataset"),
    "label": (pa.int64(), "Class number, the same in every split"),
    "cultivar": (pa.string(), "The cultivar or, where none is known, the name of the class"),
    "plot": (pa.string(), "The plot's name"),
    "range": (pa.int32(), "The plot's place from south to north"),
    "column": (pa.int32(), "The plot's place from west to east"),
    "date": (pa.date32(), "Local date of the capture"),
    "captured_at": (pa.timestamp("ms", tz="UTC"), "Time of the capture, in UTC"),
    "days_after_planting": (pa.int32(), "Days since sowing"),
    "camera": (pa.string(), "The lens, `left` or `right`"),
    "scan": (pa.string(), "The gantry script's name and hash; null from a GeoTIFF"),
    "source": (pa.string(), "The input file, relative to the source folder"),
    "window_left": (pa.int32(), "The crop's first pixel: its column in the frame or mosaic"),
    "window_top": (pa.int32(), "The crop's first pixel: its row in the frame or mosaic"),
    "window_width": (pa.int32(), "The crop's width before any shrinking"),
    "window_height": (pa.int32(), "The crop's height before any shrinking"),
    "window_rotation": (pa.float64(), "Degrees clockwise from the source's up to the crop's"),
    "width": (pa.int32(), "Of the stored image, in pixels"),
    "height": (pa.int32(), "Of the stored image, in pixels"),
    "ground_m_per_px": (pa.float64(), "Metres of ground that a stored pixel spans"),
    "exposure": (pa.float64(), "Mean grey, 0 to 255"),
    "dark_fraction": (pa.float64(), "Share of pixels with grey under 20"),
    "sharpness": (pa.float64(), "Variance of the Laplacian of green; higher is sharper"),
    "green_cover": (pa.float64(), "Share of pixels that are green"),
    "flags": (
        pa.list_(pa.string()),
        "Any of `doubtful_label`, `underexposed`, `overexposed`, `deep_shadow`, `nodata`, "
        "`synthetic`",
    ),
    "sha256": (pa.string(), "Of the image file"),
    "size_bytes": (pa.int64(), "Of the image file"),
}
# Every stored table has these. A column that is added to `COLUMNS` after them reads as null in the
# tables that were written before it.
FORMAT_1_COLUMNS = list(COLUMNS)[: list(COLUMNS).index("size_bytes") + 1]
IMPORT_COLUMNS: Columns = {
    "original_name": (pa.string(), "The image's name in the published copy's tables"),
    "observation": (pa.string(), "PlantCLEF: the individual plant"),
    "content": (pa.string(), "PlantCLEF: the part of the plant that is shown"),
    "author": (pa.string(), "PlantCLEF: the photographer"),
    "vote": (pa.float64(), "PlantCLEF: the quality score"),
}
CARRIED = "From the map or the field book"
_RESERVED = {*COLUMNS, *IMPORT_COLUMNS, "image", "file_names", "split", "border", "geometry"}


def carried_names(headings: Sequence[str]) -> dict[str, str]:
    """Maps a user's headings to column names that neither we nor `load_dataset` reserve."""
    names, taken = {}, set(_RESERVED)
    for heading in headings:
        name = heading
        while name.lower() in taken or name.lower().endswith(("_file_name", "_file_names")):
            name += "_field"
        taken.add(name.lower())
        names[heading] = name
    return names


def carried_columns(kinds: Mapping[str, str]) -> Columns:
    """Describes a user's columns, given the name of each one's Arrow type."""
    return {name: (pa.type_for_alias(kind), CARRIED) for name, kind in kinds.items()}


def table_schema(classes: Sequence[str], more: Columns | None = None) -> pa.Schema:
    fields = [(name, kind) for name, (kind, _) in (COLUMNS | (more or {})).items()]
    return pa.schema(fields, metadata=features_metadata(classes))


def with_later_columns(table: pa.Table) -> pa.Table:
    """Adds, as nulls, the columns that terraprep has gained since the table was written."""
    for place, (name, (kind, _)) in enumerate(COLUMNS.items()):
        if name not in FORMAT_1_COLUMNS and name not in table.column_names:
            nulls = pa.nulls(len(table), kind)
            table = table.add_column(min(place, table.num_columns), name, nulls)
    return table


def features_metadata(classes: Sequence[str], **more: dict[str, str]) -> dict[str, str]:
    """Returns the metadata that `datasets.Features.arrow_schema` writes, without that slow import.

    `datasets` infers the features that are not named here from their Arrow types.
    """
    features = {"label": {"names": list(classes), "_type": "ClassLabel"}, **more}
    return {"huggingface": json.dumps({"info": {"features": features}})}


def class_names(schema: pa.Schema) -> list[str] | None:
    """Returns the classes that a table's metadata lists, or None if it lists none."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return list(features["label"]["names"])
    except (LookupError, TypeError, ValueError):
        return None
