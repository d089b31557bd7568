"""The layout of Kaggle's FGVC9 Sorghum-100 competition, with a blind test set."""

import hashlib
import hmac
import itertools
import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from terraprep.dataset import card
from terraprep.dataset.atomic import replacing
from terraprep.dataset.files import CARD
from terraprep.dataset.opening import Dataset
from terraprep.dataset.split_tables import values
from terraprep.dataset.spreadsheet import csv_bytes
from terraprep.errors import TerraprepError
from terraprep.publish.image_metadata import without_metadata
from terraprep.publish.kaggle_files import KaggleFiles
from terraprep.publish.release import read_image

SUBTITLE = "Plant images for a competition, with a blind test set"
PIXELS_WARNING = (
    "The test set's names, order and metadata hide its labels, but its pixels can be matched "
    "against any public copy of the imagery, such as TERRA-REF's archive."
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


def competition_files(dataset: Dataset, solution: Path) -> KaggleFiles:
    """Returns the files to publish, and writes the answers and their key under `solution`."""
    if len(dataset.tables) < 2 or any(t["label"].null_count for t in dataset.tables.values()):
        raise TerraprepError(
            "A competition needs a train and a test split, with a label for every image. Publish "
            "this dataset without --competition."
        )
    key, columns = _key(solution), ("image_id", "file_name", "sha256", dataset.info.label_column)
    images: dict[str, Callable[[], bytes]] = {}
    mapping, answers = [], []
    for image_id, file, sha256, cultivar in sorted(values(dataset.tables["train"], *columns)):
        name = image_id + PurePosixPath(file).suffix
        mapping.append((name, cultivar))
        images[f"train_images/{name}"] = partial(read_image, dataset, "train", file, sha256)
    blind: dict[str, tuple[str, str]] = {}
    for image_id, file, sha256, cultivar in sorted(values(dataset.tables["test"], *columns)):
        draws = (_draw(key, f"name {n} {image_id}", 9 * 10**9) for n in itertools.count())
        names = (f"{10**9 + draw}{PurePosixPath(file).suffix}" for draw in draws)
        name = next(name for name in names if name not in blind)
        blind[name] = file, sha256
        is_public = _draw(key, f"usage {image_id}", 100) < _PUBLIC_PERCENT
        answers.append((name, cultivar, "Public" if is_public else "Private"))
    order = sorted(blind)
    images |= {f"test/{name}": partial(_blind_image, dataset, *blind[name]) for name in order}

    header = ("filename", "cultivar")
    _write_secret(solution / "solution.csv", csv_bytes((*header, "Usage"), sorted(answers)))
    placeholder = dataset.info.classes[0]
    small = {
        CARD: _card(dataset).encode(),
        "train_cultivar_mapping.csv": csv_bytes(("image", "cultivar"), mapping),
        "sample_submission.csv": csv_bytes(header, ((name, placeholder) for name in order)),
    }
    return KaggleFiles(SUBTITLE, small, images)


def _blind_image(dataset: Dataset, file: str, sha256: str) -> bytes:
    return without_metadata(read_image(dataset, "test", file, sha256))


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


def _card(dataset: Dataset) -> str:
    files = (
        ("`train_images/`", "The training images"),
        ("`train_cultivar_mapping.csv`", "Their labels: `image`, `cultivar`"),
        ("`test/`", "The images to label"),
        ("`sample_submission.csv`", "`filename`, `cultivar`; its cultivars are placeholders"),
    )
    use = [card.markdown_table(("Files", "Content"), files), PIXELS_WARNING]
    return card.card_body(dataset.info, {"Use": use})
