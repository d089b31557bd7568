"""A recipe: everything that decides a dataset's pixels and labels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import orjson

from terraprep.dataset.opening import Dataset
from terraprep.dataset.plots import read_plots
from terraprep.errors import TerraprepError
from terraprep.field.design import Design, NamedSelection
from terraprep.field.plot import Field
from terraprep.field.rows import planting_checksum
from terraprep.field.stored_split import with_stored_split
from terraprep.geometry.camera import Camera
from terraprep.recipe.options import JPEG_QUALITY, RECORDED, Options
from terraprep.recipe.wanted import Wanted


@dataclass(frozen=True, eq=False)
class Recipe:
    """A field, and the options with which to crop it. The field's outlines include the offset."""

    field: Field
    options: Options  # With what a season has built in, such as its dates, filled in.
    notes: tuple[str, ...]  # What was left out or assumed.
    scales: Mapping[str, float]  # The white of each kind of value, in a recipe from a dataset.

    @property
    def classes(self) -> tuple[str, ...]:
        return self.field.classes

    @property
    def first_day(self) -> date | None:
        return self.options.first_day

    @property
    def last_day(self) -> date | None:
        return self.options.last_day

    @property
    def wanted(self) -> Wanted:
        both: tuple[Camera, ...] = ("left", "right")
        cameras = tuple(camera for camera in both if self.options.camera in (camera, "both"))
        # Before the sowing, a plot's label would be wrong.
        first = max(self.first_day or date.min, self.options.sown or date.min)
        return Wanted(cameras, str(first), str(self.last_day or date.max))

    @property
    def selection(self) -> NamedSelection | None:
        """Returns the field's well-known selection, as long as this recipe stays within it."""
        known = self.field.design.selection
        days = self.first_day or date.min, self.last_day or date.max
        return known if known and known.covers(self.classes, *days) else None

    def changed(self, **options: Any) -> "Recipe":
        """Returns the recipe with other values for options that do not affect its field."""
        return replace(self, options=self.options.changed(**options))

    def dataset_name(self, synthetic: bool) -> str:
        made_up = (self.selection or self.field.site).name + self.field.design.name_suffix
        name = self.options.name or made_up
        return f"synthetic-{name}" if synthetic else name

    def record(self) -> dict[str, Any]:
        """Returns the recipe as `dataset.json` records it."""
        record: dict[str, Any] = {}
        for key, option in RECORDED.items():
            if (value := getattr(self.options, option.name)) or option.recorded != "if given":
                record[key] = value
            if key == "margin":  # Format 1 has this constant here, among the options.
                record["jpeg_quality"] = JPEG_QUALITY if self.options.format == "jpeg" else None
        record["dates"] = dict(sorted(self.options.dates.items()))
        record |= self.field.site.constants() | self.field.design.record(self.classes)
        record["planting_sha256"] = planting_checksum(self.field)
        return dict(orjson.loads(orjson.dumps(record)))

    def as_stored(self, dataset: Dataset) -> "Recipe":
        """Returns this recipe with the split, the dates and the name that a dataset has.

        A dataset of other pixels or labels is refused. An option that its record lacks had its
        default then, and a constant that it lacks is not compared.
        """
        earlier, folder = dataset.info.recipe, dataset.path
        if "planting_sha256" not in earlier:
            raise TerraprepError(f"{folder} was not made by crop. Choose another --out.")
        recipe = self._with_split_of(dataset)
        may_change = {key: each for key, each in RECORDED.items() if each.recorded != "fixed"}
        then = {key: option.default for key, option in RECORDED.items()} | earlier
        if "design" in then:  # The balance only describes the split, which the checksum covers.
            then["design"] = {k: v for k, v in then["design"].items() if k != "balance"}
        for key, value in recipe.record().items():
            if key in then and key not in may_change and not _agrees(then[key], value):
                raise TerraprepError(
                    f"{folder} was made with {_difference(key, then[key], value)}. That would mix "
                    "different pixels or labels. Repeat the command in its README.md, or choose "
                    "another --out."
                )
        stored = Options(**{option.name: then[key] for key, option in may_change.items()})
        return recipe.changed(**{o.name: getattr(stored, o.name) for o in may_change.values()})

    def _with_split_of(self, dataset: Dataset) -> "Recipe":
        """Returns this recipe with the split that earlier rules gave a dataset, if it fits."""
        if "design" not in dataset.info.recipe:
            return self
        design = Design(**dataset.info.recipe["design"])
        if design.split_rules == self.field.design.split_rules:
            return self
        field = with_stored_split(
            self.field,
            design,
            read_plots(dataset.path),
            was_group_given=self.options.group is not None,
            is_season=self.options.season is not None,
        )
        if field is None:
            return self
        notes = [note for note in self.notes if note not in self.field.split_notes]
        return replace(self, field=field, notes=(*notes, *field.split_notes))

    def spanning(self, later: "Recipe") -> "Recipe":
        """Returns the recipe of a dataset to which a run with the recipe `later` has added."""
        return self.changed(
            first_day=self.first_day and later.first_day and min(self.first_day, later.first_day),
            last_day=self.last_day and later.last_day and max(self.last_day, later.last_day),
            dates=self.options.dates | later.options.dates,
            ignore=tuple(dict.fromkeys(self.options.ignore + later.options.ignore)),
            date_format=later.options.date_format or self.options.date_format,
            trust_labels=later.options.trust_labels or self.options.trust_labels,
            name=later.options.name or self.options.name,
        )


def _agrees(then: Any, now: Any) -> bool:
    """Compares two values of a record, at any depth, apart from keys that only `now` has."""
    if isinstance(then, dict) and isinstance(now, dict):
        return all(key in now and _agrees(value, now[key]) for key, value in then.items())
    if isinstance(then, list) and isinstance(now, list):
        return len(then) == len(now) and all(map(_agrees, then, now))
    return bool(then == now)


def _difference(key: str, earlier: Any, now: Any) -> str:
    if key == "cultivars" and earlier and now:
        example = min(set(earlier) ^ set(now))
        return f"other --cultivars ({len(earlier)} then, {len(now)} now; {example} is in only one)"
    if key in ("cultivars", "design", "planting_sha256"):
        return "other plots, labels, columns or another split than this run's"
    if key == "map_crs":
        return "a map in another CRS than this run's"
    if key not in RECORDED:
        return f"a manifest whose {key} differs from this one's"
    flag = f"--{RECORDED[key].flag}"
    then, asked = (
        f"no {flag}" if value is None else f"{flag} {re.sub('[][ ]', '', str(value))}"
        for value in (earlier, now)
    )
    return f"{then}, and this run has {asked}"
