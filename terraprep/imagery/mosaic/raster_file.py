"""An open orthomosaic: where it lies, and the pixels of a window."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import Any, BinaryIO, cast

import cv2
import numpy as np
import rasterio
from pyproj import CRS
from pyproj.exceptions import ProjError
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window

from terraprep.errors import TerraprepError
from terraprep.geometry.camera import PixelWindow
from terraprep.geometry.datums import route_from_lonlat
from terraprep.geometry.ground import Points
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.mosaic.bands import colour_bands
from terraprep.imagery.mosaic.gdal_warnings import corruption_as_error
from terraprep.imagery.scene import Damaged, Mask, Values
from terraprep.storage.local import LocalSource
from terraprep.storage.source import File

MAX_BLOCK_BYTES = 1 << 30  # GDAL must hold a whole tile or strip.
MAX_SIDE_PX = 32_000  # OpenCV's limit.
MAX_PLOT_PIXELS = 200_000_000
_CACHE_BYTES = 256 << 20
_MOST_PRJ_BYTES = 1 << 16
_OPENCV_TYPES = ("uint8", "uint16", "int16", "float32")


class NoRaster(Exception):
    """A GeoPackage holds no raster. It is most likely the map."""


@contextmanager
def open_mosaic(file: File, map_crs: str | None) -> Iterator["Mosaic"]:
    """Opens a georeferenced RGB raster. Any other file, or a failure to decode, is `Damaged`.

    `map_crs` is the one in which the plots were drawn, if that is not on WGS 84.
    """
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES))
        folder, slash, name = file.path.rpartition("/")
        names = {_in_utf8(each): each for each in (name, *file.beside)}

        def open_beside(alias: str, mode: str = "rb") -> nullcontext[BinaryIO]:
            """Opens a file for GDAL, which takes no error but a missing file, so others wait."""
            if alias in names:
                try:
                    opened = file.source.open(folder + slash + names[alias])
                    return nullcontext(stack.enter_context(opened))
                except TerraprepError as error:
                    stack.callback(_raise, error)
            raise FileNotFoundError(alias)

        is_direct = (
            isinstance(file.source, LocalSource) and _in_utf8(file.location) == file.location
        )
        dataset = None
        try:
            with warnings.catch_warnings(action="ignore"):
                dataset = (
                    rasterio.open(file.location)
                    if is_direct
                    else rasterio.open(_in_utf8(name), opener=open_beside)
                )
            with dataset:
                yield Mosaic(dataset, file, map_crs)
        except rasterio.errors.RasterioError as error:
            if dataset is None and name.lower().endswith(".gpkg"):
                raise NoRaster from None
            detail = str(error.__cause__ or error).replace(file.location, name)
            raise Damaged(file.path, f"the raster cannot be read ({detail[:200]})") from None


def _in_utf8(name: str) -> str:
    """Returns a name that GDAL can be given, although a file's own may hold any bytes."""
    return re.sub("[\ud800-\udfff]", "_", name)


def _raise(error: Exception) -> None:
    raise error


class Mosaic:
    def __init__(self, dataset: Any, file: File, map_crs: str | None) -> None:
        self.dataset, path = dataset, file.path
        try:
            if dataset.transform.is_identity:
                raise ProjError("no transform")
            self.crs = CRS(dataset.crs.to_wkt() if dataset.crs else _prj_beside(file))
            self._route = route_from_lonlat(map_crs, self.crs)
        except ProjError:
            raise Damaged(path, "the raster has no CRS or no place in it") from None
        self.bands = colour_bands(dataset, path)
        self._bands = list(self.bands.values())
        self.dtype = np.dtype(dataset.dtypes[self._bands[0] - 1])
        rows, columns = dataset.block_shapes[0]
        if rows * columns * dataset.count * self.dtype.itemsize > MAX_BLOCK_BYTES:
            raise Damaged(path, "the raster is stored in blocks of over 1 GiB; save it tiled")
        kinds = list(dataset.colorinterp)
        self._alpha = [kinds.index(ColorInterp.alpha) + 1] if ColorInterp.alpha in kinds else []
        flags = dataset.mask_flag_enums[self._bands[0] - 1]
        self._has_mask = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags
        self._nodata = dataset.nodatavals[self._bands[0] - 1]

    def to_pixels(self, lonlat: Points) -> Points:
        x, y = lonlat.T
        for step in self._route:
            x, y = step.transform(x, y)
        return _mapped(~self.dataset.transform, x, y)

    def to_lonlat(self, pixels: Points) -> Points:
        x, y = _mapped(self.dataset.transform, *pixels.T).T
        for step in reversed(self._route):
            x, y = step.transform(x, y, direction="INVERSE")
        return np.array([x, y]).T

    def clipped(self, window: PixelWindow) -> PixelWindow | None:
        left, top = max(0, window.left), max(0, window.top)
        width = min(self.dataset.width, window.right) - left
        height = min(self.dataset.height, window.bottom) - top
        return PixelWindow(left, top, width, height) if min(width, height) > 0 else None

    def read(self, window: TurnedWindow) -> tuple[Values, Mask | None]:
        """Returns the nearest pixel to each sample, and which have no data (None if all do).

        Nearest, because blending would blur some plots more than others, and let neighbours in.
        """
        envelope = window.envelope
        within = self.clipped(envelope)
        if within is None:
            shape = (window.height, window.width)
            return np.zeros((*shape, 3), self.dtype), np.ones(shape, bool)
        first = np.subtract(window.first, (within.left + 0.5, within.top + 0.5))
        to_source = np.array([window.across, window.down, first]).T

        def turned(image: Values) -> Values:
            size, flags = (window.width, window.height), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
            return cast(Values, cv2.warpAffine(image, to_source, size, flags=flags))

        area = Window(within.left, within.top, within.width, within.height)
        bands = self._bands + self._alpha
        kind = self.dtype if self.dtype.name in _OPENCV_TYPES else np.dtype("float32")
        block = np.empty((within.height, within.width, len(bands)), kind)
        with corruption_as_error():
            self.dataset.read(bands, window=area, out=block.transpose(2, 0, 1))
        values, gaps = turned(block), []
        if self._alpha:
            gaps.append(values[..., 3] == 0)
            values = cv2.cvtColor(values.view(_same_size(kind)), cv2.COLOR_RGBA2RGB).view(kind)
        if self._has_mask:
            gaps.append(turned(self.dataset.read_masks(bands[0], window=area)) == 0)
        elif within != envelope:
            gaps.append(turned(np.ones(block.shape[:2], np.uint8)) == 0)
        gaps += self._without_data(values)
        missing = np.logical_or.reduce(gaps) if gaps else None
        return values, missing if missing is not None and missing.any() else None

    def overview(self, area: PixelWindow, size: tuple[int, int]) -> tuple[Values, Mask]:
        """Returns the area at this width and height, and where it has no data."""
        window = Window(area.left, area.top, area.width, area.height)
        bands = self.dataset.read(self._bands, window=window, out_shape=(3, *size[::-1]))
        values = np.ascontiguousarray(bands.transpose(1, 2, 0), np.float32)
        gaps = [np.isnan(values[..., 0]), *self._without_data(values)]
        if self._alpha or self._has_mask:
            mask = self.dataset.read_masks(self._bands[0], window=window, out_shape=size[::-1])
            gaps.append(mask == 0)
        return values, np.logical_or.reduce(gaps)

    def _without_data(self, values: Values) -> list[Mask]:
        gaps: list[Any] = []
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            gaps.append(~np.isfinite(values).all(axis=2))
        if self._nodata is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                equal = values == np.float64(self._nodata).astype(values.dtype)
            # A leaf in shadow may have 0 in one band, and a glint 255.
            is_a_colour = self._nodata in (0, 255, 65535)
            if equal.any():
                gaps.append(equal.all(axis=2) if is_a_colour else equal.any(axis=2))
        return gaps


def fits_in_memory(window: TurnedWindow) -> bool:
    envelope = window.envelope
    longest = max(envelope.width, envelope.height, window.height)
    return envelope.width * envelope.height <= MAX_PLOT_PIXELS and longest <= MAX_SIDE_PX


def _mapped(to: Any, x: Any, y: Any) -> Points:
    with np.errstate(invalid="ignore"):
        return np.column_stack([to.a * x + to.b * y + to.c, to.d * x + to.e * y + to.f])


def _same_size(kind: np.dtype[Any]) -> str:
    """Returns a type of the same size for cvtColor, which only moves values but takes no int16."""
    return "uint16" if kind == np.int16 else kind.name


def _prj_beside(file: File) -> str:
    """Returns the text of the `.prj` file that goes with a world file, which GDAL does not read."""
    for suffix in ("prj", "PRJ"):
        with suppress(OSError, TerraprepError):
            path = f"{file.path.rpartition('.')[0]}.{suffix}"
            return file.source.read(path, 0, _MOST_PRJ_BYTES).decode("utf-8-sig", "replace")
    raise ProjError("no CRS")
