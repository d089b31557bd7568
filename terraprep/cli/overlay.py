from typing import Any

import click

import terraprep
from terraprep.cli import options
from terraprep.cli.recipe_options import recipe_options


@click.command()
@click.argument("image", type=options.FOLDER)
@recipe_options("field")
@click.option("--around", metavar="PLOT", help="Zoom in on this plot of a mosaic.")
@click.option("--out", default="overlay.png", show_default=True, metavar="FILE")
def overlay(image: str, around: str | None, out: str, **settings: Any) -> None:
    """Draw the plots, their labels and the crop on a frame or an orthomosaic.

    \b
    Examples:
        terraprep overlay --season 4 season-4/.../rgb_geotiff_..._left.tif
        terraprep overlay --manifest data/ flights/june.tif --around 101
    """
    from terraprep.recipe.making import make_recipe

    caption = terraprep.draw_overlay(make_recipe(**settings), image, out, around=around)
    click.echo("\n".join([*caption, f"Wrote {out}"]))
