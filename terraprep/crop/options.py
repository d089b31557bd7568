"""The options of a recipe, as the command line, a manifest and Python give them."""

import difflib
import math
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from terraprep.crop.encode import SUFFIXES
from terraprep.errors import TerraprepError
from terraprep.geometry.camera import Camera
from terraprep.tables.dates import typed_day

CAMERAS: dict[str, tuple[Camera, ...]] = {
    "left": ("left",),
    "right": ("right",),
    "both": ("left", "right"),
}
EVERY_MOSAIC = ""  # The key of a date that was given without a name.
_FLAGS = {"first_day": "from", "last_day": "to", "dates": "date"}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _cultivars(value: Any) -> Any:
    return re.split(r"[,;\n]", value) if isinstance(value, str) else value


def _offset(value: Any) -> Any:
    return value.strip("[]() ").split(",") if isinstance(value, str) else value


def _dates(value: Any) -> dict[str, date]:
    if not isinstance(value, Mapping):
        texts = map(str, [value] if isinstance(value, str | date | int | float) else value)
        pairs = [text.rpartition("=")[::2] for text in texts]
        if len(value := dict(pairs)) < len(pairs):
            raise TerraprepError("--date is given twice for one mosaic. Write each as NAME=DATE.")
    return {name.strip(): _day("--date")(day) for name, day in value.items()}


def _day(option: str) -> Any:
    return lambda value: typed_day(value if isinstance(value, date) else str(value), option)


_Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True
    )

    season: int | None = None
    plots: Path | None = None
    crs: str | None = None
    layer: str | None = None
    label: str | None = None
    plot_id: str | None = None
    exclude: _Texts = ()
    group: str | None = None
    split_by: str | None = None
    test_on: _Texts = ()
    field_book: Path | None = None
    sheet: str | None = None
    join: _Texts = ()
    cultivars: Annotated[tuple[str, ...] | None, BeforeValidator(_cultivars)] = None
    shift: str | None = None
    offset: Annotated[tuple[float, float], BeforeValidator(_offset)] = (0.0, 0.0)
    first_day: Annotated[date | None, BeforeValidator(_day("--from"))] = None
    last_day: Annotated[date | None, BeforeValidator(_day("--to"))] = None
    sown: Annotated[date | None, BeforeValidator(_day("--sown"))] = None
    dates: Annotated[dict[str, date], BeforeValidator(_dates)] = {}
    white: float | None = None
    camera: Annotated[str, BeforeValidator(lambda text: str(text).lower())] = "left"
    format: Annotated[str, BeforeValidator(lambda text: str(text).lower())] = "jpeg"
    size: int | None = None
    margin: float = 0.0
    name: str | None = None

    def refuse(self, names: str, reason: str) -> None:
        if given := [name for name in names.split() if name in self.model_fields_set]:
            raise TerraprepError(f"--{flag(given[0])} {reason}")


def parse_options(given: Mapping[str, Any]) -> Options:
    """None stands for an option that was not given."""
    try:
        options = Options(**{key: value for key, value in given.items() if is_given(value)})
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            close = difflib.get_close_matches(key, list(map(flag, Options.model_fields)), 1)
            hint = f"Did you mean {close[0]}?" if close else "See terraprep crop --help."
            raise TerraprepError(f"{key!r} is not an option of a recipe. {hint}") from None
        advice = "Give metres east and north, as 0.12,-0.3" if key == "offset" else fault["msg"]
        raise TerraprepError(f"--{flag(key)} is {given[key]!r}. {advice}.") from None
    _check(options)
    return options


def is_given(value: Any) -> bool:
    return value is not None and value != ()


def flag(name: str) -> str:
    return _FLAGS.get(name, name).replace("_", "-")


def option_name(key: str) -> str:
    """Of a manifest's key, which is spelt like its flag."""
    plain = key.strip().lower().replace("-", "_")
    return next((name for name, spelt in _FLAGS.items() if spelt == plain), plain)


def _check(options: Options) -> None:
    for name, choices in (("camera", CAMERAS), ("format", SUFFIXES)):
        if (value := getattr(options, name)) not in choices:
            raise TerraprepError(f"--{name} is {value!r}. Choose from: {', '.join(choices)}.")
    first, last = options.first_day, options.last_day
    if first and last and first > last:
        raise TerraprepError(f"--from {first} is after --to {last}. Swap them.")
    if options.size is not None and options.size < 1:
        raise TerraprepError(
            f"--size is {options.size}. Give the shorter side in pixels, such as 1024."
        )
    if options.white is not None and not 0 < options.white < math.inf:
        raise TerraprepError(f"--white is {options.white}. Give the value that is to become 255.")
    if not math.hypot(*options.offset) < 100:
        raise TerraprepError(f"--offset is {options.offset}. Give metres, under 100.")
    if options.name is not None and not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,79}", options.name):
        raise TerraprepError(f"--name is {options.name!r}. Use letters, digits and hyphens.")
    if not options.field_book:
        options.refuse("join sheet", "is for a field book. Add --field-book.")
    if not options.split_by:
        options.refuse("test_on", "names values of a column. Add --split-by COLUMN.")
