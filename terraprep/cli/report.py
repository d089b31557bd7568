import click

import terraprep
from terraprep.cli import options


@click.command()
@options.dataset
@click.option("--out", metavar="FILE", help="[default: DATASET/report/index.html]")
@options.workers
def report(dataset: str, out: str | None, workers: int | None) -> None:
    """Write one page that shows a dataset: its field, gaps, growth and quality.

    \b
    Example:
        terraprep report data/
    """
    from terraprep.cli.progress import progress

    with progress("Shrinking") as on_progress:
        page = terraprep.write_report(dataset, out, workers=workers, on_progress=on_progress)
    click.echo(f"Wrote {page}. Open it in a browser.")
