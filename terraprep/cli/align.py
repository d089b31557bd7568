from typing import Any

import click

import terraprep
from terraprep.cli import options
from terraprep.cli.recipe_options import recipe_options
from terraprep.errors import NothingToCrop


@click.command()
@options.source
@recipe_options("field", "days")
@click.option("--out", default="align.png", show_default=True, metavar="FILE", help="The picture.")
@options.workers
def align(source: tuple[str, ...], out: str, workers: int | None, **settings: Any) -> None:
    """Measure how far the map is from the green rows, and advise an --offset.

    \b
    Examples:
        terraprep align --season 4 --source season-4 --from 2017-05-10 --to 2017-05-31
        terraprep align --plots plots.shp --label Name --source flights/
    """
    from terraprep.alignment.align import AXES, verdict
    from terraprep.cli.progress import progress
    from terraprep.recipe.making import make_recipe

    recipe = make_recipe(**settings)
    with progress("Measuring") as on_progress:
        found = terraprep.align_map(recipe, source, out, workers=workers, on_progress=on_progress)
    for sighting in found.sightings:
        click.echo(f"{sighting.name}, from {sighting.patches} views of plots:")
        for axis, finding in zip(AXES, (sighting.across, sighting.along), strict=True):
            said = finding.doubt or f"{finding.shift_m:+.2f} m, give or take {finding.error_m:.2f}"
            click.echo(f"  {axis}: {said}")
    click.echo("\n".join([verdict(found), *(f"Note: {n}" for n in found.notes), f"Wrote {out}"]))
    if found.offset is None:
        raise click.exceptions.Exit(NothingToCrop.exit_status)
