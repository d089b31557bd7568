from pathlib import Path

import click

from baselines.cli import options
from baselines.models.settings import LAYERS, MODELS, POOLINGS, Hardware, Settings


@click.command(cls=options.Command)
@click.option("--model", type=click.Choice(MODELS), help="[default: multires]")
@click.option("--pool", type=click.Choice(POOLINGS), help="[default: dynamic]")
@click.option("--out", type=click.Path(path_type=Path), help="[default: runs/MODEL-POOL-HASH]")
@options.training
@click.option("--lr", type=float, help="Adam's learning rate.  [default: 1e-4]")
@click.option(
    "--validation/--no-validation",
    default=None,
    help="Hold out whole days, or observations.  [default: only for the forest on PlantCLEF]",
)
@click.option("--layer", type=click.Choice(LAYERS), help="The forest's features; fc is VGG-16's.")
@click.option("--min-vote", type=float, help="The forest's least PlantCLEF vote.  [default: 3]")
@options.hardware
def main(data: str, out: Path | None, settings: Settings, hardware: Hardware) -> None:
    """Train a baseline, and score it on the test split. Run it again to resume.

    \b
    Examples:
        python -m baselines.train
        python -m baselines.train --data demo/data --model forest
    """
    from baselines.models.machine import open_machine
    from baselines.scoring import results
    from baselines.training import workflow
    from terraprep.dataset.reader import open_reader

    reader = open_reader(data)
    settings = workflow.resolve(settings, reader)
    folder = out or Path("runs", settings.run_name(reader.fingerprint))
    with open_machine(hardware) as machine:
        machine.say(results.data_line(results.data_record(reader)))
        metrics = workflow.train(settings, reader, folder, machine)
        if not reader.rows["test"]:
            machine.say("The dataset has no test images, so there is no score.")
        machine.say("\n".join([*results.score_lines(metrics), f"Results: {folder}"]))


if __name__ == "__main__":
    main()
