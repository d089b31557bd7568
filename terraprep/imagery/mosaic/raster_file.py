"""An open orthomosaic: which bands are its colours, and the pixels of a window."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, BinaryIO, cast

import cv2
import numpy as np
import rasterio
from pyproj import Transformer
from pyproj.exceptions import ProjError
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window

from terraprep.errors import TerraprepError
from terraprep.geometry.camera import PixelWindow
from terraprep.geometry.ground import Points
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.scene import Damaged, Mask, Values
from terraprep.storage.local import LocalSource
from terraprep.storage.source import File

MAX_BLOCK_BYTES = 1 << 30  # GDAL must hold a whole tile or strip.
MAX_SIDE_PX = 32_000  # OpenCV's limit.
MAX_PLOT_PIXELS = 200_000_000
_CACHE_BYTES = 256 << 20
_COLOURS = ("red", "green", "blue")
_UNTAGGED = (ColorInterp.gray, ColorInterp.undefined)
_OPENCV_TYPES = ("uint8", "uint16", "int16", "float32")


@contextmanager
def open_mosaic(file: File) -> Iterator["Mosaic"]:
    """Opens a georeferenced RGB raster. Any other file, or a failure to decode, is `Damaged`."""
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES))
        folder, slash, name = file.path.rpartition("/")

        def open_remote(path: str, mode: str = "rb") -> nullcontext[BinaryIO]:
            """Opens a file for GDAL, which takes no error but a missing file, so others wait."""
            if path in (name, *file.beside):
                try:
                    return nullcontext(stack.enter_context(file.source.open(folder + slash + path)))
                except TerraprepError as error:
                    stack.callback(_raise, error)
            raise FileNotFoundError(path)

        is_local = isinstance(file.source, LocalSource)
        try:
            with warnings.catch_warnings(action="ignore"):
                dataset = (
                    rasterio.open(file.location)
                    if is_local
                    else rasterio.open(name, opener=open_remote)
                )
            with dataset:
                yield Mosaic(dataset, file.path)
        except rasterio.errors.RasterioError as error:
            detail = str(error.__cause__ or error).replace(file.location, name)
            raise Damaged(file.path, f"the raster cannot be read ({detail[:200]})") from None


def _raise(error: Exception) -> None:
    raise error


class Mosaic:
    def __init__(self, dataset: Any, path: str) -> None:
        self.dataset = dataset
        try:
            if dataset.crs is None or dataset.transform.is_identity:
                raise ProjError("no CRS")
            self._from_lonlat = Transformer.from_crs(4326, dataset.crs.to_wkt(), always_xy=True)
        except ProjError:
            raise Damaged(path, "the raster has no CRS or no place in it") from None
        self._bands = _colour_bands(dataset, path)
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
        return _mapped(~self.dataset.transform, *self._from_lonlat.transform(*lonlat.T))

    def to_lonlat(self, pixels: Points) -> Points:
        x, y = _mapped(self.dataset.transform, *pixels.T).T
        return np.array(self._from_lonlat.transform(x, y, direction="INVERSE")).T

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
        return values, np.logical_or.reduce([np.isnan(values[..., 0]), *self._without_data(values)])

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


def _colour_bands(dataset: Any, path: str) -> list[int]:
    kinds = list(dataset.colorinterp)
    described = [(text or "").strip().lower() for text in dataset.descriptions]
    for names in (described, [kind.name for kind in kinds]):
        if all(colour in names for colour in _COLOURS):
            return [names.index(colour) + 1 for colour in _COLOURS]
    others = [band for band, kind in enumerate(kinds, 1) if kind != ColorInterp.alpha]
    is_tagged = any(kinds[band - 1] not in _UNTAGGED for band in others) or any(
        word in text for text in described for word in ("nir", "edge", "infrared", "ndvi")
    )
    if len(others) != 3 or is_tagged or "complex" in dataset.dtypes[0]:
        raise Damaged(
            path,
            f"the raster is not RGB: of its {dataset.count} bands, no three are tagged red, green "
            "and blue",
        )
    return others
