"""The seasons and the gantry that are built in, from their manifests."""

import csv
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import shapely
from pydantic import ConfigDict, TypeAdapter

from terraprep.errors import NoFrames, TerraprepError
from terraprep.field.cultivars import in_both_splits, match_cultivars
from terraprep.field.design import Design, NamedSelection
from terraprep.field.labelling import chosen_cultivars, relabelled_field
from terraprep.field.plot import Field, Plot
from terraprep.field.site import CROP_LIMITS, LABEL_LIMIT, Site
from terraprep.geometry.camera import Rig
from terraprep.geometry.coordinates import GantryBox, GantryPoint
from terraprep.geometry.ground import GantryGround
from terraprep.geometry.layout import Layout
from terraprep.tables.sheet import heading_key

if TYPE_CHECKING:
    from terraprep.recipe.options import Options

_MANIFESTS = files("terraprep.manifests")


@dataclass(frozen=True, slots=True)
class Grid:
    """A map on which each plot's centre lies at `a + b * range + c * column` on each axis."""

    x: tuple[float, float, float]
    y: tuple[float, float, float]
    north_south_m: float
    east_west_m: float

    def outline(self, range_: int, column: int) -> GantryBox:
        centre = GantryPoint(*(a + b * range_ + c * column for a, b, c in (self.x, self.y)))
        return GantryBox.around(centre, self.north_south_m, self.east_west_m)


@dataclass(frozen=True, slots=True)
class Planting:
    """One row of a season's planting table."""

    range: int
    column: int
    cultivar: str
    border: bool
    doubtful: bool
    also_recorded_as: str


@dataclass(frozen=True, kw_only=True)
class Season(Site):
    """A field of TERRA-REF's, whose map, planting table, split and dates are built in."""

    __pydantic_config__ = ConfigDict(extra="forbid")

    number: int
    title: str
    sown: date
    ends: date
    rig: Rig
    grid: Grid
    planting: tuple[Planting, ...]
    first_train_range: int
    default: NamedSelection | None = None

    takes_mosaics = False
    no_days_error = NoFrames
    citations = (
        "LeBauer et al. (2020). TERRA-REF's public-domain release of Seasons 4 and 6. Dryad. "
        "doi:10.5061/dryad.4b8gtht99",
        "Ren et al. (2021). Multi-resolution Outlier Pooling for Sorghum Classification.",
    )
    limits = (
        LABEL_LIMIT,
        "Frames of one plot a second apart are near copies, so a random split of these images "
        "would overstate accuracy.",
        "One field and one season, with mostly one plot a class in each split: a model can learn a "
        "plot's soil and light as well as its plants.",
        *CROP_LIMITS,
    )

    @property
    def default_source(self) -> str:
        return f"season-{self.number}"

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

    def layout(self) -> Layout:
        outlines = shapely.box(*zip(*(box.on_ground for box in self.boxes()), strict=True))
        return Layout(GantryGround(self.rig.georeference), outlines, is_disjoint=True)

    def field(self, classes: Iterable[str]) -> Field:
        """Returns the field as it is built in, with these cultivars as its classes."""
        design = _SeasonDesign("cultivar", None, None, {}, self)
        return Field(self.plots(), self.layout(), tuple(sorted(classes)), design, self)

    def field_for(self, options: "Options") -> tuple[Field, list[str]]:
        plots, is_relabelled = self.plots(), options.first_given(lambda option: option.relabels)
        options = options.changed(label=options.label or "cultivar")
        # The default selection is of cultivars. Another label takes whichever plots have it.
        if options.cultivars is None and self.default and options.label.lower() == "cultivar":
            options = options.changed(cultivars=self.default.cultivars)
        if is_relabelled:
            return relabelled_field(self.field(()), options)
        if (names := chosen_cultivars(options)) is not None:
            return self.field(match_cultivars(names, plots)), []
        classes = in_both_splits(plots)
        left_out = sorted({str(plot.cultivar) for plot in plots if not plot.border} - classes)
        note = f"Left out, for want of a plot in each split: {', '.join(left_out)}."
        return self.field(classes), [note] if left_out else []

    def completed(self, options: "Options") -> tuple["Options", list[str]]:
        if options.plots:
            raise TerraprepError("--plots and --season are two fields. Give one of them.")
        if flag := options.first_given(lambda option: option.for_own_map):
            raise TerraprepError(f"{flag} is for your own map, not for --season.")
        first, last = options.first_day, options.last_day
        if default := self.default:
            # A lone --from after the default dates means "to the season's end", and --to likewise.
            if first is None and (last is None or last >= default.first_day):
                first = default.first_day
            if last is None and first is not None and first <= default.last_day:
                last = default.last_day
        start, end = max(first or self.sown, self.sown), min(last or self.ends, self.ends)
        span = f"Season {self.number} ran from {self.sown} to {self.ends}"
        if start > end:
            raise TerraprepError(f"{span}. Give --from and --to within it, or another --season.")
        is_narrowed = (first or start, last or end) != (start, end)
        notes = [f"{span}, so the dates used are {start} to {end}."] if is_narrowed else []
        return options.changed(first_day=start, last_day=end, sown=self.sown), notes

    def constants(self) -> dict[str, Any]:
        return {"rig": self.rig, "grid": self.grid}

    def introduction(self, options: "Options", labelled: str, synthetic: bool) -> str:
        verb = "laid out like" if synthetic else "taken by the TERRA-REF gantry over"
        return (
            f", {verb} {self.title}, {labelled}. The dates asked for run from "
            f"{options.first_day} to {options.last_day}."
        )

    def no_imagery(self, places: str, detail: str) -> TerraprepError:
        return NoFrames(
            f"No frames under {places}{detail}.",
            f"Pass --source, or copy season-{self.number}/Level_1/rgb_geotiff from the Globus "
            "collection ncsa#terra-public; --dry-run without --source prints a loop that does. "
            "To try the tool without data, run: terraprep demo",
        )


@dataclass(frozen=True)
class _SeasonDesign(Design):
    """A season's own design: its cultivars are the classes, and its ranges decide the split."""

    season: Season

    @property
    def selection(self) -> NamedSelection | None:
        return self.season.default

    @property
    def name_suffix(self) -> str:
        return ""

    @property
    def classes_are(self) -> str:
        return "cultivars"

    @property
    def split_rule(self) -> str:
        return f"ranges {self.season.first_train_range} and up are `train`, the rest `test`"

    def record(self, classes: Sequence[str]) -> dict[str, Any]:
        return {"cultivars": classes, "first_train_range": self.season.first_train_range}

    def planting(self) -> object:
        return self.season.planting

    def rebuild_options(self, classes: Sequence[str]) -> dict[str, object]:
        cultivars: str | None = ",".join(classes)
        if self.selection and set(classes) == set(self.selection.cultivars):
            cultivars = None
        elif set(classes) == in_both_splits(self.season.plots()):
            cultivars = "all"
        return {"season": self.season.number, "cultivars": cultivars}


def load_season(number: int) -> Season:
    """Reads a built-in season from its manifest and tables."""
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
    return TypeAdapter(Season).validate_python(manifest | {"number": number})


def own_site(shift: str | None) -> Site:
    """Returns a user's field. A `shift` ties the gantry's metres to its map, so it takes frames."""
    if not shift:
        return Site()
    shifts = tomllib.loads(_text("shifts.toml"))
    name = next((name for name in shifts if heading_key(name) == heading_key(shift)), None)
    if name is None:
        raise TerraprepError(f"--shift is {shift!r}. Choose from: {', '.join(shifts)}.")
    rig = TypeAdapter(Rig).validate_python(tomllib.loads(_text("gantry.toml")))
    georeference = replace(rig.georeference, **shifts[name])
    return Site(shift=name, rig=replace(rig, georeference=georeference))


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(_text(name).splitlines()))


def _text(name: str) -> str:
    return _MANIFESTS.joinpath(name).read_text(encoding="utf-8")
