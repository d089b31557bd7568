from pathlib import Path

import click

from baselines.cli import options
from baselines.models.settings import Hardware

_MOST_LISTED = 20


@click.command(cls=options.Command)
@options.data
@click.option("--out", type=click.Path(path_type=Path), help="A folder.  [default: DATA/report]")
@click.option("--backbone", metavar="NAME", help="Any timm model.  [default: resnet18.tv_in1k]")
@options.inference_hardware
def main(data: str, out: Path | None, backbone: str | None, hardware: Hardware) -> None:
    """Find plots that do not look like their replicate: sown wrongly, or swapped.

    \b
    Example:
        python -m baselines.audit --data data/
    """
    from baselines.auditing.workflow import audit_dataset
    from baselines.models.machine import open_machine
    from terraprep.dataset.files import REPORT, refuse_among_images
    from terraprep.dataset.reader import open_reader

    reader = open_reader(data, accept_doubtful_labels=True)
    # The default is where `terraprep report` looks.
    folder = out or (Path("audit") if reader.is_sharded else Path(reader.location, REPORT))
    refuse_among_images(folder)
    with open_machine(hardware) as machine:
        audit = audit_dataset(reader, folder, machine, backbone or "")
    for rank, suspect in enumerate(audit.flagged[:_MOST_LISTED], 1):
        click.echo(f"{rank}. {suspect.name}: {suspect.verdict}")
    click.echo("\n".join([*audit.notes, f"Wrote audit.json and audit.png in {folder}"]))
    if out is None and not reader.is_sharded:
        click.echo(f"To see them on the field map, run: terraprep report {data}")


if __name__ == "__main__":
    main()
