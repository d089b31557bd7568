"""Drawing a run's training curves and confusion matrix."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from terraprep.dataset.atomic import replacing

History = Sequence[Mapping[str, float]]
_MOST_NAMED_CLASSES = 120


def draw_curves(path: Path, title: str, histories: Mapping[str, History]) -> None:
    """Draws the loss and accuracy at each epoch. `histories` holds one run or more, by name."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
    for colour, (name, history) in enumerate(histories.items()):
        epochs = range(1, len(history) + 1)
        for axes, key, style, label in (
            (loss, "loss", ".-", name),
            (accuracy, "training_accuracy", ".-", f"{name}, training"),
            (accuracy, "validation_accuracy", ".--", f"{name}, validation"),
        ):
            if key in history[0]:
                values = [each[key] for each in history]
                axes.plot(epochs, values, style, c=f"C{colour}", label=label)
    loss.set(xlabel="Epoch", ylabel="Training loss", ylim=0)
    accuracy.set(xlabel="Epoch", ylabel="Accuracy", ylim=(0, 1.03))
    for axes in (loss, accuracy):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    save_figure(figure, title, path)


def draw_confusion(
    path: Path, title: str, labels: np.ndarray, guesses: np.ndarray, classes: Sequence[str]
) -> None:
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (labels, guesses), 1)
    inches = min(14, 6 + len(classes) / 12)
    figure = Figure(figsize=(inches + 1, inches), layout="constrained")
    axes = figure.subplots()
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    figure.colorbar(axes.imshow(shares, "Blues", vmin=0, vmax=1), label="Share of the true class")
    axes.set(xlabel="Predicted class", ylabel="True class")
    if len(classes) <= _MOST_NAMED_CLASSES:
        style: dict[str, Any] = {"fontsize": min(10, 600 / len(classes)), "parse_math": False}
        axes.set_xticks(range(len(classes)), classes, rotation=90, **style)
        axes.set_yticks(range(len(classes)), classes, **style)
    save_figure(figure, title, path)


def save_figure(figure: Figure, title: str, path: Path) -> None:
    figure.suptitle(title, parse_math=False)
    with replacing(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # It warns of each letter that the font lacks.
        figure.savefig(partial, dpi=120)
