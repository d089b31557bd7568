"""The options of a recipe, each declared once."""

import difflib
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any, Self, dataclass_transform

from terraprep.errors import TerraprepError
from terraprep.recipe.option import Option
from terraprep.tables.dates import is_date_format, parse_date_option, parse_moment_option

PathLike = str | os.PathLike[str]
Names = str | Sequence[str]
Day = str | date

JPEG_QUALITY = 95
EVERY_MOSAIC = ""  # The key of a date that was given without a name.
_NEEDS_BOOK = "field_book", "is for a field book. Add --field-book."


def _names(value: Any) -> Any:
    return re.split(r"[,;\n]", value) if isinstance(value, str) else value


def _pair(value: Any) -> Any:
    return value.strip("[]() ").split(",") if isinstance(value, str) else value


def _lower(value: Any) -> str:
    return str(value).lower()


def _day(flag: str, value: Any) -> date:
    return parse_date_option(value if isinstance(value, date) else str(value), flag)


def _days_by_name(value: Any) -> dict[str, date]:
    if not isinstance(value, Mapping):
        texts = map(str, [value] if isinstance(value, date) else value)
        pairs = [text.rpartition("=")[::2] for text in texts]
        if len(value := dict(pairs)) < len(pairs):
            raise TerraprepError("--date is given twice for one mosaic. Write each as NAME=DATE.")
    return {
        name.strip(): parse_moment_option(when if isinstance(when, date) else str(when), "--date")
        for name, when in value.items()
    }


@dataclass_transform(kw_only_default=True)
class _Declared:
    """Parses keyword arguments by the options that a subclass declares."""

    def __init__(self, /, **given: Any) -> None:
        self.given: dict[str, Any] = {}
        for name, value in only_given(given).items():
            if name not in OPTIONS:
                close = difflib.get_close_matches(name, [each.flag for each in OPTIONS.values()], 1)
                hint = f"Did you mean {close[0]}?" if close else "See terraprep crop --help."
                raise TerraprepError(f"{name!r} is not an option of a recipe. {hint}")
            setattr(self, name, value)
        for option in OPTIONS.values():
            if option.name in self.given and option.needs and not self.given.get(option.needs[0]):
                raise TerraprepError(f"--{option.flag} {option.needs[1]}")

    def changed(self, **values: Any) -> Self:
        """Returns a copy with other values, which are taken as they are."""
        other = copy(self)
        other.given = self.given | values
        return other

    def first_given(self, test: Callable[[Option[Any, Any]], bool]) -> str | None:
        """Returns the flag of the first option that was given and passes the test."""
        given = (option for name, option in OPTIONS.items() if name in self.given)
        return next((f"--{option.flag}" for option in given if test(option)), None)


class Options(_Declared):
    """The options that were given, and the defaults of the others.

    They are in the order of `--help`, of `dataset.json` and of the rebuild command.
    """

    season: Option[int, int | None] = Option("N", "A TERRA-REF season: 4 or 6.", recorded="fixed")
    plots: Option[PathLike, Path | None] = Option(
        "FILE",
        "Or your own map: a shapefile, GeoJSON, GeoPackage, or table with WKT.",
        chooses_plots=True,
    )
    label: Option[str, str] = Option(
        "COLUMN", "The column that holds each plot's class.", default="cultivar", relabels=True
    )
    plot_id: Option[str, str | None] = Option(
        "COLUMN",
        "Polygons that share its value are one plot.",
        for_own_map=True,
        chooses_plots=True,
    )
    exclude: Option[Names, tuple[str, ...]] = Option(
        "LABEL", "A border label, which is no class.", default=(), repeats=True, relabels=True
    )
    lookalikes: Option[str, str | None] = Option(
        "merge|keep",
        "Whether labels such as Wet and wet are one class or two.",
        prepare=_lower,
        is_valid=lambda choice: choice in ("merge", "keep"),
        advice="Choose from: merge, keep",
        relabels=True,
    )
    field_book: Option[PathLike, Path | None] = Option(
        "FILE", "A CSV or Excel table to join to the plots.", relabels=True
    )
    join: Option[Names, tuple[str, ...]] = Option(
        "COLUMN[=BOOK_COLUMN]", "What to join it by.", default=(), repeats=True, needs=_NEEDS_BOOK
    )
    sheet: Option[str, str | None] = Option(
        "NAME", "The field book's sheet, if several fit.", needs=_NEEDS_BOOK
    )
    group: Option[str, str | None] = Option(
        "COLUMN", "Plots that share its value stay on one side of the split.", relabels=True
    )
    split_by: Option[str, str | None] = Option(
        "COLUMN", "Split by a column, such as the replicate.", relabels=True
    )
    test_on: Option[Names, tuple[str, ...]] = Option(
        "VALUE",
        "A value of that column to test on.",
        default=(),
        repeats=True,
        needs=("split_by", "names values of a column. Add --split-by COLUMN."),
    )
    crs: Option[str | int, str | None] = Option(
        "EPSG:N", "The map's CRS, if its file has none or a wrong one.", for_own_map=True
    )
    layer: Option[str, str | None] = Option(
        "NAME", "The map's layer, if it has several.", for_own_map=True
    )
    first_day: Option[Day, date | None] = Option(
        "DATE",
        "First day, as 2017-06-01.",
        flag="from",
        group="days",
        prepare=partial(_day, "--from"),
        recorded="may change",
    )
    last_day: Option[Day, date | None] = Option(
        "DATE",
        "Last day, which is included.",
        flag="to",
        group="days",
        prepare=partial(_day, "--to"),
        recorded="may change",
    )
    cultivars: Option[Names, tuple[str, ...] | None] = Option(
        "all|A,B",
        "Only these cultivars.  [default: the season's, or all]",
        prepare=_names,
        chooses_plots=True,
        recorded="fixed",
    )
    camera: Option[str, str] = Option(
        "left|right|both",
        "The gantry's lens.  [default: left]",
        default="left",
        prepare=_lower,
        is_valid=lambda camera: camera in ("left", "right", "both"),
        advice="Choose from: left, right, both",
        recorded="fixed",
    )
    format: Option[str, str] = Option(
        "jpeg|png",
        f"JPEG is quality {JPEG_QUALITY}, 4:4:4.  [default: jpeg]",
        default="jpeg",
        group="dataset",
        prepare=_lower,
        is_valid=lambda format: format in ("jpeg", "png"),
        advice="Choose from: jpeg, png",
        recorded="fixed",
    )
    size: Option[int, int | None] = Option(
        "PX",
        "Limit the shorter side.  [default: full]",
        group="dataset",
        is_valid=lambda size: size > 0,
        advice="Give the shorter side in pixels, such as 1024",
        recorded="fixed",
    )
    margin: Option[float, float] = Option(
        "M", "Inset each plot's outline, in metres.", default=0.0, recorded="fixed"
    )
    offset: Option[str | Sequence[float], tuple[float, float] | None] = Option(
        "EAST,NORTH",
        "Move the map by these metres, as `align` advises.",
        prepare=_pair,
        is_valid=lambda offset: math.hypot(*offset) < 100,
        advice="Give metres east and north, under 100, as 0.12,-0.3",
        recorded="fixed",
    )
    shift: Option[str, str | None] = Option(
        "terra-ref|phytooracle",
        "For gantry frames with --plots: whose map it is.",
        for_own_map=True,
        recorded="fixed",
    )
    white: Option[float, float | None] = Option(
        "VALUE",
        "The value that becomes 255, in mosaics that are not 8-bit.  [default: by range]",
        is_valid=lambda white: 0 < white < math.inf,
        advice="Give the value that is to become 255",
        for_own_map=True,
        recorded="fixed",
    )
    sown: Option[Day, date | None] = Option(
        "DATE",
        "The day your field was sown, for days_after_planting.",
        group="dataset",
        prepare=partial(_day, "--sown"),
        for_own_map=True,
        recorded="fixed",
    )
    dates: Option[Day | Sequence[str] | Mapping[str, Day], dict[str, datetime | date]] = Option(
        "[NAME=]DATE",
        "The day, or the time, at which a mosaic was flown. NAME may be a pattern.",
        default={},
        flag="date",
        group="days",
        repeats=True,
        prepare=_days_by_name,
        for_own_map=True,
        recorded="may change",
    )
    date_format: Option[str, str | None] = Option(
        "PATTERN",
        "How dates are written in the mosaics' paths, such as %Y_field_%m-%d.",
        group="days",
        is_valid=is_date_format,
        advice="Give a year, a month and a day with %Y or %y, %m, %b or %B, and %d",
        for_own_map=True,
        recorded="if given",
    )
    ignore: Option[Names, tuple[str, ...]] = Option(
        "GLOB",
        "Mosaics or archives under --source that are not to be cropped.",
        default=(),
        group="days",
        repeats=True,
        recorded="if given",
    )
    trust_labels: Option[bool, bool] = Option(
        "",
        "Go on although the labels do not fit the pictures. The card will say so.",
        default=False,
        group="dataset",
        recorded="if given",
    )
    name: Option[str, str | None] = Option(
        "NAME",
        "The dataset's name.",
        group="dataset",
        is_valid=re.compile(r"[A-Za-z0-9][\w.-]{0,79}").fullmatch,
        advice="Use letters, digits and hyphens",
        recorded="may change",
    )


OPTIONS: dict[str, Option[Any, Any]] = {
    name: option for name, option in vars(Options).items() if isinstance(option, Option)
}
# By their keys in `dataset.json`, which are their names unless those end in `_day`.
RECORDED = {
    option.flag if name.endswith("_day") else name: option
    for name, option in OPTIONS.items()
    if option.recorded != "no"
}


def only_given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Drops None and the empty tuple, which stand for an option that was not given."""
    # Comparing a NumPy value with () would compare its elements.
    return {
        name: value
        for name, value in values.items()
        if value is not None and (not isinstance(value, tuple) or value)
    }
