"""The picture of an alignment: the mean plot, its green, and the map before and after."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from terraprep.alignment.drawing import INK, PAPER, captioned, drawable, font
from terraprep.alignment.estimate import BINS, Finding, ground_positions, to_bins
from terraprep.geometry.lattice import Lattice
from terraprep.imagery.pictures import Patch

_MAP, _MOVED, _GREEN = "#ffb000", "#ff4fd8", "#3d8b40"
_SHOWN = np.array([2.4, 1.3])  # Pitches, across and along.
_HEIGHT_PX, _WIDEST_PX, _CHART_PX, _TITLE_PX, _GAP_PX = 760, 380, 70, 56, 24
_CELLS = 96


def draw_panel(
    name: str, patches: Sequence[Patch], lattice: Lattice, findings: Sequence[Finding]
) -> Image.Image:
    """Draws one panel: the mean plot, charts of its green, and the map's and moved outlines."""
    shown_m = _SHOWN * lattice.pitch
    px_per_m = min(_HEIGHT_PX / shown_m[1], _WIDEST_PX / shown_m[0])
    width, height = np.ceil(shown_m * px_per_m).astype(int).tolist()
    across = (np.arange(width) + 0.5 - width / 2) / px_per_m
    along = (height / 2 - 0.5 - np.arange(height)) / px_per_m
    x, y = (to_bins(m, p, 4 * _CELLS) for m, p in zip((across, along), lattice.pitch, strict=True))
    top = _TITLE_PX + _CHART_PX
    panel = Image.new("RGB", (max(300, width + _CHART_PX), top + height), PAPER)
    panel.paste(Image.fromarray(_mean_plot(patches, lattice)[np.ix_(y, x)]), (0, top))
    pen = ImageDraw.Draw(panel)
    for axis, metres in enumerate((across, along)):
        profile = findings[axis].profile[to_bins(metres, lattice.pitch[axis], BINS)]
        bars = (profile / max(profile.max(), 0.05) * (_CHART_PX - 8)).tolist()
        for at, bar in enumerate(bars):
            if axis == 0:
                pen.line((at, top - 3, at, top - 3 - bar), _GREEN)
            else:
                pen.line((width + 3, top + at, width + 3 + bar, top + at), _GREEN)
    shifts = [finding.shift_m for finding in findings]
    boxes = [(_MAP, [0.0, 0.0])]
    if shifts != [None, None]:
        boxes.append((_MOVED, [shift or 0.0 for shift in shifts]))
    for colour, shift in boxes:
        middle = np.multiply(shift, (px_per_m, -px_per_m)) + np.array([width / 2, top + height / 2])
        half = lattice.size * px_per_m / 2
        pen.rectangle([*(middle - half), *(middle + half)], outline=colour, width=3)
    said = ", ".join(
        f"{axis} {'no answer' if shift is None else f'{shift:+.2f} m'}"
        for axis, shift in zip(("across", "along"), shifts, strict=True)
    )
    pen.text((0, 6), f"{drawable(name)[-24:]}, mean of {len(patches)}", INK, font(16))
    pen.text((0, 28), said, INK, font(16))
    return panel


def draw_panels(panels: Sequence[Image.Image], verdict: str) -> Image.Image:
    """Sets panels side by side, above a legend and the verdict."""
    starts = np.cumsum([_GAP_PX, *(panel.width + _GAP_PX for panel in panels)]).tolist()
    sheet = Image.new("RGB", (starts[-1], _GAP_PX + max(panel.height for panel in panels)), PAPER)
    for panel, start in zip(panels, starts, strict=False):
        sheet.paste(panel, (start, _GAP_PX // 2))
    legend = [(_MAP, "the map's plot"), (_MOVED, "moved to the plants"), (_GREEN, "share of green")]
    return captioned(sheet, [verdict], legend)


def _mean_plot(patches: Sequence[Patch], lattice: Lattice) -> np.ndarray:
    """Returns the mean of the patches over one pitch each way, with four pixels to a cell."""
    sums = np.zeros((_CELLS, _CELLS, 4))
    for patch in patches:
        shares = []
        for axis, pixels in enumerate(patch.rgb.shape[1::-1]):
            metres, trust = ground_positions(patch, axis, 16 * pixels)
            share = np.zeros((_CELLS, pixels))
            cells = to_bins(metres, lattice.pitch[axis], _CELLS)
            np.add.at(share, (cells, np.arange(16 * pixels) // 16), trust)
            shares.append(share)
        rgb_and_weight = [*np.moveaxis(patch.rgb, -1, 0), np.ones(patch.rgb.shape[:2])]
        for band, values in enumerate(rgb_and_weight):
            sums[..., band] += shares[1] @ values @ shares[0].T
    mean = (sums[..., :3] / (sums[..., 3:] + 1e-12)).round().astype(np.uint8)
    mean[sums[..., 3] == 0] = 225  # No frame shows it.
    return cv2.resize(mean, None, fx=4, fy=4)
