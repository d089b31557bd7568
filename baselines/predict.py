from pathlib import Path
from typing import Any

import click

from baselines.cli import options


@click.command(cls=options.Command)
@options.finished_run
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), help="[default: RUN/submission.csv]"
)
@options.hardware
def main(run: Path, out: Path | None, **given: Any) -> None:
    """Write a Kaggle submission for a test split, with its original file names.

    \b
    Example:
        python -m baselines.predict runs/NAME --out submission.csv
    """
    from baselines.models.machine import open_machine
    from baselines.training import workflow

    hardware, chosen = options.split_options(given)
    out = out or run / "submission.csv"
    with open_machine(hardware) as machine:
        machine.say(f"Wrote {workflow.predict(run, out, machine, **chosen):,} predictions to {out}")


if __name__ == "__main__":
    main()
