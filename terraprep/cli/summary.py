"""The summary that ends a run."""

import os
from typing import TYPE_CHECKING

import click
from rich import filesize
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from terraprep.dataset.files import SKIPPED
from terraprep.dataset.flights import HEADINGS, flight_rows
from terraprep.dataset.info import SplitCounts
from terraprep.wording import first_few

if TYPE_CHECKING:
    from terraprep.crop.summary import Summary
    from terraprep.importers.run import Imported

_MOST_SKIPS_SHOWN = 10


def print_summary(summary: "Summary", out: str, *, dry_run: bool) -> None:
    place = ": dry run, nothing written" if dry_run else f" in {out}"
    _print_splits(summary.name + place, summary.splits)
    if summary.flights:
        flights = Table(*(Column(name, overflow="fold") for name in HEADINGS), box=None)
        for row in flight_rows(summary.flights):
            flights.add_row(*map(Text, row))
        click.echo("Flights:")
        Console(width=max(120, Console().width)).print(flights)
    fates = {str(fate): count for fate, count in summary.frames.most_common()}
    tallies = {
        "to crop" if dry_run else "cropped": summary.new_crops,
        "already cropped": fates.pop("cropped") - summary.new_crops,
        **fates,
        "captures outside the dates": summary.outside_dates,
    }
    click.echo("Images in this source:")
    for name, count in tallies.items():
        if count:
            click.echo(f"{count:>9,} {name}")
    if summary.label_check:
        click.echo(summary.label_check)
    _print_ending(summary, None if dry_run else out)
    if dry_run:
        click.echo(f"Disk needed: about {filesize.decimal(summary.new_bytes)}")


def print_import(imported: "Imported", out: str) -> None:
    _print_splits(f"{imported.name} in {out}", imported.splits)
    _print_ending(imported, out)


def _print_splits(title: str, splits: dict[str, SplitCounts]) -> None:
    click.echo(title)
    figures = (Column(name, justify="right") for name in ("images", "plots", "classes", "size"))
    table = Table("split", *figures, box=None)
    for split, counts in splits.items():
        size = filesize.decimal(counts.size_bytes)
        table.add_row(split, f"{counts.images:,}", f"{counts.plots:,}", f"{counts.classes}", size)
    Console().print(table)


def _print_ending(result: "Summary | Imported", out: str | None) -> None:
    """Prints what was skipped, the notes and how to load `out`, which is None in a dry run."""
    if result.skipped:
        where = f", see {os.path.join(out, SKIPPED)}" if out else ""
        click.echo(f"Damaged or unusable inputs: {len(result.skipped):,}{where}")
        # Whole files come first, since any of them may be a flight that was meant to be cropped.
        skips = sorted(result.skipped, key=lambda skip: "#" in skip.path)
        for line in first_few((f"{path}: {reason}" for path, reason in skips), _MOST_SKIPS_SHOWN):
            click.echo(f"  {line}")
    for note in result.notes:
        click.echo(f"Note: {note}")
    if out and set("[*?") & set(os.path.abspath(out)):
        click.echo(
            "datasets.load_dataset reads [, * and ? as a pattern. Move it to a path without."
        )
    elif out:
        click.echo(f"Load it with: datasets.load_dataset({out!r})")
