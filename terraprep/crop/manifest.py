"""A recipe in a file: a user's TOML, or the one that a dataset records."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from terraprep.crop.options import option_name
from terraprep.dataset.files import HUB_INFO, INFO
from terraprep.dataset.info import DatasetInfo, read_info
from terraprep.dataset.plots import read_plots
from terraprep.errors import TerraprepError
from terraprep.field.plot import Design, Field
from terraprep.field.rows import field_of_rows
from terraprep.field.season import Season

MAX_MANIFEST_BYTES = 1 << 20
_RECORDED = "season from to cultivars camera format size margin offset shift white dates name"
_OF_A_RUN = ("source", "out", "workers", "scheduler")


@dataclass(frozen=True, slots=True)
class StoredField:
    """A dataset's own plots, which need neither the map nor the field book."""

    folder: Path
    info: DatasetInfo

    def field(self, season: Season | None, offset: tuple[float, float]) -> Field:
        layout = season.field(()).layout if season else None
        design = Design(**self.info.recipe["design"])
        field = field_of_rows(read_plots(self.folder), self.info.classes, design, layout)
        east, north = (not season and self.info.recipe["offset"]) or (0, 0)  # Stored moved.
        return replace(field, layout=field.layout.moved(offset[0] - east, offset[1] - north))


def read_manifest(path: Path) -> tuple[dict[str, Any], StoredField | None]:
    """The options by their Python names."""
    if path.is_dir() or path.suffix.lower() == ".json":
        published = path / HUB_INFO
        return _recorded(
            published if published.exists() else path / INFO if path.is_dir() else path
        )
    try:
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise ValueError("it is over 1 MiB")
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise TerraprepError(
            f"{path} is not TOML in UTF-8 ({error}). Write one option a line, such as: "
            'label = "Name"'
        ) from None
    options = {option_name(key): value for key, value in document.items()}
    if len(options) < len(document):
        raise TerraprepError(f"{path} gives an option twice, in two spellings. Delete one.")
    for name in options.keys() & _OF_A_RUN:
        raise TerraprepError(f"{name} is no part of a recipe. Move it from {path} to --{name}.")
    for name in options.keys() & ("plots", "field_book"):
        options[name] = path.parent / Path(str(options[name]).replace("\\", "/")).expanduser()
    return options, None


def _recorded(path: Path) -> tuple[dict[str, Any], StoredField | None]:
    if not path.exists():
        raise TerraprepError(f"{path.parent} is a folder with no {INFO}. Give --manifest a file.")
    info = read_info(path)
    if "planting_sha256" not in info.recipe:
        raise TerraprepError(f"{path} was not made by crop, so it has no recipe to run again.")
    keys = _RECORDED.split() + ["sown"] * (not info.recipe["season"])
    options = {option_name(key): info.recipe.get(key) or None for key in keys}
    return options, StoredField(path.parent, info) if "design" in info.recipe else None
