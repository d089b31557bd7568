"""Choosing the value that becomes white, once for each kind of value in a dataset."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from terraprep.errors import TerraprepError
from terraprep.imagery.mosaic.history import Stored
from terraprep.imagery.mosaic.survey import Survey

_RANGES = (255, 1023, 4095, 10_000, 16_383, 65_535)  # 10,000 is reflectance in whole numbers.
_DARK = 0.15  # Of its range. Leaves reflect about a twentieth of visible light.
_HEADROOM = 1.4  # For later flights, which may be brighter.
_MOST_CLIPPED = 0.1
_LEAST_BRIGHT = 0.04
_LEAST_BYTE_WHITE = 32  # A lower --white was meant for fractions.


def choose_whites(
    surveys: Sequence[Survey],
    given: float | None,
    same: Mapping[str, Stored],
    kept: Collection[Stored],
    recorded: Mapping[str, float],
) -> dict[str, float]:
    """Returns each mosaic's white by its name.

    A file that was cropped before keeps its own. Any other takes that of the dataset's `kept`
    files of its kind, or the recipe's `recorded` one, or else one that suits this run's.
    """
    # Version 0.1.0 recorded no scale, and took each file's usual range or --white, bytes included.
    is_unrecorded = any(each.file.white is None for each in (*kept, *same.values()))
    whites = {
        mosaic.name: same[mosaic.name].file.white or given or _usual_range([mosaic])
        for mosaic in surveys
        if mosaic.name in same
    }
    scales = dict(recorded)
    scales |= {f.values: f.white for f in (each.file for each in kept) if f.values and f.white}
    scales |= {mosaic.kind: whites[mosaic.name] for mosaic in surveys if mosaic.name in whites}
    kinds = {*scales, *(m.kind for m in surveys if m.levels.any())} - {"uint8", "int8"}
    for mosaic in surveys:
        if mosaic.name in whites:
            continue
        if mosaic.kind not in scales:
            alike = [other for other in surveys if other.kind == mosaic.kind]
            if mosaic.is_bytes:
                suits_bytes = given and _LEAST_BYTE_WHITE <= given < 255
                scales[mosaic.kind] = given if given and suits_bytes and is_unrecorded else 255
            else:
                by_sample = _usual_range if is_unrecorded else _fitting_white
                scales[mosaic.kind] = given or by_sample(alike)
        whites[mosaic.name] = scales[mosaic.kind]
        # One --white cannot be meant for two kinds of value that differ widely.
        if not mosaic.is_bytes and (not given or len(kinds) > 1):
            _require_fit(mosaic, scales[mosaic.kind], is_given=bool(given))
    return whites


def _usual_range(mosaics: Sequence[Survey]) -> float:
    """Returns the least of the usual ranges that holds nearly all of the mosaics' samples."""
    first, bright = mosaics[0], max(mosaic.bright for mosaic in mosaics)
    if first.is_bytes or first.is_fractions:
        return 255 if first.is_bytes else 1
    headroom = 1.2 if first.dtype.kind == "f" else 1  # Blending and calibration overshoot.
    return next((white for white in _RANGES if bright <= white * headroom), _RANGES[-1])


def _fitting_white(mosaics: Sequence[Survey]) -> float:
    """Returns the usual range or, if that would leave the plots nearly black, a narrower one."""
    usual, bright = _usual_range(mosaics), max(mosaic.bright for mosaic in mosaics)
    typical = min((np.median(m.levels) for m in mosaics if m.levels.size), default=usual)
    if typical >= _DARK * usual or bright <= 0:
        return usual
    return min(usual, float(f"{_HEADROOM * bright:.2g}"))


def _require_fit(mosaic: Survey, white: float, *, is_given: bool) -> None:
    if not mosaic.levels.any():
        return
    is_clipped = np.mean(mosaic.levels > 1.2 * white) > _MOST_CLIPPED
    if is_clipped or mosaic.bright < _LEAST_BRIGHT * white:
        remedy = "drop --white" if is_given else "give one --white"
        raise TerraprepError(
            f"The {mosaic.kind} values of {mosaic.path} reach {mosaic.bright:.3g}, and the "
            f"dataset's scale for them is 0 to {white:g}, so its crops would be nearly "
            f"{'white' if is_clipped else 'black'}. Leave it out with --ignore, or crop all the "
            f"flights to a new --out and {remedy}."
        )
