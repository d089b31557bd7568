"""Making a recipe: from a season, from a user's map, or from a manifest."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely

from terraprep.errors import TerraprepError
from terraprep.field.plot import Field, NoSplit
from terraprep.field.season import load_season, own_site
from terraprep.recipe.manifest import read_manifest, stored_field
from terraprep.recipe.options import OPTIONS, Options, PathLike, only_given
from terraprep.recipe.recipe import Recipe
from terraprep.recipe.signatures import with_options


@with_options
def season_recipe(season: int, **options: Any) -> Recipe:
    """Returns a season's default recipe, changed by any of the options of `terraprep crop`."""
    return make_recipe(season=season, **options)


@with_options
def plots_recipe(plots: PathLike, label: str, **options: Any) -> Recipe:
    """Returns a recipe for your own map. The options are those of `terraprep crop`."""
    return make_recipe(plots=plots, label=label, **options)


@with_options
def manifest_recipe(manifest: PathLike, **options: Any) -> Recipe:
    """Returns the recipe in a TOML manifest or a dataset. The options override it."""
    return make_recipe(manifest=manifest, **options)


def make_recipe(
    manifest: PathLike | None = None, *, is_adding: bool = False, **given: Any
) -> Recipe:
    """Returns the recipe for any options. None stands for an option that was not given.

    A recipe that `is_adding` to a dataset may lack a split, since it takes the dataset's.
    """
    stored, scales = None, dict[str, float]()
    if manifest is not None:
        listed, stored = read_manifest(_existing(Path(manifest), "manifest"))
        _require_same_season(manifest, listed, given.get("season"), is_stored=stored is not None)
        given = listed | only_given(given)
    options = _checked(Options(**given))
    site = own_site(options.shift) if options.season is None else load_season(options.season)
    offset = options.offset or (0.0, 0.0)
    if stored:
        if flag := options.first_given(lambda option: option.chooses_plots or option.relabels):
            raise TerraprepError(
                f"{flag} cannot change the plots that {manifest} has fixed. Start from the map "
                "instead."
            )
        field, notes = stored_field(stored, site, offset), list[str]()
        files = (file for flight in stored.info.flights for file in flight.files)
        if options.white == stored.info.recipe["white"]:
            scales = {file.values: file.white for file in files if file.values and file.white}
    else:
        try:
            field, notes = site.field_for(options)
        except NoSplit as refusal:
            if not is_adding:
                raise
            field, notes = refusal.unsplit, refusal.notes
        field = replace(field, layout=field.layout.moved(*offset))
    _check_margin(options.margin, field)
    options, more = site.completed(options)
    options = options.changed(margin=abs(options.margin), offset=offset if any(offset) else None)
    return Recipe(field, options, (*notes, *more), scales)


def _require_same_season(
    manifest: PathLike, listed: dict[str, Any], season: Any, is_stored: bool
) -> None:
    """Refuses to run one field's recipe, with its labels, on the frames of another season."""
    theirs, asked = (Options(season=each).season for each in (listed.get("season"), season))
    if asked is not None and asked != theirs and (theirs is not None or is_stored):
        field = "your own field" if theirs is None else f"Season {theirs}"
        raise TerraprepError(
            f"{manifest} is a recipe for {field}, and other plants grew in Season {asked}. Drop "
            f"--season, or give --season {asked} and the other options without --manifest."
        )


def _checked(options: Options) -> Options:
    """Refuses dates in the wrong order and files that are not there, and expands `~`."""
    first, last = options.first_day, options.last_day
    if first and last and first > last:
        raise TerraprepError(f"--from {first} is after --to {last}. Swap them.")
    files = {name: path for name, path in options.given.items() if isinstance(path, Path)}
    return options.changed(**{name: _existing(p, OPTIONS[name].flag) for name, p in files.items()})


def _existing(path: Path, flag: str) -> Path:
    if not path.expanduser().exists():
        raise TerraprepError(f"--{flag} is {path}, and there is no such file. Check the path.")
    return path.expanduser()


def _check_margin(margin: float, field: Field) -> None:
    if margin:
        widest = shapely.length(shapely.maximum_inscribed_circle(field.layout.outlines[:200])).max()
        if not 0 < margin < widest:
            raise TerraprepError(
                f"--margin is {margin}. Give metres from 0 to under {widest:.2f}, which is half of "
                "a plot's width."
            )
