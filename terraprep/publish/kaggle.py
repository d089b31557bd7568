"""Publishing to Kaggle."""

import json
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

from terraprep.dataset.files import CARD
from terraprep.dataset.opening import Dataset, open_dataset
from terraprep.errors import TerraprepError, os_errors_explained
from terraprep.parallel import OnProgress, ignore_progress, map_with_progress, worker_count
from terraprep.publish import competition as competition_layout
from terraprep.publish import kaggle_files
from terraprep.publish.disclosure import OnListed, ignore_listing, named_columns
from terraprep.publish.kaggle_files import KaggleFiles
from terraprep.publish.kaggle_upload import KaggleUpload, require_client
from terraprep.publish.privacy import errors_without_paths, shown
from terraprep.publish.release import (
    ANY_OWNER,
    Published,
    refuse_unintended_public,
    release_of,
    total_bytes,
    verified,
    with_licence,
)
from terraprep.publish.staging import filling, require_empty, scratch

_REPO = re.compile(r"(?:([\w-]+)/)?([A-Za-z0-9][A-Za-z0-9-]{5,49})", re.ASCII)
_MOST_BYTES = 200 * 10**9


def publish_to_kaggle(
    dataset: str | os.PathLike[str] = "data",
    *,
    repo: str | None = None,
    public: bool = False,
    licence: str | None = None,
    allow_empty_classes: bool = False,
    columns: str | Sequence[str] = (),
    coordinates: bool = False,
    to: str | os.PathLike[str] | None = None,
    competition: bool = False,
    solution: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    on_checked: OnProgress = ignore_progress,
    on_listed: OnListed = ignore_listing,
    on_sent: OnProgress = ignore_progress,
) -> Published:
    """Verifies the dataset, and uploads it as images and CSV or writes those to the folder `to`.

    Of a user's own field, only the label and terraprep's columns are sent, with numbers in place of
    names; `columns` and `coordinates` add to that. `on_listed` is told what will be sent, before
    any of it is.
    """
    path, target = Path(dataset).expanduser(), None if to is None else Path(to).expanduser()
    answers = Path(solution or f"{path.resolve()}-solution").expanduser()
    with errors_without_paths(path, target, answers), os_errors_explained(target or Path("TMPDIR")):
        workers, opened = worker_count(workers), with_licence(open_dataset(path), licence)
        default_slug = f"{opened.info.name}-competition" if competition else opened.info.name
        owner, slug = _owner_and_slug(default_slug if repo is None else repo)
        named = named_columns(opened, columns)
        if competition:
            competition_layout.refuse_additions(named, coordinates)
            competition_layout.require_private_place(answers, path, target)
        else:
            _require_room(total_bytes(opened))
        if target:
            require_empty(target, path)
        else:
            require_client()
        sound = verified(opened, allow_empty_classes, workers, on_checked)
        release = release_of(sound, named, coordinates)
        upload = None if target else _open_destination(owner, slug, public, competition)
        if competition:
            files = competition_layout.competition_files(release, answers)
            _require_room(files.size_bytes)
            keep = f"Keep {shown(answers)} secret: it has the solution and the key to its names."
            notes = [keep, competition_layout.PIXELS_WARNING]
        else:
            files, notes = kaggle_files.dataset_files(release, coordinates), []
        on_listed(files.disclosure)

        with closing(map_with_progress(files.read, files.images, workers, 16, on_sent)) as images:
            if upload:
                visibility = _send(release, files, images, upload, public)
                return Published(upload.repo, [visibility, *notes])
            assert target
            with filling(target, files.size_bytes) as folder:
                _write_small_files(folder, release, files, f"{owner or ANY_OWNER}/{slug}", public)
                for name, data in images:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(data)
            return Published(shown(target), notes)


def _owner_and_slug(repo: str) -> tuple[str | None, str]:
    match = _REPO.fullmatch(repo.strip())
    if match is None:
        raise TerraprepError(
            f"{repo!r} is no name for Kaggle. Give --repo OWNER/NAME, with a name of 6 to 50 "
            "letters, digits and hyphens."
        )
    return match[1], match[2]


def _require_room(size_bytes: int) -> None:
    if size_bytes > _MOST_BYTES:
        raise TerraprepError(
            f"The dataset has {size_bytes / 1e9:.0f} GB, and Kaggle takes 200 GB. Crop it again "
            "with --size."
        )


def _open_destination(
    owner: str | None, slug: str, public: bool, competition: bool
) -> KaggleUpload:
    upload = KaggleUpload(owner, slug)
    if upload.existing is None:
        return upload
    refuse_unintended_public(upload.repo, upload.existing.is_private, public)
    other_kind = kaggle_files.SUBTITLE if competition else competition_layout.SUBTITLE
    if upload.existing.subtitle == other_kind:
        raise TerraprepError(
            f"{upload.repo} would hold a competition and its labelled test set as versions of one "
            "dataset, which gives the answers away. Choose another --repo."
        )
    return upload


def _send(
    release: Dataset,
    files: KaggleFiles,
    images: Iterator[tuple[str, bytes]],
    upload: KaggleUpload,
    public: bool,
) -> str:
    """Zips and uploads the files, and returns a note on who can see the dataset."""
    with scratch(files.size_bytes) as folder:
        _write_small_files(folder, release, files, upload.repo, public)
        # Kaggle unpacks an archive into a folder of its name. The client's own archives would
        # deflate the images again, and record their times and their order on disk.
        for top, members in groupby(images, lambda image: image[0].partition("/")[0]):
            with zipfile.ZipFile(folder / f"{top}.zip", "w") as archive:
                for name, data in members:
                    archive.writestr(zipfile.ZipInfo(name.partition("/")[2]), data)
        upload.send(folder, public, f"{release.info.images:,} images, published with terraprep")
    upload.wait()
    if public and upload.existing and upload.existing.is_private:
        return "It is still private: a new version cannot change that. Use its settings on Kaggle."
    return "It is public." if public else "It is private."


def _write_small_files(
    folder: Path, release: Dataset, files: KaggleFiles, repo: str, public: bool
) -> None:
    metadata = {
        "id": repo,
        "title": repo.partition("/")[2],
        "subtitle": files.subtitle,
        "description": files.small[CARD].decode(),
        "licenses": [{"name": release.info.licence}],
        "isPrivate": not public,  # Left out, a later metadata update would read it as public.
    }
    # The client reads it in the locale's encoding, so it has to be ASCII.
    (folder / "dataset-metadata.json").write_text(json.dumps(metadata, indent=2), "ascii")
    for name, data in files.small.items():
        (folder / name).write_bytes(data)
