"""The summary that ends a run."""

import os
from typing import TYPE_CHECKING

import click
from rich import filesize
from rich.console import Console
from rich.table import Column, Table

from terraprep.dataset.files import SKIPPED
from terraprep.dataset.info import SplitCounts

if TYPE_CHECKING:
    from terraprep.crop.summary import Summary
    from terraprep.importers.run import Imported


def print_summary(summary: "Summary", out: str, *, dry_run: bool) -> None:
    place = ": dry run, nothing written" if dry_run else f" in {out}"
    _print_splits(summary.name + place, summary.splits)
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
        path, reason = result.skipped[0]
        where = f"see {os.path.join(out, SKIPPED)}" if out else f"such as {path}: {reason}"
        click.echo(f"Damaged or unusable inputs: {len(result.skipped):,}, {where}")
    for note in result.notes:
        click.echo(f"Note: {note}")
    if out and set("[*?") & set(os.path.abspath(out)):
        click.echo(
            "datasets.load_dataset reads [, * and ? as a pattern. Move it to a path without."
        )
    elif out:
        click.echo(f"Load it with: datasets.load_dataset({out!r})")
