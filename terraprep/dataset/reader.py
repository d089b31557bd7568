"""Reading a dataset's rows and image bytes from a folder, from shards, or from the Hub."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from terraprep.dataset.files import HUB_INFO, SPLITS, shard_glob
from terraprep.dataset.info import DatasetInfo
from terraprep.dataset.label_check import require_trusted
from terraprep.dataset.opening import open_dataset
from terraprep.dataset.schema import Row
from terraprep.dataset.split_tables import open_shard, require_classes
from terraprep.errors import TerraprepError


@dataclass(frozen=True, slots=True)
class Reader:
    """A finished dataset whose files have been checked against its tables."""

    location: str  # An absolute path or a Hub id, which opens it again from any folder.
    info: DatasetInfo
    rows: dict[str, list[Row]]  # For every split, even an empty one, sorted by `image_id`.
    _folder: Path
    is_sharded: bool

    @property
    def fingerprint(self) -> str:
        listing = (
            (split, row["image_id"], row["sha256"], row["label"])
            for split, rows in self.rows.items()
            for row in rows
        )
        return fingerprint(self.info.classes, listing)

    def images(self, split: str, wanted: Collection[str]) -> Iterator[tuple[Row, bytes]]:
        """Yields the row and bytes of each wanted image id, in the quickest order to read."""
        rows = {row["image_id"]: row for row in self.rows[split] if row["image_id"] in wanted}
        if not self.is_sharded:
            for row in rows.values():
                yield row, (self._folder / split / row["file_name"]).read_bytes()
        elif rows:
            for shard in sorted(self._folder.glob(shard_glob(split))):
                with open_shard(shard) as file:
                    for batch in file.iter_batches(16, columns=["image_id", "image"]):
                        for found in batch.to_pylist():
                            if found["image_id"] in rows:
                                yield rows[found["image_id"]], found["image"]["bytes"]


def fingerprint(classes: list[str], images: Iterable[tuple[str, str, str, int | None]]) -> str:
    """Hashes each image's split, id, checksum and label, which a folder and its shards share."""
    listing = sorted(images, key=lambda image: (SPLITS.index(image[0]), image[1]))
    return hashlib.sha256(repr((classes, listing)).encode()).hexdigest()


def open_reader(data: str, *, accept_doubtful_labels: bool = False) -> Reader:
    """Opens `data`, which is a dataset folder, a folder of published shards, or a Hub id."""
    folder = Path(data).expanduser()
    location = str(folder.absolute())
    if not folder.exists() and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", data):
        location, folder = data, _download(data)
    dataset = open_dataset(folder, accept_shards=True)
    info, rows = dataset.info, {split: list[Row]() for split in SPLITS}
    for split, table in dataset.tables.items():
        require_classes(table.schema, info.classes, folder)
        rows[split] = sorted(table.to_pylist(), key=lambda row: row["image_id"])
        if not dataset.is_sharded:
            _require_files(folder, split, rows[split])
    if not info.finished:
        raise TerraprepError(f"{data} is unfinished. Run the command that makes it again.")
    if not accept_doubtful_labels:
        require_trusted(info.label_check, "Until then, no model is trained or scored on it.")
    for split in SPLITS:
        if len(rows[split]) != info.counts[split].images:
            raise TerraprepError(
                f"{data} should have {info.counts[split].images:,} {split} images, and has "
                f"{len(rows[split]):,}. Copy it again."
            )
    return Reader(location, info, rows, folder, dataset.is_sharded)


def _require_files(folder: Path, split: str, rows: list[Row]) -> None:
    for row in rows:
        path = folder / split / row["file_name"]
        if not path.is_file() or path.stat().st_size != row["size_bytes"]:
            raise TerraprepError(f"{path} is missing or damaged. Run: terraprep verify {folder}")


def _download(repo: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # First, so that someone else's large dataset is not fetched only to be refused.
        hf_hub_download(repo, HUB_INFO, repo_type="dataset")
        patterns = [HUB_INFO, *map(shard_glob, SPLITS)]
        return Path(snapshot_download(repo, repo_type="dataset", allow_patterns=patterns))
    except (OSError, ValueError) as error:
        raise TerraprepError(
            f"{repo} is neither a folder here nor a dataset that terraprep published to Hugging "
            f"Face ({type(error).__name__}). Check the name; for a private one, run: hf auth login"
        ) from None
