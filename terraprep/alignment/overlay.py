"""Drawing a map's outlines, labels and crops on one frame or mosaic."""

from pathlib import Path

from terraprep.alignment.drawing import require_picture_path, save
from terraprep.alignment.overlay_picture import draw_plots
from terraprep.errors import os_errors_explained
from terraprep.imagery.preview import backdrop
from terraprep.recipe.options import PathLike
from terraprep.recipe.recipe import Recipe


def draw_overlay(
    recipe: Recipe,
    image: PathLike,
    out: PathLike = "overlay.png",
    *,
    around: str | int | None = None,
) -> list[str]:
    """Draws the picture at `out`, and returns its caption. `around` names a plot to zoom in on."""
    path = Path(out).expanduser()
    require_picture_path(path)
    with os_errors_explained(path):
        seen = backdrop(recipe, image, str(around) if around else None)
        save(draw_plots(seen, recipe.field, with_names=bool(around)), path)
    return seen.caption
