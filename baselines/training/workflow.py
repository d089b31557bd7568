"""Training a run and using a finished one: the work behind `train`, `evaluate` and `predict`."""

import shutil
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from baselines.data import splits
from baselines.data.image_cache import ImageCache
from baselines.data.views import cached_sides
from baselines.models.machine import Machine
from baselines.models.settings import Settings
from baselines.scoring import results
from baselines.scoring.figures import draw_curves
from baselines.scoring.scores import score
from baselines.training import run_folder
from baselines.training.network_classifier import NetworkClassifier
from baselines.training.run_folder import CHECKPOINT, FEATURES, METRICS, RunRecord
from terraprep.dataset import TerraprepError
from terraprep.dataset.atomic import write_json
from terraprep.dataset.files import require_replaceable
from terraprep.dataset.reader import Reader, open_reader

if TYPE_CHECKING:
    from baselines.training.forest_classifier import ForestClassifier


def resolve(settings: Settings, reader: Reader) -> Settings:
    """Returns the settings with the defaults for this model and dataset filled in."""
    return settings.resolved(splits.has_observations(reader.rows["train"]))


def build_record(settings: Settings, reader: Reader) -> RunRecord:
    data, trained_on = results.data_record(reader), splits.identities(splits.training_rows(reader))
    settings = resolve(settings, reader)
    return RunRecord(settings, reader.location, data, reader.info.classes, trained_on)


def train(settings: Settings, reader: Reader, folder: Path, machine: Machine) -> dict[str, Any]:
    """Starts the run, resumes it, or only reads it if it is finished. Returns its metrics."""
    record = build_record(settings, reader)
    settings = record.settings
    run_folder.require_same_run(folder, record)
    if metrics := run_folder.read_metrics(folder):
        machine.say(f"{folder} is finished already.")
        _drop_resume_files(folder)  # It may have been killed in its last moment.
        return metrics
    splits.refuse_leaks(record.trained_on, reader)
    learnable = splits.training_rows(reader)
    if left_out := len(reader.rows["train"]) - len(learnable):
        reason = "whose image or plant is in the test split"
        machine.say(f"Left out {left_out:,} training images {reason}")
    holdout = splits.hold_out(learnable, settings)
    test = reader.rows["test"] if settings.use_test else []
    machine.say(f"Training {settings.cell} with {settings.backbone} ({machine.name}) in {folder}")
    model = _classifier(settings, len(record.classes), machine)
    # Test images are cached now too, so that an unreadable one stops the run before it trains.
    for split, rows in (("train", holdout.training + holdout.validation), ("test", test)):
        ImageCache(machine).fill(reader, split, rows, cached_sides(settings))

    with run_folder.claimed(folder, record) if machine.rank == 0 else nullcontext():
        machine.wait_for_all()
        training: dict[str, Any] = {"machine": machine.name, "images": len(holdout.training)}
        training |= model.fit(holdout, folder)
        validated = model.probabilities(holdout.validation, settings.flips)
        probabilities = model.probabilities(test, settings.flips)
        if machine.rank == 0:
            model.save(folder)
            scores: dict[str, Any] = {"accuracy": None}
            if test:
                scores = results.write_results(folder, reader, probabilities)
            if holdout.validation:
                scores["validation"] = score(holdout.validation, validated, record.classes)
                scores["validation"]["note"] = holdout.note
            if not settings.is_forest:
                curves = {settings.cell: training["epochs"]}
                draw_curves(folder / "curves.png", reader.info.name, curves)
            write_json(folder / METRICS, scores | {"data": record.data, "training": training})
            _drop_resume_files(folder)
        machine.wait_for_all()
    return run_folder.read_metrics(folder) or {}


def _drop_resume_files(folder: Path) -> None:
    shutil.rmtree(folder / FEATURES, ignore_errors=True)
    with suppress(OSError):  # A finished run may be read-only.
        (folder / CHECKPOINT).unlink()


def evaluate(
    folder: Path, machine: Machine, data: str | None = None, flips: bool | None = None
) -> tuple[Path, dict[str, Any]]:
    """Scores a test split again, into a folder of its own beside the run's results."""
    settings, reader, probabilities = _classify_test_split(folder, machine, data, flips)
    suffix = "-flips" if settings.flips else ""
    out = folder / "evaluations" / f"{reader.fingerprint[:8]}{suffix}"
    if machine.rank == 0:
        scores = results.write_results(out, reader, probabilities)
        write_json(out / METRICS, scores | {"data": results.data_record(reader)})
    machine.wait_for_all()
    return out, run_folder.read_metrics(out) or {}


def predict(
    folder: Path, out: Path, machine: Machine, data: str | None = None, flips: bool | None = None
) -> int:
    """Writes a Kaggle submission, and returns its number of rows."""
    require_replaceable(out, "submission", b"filename,cultivar")
    _, reader, probabilities = _classify_test_split(folder, machine, data, flips)
    if machine.rank == 0:
        results.write_submission(out, reader, probabilities)
    return len(probabilities)


def _classify_test_split(
    folder: Path, machine: Machine, data: str | None, flips: bool | None
) -> tuple[Settings, Reader, np.ndarray]:
    record = run_folder.read_record(folder)
    if run_folder.read_metrics(folder) is None:
        raise TerraprepError(f"{folder} is unfinished. Run its training command again first.")
    try:
        reader = open_reader(data or record.location)
    except TerraprepError as error:
        raise TerraprepError(f"{error}{'' if data else ' If it has moved, pass --data.'}") from None
    if reader.info.classes != record.classes:
        raise TerraprepError(
            f"{reader.info.name} does not have the {len(record.classes)} classes that the run "
            f"learnt from {record.data['name']}. Give --data a dataset that has."
        )
    if not reader.rows["test"]:
        raise TerraprepError(f"{reader.info.name} has no test images. Give --data one that has.")
    splits.refuse_leaks(record.trained_on, reader)
    settings = record.settings if flips is None else replace(record.settings, flips=flips)
    model = _classifier(replace(settings, pretrained=False), len(record.classes), machine)
    model.load(folder)
    ImageCache(machine).fill(reader, "test", reader.rows["test"], cached_sides(settings))
    return settings, reader, model.probabilities(reader.rows["test"], settings.flips)


def _classifier(
    settings: Settings, classes: int, machine: Machine
) -> "NetworkClassifier | ForestClassifier":
    if not settings.is_forest:
        return NetworkClassifier(settings, classes, machine)
    # Imported late, because a GPU host may have no scikit-learn.
    from baselines.training.forest_classifier import ForestClassifier

    return ForestClassifier(settings, classes, machine)
