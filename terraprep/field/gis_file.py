"""Reading the features of a GIS file, all of them and with their text as it was typed."""

import json
import warnings
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import geopandas
import pyogrio
import shapely

from terraprep.errors import TerraprepError
from terraprep.tables.cells import cell_text
from terraprep.tables.encoding import agreed_reading, likely_encodings
from terraprep.tables.rows import MAX_ROWS, refuse_size
from terraprep.tables.sheet import Sheet
from terraprep.wording import in_brief

_ARROW_READERS = {
    ".parquet": geopandas.read_parquet,
    ".geoparquet": geopandas.read_parquet,
    ".feather": geopandas.read_feather,
}
_MAPS_IN_ZIPS = (".shp", ".gpkg", ".geojson", ".kml", ".gml", ".fgb", ".tab", ".gdb")
_BYTES = "ISO-8859-1"  # It gives each byte a letter, so the text can be decoded again.
_NAME_THE_ENCODING = "Write the right one, such as 1252 or UTF-8, in a .cpg file beside the .shp."

_Place = Path | zipfile.Path


class _Layer(NamedTuple):
    source: str  # As GDAL opens it.
    file: _Place
    name: str


def read_features(path: Path, keys: set[str], layer: str | None) -> tuple[Sheet, Any]:
    """Returns a GIS file's attributes and its GeoSeries. `keys` are the columns that are needed."""
    if path.suffix.lower() != ".gpkg":  # A GeoPackage may hold imagery too, and is read by rows.
        refuse_size(path, path.stat().st_size)
    try:
        with warnings.catch_warnings(action="ignore"):
            if reader := _ARROW_READERS.get(path.suffix.lower()):
                frame = reader(path)
                return _attributes(path, frame), frame.geometry
            return _read_layer(path, _only_layer(path, layer), keys)
    except (RuntimeError, ValueError, zipfile.BadZipFile, shapely.errors.ShapelyError) as error:
        reason = str(error).split(";")[0]
        raise TerraprepError(
            f"{path} cannot be read as a map ({reason}). Give a shapefile with its .shx and .dbf, "
            "GeoJSON, a GeoPackage, or a table with WKT."
        ) from None


def _only_layer(path: Path, wanted: str | None) -> _Layer:
    """Returns the layer named `wanted`, or the only one. Namesakes in a zip go by their paths."""
    layers = [
        _Layer(source, file, name)
        for source, file in _sources(path).items()
        for name, kind in pyogrio.list_layers(source)
        if kind
    ]
    if not layers:
        raise TerraprepError(f"{path} holds no outlines. Give --plots a map of polygons.")
    names = [layer.name for layer in layers]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{layer.source.rpartition('}/')[2]}:{layer.name}" for layer in layers]
    chosen = [
        layer
        for layer, name in zip(layers, names, strict=True)
        if name.lower() == (wanted or name).lower()
    ]
    if len(chosen) != 1:
        raise TerraprepError(f"{path} has the layers {in_brief(names)}. Choose one with --layer.")
    return chosen[0]


def _sources(path: Path) -> dict[str, _Place]:
    """Returns the maps at any depth of a zip, or else the file itself."""
    if path.suffix.lower() != ".zip":
        return {str(path): path}
    root = zipfile.Path(path)
    members = [PurePosixPath(name) for name in root.root.namelist()]
    # A Mac adds a hidden twin of each file.
    maps = [m for m in members if m.suffix.lower() in _MAPS_IN_ZIPS and m.name[0] != "."]
    stems = tuple(str(member.with_suffix("")) + "." for member in maps)
    parts = (part for part in root.root.infolist() if part.filename.startswith(stems or ""))
    refuse_size(path, sum(part.file_size for part in parts))
    return {f"/vsizip/{{{path}}}/{m}": root / str(m) for m in maps} or {str(path): path}


def _read_layer(path: Path, layer: _Layer, keys: set[str]) -> tuple[Sheet, Any]:
    def read(**options: str) -> Any:
        return geopandas.read_file(layer.source, layer=layer.name, rows=MAX_ROWS + 1, **options)

    frame, driver = read(), pyogrio.read_info(layer.source, layer=layer.name)["driver"]
    sheet = _attributes(path, frame)
    if driver.startswith("GeoJSON") and layer.file.suffix.lower() != ".zip":
        _require_every_feature(path, layer.file.read_bytes(), driver, len(frame))
    if driver == "ESRI Shapefile" and not _text(frame).isascii() and not _has_cpg(layer):
        raw = read(encoding=_BYTES)
        encodings = likely_encodings(_text(raw).encode(_BYTES), str(path), _NAME_THE_ENCODING)
        # The .dbf can name a code page. Most writers leave the default there, which is Latin-1
        # to GDAL, whatever they write.
        if encodings == ["utf-8-sig"] or _text(raw) == _text(frame):
            readings = {each: _attributes(path, raw, each) for each in encodings}
            sheet = agreed_reading(readings, keys, _NAME_THE_ENCODING)
    return sheet, frame.geometry


def _attributes(path: Path, frame: Any, encoding: str | None = None) -> Sheet:
    """Returns a frame's columns as text. With `encoding`, its letters stand for bytes in that."""

    def decoded(value: Any) -> Any:
        is_bytes = encoding and isinstance(value, str)
        return value.encode(_BYTES).decode(encoding, "replace") if is_bytes else value

    if not 0 < len(frame) <= MAX_ROWS:
        raise TerraprepError(f"{path} must have from 1 to {MAX_ROWS:,} plots. Give one trial.")
    table = frame.drop(columns=frame.geometry.name)
    table = table.astype(object).where(table.notna(), None)
    columns = {
        decoded(str(name)).strip(): [cell_text(decoded(value)) for value in table[name]]
        for name in table.columns
    }
    return Sheet(str(path), columns, [f"feature {n}" for n in range(1, len(frame) + 1)])


def _text(frame: Any) -> str:
    return str(frame.drop(columns=frame.geometry.name).to_csv(index=False))


def _has_cpg(layer: _Layer) -> bool:
    folder: Any = layer.file if layer.file.is_dir() else layer.file.parent
    return any((folder / f"{layer.name}{suffix}").exists() for suffix in (".cpg", ".CPG"))


def _require_every_feature(path: Path, data: bytes, driver: str, read: int) -> None:
    """Refuses GeoJSON of which GDAL, without a word, read only the well-formed features."""
    if driver == "GeoJSONSeq":
        records = data.split(b"\x1e") if b"\x1e" in data else data.splitlines()
        features = [_json_or_none(record) for record in records if record.strip()]
    else:
        document = json.loads(data, strict=False)
        features = document.get("features") or []
    if read < len(features):
        kinds = (each.get("type") if isinstance(each, dict) else None for each in features)
        odd = in_brief(f"feature {n}" for n, kind in enumerate(kinds, 1) if kind != "Feature")
        raise TerraprepError(
            f"Only {read:,} of the {len(features):,} features of {path} can be read. Each must be "
            f'a JSON object with "type": "Feature". Correct or delete {odd or "the others"}.'
        )


def _json_or_none(record: bytes) -> Any:
    try:
        return json.loads(record, strict=False)
    except ValueError:
        return None
