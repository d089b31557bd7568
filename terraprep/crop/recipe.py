"""A recipe: everything that decides a dataset's pixels and labels."""

import hashlib
import re
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any

import orjson

from terraprep.crop.encode import JPEG_QUALITY
from terraprep.crop.options import CAMERAS
from terraprep.errors import TerraprepError
from terraprep.field.plot import Field
from terraprep.field.rows import plot_rows
from terraprep.field.season import NamedSelection, Season
from terraprep.geometry.camera import Rig
from terraprep.imagery.gantry.listing import Wanted

_MAY_CHANGE = ("from", "to", "dates", "name")
_FLAGGED = ("season", "camera", "format", "size", "margin", "offset", "shift", "white", "sown")


@dataclass(frozen=True, eq=False)
class Recipe:
    field: Field
    season: Season | None
    rig: Rig | None  # None for a map that was given no shift, and so takes no gantry frames.
    shift: str | None
    offset: tuple[float, float]  # Which the field's outlines include.
    first_day: date | None  # None is no limit.
    last_day: date | None
    sown: date | None
    dates: dict[str, date]  # Of mosaics.
    white: float | None
    camera: str
    format: str
    size: int | None
    margin: float
    name: str | None
    notes: tuple[str, ...]  # What was left out or assumed.

    @property
    def classes(self) -> tuple[str, ...]:
        return self.field.classes

    @property
    def wanted(self) -> Wanted:
        # Before the sowing, a plot's label would be wrong.
        days = max(self.first_day or date.min, self.sown or date.min), self.last_day or date.max
        return Wanted(CAMERAS[self.camera], *map(str, days))

    @property
    def selection(self) -> NamedSelection | None:
        """The season's named selection, while this recipe stays within it."""
        default = self.season and not self.field.design and self.season.default
        if not default or set(default.cultivars) != set(self.classes):
            return None
        days = (self.first_day or date.min, self.last_day or date.max)
        return default if default.first_day <= days[0] and days[1] <= default.last_day else None

    def dataset_name(self, synthetic: bool) -> str:
        known, design = self.selection or self.season, self.field.design
        label = design and "-".join(re.findall("[a-z0-9]+", design.label_column.lower()))[:30]
        made_up = (known.name if known else "plots") + (f"-by-{label}" if label else "")
        return "synthetic-" * synthetic + (self.name or made_up)

    def resolved(self) -> dict[str, Any]:
        """The recipe as `dataset.json` records it."""
        season, design = self.season, self.field.design
        record: dict[str, Any] = {
            "season": season and season.number,
            "from": self.first_day,
            "to": self.last_day,
            "cultivars": None if design else self.classes,
            "camera": self.camera,
            "format": self.format,
            "size": self.size,
            "margin": self.margin,
            "jpeg_quality": JPEG_QUALITY if self.format == "jpeg" else None,
            "offset": self.offset if any(self.offset) else None,
            "shift": self.shift,
            "white": self.white,
            "sown": self.sown,
            "dates": dict(sorted(self.dates.items())),
            "name": self.name,
            "rig": self.rig,
            "grid": season and season.grid,
        }
        planting: object = season and season.planting
        if design:
            record["design"], planting = asdict(design), plot_rows(self.field)
        elif season:
            record["first_train_range"] = season.first_train_range
        digest = hashlib.sha256(orjson.dumps(planting, default=bytes.hex)).hexdigest()
        return dict(orjson.loads(orjson.dumps(record)), planting_sha256=digest)

    def stored_as(self, earlier: dict[str, Any], folder: str) -> "Recipe":
        """The recipe that `earlier` records. Refuses one with other pixels or labels."""
        if "planting_sha256" not in earlier:
            raise TerraprepError(f"{folder} was not made by crop. Choose another --out.")
        for key, value in self.resolved().items():
            if key not in _MAY_CHANGE and earlier.get(key) != value:
                raise TerraprepError(
                    f"{folder} was made with {_difference(key, earlier.get(key), value)}. That "
                    f"would mix different pixels or labels. Repeat the command in its README.md, "
                    "or choose another --out."
                )
        first, last = (earlier[end] and date.fromisoformat(earlier[end]) for end in ("from", "to"))
        dates = {name: date.fromisoformat(day) for name, day in earlier.get("dates", {}).items()}
        return replace(self, first_day=first, last_day=last, dates=dates, name=earlier.get("name"))

    def spanning(self, later: "Recipe") -> "Recipe":
        return replace(
            self,
            first_day=self.first_day and later.first_day and min(self.first_day, later.first_day),
            last_day=self.last_day and later.last_day and max(self.last_day, later.last_day),
            dates=self.dates | later.dates,
            name=later.name or self.name,
        )


def _difference(key: str, earlier: Any, now: Any) -> str:
    if key == "cultivars" and earlier and now:
        example = min(set(earlier) ^ set(now))
        return f"other --cultivars ({len(earlier)} then, {len(now)} now; {example} is in only one)"
    if key in _FLAGGED:
        then, asked = (
            f"no --{key}" if value is None else f"--{key} {re.sub('[][ ]', '', str(value))}"
            for value in (earlier, now)
        )
        return f"{then}, and this run has {asked}"
    if key in ("cultivars", "design", "planting_sha256"):
        return "other plots, labels, columns or another split than this run's"
    return f"a manifest whose {key} differs from this one's"
