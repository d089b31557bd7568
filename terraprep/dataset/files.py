"""The file names in a dataset folder, and the rules for replacing files."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from terraprep.dataset.atomic import write_bytes
from terraprep.errors import TerraprepError

SPLITS = ("train", "test")
CARD = "README.md"
INFO = "dataset.json"
HUB_INFO = "terraprep.json"  # `dataset.json` beside published shards, which it marks as ours.
PLOTS = "plots.parquet"
SKIPPED = "skipped.csv"
TABLE = "metadata.parquet"
REPORT = "report"  # A folder, whose files are no part of the format.
SCRATCH = ".terraprep"

_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
# `load_dataset` takes a folder for a split when one of these stands as a word in its name.
_SPLIT_WORD = re.compile(
    r"(?<![a-z])(train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval(uation)?)(?![a-z])", re.IGNORECASE
)


def class_folders(classes: Sequence[str]) -> list[str]:
    return safe_names(classes, "class")


def safe_names(names: Sequence[str], kind: str) -> list[str]:
    """Returns the names, with `<kind>~<number>` in place of any that is not safe in a path."""
    spellings = Counter(name.lower() for name in names)
    return [
        name
        if _PLAIN_NAME.fullmatch(name)
        and not _SPLIT_WORD.search(name)
        and spellings[name.lower()] == 1
        else f"{kind}~{number}"
        for number, name in enumerate(names)
    ]


def is_litter(name: str) -> bool:
    """Returns whether a file is of the kind that operating systems leave in any folder."""
    return name[0] == "." or name.lower() in ("thumbs.db", "desktop.ini")


def is_inside(file_name: str) -> bool:
    """Returns whether a path from a table stays within its split's folder."""
    return not (file_name.startswith("/") or "\\" in file_name or ".." in file_name.split("/"))


def refuse_among_images(out: Path) -> None:
    """Refuses an `--out` that lies inside a split's folder of any dataset."""
    for folder in (out.resolve(), *out.resolve().parents):
        if folder.name in SPLITS and (folder.parent / INFO).exists():
            raise TerraprepError(f"{out} is among a dataset's images. Choose another --out.")


def require_replaceable(path: Path, kind: str, mark: bytes, suffix: str = "") -> None:
    """Refuses an `--out` that exists, unless `mark` near its start shows that we wrote it."""
    refuse_among_images(path)
    if not path.name.lower().endswith(suffix):
        raise TerraprepError(f"--out is {path}. Give a file name that ends in {suffix}.")
    if path.exists():
        with path.open("rb") as file:
            if mark not in file.read(200):
                raise TerraprepError(
                    f"{path} exists, and is not a {kind} of ours. Choose another --out."
                )


def shard_glob(split: str) -> str:
    """Returns a pattern that matches a split's shards, and no other file put beside them."""
    return f"data/{split}-?????-of-?????.parquet"


def replace_file(folder: Path, name: str, data: bytes) -> None:
    """Writes one of a dataset's files atomically, unless it already holds these bytes."""
    path = folder / name
    # `load_dataset` rebuilds its cache when a file's time changes.
    if not (path.is_file() and path.read_bytes() == data):
        write_bytes(path, data, scratch=folder / SCRATCH)
