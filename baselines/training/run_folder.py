"""The files in a run's folder, and the checks that keep one run from overwriting another."""

import io
import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

import torch

from baselines.models.settings import Settings
from terraprep.dataset import TerraprepError
from terraprep.dataset.atomic import write_bytes, write_json
from terraprep.dataset.lock import locked

FORMAT_VERSION = 1
RECORD = "run.json"
METRICS = "metrics.json"  # Written last: a run that has it is finished.
WEIGHTS = "weights.pt"
FORESTS = "forests.npz"
CHECKPOINT = "checkpoint.pt"
FEATURES = "features"

_BAD_JSON = (ValueError, LookupError, TypeError, RecursionError)
_LIBRARIES = {"terraprep", "torch", "timm", "scikit-learn", "numpy", "pillow", "pyarrow"}


@dataclass(frozen=True, slots=True)
class RunRecord:
    """What `run.json` holds: a run's settings, and the data that it learnt from."""

    settings: Settings
    location: str
    data: dict[str, Any]
    classes: list[str]
    trained_on: dict[str, list[str]]  # The plots, observations and checksums.


def read_record(folder: Path) -> RunRecord:
    try:
        saved = json.loads((folder / RECORD).read_bytes())
        if saved["format_version"] > FORMAT_VERSION:
            raise TerraprepError(
                f"{folder} is a run of format {saved['format_version']}, and this terraprep reads "
                f"format {FORMAT_VERSION}. Upgrade terraprep."
            )
        saved["settings"] = Settings(**saved["settings"])
        return RunRecord(**{name: saved[name] for name in RunRecord.__slots__})
    except (FileNotFoundError, NotADirectoryError, *_BAD_JSON):
        raise TerraprepError(
            f"{folder} is not a run folder: it has no sound {RECORD}. Give a folder that "
            "baselines.train wrote or, to train, a new one."
        ) from None


def read_metrics(folder: Path) -> dict[str, Any] | None:
    """Returns a run's metrics, or None while it is unfinished."""
    path = folder / METRICS
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else None
    except _BAD_JSON:
        raise damaged(path) from None


def damaged(path: Path, fault: str = "is damaged") -> TerraprepError:
    return TerraprepError(f"{path} {fault}. Restore it, or train again into another --out.")


def require_same_run(folder: Path, record: RunRecord) -> None:
    """Raises unless `folder` is outside the dataset, and is empty or holds this same run."""
    if folder.resolve().is_relative_to(Path(record.location).resolve()):
        raise TerraprepError(f"{folder} is inside the dataset. Choose another --out.")
    if not folder.exists() or all(path.name[0] == "." for path in folder.iterdir()):
        return
    earlier = read_record(folder)
    then = asdict(earlier.settings) | {"data": earlier.data["fingerprint"][:8]}
    now = asdict(record.settings) | {"data": record.data["fingerprint"][:8]}
    differences = [f"{key} {then[key]}, not {now[key]}" for key in now if then[key] != now[key]]
    if differences:
        raise TerraprepError(
            f"{folder} holds another run ({'; '.join(differences)}). Choose another --out."
        )


@contextmanager
def claimed(folder: Path, record: RunRecord) -> Iterator[None]:
    """Locks `folder` for this run, and writes the run's record there."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / ".lock", f"Another run is using {folder}. Choose another --out."):
        require_same_run(folder, record)
        installed = {d.name.lower(): d.version for d in metadata.distributions()}
        versions = {name: installed[name] for name in sorted(_LIBRARIES & installed.keys())}
        versions = {"python": python_version(), **versions}
        header = {"format_version": FORMAT_VERSION, "versions": versions}
        write_json(folder / RECORD, header | asdict(record))
        yield


def save_tensors(path: Path, state: Any) -> None:
    """Saves by way of memory, because torch would report a full disk as an internal error."""
    torch.save(state, data := io.BytesIO())
    write_bytes(path, data.getvalue())


def load_tensors(path: Path) -> Any:
    """Loads only tensors and plain containers, so that a file from elsewhere cannot run code."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError):
        raise damaged(path, "is damaged, or holds more than tensors") from None
