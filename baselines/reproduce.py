from contextlib import suppress
from pathlib import Path

import click

from baselines.cli import options
from baselines.models.settings import NETWORKS, POOLINGS, Hardware, Settings

_CELLS = [f"{model}-{pool}" for model in NETWORKS for pool in POOLINGS]
# The default is the nine cells of Table 1, and static outlier pooling for Figure 6.
_DEFAULT_CELLS = [cell for cell in _CELLS if cell not in ("whole-outlier", "crops-outlier")]


@click.command(cls=options.Command)
@click.option("--cells", metavar="A,B", help="Such as whole-avg,multires-dynamic.  [default: ten]")
@click.option("--out", type=click.Path(path_type=Path), default="runs/table1", show_default=True)
@click.option(
    "--lr", "lrs", multiple=True, metavar="[CELL=]RATE", help="May be repeated.  [default: 1e-4]"
)
@click.option("--sweep", metavar="RATE,RATE", help="Choose each cell's rate on validation.")
@click.option("--submissions", is_flag=True, help="Write a Kaggle submission for each cell.")
@options.training
@options.hardware
def main(
    data: str,
    cells: str | None,
    out: Path,
    lrs: tuple[str, ...],
    sweep: str | None,
    submissions: bool,
    settings: Settings,
    hardware: Hardware,
) -> None:
    """Run Table 1 and Figure 6 of Ren et al. Run it again to resume.

    \b
    Examples:
        python -m baselines.reproduce
        python -m baselines.reproduce --cells whole-avg,whole-dynamic --sweep 3e-5,1e-4,3e-4
    """
    chosen_cells = list(dict.fromkeys(map(_cell, _items(cells)))) or _DEFAULT_CELLS
    rates: dict[str, float] = {}
    for named, _, rate in sorted(text.rpartition("=") for text in lrs):  # A bare rate comes first.
        rates |= dict.fromkeys([_cell(named)] if named else chosen_cells, _rate(rate))
    swept = sorted(set(map(_rate, _items(sweep))))

    from baselines.models.machine import open_machine
    from baselines.training.table_one import Plan, reproduce
    from terraprep.dataset.reader import open_reader

    plan = Plan(settings, chosen_cells, rates, swept, submissions, out)
    with open_machine(hardware) as machine:
        machine.say(f"\n{reproduce(plan, open_reader(data), machine)}\nResults: {out}")


def _items(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _cell(text: str) -> str:
    if (cell := text.strip().lower()) not in _CELLS:
        raise click.UsageError(f"{text!r} is no cell. Choose from: {', '.join(_CELLS)}.")
    return cell


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 0 < (rate := float(text)) < 1:
            return rate
    raise click.UsageError(f"{text!r} is no learning rate. Give one such as 1e-4.")


if __name__ == "__main__":
    main()
