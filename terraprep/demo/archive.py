"""Stores synthetic frames as TERRA-REF stores real ones, each marked as synthetic."""

import uuid
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import orjson
import rasterio

from terraprep.geometry.camera import Camera, Footprint
from terraprep.geometry.coordinates import GantryPoint
from terraprep.imagery.gantry.capture_time import name_of
from terraprep.imagery.scene import Pixels


def write_raw(
    root: Path, taken: datetime, gantry: GantryPoint, z: float, frames: Mapping[Camera, Pixels]
) -> Path:
    """Writes a raw capture's frames and JSON under `root`, and returns its folder."""
    folder = _capture_folder(root / "raw_data/stereoTop", taken)
    stem = uuid.uuid5(uuid.NAMESPACE_OID, folder.name)
    sensor: dict[str, str] = {}
    for camera, rgb in frames.items():
        mosaic = _bayer(rgb)
        (folder / f"{stem}_{camera}.bin").write_bytes(mosaic.data)
        sensor |= {
            f"Rotate flip type - {camera}": "0",
            f"height {camera} image [pixel]": str(mosaic.shape[0]),
            f"width {camera} image [pixel]": str(mosaic.shape[1]),
            f"image format {camera} image": "BayerGR8",
        }
    metadata = {
        "user_given_metadata": {"experiment title": "terraprep demo", "synthetic": "true"},
        "gantry_system_variable_metadata": {
            "time": f"{taken:%m/%d/%Y %H:%M:%S}",
            "position x [m]": str(gantry.x),
            "position y [m]": str(gantry.y),
            "position z [m]": str(z),
            "Script path on local disk": "C:\\LemnaTec\\StoredScripts\\Synthetic_Demo.cs",
        },
        "sensor_fixed_metadata": {"sensor product name": "Stereo RGB camera"},
        "sensor_variable_metadata": sensor,
    }
    (folder / f"{stem}_metadata.json").write_bytes(
        orjson.dumps({"lemnatec_measurement_metadata": metadata}, option=orjson.OPT_INDENT_2)
    )
    return folder


def write_geotiff(
    root: Path, taken: datetime, camera: Camera, footprint: Footprint, rgb: Pixels
) -> Path:
    """Writes a Level 1 frame under `root`, the season's folder, and returns its path."""
    path = geotiff_path(root, taken, camera)
    height, width, _ = rgb.shape
    north_west, south_east = footprint.north_west, footprint.south_east
    lon_per_px = (south_east.lon - north_west.lon) / width
    lat_per_px = (south_east.lat - north_west.lat) / height
    transform = rasterio.Affine(lon_per_px, 0, north_west.lon, 0, lat_per_px, north_west.lat)
    # Through memory, because GDAL only logs a full disk.
    with rasterio.MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            width=width,
            height=height,
            count=3,
            dtype="float32",
            crs="EPSG:4326",
            transform=transform,
            nodata=-99,
            compress="lzw",
        ) as tiff:
            tiff.update_tags(
                datetime=taken.isoformat(timespec="seconds"),
                sensor_id="stereo camera box",
                synthetic="true",
            )
            tiff.write(np.moveaxis(rgb, -1, 0))
        path.write_bytes(memory.read())
    return path


def geotiff_path(root: Path, taken: datetime, camera: Camera) -> Path:
    """Returns where a Level 1 frame belongs under `root`, and makes its folder."""
    folder = _capture_folder(root / "Level_1/rgb_geotiff", taken)
    return folder / f"rgb_geotiff_L1_ua-mac_{folder.name}_{camera}.tif"


def _capture_folder(product: Path, taken: datetime) -> Path:
    folder = product / taken.date().isoformat() / name_of(taken)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _bayer(north_up: Pixels) -> Pixels:
    """Returns the sensor's Bayer mosaic: a quarter turn clockwise, in rows of G R and B G."""
    rgb = cv2.rotate(north_up, cv2.ROTATE_90_CLOCKWISE)
    mosaic = rgb[..., 1].astype(np.uint8)
    mosaic[0::2, 1::2] = rgb[0::2, 1::2, 0]
    mosaic[1::2, 0::2] = rgb[1::2, 0::2, 2]
    return mosaic
