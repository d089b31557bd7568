"""Writing a model's results on a test split to files, and putting them into words."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from baselines.data.splits import has_observations, observation_of
from baselines.scoring.figures import draw_confusion
from baselines.scoring.scores import by_observation, ranked, score
from terraprep.dataset.atomic import write_bytes
from terraprep.dataset.reader import Reader
from terraprep.dataset.schema import Row
from terraprep.dataset.spreadsheet import csv_bytes


def data_record(reader: Reader) -> dict[str, Any]:
    """Returns the name, counts and fingerprint that tell which copy of the data was used."""
    return {
        "name": reader.info.name,
        "synthetic": reader.info.synthetic,
        "train_images": len(reader.rows["train"]),
        "test_images": len(reader.rows["test"]),
        "classes": len(reader.info.classes),
        "fingerprint": reader.fingerprint,
    }


def data_line(data: dict[str, Any]) -> str:
    name = f"{data['name']} (synthetic)" if data["synthetic"] else data["name"]
    images = f"{data['train_images']:,} training and {data['test_images']:,} test images"
    return f"{name}: {images}, {data['classes']} classes"


def write_results(folder: Path, reader: Reader, probabilities: np.ndarray) -> dict[str, Any]:
    """Writes the predictions and the confusion picture, and returns the scores."""
    rows, classes = reader.rows["test"], reader.info.classes
    guesses, names = ranked(probabilities)[:, 0], dict(enumerate(classes))
    predictions = (
        (row["image_id"], names.get(row["label"]), classes[best], round(float(shares[best]), 6))
        for row, best, shares in zip(rows, guesses, probabilities, strict=True)
    )
    header = ("image_id", "cultivar", "predicted", "probability")
    write_bytes(folder / "predictions.csv", csv_bytes(header, predictions))
    if has_observations(rows):
        write_bytes(folder / "lifeclef_run.txt", _lifeclef_run(rows, probabilities, classes))
    labelled = [n for n, row in enumerate(rows) if row["label"] is not None]
    if labelled:
        labels = np.array([rows[n]["label"] for n in labelled])
        title = f"{reader.info.name}, {len(labelled):,} test images"
        draw_confusion(folder / "confusion.png", title, labels, guesses[labelled], classes)
    return score(rows, probabilities, classes)


def write_submission(path: Path, reader: Reader, probabilities: np.ndarray) -> None:
    """Writes a Kaggle submission, with each image's original file name where that is known."""
    rows = reader.rows["test"]
    names = (row.get("original_name") or PurePosixPath(row["file_name"]).name for row in rows)
    guesses = (reader.info.classes[best] for best in ranked(probabilities)[:, 0])
    write_bytes(path, csv_bytes(("filename", "cultivar"), zip(names, guesses, strict=True)))


def score_lines(metrics: dict[str, Any]) -> Iterator[str]:
    if validation := metrics.get("validation"):
        yield f"Validation accuracy: {validation['accuracy']:.2%} ({validation['note']})"
    if metrics["accuracy"] is None:
        if metrics.get("images"):
            yield "The test split has no labels, so there are predictions and no score."
        return
    line = f"Test accuracy: {metrics['accuracy']:.2%} of {metrics['labelled_images']:,} images"
    if interval := metrics["interval"]:
        line += (
            f" (95% interval {interval['low']:.1%} to {interval['high']:.1%}, resampling "
            f"{interval['count']:,} {interval['resampled']})"
        )
    yield line
    if metrics["data"]["classes"] > 5:
        yield f"Top-5 accuracy: {metrics['top5']:.2%}"
    unit = "observation" if "lifeclef_score" in metrics else "plot and day"
    yield f"Vote per {unit}: {metrics['vote_accuracy']:.2%} of {metrics['observations']:,}"
    if "lifeclef_score" in metrics:
        yield f"LifeCLEF score: {metrics['lifeclef_score']:.3f}"
        yield from (f"Rank 1, {name}: {x:.2%}" for name, x in metrics["rank1_by_content"].items())


def _lifeclef_run(rows: Sequence[Row], probabilities: np.ndarray, classes: Sequence[str]) -> bytes:
    """Returns LifeCLEF's run file, whose lines are `ObservationId;ClassId;rank;score`."""
    observations, sums = by_observation(rows, probabilities)
    lines = [
        (observation_of(row), classes[label], rank, round(float(scores[label]), 6))
        for row, order, scores in zip(observations, ranked(sums), sums, strict=True)
        for rank, label in enumerate(order, 1)
    ]
    return csv_bytes(None, lines, delimiter=";")
