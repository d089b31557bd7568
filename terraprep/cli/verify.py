import click

import terraprep
from terraprep.cli import options


@click.command()
@options.dataset
@options.workers
def verify(dataset: str, workers: int | None) -> None:
    """Check a dataset's files, checksums, classes and split.

    \b
    Example:
        terraprep verify data/
    """
    from terraprep.cli.progress import progress
    from terraprep.dataset.archive_days import as_note

    with progress("Checking", "images") as on_progress:
        verdict = terraprep.verify_dataset(dataset, workers=workers, on_progress=on_progress)
    for split, classes in verdict.empty_classes.items():
        if classes:
            click.echo(f"Classes with no images in {split}: {', '.join(classes)}")
    if verdict.missing_days:
        click.echo(f"Days with no images: {', '.join(verdict.missing_days)}")
    for note in as_note(verdict.archive_days):
        click.echo(note)
    for fault in verdict.faults:
        click.echo(f"Fault: {fault}")
    if verdict.faults:
        raise click.ClickException(
            f"Faults found: {len(verdict.faults):,}. Running the command that made the dataset "
            "again remakes missing images; delete a damaged image first."
        )
    click.echo(f"No faults in {verdict.images:,} images.")
