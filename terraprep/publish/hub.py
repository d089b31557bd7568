"""Publishing to Hugging Face."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from terraprep.dataset.opening import Dataset, open_dataset
from terraprep.errors import TerraprepError, os_errors_explained
from terraprep.parallel import OnProgress, ignore_progress, worker_count
from terraprep.publish.disclosure import OnListed, ignore_listing, named_columns
from terraprep.publish.hub_files import hub_files, licence_notes
from terraprep.publish.privacy import errors_without_paths, shown
from terraprep.publish.release import (
    ANY_OWNER,
    Published,
    release_of,
    total_bytes,
    verified,
    with_licence,
)
from terraprep.publish.shards import MOST_PACKED_AT_ONCE, pack, plan_shards
from terraprep.publish.staging import filling, require_empty

_NAME = r"(?!.*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"
_REPO = re.compile(rf"(?:({_NAME})/)?({_NAME})(?<!\.git)", re.ASCII)
_MOST_TERMS_BYTES = 1 << 20
_VIEWER_IMAGE_BYTES = 3_000_000  # The viewer reads 100 rows at a time, and at most 300 MB.


def publish_to_hub(
    dataset: str | os.PathLike[str] = "data",
    *,
    repo: str | None = None,
    public: bool = False,
    licence: str | None = None,
    licence_file: str | os.PathLike[str] | None = None,
    allow_empty_classes: bool = False,
    columns: str | Sequence[str] = (),
    coordinates: bool = False,
    to: str | os.PathLike[str] | None = None,
    shard_mb: float = 500,
    workers: int | None = None,
    on_checked: OnProgress = ignore_progress,
    on_listed: OnListed = ignore_listing,
    on_sent: OnProgress = ignore_progress,
) -> Published:
    """Verifies the dataset, and uploads it as Parquet shards or writes those to the folder `to`.

    Of a user's own field, only the label and terraprep's columns are sent, with numbers in place of
    names; `columns` and `coordinates` add to that. `on_listed` is told what will be sent, before
    any of it is.
    """
    path, target = Path(dataset).expanduser(), None if to is None else Path(to).expanduser()
    with errors_without_paths(path, target), os_errors_explained(target or Path("TMPDIR")):
        workers, opened = worker_count(workers), with_licence(open_dataset(path), licence)
        owner, name = _owner_and_name(opened.info.name if repo is None else repo)
        named = named_columns(opened, columns)
        terms = None if licence_file is None else _read_terms(Path(licence_file), opened)
        if not 0 < shard_mb <= 20_000:
            raise TerraprepError(f"--shard-mb is {shard_mb}. Give over 0, and up to 20000.")
        if target:
            require_empty(target, path)
        else:
            from terraprep.publish.hub_upload import HubUpload  # A folder needs no client.

            upload = HubUpload()
        sound = verified(opened, allow_empty_classes, workers, on_checked)
        release = release_of(sound, named, coordinates)
        on_listed(release.disclosure)
        shards = plan_shards(release, round(shard_mb * 1e6))
        if target:
            files = hub_files(release, f"{owner or ANY_OWNER}/{name}", terms)
            with filling(target, total_bytes(release)) as folder:
                for file_name, data in files.items():
                    (folder / file_name).write_bytes(data)
                list(pack(release, shards, folder, min(workers, MOST_PACKED_AT_ONCE), on_sent))
            notes = licence_notes(release, terms, held_bytes=None)
            return Published(shown(target), notes + _viewer_notes(release))
        location, notes = upload.send(release, shards, owner, name, public, terms, on_sent)
        notes += _viewer_notes(release)
        return Published(location, notes, load=f'datasets.load_dataset("{location}")')


def _owner_and_name(repo: str) -> tuple[str | None, str]:
    match = _REPO.fullmatch(repo.strip())
    if match is None:
        raise TerraprepError(
            f"{repo!r} is no name for Hugging Face. Give --repo OWNER/NAME: up to 96 letters, "
            "digits, underscores and single inner hyphens or dots."
        )
    return match[1], match[2]


def _read_terms(path: Path, dataset: Dataset) -> bytes:
    if dataset.info.licence != "other":
        raise TerraprepError("--licence-file goes only with --licence other.")
    with path.expanduser().open("rb") as file:
        terms = file.read(_MOST_TERMS_BYTES + 1)
    if not terms.strip() or len(terms) > _MOST_TERMS_BYTES:
        raise TerraprepError(
            f"{path} is empty or over 1 MiB. Give --licence-file the text of the licence."
        )
    return terms


def _viewer_notes(dataset: Dataset) -> list[str]:
    counts = dataset.info.counts.values()
    largest = max(count.size_bytes / count.images for count in counts if count.images)
    if largest <= _VIEWER_IMAGE_BYTES:
        return []
    return [
        f"The Hub's viewer will not work, because the images average {largest / 1e6:.1f} MB and it "
        "needs under 3 MB. load_dataset is not affected. For the viewer, crop again as JPEG or "
        "with --size."
    ]
