from pathlib import Path

import click

from baselines.cli import options
from baselines.models.settings import Hardware


@click.command(cls=options.Command)
@options.finished_run
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), help="[default: RUN/submission.csv]"
)
@options.hardware
def main(
    run: Path, data: str | None, flips: bool | None, out: Path | None, hardware: Hardware
) -> None:
    """Write a Kaggle submission for a test split, with its original file names.

    \b
    Example:
        python -m baselines.predict runs/NAME --out submission.csv
    """
    from baselines.models.machine import open_machine
    from baselines.training import workflow

    out = out or run / "submission.csv"
    with open_machine(hardware) as machine:
        count = workflow.predict(run, out, machine, data, flips)
        machine.say(f"Wrote {count:,} predictions to {out}")


if __name__ == "__main__":
    main()
