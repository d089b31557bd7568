"""Making a recipe: from a season, from a user's map, or from a manifest."""

import os
from dataclasses import fields, replace
from datetime import date
from pathlib import Path
from typing import Any

import shapely

from terraprep.crop.manifest import read_manifest
from terraprep.crop.options import Options, is_given, parse_options
from terraprep.crop.recipe import Recipe
from terraprep.errors import TerraprepError
from terraprep.field.cultivars import in_both_splits, match_cultivars
from terraprep.field.own_field import Labelling, mapped_field, relabelled_field
from terraprep.field.plot import Field
from terraprep.field.season import Season, load_rig, load_season

_LABELLING = "label exclude group split_by field_book"


def season_recipe(season: int, **options: Any) -> Recipe:
    """A season's default recipe, with any changes. The options are those of `terraprep crop`."""
    return make_recipe(season=season, **options)


def plots_recipe(plots: str | os.PathLike[str], label: str, **options: Any) -> Recipe:
    """A recipe for your own map. The options are those of `terraprep crop`."""
    return make_recipe(plots=plots, label=label, **options)


def manifest_recipe(manifest: str | os.PathLike[str], **options: Any) -> Recipe:
    """From a TOML manifest or a dataset's `dataset.json`. The options override it."""
    return make_recipe(manifest=manifest, **options)


def make_recipe(manifest: str | os.PathLike[str] | None = None, **given: Any) -> Recipe:
    given, stored = {key: value for key, value in given.items() if is_given(value)}, None
    if manifest is not None:
        listed, stored = read_manifest(_existing(Path(manifest), "--manifest"))
        given = listed | given
    options = parse_options(given)
    season = None if options.season is None else load_season(options.season)
    if stored:
        options.refuse(
            f"plots plot_id cultivars {_LABELLING}",
            f"cannot change the plots that {manifest} has fixed. Start from the map instead.",
        )
        field, notes = stored.field(season, options.offset), list[str]()
    else:
        field, notes = _season_field(season, options) if season else _own_field(options)
        field = replace(field, layout=field.layout.moved(*options.offset))
    _check_margin(options.margin, field)
    shift, rig = load_rig(options.shift) if options.shift else (None, None)
    first, last = options.first_day, options.last_day
    if season:
        options.refuse("plots", "and --season are two fields. Give one of them.")
        options.refuse(
            "crs layer plot_id shift sown dates white", "is for your own map, not for --season."
        )
        first, last, date_notes = _dates(season, first, last)
        notes += date_notes
    return Recipe(
        field=field,
        season=season,
        rig=season.rig if season else rig,
        shift=shift,
        first_day=first,
        last_day=last,
        sown=season.sown if season else options.sown,
        margin=abs(options.margin),
        notes=tuple(notes),
        **options.model_dump(
            include={"offset", "dates", "white", "camera", "format", "size", "name"}
        ),
    )


def _own_field(options: Options) -> tuple[Field, list[str]]:
    if options.plots is None:
        raise TerraprepError("Name the field: give --season, --plots or --manifest.")
    if not options.label:
        raise TerraprepError("--plots needs --label: the column that holds each plot's class.")
    path = _existing(options.plots, "--plots")
    return mapped_field(path, options.crs, options.layer, _labelling(options, options.cultivars))


def _season_field(season: Season, options: Options) -> tuple[Field, list[str]]:
    names, plots = options.cultivars, season.plots()
    # The default selection is of cultivars; another label takes whichever plots have it.
    if names is None and season.default and (options.label or "cultivar").lower() == "cultivar":
        names = season.default.cultivars
    if options.model_fields_set.intersection(_LABELLING.split()):
        return relabelled_field(season.field(()), _labelling(options, names))
    if names is not None and not _is_all(names):
        return season.field(match_cultivars(names, plots)), []
    classes = in_both_splits(plots)
    left_out = sorted({str(plot.cultivar) for plot in plots if not plot.border} - classes)
    note = f"Left out, for want of a plot in each split: {', '.join(left_out)}."
    return season.field(classes), [note] if left_out else []


def _labelling(options: Options, cultivars: tuple[str, ...] | None) -> Labelling:
    return replace(
        Labelling(**options.model_dump(include={field.name for field in fields(Labelling)})),
        label=options.label or "cultivar",
        field_book=options.field_book and _existing(options.field_book, "--field-book"),
        cultivars=None if cultivars is None or _is_all(cultivars) else cultivars,
    )


def _is_all(cultivars: tuple[str, ...]) -> bool:
    return [name.lower() for name in cultivars] == ["all"]


def _existing(path: Path, option: str) -> Path:
    if not path.expanduser().exists():
        raise TerraprepError(f"{option} is {path}, and there is no such file. Check the path.")
    return path.expanduser()


def _check_margin(margin: float, field: Field) -> None:
    if margin:
        widest = shapely.length(shapely.maximum_inscribed_circle(field.layout.outlines[:200])).max()
        if not 0 < margin < widest:
            raise TerraprepError(
                f"--margin is {margin}. Give metres from 0 to under {widest:.2f}, which is half of "
                "a plot's width."
            )


def _dates(season: Season, first: date | None, last: date | None) -> tuple[date, date, list[str]]:
    if default := season.default:
        # A lone --from after the default dates means "to the season's end", and --to likewise.
        if first is None and (last is None or last >= default.first_day):
            first = default.first_day
        if last is None and first is not None and first <= default.last_day:
            last = default.last_day
    # Outside the season other crops grew in these plots, so every label would be wrong.
    start, end = max(first or season.sown, season.sown), min(last or season.ends, season.ends)
    span = f"Season {season.number} ran from {season.sown} to {season.ends}"
    if start > end:
        raise TerraprepError(f"{span}. Give --from and --to within it, or another --season.")
    narrowed = (first or start, last or end) != (start, end)
    return start, end, [f"{span}, so the dates used are {start} to {end}."] if narrowed else []
