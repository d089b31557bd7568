"""What a field says about an image or a plot, as columns of the dataset's tables."""

import hashlib
from datetime import date, datetime
from typing import Any

import orjson
import shapely

from terraprep.field.design import Design
from terraprep.field.plot import Field, Plot
from terraprep.field.site import Site
from terraprep.geometry.layout import Layout

_EPOCH = date(1970, 1, 1)


def plot_columns(plot: Plot) -> dict[str, Any]:
    return {
        "plot": plot.name,
        "range": plot.range,
        "column": plot.column,
        "cultivar": plot.cultivar,
        "flags": ["doubtful_label"] if plot.doubtful else [],
        **plot.carried,
    }


def time_columns(taken: date | None, sown: date | None) -> dict[str, Any]:
    """Returns an image's date columns as Arrow's integers, which survive the journal's JSON."""
    if taken is None:
        return {}
    day = taken.date() if isinstance(taken, datetime) else taken
    return {
        "date": (day - _EPOCH).days,
        "captured_at": round(taken.timestamp() * 1000) if isinstance(taken, datetime) else None,
        "days_after_planting": (day - sown).days if sown else None,
    }


def plot_rows(field: Field) -> list[dict[str, Any]]:
    """Returns the rows of `plots.parquet`."""
    outlines = shapely.to_wkb(field.layout.lonlat)
    return [
        plot_columns(plot)
        | {
            "label": label,
            "split": None if label is None else plot.split,
            "border": plot.border,
            "geometry": outline,
        }
        for plot, label, outline in zip(field.plots, field.labels, outlines, strict=True)
    ]


def planting_checksum(field: Field) -> str:
    """Returns a checksum that changes with any plot's outline, columns, label or split."""
    planting = field.design.planting() or plot_rows(field)
    return hashlib.sha256(orjson.dumps(planting, default=bytes.hex)).hexdigest()


def field_of_rows(
    rows: list[dict[str, Any]], classes: list[str], design: Design, site: Site
) -> Field:
    """Returns the field whose `plot_rows` these are."""
    plots = [
        Plot(
            name=row["plot"],
            range=row["range"],
            column=row["column"],
            cultivar=row["cultivar"],
            label=None if (label := row[design.label_column]) is None else str(label),
            border=row["border"],
            doubtful="doubtful_label" in row["flags"],
            split=row["split"],
            carried={name: row[name] for name in design.carried},
        )
        for row in rows
    ]
    layout = Layout.from_lonlat(shapely.from_wkb([row["geometry"] for row in rows]))
    return Field(plots, layout, tuple(classes), design, site)
