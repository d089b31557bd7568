"""Making the published description and tables of a dataset that has a user's own data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from terraprep.dataset.files import PLOTS
from terraprep.dataset.flights import Flight
from terraprep.dataset.info import DatasetInfo
from terraprep.dataset.label_check import LabelCheck
from terraprep.dataset.opening import Dataset
from terraprep.dataset.schema import features_metadata
from terraprep.dataset.split_rule import split_rule
from terraprep.publish.anonymous import Aliases
from terraprep.publish.disclosure import Disclosure, is_own_field

# The keys of a recipe that can hold no name of a file, a column or a place.
_PLAIN_KEYS = {
    *("season", "from", "to", "camera", "format", "size", "margin", "jpeg_quality"),
    *("offset", "shift", "white", "sown", "trust_labels", "name"),
}
_KEYS_WITH_COORDINATES = {"rig", "grid", "map_crs"}
_PLAIN_DESIGN_KEYS = {"label_column", "group_column", "split_rules"}
_UNNAMED = "a withheld column"
_BUILT_IN = ("plot", "range", "column", "flags", "geometry")  # No book changes these of a season.


def redacted_info(dataset: Dataset, disclosure: Disclosure) -> DatasetInfo:
    """Returns the `dataset.json` that is published, and from which the cards are written.

    Each key is named here, so that one which the format gains is withheld until it is added.
    """
    info = dataset.info
    design = _design(info.recipe["design"], disclosure)
    return DatasetInfo(
        format_version=info.format_version,
        tool_version=info.tool_version,
        name=info.name,
        description=_description(info, design),
        limits=info.limits,
        citations=info.citations,
        licence=info.licence,
        finished=info.finished,
        synthetic=info.synthetic,
        command=info.command if disclosure.coordinates else "",  # It needs the outlines.
        counts=info.counts,
        classes=_classes(dataset),
        recipe=_recipe(info.recipe, design, disclosure),
        archive_days=info.archive_days,
        flights=list(_unnamed(info.flights)),
        label_check=_without_file_names(info.label_check, info.flights),
    )


def redacted_table(
    table: pa.Table, classes: list[str], disclosure: Disclosure, aliases: Aliases
) -> pa.Table:
    """Returns a split's rows, sorted anew since their stored order is that of the real names."""
    table = _renamed(table.drop_columns(disclosure.withheld), aliases)
    return table.sort_by("file_name").replace_schema_metadata(features_metadata(classes))


def redacted_plots(dataset: Dataset, disclosure: Disclosure, aliases: Aliases) -> pa.Table:
    """Returns the rows of `plots.parquet`, with nothing of the user's on a plot with no image."""
    with pq.ParquetFile(dataset.path / PLOTS) as file:
        plots = file.read()
    plots = plots.select([name for name in plots.column_names if name not in disclosure.withheld])
    if not disclosure.coordinates:
        plots = plots.drop_columns(["geometry"]).replace_schema_metadata(None)
    shown = {plot for table in dataset.tables.values() for plot in table["plot"].to_pylist()}
    rows = plots.to_pylist()
    if is_own_field(dataset.info):
        kept = pa.Table.from_pylist([row for row in rows if row["plot"] in shown], plots.schema)
        return _renamed(kept, aliases).sort_by("plot")  # A map may be in order of genotype.
    # A season's plots are public, and `crop --manifest` pairs them with its map by their order.
    rows = [
        row if row["plot"] in shown else {column: row[column] for column in _BUILT_IN}
        for row in rows
    ]
    return _renamed(pa.Table.from_pylist(rows, plots.schema), aliases)


def _unnamed(flights: list[Flight]) -> Iterator[Flight]:
    for flight in flights:
        yield replace(flight, files=[replace(f, path="withheld", id="") for f in flight.files])


def _without_file_names(check: LabelCheck | None, flights: list[Flight]) -> LabelCheck | None:
    """Returns the check less the name of any undated flight that it objects to."""
    if check is None or check.mistake is None:
        return check
    mistake = check.mistake
    for file in (file for flight in flights for file in flight.files):
        mistake = mistake.replace(file.id, "one flight")
    return replace(check, mistake=mistake)


def _classes(dataset: Dataset) -> list[str]:
    """Returns the classes. One that has no images keeps its number and loses its name."""
    used = {label for table in dataset.tables.values() for label in table["label"].to_pylist()}
    return [
        name if label in used else f"withheld~{label}"
        for label, name in enumerate(dataset.info.classes)
    ]


def _design(stored: dict[str, Any], disclosure: Disclosure) -> dict[str, Any]:
    """Returns the design with no withheld column's name, and with anonymous columns as text."""
    design = {key: value for key, value in stored.items() if key in _PLAIN_DESIGN_KEYS}
    design["split_column"] = (
        _UNNAMED if stored["split_column"] in disclosure.withheld else stored["split_column"]
    )
    design["carried"] = {
        name: "string" if name in disclosure.anonymous else kind
        for name, kind in stored["carried"].items()
        if name not in disclosure.withheld
    }
    if balance := stored.get("balance"):
        names = (name if name in design["carried"] else _UNNAMED for name in balance["follows"])
        design["balance"] = balance | {"follows": list(dict.fromkeys(names))}
    return design


def _description(info: DatasetInfo, design: dict[str, Any]) -> str:
    """Returns the description, whose last paragraph explains the split, in `design`'s words."""
    if split_rule(design) == split_rule(info.recipe["design"]):
        return info.description
    before, _, last = info.description.rpartition("\n\n")
    return f"{before}\n\n{last.partition(': ')[0]}: {split_rule(design)}."


def _recipe(
    recipe: dict[str, Any], design: dict[str, Any], disclosure: Disclosure
) -> dict[str, Any]:
    keys = _PLAIN_KEYS | _KEYS_WITH_COORDINATES if disclosure.coordinates else _PLAIN_KEYS
    return {key: value for key, value in recipe.items() if key in keys} | {
        "design": design,
        "planting_sha256": None,  # It would confirm a guess at the withheld columns.
    }


def _renamed(table: pa.Table, aliases: Aliases) -> pa.Table:
    for place, column in enumerate(table.column_names):
        if column in aliases:
            names = map(aliases[column].get, table[column].to_pylist())
            table = table.set_column(place, column, pa.array(names, pa.string()))
    return table
