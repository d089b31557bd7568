"""Reading a user's map: any file that geopandas reads, or a table with WKT."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from terraprep.errors import TerraprepError
from terraprep.field.gis_file import read_features
from terraprep.geometry.ground import Shapes
from terraprep.tables.reading import TABLE_SUFFIXES, read_sheet
from terraprep.tables.rows import refuse_size
from terraprep.tables.sheet import Sheet, heading_keys
from terraprep.wording import in_brief

MAX_CORNERS = 10_000

_WKT = re.compile(r"(?:SRID=(\d+);\s*)?((?:MULTI)?POLYGON\b.*)", re.IGNORECASE)
_WKT_HEADINGS = ("wkt", "geometry", "geom", "the_geom", "wkt_geom", "outline")
_NAME_THE_CRS = "Name it with --crs, such as EPSG:4326 for longitude and latitude."


def read_map(
    path: Path, expected: Iterable[str | None], crs: str | None, layer: str | None
) -> tuple[Sheet, Shapes]:
    """Returns a map's attributes, and each row's outline in longitude and latitude."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        table = read_sheet(path, [*expected, *_WKT_HEADINGS], layer, essential=_WKT_HEADINGS)
        sheet, shapes, recorded = _from_wkt(table)
    else:
        sheet, outlines = read_features(path, heading_keys(expected), layer)
        shapes, recorded = outlines.to_numpy(), outlines.crs
    named = crs or recorded or _prj_beside(path)
    if named is None:
        hint = " Its .prj file is missing." if path.suffix.lower() in (".shp", ".zip") else ""
        raise TerraprepError(
            f"{path} has no CRS, so its plots could be anywhere.{hint} {_NAME_THE_CRS}"
        )
    shapes = shapely.force_2d(shapes)
    _require_polygons(sheet, shapes)
    lonlat, drawn_in = _in_lonlat(path, shapes, named)
    notes = sheet.notes if sheet.name == str(path) else (f"The map is {sheet.name}.", *sheet.notes)
    return replace(sheet, notes=notes, crs=drawn_in.to_wkt()), lonlat


def _prj_beside(path: Path) -> str | None:
    """Returns the text of the map's .prj file, which QGIS also writes beside a CSV."""
    for prj in map(path.with_suffix, (".prj", ".PRJ")):
        if prj.is_file():
            refuse_size(prj, prj.stat().st_size)
            return prj.read_text("utf-8-sig", "replace")
    return None


def _from_wkt(sheet: Sheet) -> tuple[Sheet, Shapes, str | None]:
    columns = {name: [_WKT.fullmatch(c or "") for c in cs] for name, cs in sheet.columns.items()}
    holding = [name for name, matches in columns.items() if any(matches)]
    if len(holding) != 1:
        raise TerraprepError(
            f"{sheet.name} has {len(holding)} columns of WKT polygons, and a map has one. Give "
            "--plots the outlines, and a table without them to --field-book."
        )
    found = columns[holding[0]]
    rows = [row for row, match in enumerate(found) if match or not sheet.is_remark(row)]
    matches = [found[row] for row in rows]
    shapes = shapely.from_wkt([match and match[2] for match in matches], on_invalid="ignore")
    codes = {match[1] for match in matches if match}
    attributes = {
        name: [cells[row] for row in rows]
        for name, cells in sheet.columns.items()
        if name != holding[0]
    }
    crs = f"EPSG:{codes.pop()}" if len(codes) == 1 and None not in codes else None
    return (
        replace(sheet, columns=attributes, places=[sheet.places[row] for row in rows]),
        shapes,
        crs,
    )


def _require_polygons(sheet: Sheet, shapes: Shapes) -> None:
    kinds = (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON)
    faults = {
        "is missing or is not a polygon": ~np.isin(shapely.get_type_id(shapes), kinds)
        | shapely.is_empty(shapes),
        f"has over {MAX_CORNERS:,} corners": shapely.get_num_coordinates(shapes) > MAX_CORNERS,
    }
    if not any(map(np.any, faults.values())):
        # Corners in the wrong order make a bow tie, whose mending would be a guess.
        whole = shapely.area(shapely.make_valid(shapes))
        is_sound = (whole > 0) & np.isclose(shapely.area(shapes), whole, rtol=0.01, atol=0)
        faults["crosses itself or has no area"] = ~is_sound
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            places = in_brief(sheet.places[row] for row in np.flatnonzero(is_faulty))
            raise TerraprepError(
                f"In {sheet.name}, the outline of {places} {fault}. Draw it again, or delete it."
            )


def _in_lonlat(path: Path, shapes: Shapes, named: Any) -> tuple[Shapes, CRS]:
    """Returns the outlines in longitude and latitude, and the CRS that `named` stands for."""
    try:
        crs = CRS.from_user_input(named)
        transformer = Transformer.from_crs(crs, 4326, always_xy=True)
    except ProjError:
        raise TerraprepError(
            f"The CRS of {path} ({str(named)[:60]}) is unknown, or has no place on Earth. "
            f"{_NAME_THE_CRS}"
        ) from None
    x, y = np.abs(shapely.total_bounds(shapes)).reshape(2, 2).max(axis=0)
    if crs.is_geographic and x <= 90 < y <= 180:
        raise TerraprepError(
            f"{path} has a latitude of {y:.1f}, so its latitude and longitude are swapped. Write "
            "longitude first."
        )
    lonlat: Shapes = shapely.transform(shapes, transformer.transform, interleaved=False)
    in_degrees = x <= 180 and y <= 90 and shapely.area(shapes).max() < 1e-4
    if crs.is_geographic != in_degrees or not np.isfinite(shapely.total_bounds(lonlat)).all():
        raise TerraprepError(
            f"The coordinates of {path}, which reach ({x:.7g}, {y:.7g}), do not fit its CRS, "
            f"{crs.name}. Name the right one with --crs."
        )
    return lonlat, crs
