"""Reading a recipe from a file: a user's TOML manifest, or the record in a dataset."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from terraprep.dataset.files import HUB_INFO, INFO
from terraprep.dataset.info import read_info
from terraprep.dataset.opening import Dataset, open_dataset
from terraprep.dataset.plots import read_plots
from terraprep.errors import TerraprepError
from terraprep.field.design import Design
from terraprep.field.plot import Field
from terraprep.field.rows import field_of_rows
from terraprep.field.site import Site
from terraprep.recipe.options import OPTIONS, RECORDED

MAX_MANIFEST_BYTES = 1 << 20
_OF_A_RUN = {"source", "out", "workers", "scheduler"}


def read_manifest(path: Path) -> tuple[dict[str, Any], Dataset | None]:
    """Returns the options by their Python names, and the dataset if it stores its own plots."""
    if path.is_dir() or path.suffix.lower() == ".json":
        return _read_record(path)
    try:
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise ValueError("it is over 1 MiB")
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise TerraprepError(
            f"{path} is not TOML in UTF-8 ({error}). Write one option a line, such as: "
            'label = "Name"'
        ) from None
    options = {_option_name(key): value for key, value in document.items()}
    if len(options) < len(document):
        raise TerraprepError(f"{path} gives an option twice, in two spellings. Delete one.")
    if name := min(options.keys() & _OF_A_RUN, default=None):
        raise TerraprepError(f"{name} is no part of a recipe. Move it from {path} to --{name}.")
    for name in options.keys() & OPTIONS.keys():
        if OPTIONS[name].holds(Path):
            options[name] = path.parent / Path(str(options[name]).replace("\\", "/")).expanduser()
    return options, None


def stored_field(dataset: Dataset, site: Site, offset: tuple[float, float]) -> Field:
    """Returns a dataset's own plots, moved to `offset`. It needs neither the map nor the book."""
    recipe, built_in = dataset.info.recipe, site.layout()
    design, site = Design(**recipe["design"]), replace(site, map_crs=recipe.get("map_crs"))
    field = field_of_rows(read_plots(dataset.path), dataset.info.classes, design, site)
    # The stored outlines include the dataset's offset, and a built-in map does not.
    east, north = (0, 0) if built_in else recipe["offset"] or (0, 0)
    layout = (built_in or field.layout).moved(offset[0] - east, offset[1] - north)
    return replace(field, layout=layout)


def _option_name(key: str) -> str:
    """Returns the Python name for a manifest's key, which is spelt like its flag."""
    plain = key.strip().lower().replace("-", "_")
    return next((name for name, option in OPTIONS.items() if option.flag == plain), plain)


def _read_record(path: Path) -> tuple[dict[str, Any], Dataset | None]:
    if path.is_file():
        dataset = Dataset(path.parent, read_info(path), is_sharded=path.name == HUB_INFO)
    elif (path / INFO).exists() or (path / HUB_INFO).exists():
        dataset = open_dataset(path, accept_shards=True)
    else:
        raise TerraprepError(f"{path} is a folder with no {INFO}. Give --manifest a file.")
    recipe = dataset.info.recipe
    if "planting_sha256" not in recipe:
        raise TerraprepError(f"{path} was not made by crop, so it has no recipe to run again.")
    options = {
        option.name: recipe.get(key) or None
        for key, option in RECORDED.items()
        if not (option.for_own_map and recipe["season"])
    }
    return options, dataset if "design" in recipe else None
