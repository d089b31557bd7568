"""The JSON beside a raw capture: LemnaTec's, or TERRA-REF's cleaned form of it."""

import json
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from terraprep.geometry.camera import Camera, Optics
from terraprep.geometry.coordinates import GantryPoint
from terraprep.imagery.gantry.frame import NotAFrame

MAX_JSON_BYTES = 1 << 20  # Real files hold about 4 kB.

_Section = dict[str, Any]
_GANTRY_KEYS = ("gantrysystemvariablemetadata", "gantryvariablemetadata")
_SCRIPT_HASH = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True, slots=True)
class RawMetadata:
    position: GantryPoint
    z: float
    time: str | None
    scan: str | None
    synthetic: bool


def parse_metadata(data: bytes, camera: Camera, optics: Optics) -> RawMetadata:
    """Parses a capture's JSON. Raises `ValueError` if bad, `NotAFrame` if another sensor's."""
    document = _unwrap(data)
    _check_sensor(document, camera, optics)
    gantry = _section(document, *_GANTRY_KEYS)
    x, y, z = (_position(gantry, axis) for axis in "xyz")
    time = _first(gantry, "datetime", "time", "timestamp")
    return RawMetadata(
        position=GantryPoint(x, y),
        z=z,
        time=None if time is None else str(time),
        scan=_scan(gantry),
        synthetic=_section(document, "usergivenmetadata").get("synthetic") == "true",
    )


def _unwrap(data: bytes) -> _Section:
    if len(data) > MAX_JSON_BYTES:
        raise ValueError(f"the JSON is over {MAX_JSON_BYTES:,} bytes, too large for a capture's")
    try:
        parsed = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the JSON is cut short or malformed ({error})") from None
    # Clowder, TERRA-REF's data portal, serves cleaned metadata as a list of records.
    records = map(_by_plain_key, parsed if isinstance(parsed, list) else [parsed])
    documents = [_section(r, "lemnatecmeasurementmetadata", "content") or r for r in records]
    return next((found for found in documents if _section(found, *_GANTRY_KEYS)), {})


def _check_sensor(document: _Section, camera: Camera, optics: Optics) -> None:
    product = _section(document, "sensorfixedmetadata").get("sensorproductname") or "stereo"
    footprints = _section(document, "spatialmetadata")
    if "stereo" not in str(product).lower() or (footprints and camera not in footprints):
        raise NotAFrame
    sensor = _section(document, "sensorvariablemetadata")
    # The sensor lies on its side, so its width is the north-up frame's height.
    for setting, expected, raw_key, cleaned_key in (
        ("width", optics.height_px, f"width{camera}imagepixel", "widthimagepixels"),
        ("height", optics.width_px, f"height{camera}imagepixel", "heightimagepixels"),
        ("image format", "BayerGR8", f"imageformat{camera}image", "imageformat"),
        ("rotate flip type", 0, f"rotatefliptype{camera}", "rotatefliptype"),
    ):
        value = sensor.get(raw_key, _section(sensor, cleaned_key).get(camera, expected))
        if _plain(str(value)) != _plain(str(expected)):
            raise ValueError(f"the {camera} camera's {setting} is {value!r}, not {expected}")


def _position(gantry: _Section, axis: str) -> float:
    value = gantry.get(f"position{axis}m", _section(gantry, "positionm").get(axis))
    if value is None:
        cause = " (PLC control not available)" if "plccontrolnotavailable" in gantry else ""
        raise ValueError(f"the JSON gives no gantry position {axis}{cause}")
    try:
        metres = float(str(value))
    except ValueError:
        metres = math.nan
    if not math.isfinite(metres):
        raise ValueError(f"the gantry position {axis} is {value!r}, not a number")
    return metres


def _scan(gantry: _Section) -> str | None:
    """Returns the script's name and hash, spelt the same from either form of the JSON."""
    path = _first(gantry, "scriptname", "scriptpathonlocaldisk", "scriptpathondisk") or ""
    name = re.split(r"[\\/]", str(path))[-1].lower().removesuffix(".cs").replace(" ", "_")
    copy = _first(gantry, "scripthash", "scriptcopypathonftpserver") or ""
    return "_".join(filter(None, [name, *_SCRIPT_HASH.findall(str(copy).lower())])) or None


def _first(section: _Section, *keys: str) -> Any:
    for key in keys:
        if key in section:
            return section[key]
    return None


def _section(parent: _Section, *keys: str) -> _Section:
    return _by_plain_key(_first(parent, *keys))


def _by_plain_key(value: Any) -> _Section:
    return {_plain(key): item for key, item in value.items()} if isinstance(value, dict) else {}


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    """Strips a key of case, spacing and punctuation, which changed over the years."""
    return re.sub(r"[^a-z0-9]", "", key.lower())
