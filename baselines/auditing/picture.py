"""Drawing the first suspects, each beside its replicate and its lookalike on the same dates."""

from collections.abc import Callable
from pathlib import Path
from textwrap import fill, shorten

import numpy as np
from matplotlib.figure import Figure

from baselines.scoring.figures import save_figure
from terraprep.dataset.audit import Audit

_MOST_SUSPECTS = 8
_ALARM, _INK = "#c2185b", "#1d2327"


def draw_suspects(
    path: Path, title: str, noun: str, audit: Audit, pixels_of: Callable[[str], np.ndarray]
) -> None:
    shown = audit.to_show(_MOST_SUSPECTS)
    figure = Figure(figsize=(14, 1.2 + 3 * len(shown)), layout="constrained")
    strips = figure.subfigures(len(shown), squeeze=False)[:, 0]
    for rank, (strip, suspect) in enumerate(zip(strips, shown, strict=True), 1):
        heading = fill(f"{rank}. {noun.title()} {suspect.name}: {suspect.verdict}"[:340], 170)
        colour = _ALARM if suspect.is_flagged else _INK
        strip.suptitle(heading, x=0.005, ha="left", size=10, color=colour, parse_math=False)
        names = (
            f"This one: {suspect.label}",
            f"Replicate: {noun} {suspect.replicate}",
            f"Lookalike, {suspect.resembles}: {noun} {suspect.lookalike}",
        )
        panels = strip.subplots(1, 3, gridspec_kw={"wspace": 0.08})
        for column, (axes, name) in enumerate(zip(panels, names, strict=True)):
            axes.set_title(shorten(name, 75), size=8, parse_math=False)
            axes.set(xlim=(0, len(suspect.pictures)), ylim=(0, 1))
            axes.set_axis_off()
            for place, images in enumerate(suspect.pictures):
                if image := images[column]:
                    inset = axes.inset_axes((place, 0, 0.97, 1), transform=axes.transData)
                    inset.imshow(pixels_of(image))
                    inset.set_axis_off()
    notes = fill(" ".join(audit.notes), 170)
    figure.supxlabel(notes, x=0.005, ha="left", size=10, parse_math=False)
    save_figure(figure, title, path)
