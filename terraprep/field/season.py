"""A season: its manifest, and the plots that its planting table describes."""

import csv
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from importlib.resources import files

import shapely
from pydantic import BaseModel, ConfigDict, TypeAdapter

from terraprep.errors import TerraprepError
from terraprep.field.plot import Field, Plot
from terraprep.geometry.camera import Rig
from terraprep.geometry.coordinates import GantryBox, GantryPoint
from terraprep.geometry.ground import GantryGround
from terraprep.geometry.layout import Layout
from terraprep.tables.sheet import heading_key

_MANIFESTS = files("terraprep.manifests")


@dataclass(frozen=True, slots=True)
class Grid:
    """Plot centres as `a + b * range + c * column`, and the size of a plot."""

    x: tuple[float, float, float]
    y: tuple[float, float, float]
    north_south_m: float
    east_west_m: float

    def outline(self, range_: int, column: int) -> GantryBox:
        centre = GantryPoint(*(a + b * range_ + c * column for a, b, c in (self.x, self.y)))
        return GantryBox.around(centre, self.north_south_m, self.east_west_m)


@dataclass(frozen=True, slots=True)
class Planting:
    range: int
    column: int
    cultivar: str
    border: bool
    doubtful: bool
    also_recorded_as: str


@dataclass(frozen=True, slots=True)
class NamedSelection:
    """A well-known part of a season, which gives its name to the datasets that stay within it."""

    name: str
    note: str
    first_day: date
    last_day: date
    cultivars: tuple[str, ...]


class Season(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    number: int
    name: str
    title: str
    licence: str
    sown: date
    ends: date
    rig: Rig
    grid: Grid
    planting: tuple[Planting, ...]
    archive_days: dict[str, int]  # The captures that the public archive has, by date.
    first_train_range: int
    default: NamedSelection | None = None

    def plots(self) -> list[Plot]:
        return [
            Plot(
                name=f"{self.title} Range {row.range} Column {row.column}",
                range=row.range,
                column=row.column,
                cultivar=row.cultivar,
                label=row.cultivar,
                border=row.border,
                doubtful=row.doubtful,
                split="train" if row.range >= self.first_train_range else "test",
            )
            for row in self.planting
        ]

    def boxes(self) -> list[GantryBox]:
        return [self.grid.outline(row.range, row.column) for row in self.planting]

    def field(self, classes: Iterable[str]) -> Field:
        outlines = shapely.box(*zip(*(box.on_ground for box in self.boxes()), strict=True))
        layout = Layout(GantryGround(self.rig.georeference), outlines, is_disjoint=True)
        return Field(self.plots(), layout, tuple(sorted(classes)))


def load_season(number: int) -> Season:
    known = sorted(
        int(file.name.removeprefix("season-").removesuffix(".toml"))
        for file in _MANIFESTS.iterdir()
        if file.name.startswith("season-") and file.name.endswith(".toml")
    )
    if number not in known:
        choices = ", ".join(map(str, known))
        raise TerraprepError(f"There is no manifest for season {number}. Choose from: {choices}.")
    manifest = tomllib.loads(_text(f"season-{number}.toml"))
    manifest["rig"] = tomllib.loads(_text(manifest["rig"]))
    manifest["planting"] = _rows(manifest["planting"])
    manifest["archive_days"] = {r["date"]: r["captures"] for r in _rows(manifest["archive_days"])}
    return Season(number=number, **manifest)


def load_rig(shift: str) -> tuple[str, Rig]:
    """The gantry's camera, with the named shift between its metres and a map's degrees."""
    shifts = tomllib.loads(_text("shifts.toml"))
    name = next((name for name in shifts if heading_key(name) == heading_key(shift)), None)
    if name is None:
        raise TerraprepError(f"--shift is {shift!r}. Choose from: {', '.join(shifts)}.")
    rig = TypeAdapter(Rig).validate_python(tomllib.loads(_text("gantry.toml")))
    return name, replace(rig, georeference=replace(rig.georeference, **shifts[name]))


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(_text(name).splitlines()))


def _text(name: str) -> str:
    return _MANIFESTS.joinpath(name).read_text(encoding="utf-8")
