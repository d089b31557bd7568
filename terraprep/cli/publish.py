from typing import Any

import click

import terraprep
from terraprep.cli import options


@click.command()
@options.dataset
@click.option("--hf", is_flag=True, help="To Hugging Face, as Parquet shards.")
@click.option("--kaggle", is_flag=True, help="To Kaggle, as folders of images and CSV tables.")
@click.option("--repo", metavar="OWNER/NAME", help="[default: your account/the dataset's name]")
@click.option("--public", is_flag=True, help="Let anyone see it.  [default: private]")
@click.option("--licence", "--license", metavar="ID", help="Such as CC-BY-4.0; an import needs it.")
@click.option(
    "--licence-file", "--license-file", metavar="FILE", help="With --hf --licence other: its text."
)
@click.option("--allow-empty-classes", is_flag=True, help="Allow classes that have no images.")
@click.option(
    "--columns",
    metavar="A,B",
    multiple=True,
    help="Also send these columns of your map or field book, with their real values.",
)
@click.option("--coordinates", is_flag=True, help="Also send the outlines of your plots.")
@click.option(
    "--to",
    type=options.FOLDER,
    metavar="FOLDER",
    help="Write the upload here, with no network or account.",
)
@click.option("--shard-mb", type=float, metavar="MB", help="With --hf.  [default: 500]")
@click.option("--competition", is_flag=True, help="With --kaggle: hide the test labels.")
@click.option(
    "--solution",
    type=options.FOLDER,
    metavar="FOLDER",
    help="With --competition: keeps the answers and the key.  [default: DATASET-solution]",
)
@options.workers
def publish(hf: bool, kaggle: bool, **settings: Any) -> None:
    """Verify a dataset, and publish it. It is private unless you say otherwise.

    Of your own field, only the label and terraprep's columns are sent, with anonymous numbers for
    groups and no coordinates. What is about to be sent is listed first.

    \b
    Examples:
        terraprep publish --hf
        terraprep publish --hf --columns block,yield --coordinates
        terraprep publish data/ --kaggle --competition --to upload/
    """
    from terraprep.cli.progress import progress

    given = {
        key: value for key, value in settings.items() if value is not None and value is not False
    }
    if hf == kaggle:
        raise click.UsageError("Give one of --hf and --kaggle.")
    for key, needs, is_met in (
        ("shard_mb", "--hf", hf),
        ("licence_file", "--hf", hf),
        ("competition", "--kaggle", kaggle),
        ("solution", "--competition", "competition" in given),
    ):
        if key in given and not is_met:
            raise click.UsageError(f"--{key.replace('_', '-')} goes only with {needs}.")
    run = terraprep.publish_to_hub if hf else terraprep.publish_to_kaggle
    is_upload = "to" not in given
    activity = "Uploading" if hf and is_upload else "Packing"
    with (
        progress("Checking", "images") as on_checked,
        progress(activity, "shards" if hf else "images") as on_sent,
    ):
        published = run(**given, on_checked=on_checked, on_listed=click.echo, on_sent=on_sent)
    click.echo(f"{'Published' if is_upload else 'Wrote'} {published.location}")
    for note in published.notes:
        click.echo(note)
    if published.load:
        click.echo(f"Load it with: {published.load}")
