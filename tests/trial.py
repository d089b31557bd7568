"""A synthetic drone trial: its map, and mosaics whose pixels say which plot they lie in.

Nothing here may import terraprep: it is the independent side of the tests.
"""

from dataclasses import dataclass

import geopandas
import numpy as np
import rasterio
import rasterio.features
import shapely

CRS, ORIGIN = "EPSG:32616", (300_000.0, 4_900_000.0)
SOIL = 255  # The red of a pixel that is in no plot.


@dataclass
class Trial:
    """Plots are numbered from 1, west to east and then south to north."""

    labels: tuple = ("A", "B", "C", "C", "A", "B")
    across: int = 3
    turn: float = 0.0  # Degrees anticlockwise.
    size: tuple = (1.0, 3.0)
    gap: tuple = (0.2, 1.0)

    def outlines(self):
        (width, length), boxes = self.size, []
        for number in range(len(self.labels)):
            x, y = np.multiply(divmod(number, self.across)[::-1], np.add(self.size, self.gap))
            boxes.append(shapely.box(x, y, x + width, y + length))
        return geopandas.GeoSeries(boxes, crs=CRS).rotate(self.turn, (0, 0)).translate(*ORIGIN)

    def table(self, **columns):
        numbers = list(range(1, len(self.labels) + 1))
        columns = {"plot": numbers, "entry": self.labels, **columns}
        return geopandas.GeoDataFrame(columns, geometry=self.outlines())

    def write_map(self, path, **columns):
        self.table(**columns).to_file(path)
        return path

    def picture(self, pixel_m=0.05, outlines=None):
        """Red is the plot's number; green grows along the plots, and blue across them."""
        left, bottom, right, top = np.add(self.outlines().total_bounds, (-1.01, -1.01, 1.01, 1.01))
        transform = rasterio.Affine(pixel_m, 0, left, 0, -pixel_m, top)
        shape = round((top - bottom) / pixel_m), round((right - left) / pixel_m)
        numbered = [
            (o, n) for n, o in enumerate(self.outlines() if outlines is None else outlines, 1)
        ]
        red = rasterio.features.rasterize(numbered, shape, SOIL, transform=transform, dtype="uint8")
        row, column = np.indices(shape) + 0.5
        x, y = left + column * pixel_m, top - row * pixel_m
        place = (x - ORIGIN[0] + 1j * (y - ORIGIN[1])) * np.exp(-1j * np.radians(self.turn))
        green = place.imag % (self.size[1] + self.gap[1]) / self.size[1] * 150
        blue = place.real % (self.size[0] + self.gap[0]) / self.size[0] * 150
        return np.stack([red, green.clip(1, 255), blue.clip(1, 255)]).astype(np.uint8), transform

    def write_mosaic(self, path, change=None, pixel_m=0.05, **options):
        bands, transform = self.picture(pixel_m)
        return write_raster(path, change(bands) if change else bands, transform, **options)

    def write_green_mosaic(self, path):
        """Plants in the middle of each plot, and soil around them."""
        bands, transform = self.picture(0.04, self.outlines().buffer(-0.25))
        colours = np.uint8([(60, 140, 50), (150, 122, 98)])
        return write_raster(path, colours[bands[0] // SOIL].transpose(2, 0, 1), transform)


def write_raster(path, bands, transform, tags=None, crs=CRS, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, **options
    ) as raster:
        raster.write(bands)
        raster.update_tags(**tags or {})
    return path
