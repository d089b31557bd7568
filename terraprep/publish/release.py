"""Checking that a dataset is fit to publish, and reading it while it is published."""

import getpass
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from terraprep.dataset.files import PLOTS
from terraprep.dataset.label_check import require_trusted
from terraprep.dataset.opening import Dataset
from terraprep.dataset.split_tables import parquet_bytes
from terraprep.dataset.verify import verify
from terraprep.errors import TerraprepError
from terraprep.parallel import OnProgress
from terraprep.publish.anonymous import aliases
from terraprep.publish.disclosure import Disclosure, decide
from terraprep.publish.redaction import redacted_info, redacted_plots, redacted_table
from terraprep.wording import first_few, in_brief

ANY_OWNER = "your-account"  # Stands for the owner in a `--to` folder that was given none.
# Kaggle takes these as they are, and the Hub in lower case.
LICENCES = (
    "CC0-1.0",
    "CC-BY-3.0",
    "CC-BY-4.0",
    "CC-BY-SA-3.0",
    "CC-BY-SA-4.0",
    "CC-BY-NC-4.0",
    "CC-BY-NC-SA-4.0",
    "CC-BY-ND-4.0",
    "CC-BY-NC-ND-4.0",
    "other",
)


@dataclass(frozen=True, slots=True)
class Published:
    location: str  # OWNER/NAME, or the folder that was written.
    notes: list[str]
    load: str | None = None  # The line of Python that loads it.


@dataclass
class Release(Dataset):
    """A dataset as it is published. Only the images are still read from `path`."""

    disclosure: Disclosure
    plots: bytes  # `plots.parquet`.
    real_names: dict[str, str]  # Of the images' anonymous ids and files.

    def real_name(self, published: str) -> str:
        """Returns what the dataset's folder calls a published image id or file name."""
        return self.real_names.get(published, published)


def with_licence(dataset: Dataset, licence: str | None) -> Dataset:
    """Returns the dataset under `licence` or else its own, spelt as in `LICENCES`."""
    typed, choices = licence or dataset.info.licence, ", ".join(LICENCES)
    if typed is None:
        raise TerraprepError(
            "This dataset has no licence yet: an imported copy keeps the one that it was published "
            "under, and your own field's is yours to choose. Check that you may share the images, "
            f"and give it with --licence: {choices}."
        )
    known = {name.lower(): name for name in LICENCES}.get("-".join(typed.lower().split()))
    if known is None:
        raise TerraprepError(
            f"The licence {typed!r} is not known. Give --licence one of {choices}."
        )
    return replace(dataset, info=replace(dataset.info, licence=known))


def verified(
    dataset: Dataset, allow_empty_classes: bool, workers: int, on_progress: OnProgress
) -> Dataset:
    """Verifies the dataset, and returns it with tables that say nothing of this machine."""
    if not dataset.info.finished:
        raise TerraprepError(
            "The run that makes this dataset is unfinished. Run its command again, then publish."
        )
    require_trusted(dataset.info.label_check, "Until then, the dataset cannot be published.")
    verdict = verify(dataset, workers, on_progress)
    if verdict.faults:
        lines = ["The dataset has faults; `terraprep verify` lists them all.", *verdict.faults]
        raise TerraprepError("\n  ".join(first_few(lines, 11)))
    if not verdict.images:
        raise TerraprepError("The dataset has no images. Run the command that makes it.")
    empty = sorted(set(dataset.info.classes).intersection(*verdict.empty_classes.values()))
    if empty and not allow_empty_classes:
        raise TerraprepError(
            f"{len(empty)} of {len(dataset.info.classes)} classes have no images: "
            f"{in_brief(empty)}. Add their images, or pass --allow-empty-classes."
        )
    release = replace(dataset)
    release.tables = {split: _without_user(table) for split, table in dataset.tables.items()}
    return release


def release_of(dataset: Dataset, columns: set[str], coordinates: bool) -> Release:
    """Returns what is published of a verified dataset, given what the user adds to the default."""
    disclosure = decide(dataset, columns, coordinates)
    info, tables, names = dataset.info, dataset.tables, {}
    if disclosure.has_own_data:
        info, names = redacted_info(dataset, disclosure), aliases(dataset, disclosure.anonymous)
        tables = {s: redacted_table(t, info.classes, disclosure, names) for s, t in tables.items()}
        plots = parquet_bytes(redacted_plots(dataset, disclosure, names))
    else:
        plots = (dataset.path / PLOTS).read_bytes()
    images = names.get("image_id", {}) | names.get("file_name", {})
    real_names = {alias: name for name, alias in images.items()}
    release = Release(dataset.path, info, dataset.is_sharded, disclosure, plots, real_names)
    release.tables = tables
    return release


def refuse_unintended_public(repo: str, is_private: bool, public: bool) -> None:
    if not is_private and not public:
        raise TerraprepError(
            f"{repo} is public. Pass --public to publish to it, or another --repo."
        )


def read_image(dataset: Release, split: str, name: str, sha256: str) -> bytes:
    """Returns an image's bytes, and refuses them if they no longer match the checksum."""
    name = dataset.real_name(name)
    data = (dataset.path / split / name).read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise TerraprepError(
            f"{split}/{name} changed while it was being published. Publish again when nothing "
            "else is writing to the dataset."
        )
    return data


def total_bytes(dataset: Dataset) -> int:
    return sum(counts.size_bytes for counts in dataset.info.counts.values())


def _without_user(table: pa.Table) -> pa.Table:
    """Removes the user's name, which `--source /home` would leave in the `source` column."""
    with suppress(KeyError, OSError):
        pattern = f"^(.*/)?{re.escape(getpass.getuser())}/"
        source = pc.replace_substring_regex(table["source"], pattern, "")
        return table.set_column(table.column_names.index("source"), "source", source)
    return table
