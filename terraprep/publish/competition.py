"""The layout of Kaggle's FGVC9 Sorghum-100 competition, with a blind test set."""

import hashlib
import hmac
import itertools
import secrets
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path

from terraprep.dataset import card
from terraprep.dataset.atomic import replacing
from terraprep.dataset.files import CARD
from terraprep.dataset.images import UnreadableImage
from terraprep.dataset.schema import Row
from terraprep.dataset.spreadsheet import csv_bytes
from terraprep.errors import TerraprepError
from terraprep.publish.disclosure import Disclosure
from terraprep.publish.kaggle_files import KaggleFiles
from terraprep.publish.one_size import OneSize
from terraprep.publish.release import Release, read_image

SUBTITLE = "Plant images for a competition, with a blind test set"
PIXELS_WARNING = (
    "The test set's names, order, sizes and metadata hide its labels, but its pixels can be "
    "matched against any public copy of the imagery, such as TERRA-REF's archive."
)

_PUBLIC_PERCENT = 30
_KEY_BYTES = 32


def require_private_place(solution: Path, *shared: Path | None) -> None:
    """Refuses a solution folder that lies inside any of the folders that get shared."""
    for folder in filter(None, shared):
        if solution.resolve().is_relative_to(folder.resolve()):
            raise TerraprepError(
                f"The solution would be inside {folder}, which gets shared. Give --solution a "
                "folder outside it."
            )


def refuse_additions(columns: Collection[str], coordinates: bool) -> None:
    """Refuses the options that add to what is sent, for which this layout has no place."""
    if columns or coordinates:
        raise TerraprepError(
            "A competition has only images and their classes, since other columns and coordinates "
            "give its answers away. Drop --columns and --coordinates, or --competition."
        )


def competition_files(dataset: Release, solution: Path) -> KaggleFiles:
    """Returns the files to publish, and writes the answers and their key under `solution`."""
    if len(dataset.tables) < 2 or any(t["label"].null_count for t in dataset.tables.values()):
        raise TerraprepError(
            "A competition needs a train and a test split, with a label for every image. Publish "
            "this dataset without --competition."
        )
    key, size, classes = _key(solution), OneSize.of(dataset), dataset.info.classes
    images: dict[str, Callable[[], bytes]] = {}
    mapping, answers = [], []
    for row in sorted(_rows(dataset, "train"), key=itemgetter("image_id")):
        name = row["image_id"] + size.suffix
        mapping.append((name, classes[row["label"]]))
        images[f"train_images/{name}"] = partial(_fitted, dataset, "train", row, size, key)
    blind: dict[str, Row] = {}
    # By the real id, which stays the same whatever is added to the dataset.
    tested = {dataset.real_name(row["image_id"]): row for row in _rows(dataset, "test")}
    for image_id, row in sorted(tested.items()):
        draws = (_draw(key, f"name {n} {image_id}", 9 * 10**9) for n in itertools.count())
        names = (f"{10**9 + draw}{size.suffix}" for draw in draws)
        name = next(name for name in names if name not in blind)
        blind[name] = row
        is_public = _draw(key, f"usage {image_id}", 100) < _PUBLIC_PERCENT
        answers.append((name, classes[row["label"]], "Public" if is_public else "Private"))
    order = sorted(blind)
    for name in order:
        images[f"test/{name}"] = partial(_fitted, dataset, "test", blind[name], size, key)

    header = ("filename", "cultivar")
    _write_secret(solution / "solution.csv", csv_bytes((*header, "Usage"), sorted(answers)))
    placeholder = min(cultivar for _, cultivar in mapping)
    small = {
        CARD: _card(dataset, size).encode(),
        "train_cultivar_mapping.csv": csv_bytes(("image", "cultivar"), mapping),
        "sample_submission.csv": csv_bytes(header, ((name, placeholder) for name in order)),
    }
    return KaggleFiles(SUBTITLE, small, images, size.total_bytes, _disclosure(dataset))


def _rows(dataset: Release, split: str) -> list[Row]:
    columns = ["image_id", "file_name", "sha256", "label", "width", "height"]
    return list(dataset.tables[split].select(columns).to_pylist())


def _fitted(dataset: Release, split: str, row: Row, size: OneSize, key: bytes) -> bytes:
    file = read_image(dataset, split, row["file_name"], row["sha256"])
    chance = _draw(key, f"trim {row['sha256']}", 2**32) / 2**32
    try:
        return size.fit(file, (row["width"], row["height"]), chance)
    except UnreadableImage as error:
        raise TerraprepError(
            f"{split}/{dataset.real_name(row['file_name'])} cannot be resized: {error}. Make the "
            "dataset again without it, or publish it without --competition."
        ) from None


def _disclosure(dataset: Release) -> Disclosure:
    """Returns what a competition sends: the class and the id of each training image."""
    whole, kept = dataset.disclosure, ("image_id", dataset.info.label_column)
    columns = (*whole.sent, *whole.anonymous, *whole.withheld)
    return replace(
        whole.without_plot_table(),
        sent=[column for column in whole.sent if column in kept],
        anonymous=[column for column in whole.anonymous if column in kept],
        withheld=[column for column in columns if column not in (*kept, "label")],
    )


def _draw(key: bytes, purpose: str, below: int) -> int:
    """Returns a number under `below` that is repeatable with the key, and random without it."""
    return int.from_bytes(hmac.digest(key, purpose.encode(), "sha256")) % below


def _key(solution: Path) -> bytes:
    """Reads or makes the secret key, which is kept so that a new version has the same names."""
    path = solution / "secret.key"
    if not path.exists():
        if (solution / "solution.csv").exists():
            raise TerraprepError(
                f"{solution} has a solution.csv and no secret.key, so its names cannot be made "
                "again. Restore the key, or give --solution a new folder."
            )
        solution.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write_secret(path, secrets.token_hex(_KEY_BYTES).encode())
    key = path.read_bytes().strip()
    if len(key) != 2 * _KEY_BYTES:
        raise TerraprepError(f"{path} is damaged. Restore it, or give --solution a new folder.")
    return key


def _write_secret(path: Path, data: bytes) -> None:
    """Writes a private file. An earlier one may be a live competition's, so it is set aside."""
    if path.exists() and (earlier := path.read_bytes()) != data:
        path.replace(path.with_stem(f"earlier-{hashlib.sha256(earlier).hexdigest()[:8]}"))
    with replacing(path) as partial_file:
        partial_file.touch(mode=0o600)
        partial_file.write_bytes(data)


def _card(dataset: Release, size: OneSize) -> str:
    files = (
        ("`train_images/`", "The training images"),
        ("`train_cultivar_mapping.csv`", "Their labels: `image`, `cultivar`"),
        ("`test/`", "The images to label"),
        ("`sample_submission.csv`", "`filename`, `cultivar`; its cultivars are placeholders"),
    )
    sized = (
        f"For this competition, the middle of each crop is scaled to {size.width} x {size.height} "
        "pixels, with no padding or stretching."
    )
    use = [card.markdown_table(("Files", "Content"), files), sized, PIXELS_WARNING]
    return card.card_body(dataset.info, {"Use": use})
