from pathlib import Path

import click

from baselines.cli import options
from baselines.models.settings import Hardware


@click.command(cls=options.Command)
@options.finished_run
@options.hardware
def main(run: Path, data: str | None, flips: bool | None, hardware: Hardware) -> None:
    """Score a finished run on a test split.

    \b
    Example:
        python -m baselines.evaluate runs/NAME --flips
    """
    from baselines.models.machine import open_machine
    from baselines.scoring import results
    from baselines.training import workflow

    with open_machine(hardware) as machine:
        out, metrics = workflow.evaluate(run, machine, data, flips)
        lines = [results.data_line(metrics["data"]), *results.score_lines(metrics)]
        machine.say("\n".join([*lines, f"Results: {out}"]))


if __name__ == "__main__":
    main()
