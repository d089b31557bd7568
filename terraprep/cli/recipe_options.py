"""The options that make a recipe, for every command that takes one."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from terraprep.cli.options import FOLDER

Command = TypeVar("Command", bound=Callable[..., Any])


def _all_of(
    *options: tuple[str, str, str] | tuple[str, str, str, dict[str, Any]],
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for names, metavar, text, *more in reversed(options):
            command = click.option(*names.split(), metavar=metavar, help=text, **dict(*more))(
                command
            )
        return command

    return decorate


_MANY, _WHOLE, _NUMBER = {"multiple": True}, {"type": int}, {"type": float}

field = _all_of(
    ("--season", "N", "A TERRA-REF season: 4 or 6.", _WHOLE),
    ("--plots", "FILE", "Or your own map: a shapefile, GeoJSON, GeoPackage, or table with WKT."),
    ("--manifest", "FILE", "Or these options in a TOML file, or an earlier dataset's folder."),
    ("--label", "COLUMN", "The column that holds each plot's class."),
    ("--plot-id", "COLUMN", "Polygons that share its value are one plot."),
    ("--exclude", "LABEL", "A border label, which is no class; may be repeated.", _MANY),
    ("--cultivars", "all|A,B", "Only these cultivars.  [default: the season's, or all]"),
    ("--field-book", "FILE", "A CSV or Excel table to join to the plots."),
    ("--join", "COLUMN[=BOOK_COLUMN]", "What to join it by; may be repeated.", _MANY),
    ("--sheet", "NAME", "The field book's sheet, if several fit."),
    ("--group", "COLUMN", "Plots that share its value stay on one side of the split."),
    ("--split-by", "COLUMN", "Split by a column, such as the replicate."),
    ("--test-on", "VALUE", "A value of that column to test on; may be repeated.", _MANY),
    ("--crs", "EPSG:N", "The map's CRS, if its file has none or a wrong one."),
    ("--layer", "NAME", "The map's layer, if it has several."),
    ("--shift", "terra-ref|phytooracle", "For gantry frames with --plots: whose map it is."),
    ("--offset", "EAST,NORTH", "Move the map by these metres, as `align` advises."),
    ("--margin", "M", "Inset each plot's outline, in metres.", _NUMBER),
    ("--camera", "left|right|both", "The gantry's lens.  [default: left]"),
    ("--white", "VALUE", "The mosaics' value that becomes 255.  [default: by range]", _NUMBER),
)
days = _all_of(
    ("--from first_day", "DATE", "First day, as 2017-06-01."),
    ("--to last_day", "DATE", "Last day, which is included."),
    ("--date dates", "[NAME=]DATE", "The day a mosaic was flown; may be repeated.", _MANY),
    (
        "--source",
        "PATH|URL",
        "Frames, .tar or .tar.gz scans, or mosaics, at any depth; may be repeated.  "
        "[default: $TERRAPREP_SOURCE, then ./season-N]",
        _MANY | {"type": FOLDER},
    ),
)
dataset = _all_of(
    ("--sown", "DATE", "The day your field was sown, for days_after_planting."),
    ("--format", "jpeg|png", "JPEG is quality 95, 4:4:4.  [default: jpeg]"),
    ("--size", "PX", "Limit the shorter side.  [default: full]", _WHOLE),
    ("--name", "NAME", "The dataset's name."),
)
