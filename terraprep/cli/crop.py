from pathlib import Path
from typing import Any

import click

import terraprep
from terraprep.cli import options
from terraprep.cli.recipe_options import recipe_options
from terraprep.errors import NoFrames
from terraprep.execution.gc_tuning import collecting_rarely


@click.command()
@options.out
@options.source
@recipe_options("field", "days", "dataset")
@options.workers
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Count crops and disk from metadata, and write nothing. With none of a season's frames "
    "at hand, print the days to transfer and a loop that stages them.",
)
@collecting_rarely()  # Also while the libraries load, which is most of the start.
def crop(
    out: str,
    source: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    dry_run: bool,
    **settings: Any,
) -> None:
    """Crop gantry frames or orthomosaics into a dataset of single plots.

    Run it again to finish a stopped run, or to add more imagery.

    \b
    Examples:
        terraprep crop --season 4 --out data/
        terraprep crop --season 6 --source /scratch/season-6 --size 1024 --dry-run
        terraprep crop --plots plots.shp --label Name --source flights/ --out data/
    """
    from terraprep.cli.progress import progress
    from terraprep.cli.summary import print_summary
    from terraprep.dataset.files import INFO
    from terraprep.recipe.making import make_recipe

    recipe = make_recipe(is_adding=(Path(out).expanduser() / INFO).is_file(), **settings)
    run = terraprep.plan_crops if dry_run else terraprep.crop_frames
    try:
        with progress("Planning" if dry_run else "Cropping") as on_progress:
            summary = run(
                recipe, source, out, workers=workers, scheduler=scheduler, on_progress=on_progress
            )
    except NoFrames as absence:
        if not dry_run:
            raise
        from terraprep.cli.staging import staging_script

        transfer = terraprep.plan_transfer(recipe, out)
        click.echo(staging_script(absence.finding, transfer, recipe, click.get_current_context()))
    else:
        print_summary(summary, out, dry_run=dry_run)
