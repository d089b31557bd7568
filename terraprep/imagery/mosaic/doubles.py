"""Refusing rasters that would put one flight into a dataset twice."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from terraprep.errors import TerraprepError
from terraprep.geometry.ground import Points
from terraprep.imagery.mosaic.flight_date import Dating
from terraprep.imagery.mosaic.survey import Survey
from terraprep.imagery.scene import Raster
from terraprep.sampling import spread

_NEARLY_ALL = 0.9
_PROBED_PLOTS, _PROBE_PX = 40, 8
_SAME_COLOUR = 8  # Levels of 255, between two tiles that show the same ground.


def holds_nearly_all(plots: Collection[object], others: Collection[object]) -> bool:
    """Returns whether nearly all of `others`, of which there are some, are among `plots`."""
    return bool(others) and len(set(plots) & set(others)) >= _NEARLY_ALL * len(others)


def show_the_same(plots: Collection[str], others: Collection[str]) -> bool:
    """Returns whether either of two files holds nearly all of the other's plots."""
    return holds_nearly_all(plots, others) or holds_nearly_all(others, plots)


def plots_with_data(mosaic: Survey) -> set[int]:
    """Returns the selected plots at whose middles a raster has more than its collar."""
    return set(_colours(mosaic, mosaic.centred, 255 if mosaic.is_bytes else 2 * mosaic.bright or 1))


def two_pictures(path: str, other: str, when: str | None) -> TerraprepError:
    day = (when or "").partition("T")[0]
    return TerraprepError(
        f"{path} and {other} are both of {when}, and show the same plots, so one may be a copy, "
        "a preview, an index picture or a merge of tiles. Drop one with --ignore NAME. If they "
        f"are two flights, give them different times, such as --date {path}={day}T14:00."
    )


def two_dates(path: str, other: str, dates: Sequence[str | None]) -> TerraprepError:
    return TerraprepError(
        f"{path} and {other} have the same pixels, so they are one flight, but their dates are "
        f"{' and '.join(date or 'unknown' for date in dates)}. Drop the wrong one with --ignore "
        "NAME."
    )


def refuse_copies(surveys: Sequence[Survey], datings: Mapping[str, Dating]) -> list[str]:
    """Refuses the same pixels under two dates, and returns notes on undated copies."""
    firsts, notes = dict[str, Survey](), []
    for mosaic in surveys:
        first = firsts.setdefault(mosaic.sample_hash, mosaic)
        dates = datings[first.name].key, datings[mosaic.name].key
        if dates[0] != dates[1]:
            raise two_dates(first.path, mosaic.path, dates)
        if first is not mosaic and dates[0] is None:
            notes.append(f"{mosaic.path} shows the same as {first.path}, and both are cropped.")
    return notes


def refuse_doubles(tiles: Sequence[Survey], whites: Mapping[str, float], when: str | None) -> None:
    """Refuses the files of one date unless they are tiles, which differ in the plots they show.

    Tiles that overlap widely can hold all of each other's plots, but they agree on the pixels.
    """
    holders = Counter(chain.from_iterable(tile.centred for tile in tiles))
    for tile in sorted(tiles, key=lambda tile: len(tile.centred)):
        if not holds_nearly_all([plot for plot in tile.centred if holders[plot] > 1], tile.centred):
            continue
        own = _colours(tile, spread(sorted(tile.centred), _PROBED_PLOTS), whites[tile.name])
        others = [other for other in tiles if other is not tile and other.centred & own.keys()]
        theirs = [_colours(o, o.centred & own.keys(), whites[o.name]) for o in others]
        if not holds_nearly_all(set[int]().union(*theirs), own):
            continue
        other, shared = max(zip(others, theirs, strict=True), key=lambda pair: len(pair[1]))
        is_within = holds_nearly_all(shared, own) and _is_a_picture_within(tile, other, holders)
        apart = np.median([np.abs(own[plot] - colour).max() for plot, colour in shared.items()])
        if is_within or apart > _SAME_COLOUR:
            raise two_pictures(tile.path, other.path, when)


def _is_a_picture_within(tile: Survey, other: Survey, flights_plots: Collection[int]) -> bool:
    """Returns whether a raster lies in another as more than a narrow tile in a wide overlap."""
    common = tile.extent.intersection(other.extent).area
    pixel, others = (each.extent.area / math.prod(each.size) for each in (tile, other))
    return 2 * common > tile.extent.area and (
        holds_nearly_all(other.centred, flights_plots)
        or common > _NEARLY_ALL * other.extent.area
        or not math.isclose(pixel, others, rel_tol=0.01)
    )


def _colours(tile: Survey, plots: Collection[int], white: float) -> dict[int, Points]:
    """Returns the mean colour at the middle of each of these plots that has data there."""
    colours = {}
    with tile.opened() as mosaic:
        for plot in sorted(plots):
            raster = Raster(*mosaic.read(tile.windows[plot].middle(_PROBE_PX)), white)
            if raster.blank.mean() < 0.5:
                colours[plot] = raster.rgb[~raster.blank].mean(axis=0)
    return colours
