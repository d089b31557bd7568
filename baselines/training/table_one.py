"""Reproducing Table 1 and Figure 6 of Ren et al."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from baselines.data.splits import hold_out
from baselines.models.machine import Machine
from baselines.models.settings import NETWORKS, Settings
from baselines.scoring import results
from baselines.scoring.figures import draw_curves
from baselines.training import run_folder, workflow
from baselines.training.progress import duration
from baselines.training.stepper import seconds_per_image
from terraprep.dataset import TerraprepError
from terraprep.dataset.atomic import write_bytes
from terraprep.dataset.card import markdown_table
from terraprep.dataset.reader import Reader

_PAPER_ACCURACY = {
    "whole": {"avg": 0.72137, "max": 0.64615, "dynamic": 0.73829},
    "crops": {"avg": 0.74296, "max": 0.6518, "dynamic": 0.76923},
    "multires": {"avg": 0.76326, "max": 0.65486, "dynamic": 0.78788},
}
_AUTHORS_COPY = "https://cs.slu.edu/~astylianou/sorghum100/data.zip"
_NOT_TUNED = "not tuned"
_TEST_COST = 1 / 3  # Testing has no backward pass, so it takes this share of training's time.


@dataclass(frozen=True, slots=True)
class Plan:
    """The cells of the table to run, and how each one's learning rate is chosen."""

    base: Settings
    cells: Sequence[str]
    rates: Mapping[str, float]  # By cell. A cell with none is swept, or takes `base.lr`.
    sweep: Sequence[float]
    submissions: bool
    folder: Path

    def final(self, cell: str, rate: float | None = None) -> tuple[Settings, Path]:
        """Returns the settings and folder of the run that gives a cell its score."""
        model, pool = cell.split("-")
        lr = rate or self.rates.get(cell, self.base.lr)
        return replace(self.base, model=model, pool=pool, lr=lr), self.folder / f"{cell}-lr{lr:g}"

    def trials(self, cell: str) -> list[tuple[Settings, Path]]:
        """Returns the runs that choose a cell's learning rate. They never see the test split."""
        if cell in self.rates:
            return []
        sweep = self.folder / "sweep"
        return [
            (replace(settings, validation=True, use_test=False), sweep / folder.name)
            for settings, folder in (self.final(cell, rate) for rate in self.sweep)
        ]


@dataclass(frozen=True, slots=True)
class _Result:
    settings: Settings
    metrics: dict[str, Any]
    rate_origin: str


def reproduce(plan: Plan, reader: Reader, machine: Machine) -> str:
    """Runs what is not finished, and returns the table."""
    if not reader.rows["test"]:
        raise TerraprepError(f"{reader.info.name} has no test images to score. Give other --data.")
    if not reader.info.counts["test"].classes and not plan.submissions:
        raise TerraprepError(
            f"{reader.info.name} has no test labels, so Table 1 cannot be scored. Import the "
            f"authors' copy, {_AUTHORS_COPY}, which has them; or pass --submissions to get a "
            "Kaggle submission for each cell."
        )
    machine.say(f"Total time: about {duration(_seconds_left(plan, reader, machine))}")
    rows = []
    for cell in plan.cells:
        tried = {
            settings.lr: workflow.train(settings, reader, folder, machine)["validation"]["accuracy"]
            for settings, folder in plan.trials(cell)
        }
        settings, folder = plan.final(cell, max(tried, key=tried.__getitem__, default=None))
        origin = "given" if cell in plan.rates else "swept" if plan.sweep else _NOT_TUNED
        rows.append(_Result(settings, workflow.train(settings, reader, folder, machine), origin))
        if plan.submissions and not (folder / "submission.csv").exists():
            workflow.predict(folder, folder / "submission.csv", machine, reader.location)
    rows += _earlier_results(plan, reader)
    text = _report(plan, reader, rows)
    if machine.rank == 0:
        write_bytes(plan.folder / "table1.md", text.encode())
        if curves := _figure_six_curves({row.settings.cell: row.metrics for row in rows}):
            title = f"Dynamic and static outlier pooling on {reader.info.name}"
            draw_curves(plan.folder / "figure6.png", title, curves)
    return text


def _seconds_left(plan: Plan, reader: Reader, machine: Machine) -> float:
    """Estimates the time left. It also refuses, before any training, a run that could not start."""
    total, speeds, record = 0.0, {}, workflow.build_record(plan.base, reader)
    for cell in plan.cells:
        trials = plan.trials(cell)
        finals = [plan.final(cell, settings.lr) for settings, _ in trials] or [plan.final(cell)]
        for settings, folder in trials + finals:
            resolved = workflow.resolve(settings, reader)
            run_folder.require_same_run(folder, replace(record, settings=resolved))
        pending = [settings for settings, folder in trials if not run_folder.read_metrics(folder)]
        if pending or not any(run_folder.read_metrics(folder) for _, folder in finals):
            pending.append(finals[0][0])
        for settings in (workflow.resolve(each, reader) for each in pending):
            if settings.model not in speeds:
                speeds[settings.model] = seconds_per_image(settings, machine)
            holdout = hold_out(reader.rows["train"], settings)
            per_epoch = len(holdout.training) + _TEST_COST * len(holdout.validation)
            tested = len(reader.rows["test"]) if settings.use_test else 0
            images = settings.epochs * per_epoch + _TEST_COST * tested
            total += images * speeds[settings.model]
    return total


def _earlier_results(plan: Plan, reader: Reader) -> Iterator[_Result]:
    """Yields the finished cells that were not asked for this time, if their settings match."""
    for path in sorted(plan.folder.glob(f"*/{run_folder.METRICS}")):
        record, metrics = run_folder.read_record(path.parent), run_folder.read_metrics(path.parent)
        cell, rate = record.settings.cell, record.settings.lr
        if cell in plan.cells or record.settings.is_forest or not metrics:
            continue
        is_same_data = record.data["fingerprint"] == reader.fingerprint
        if is_same_data and record.settings == workflow.resolve(plan.final(cell, rate)[0], reader):
            was_swept = (plan.folder / "sweep" / path.parent.name).exists()
            yield _Result(record.settings, metrics, "swept" if was_swept else _NOT_TUNED)


def _figure_six_curves(metrics: Mapping[str, Any]) -> dict[str, Any]:
    pairs = [(f"{model}-dynamic", f"{model}-outlier") for model in NETWORKS]
    cells = [cell for pair in pairs if set(pair) <= metrics.keys() for cell in pair]
    return {cell: metrics[cell]["training"]["epochs"] for cell in cells}


def _table_row(result: _Result) -> tuple[str, ...]:
    settings, accuracy = result.settings, result.metrics["accuracy"]
    interval = result.metrics.get("interval")
    quoted = _PAPER_ACCURACY[settings.model].get(settings.pool)
    return (
        settings.cell,
        "no labels" if accuracy is None else f"{accuracy:.1%}",
        f"{interval['low']:.1%} to {interval['high']:.1%}" if interval else "",
        f"{quoted:.1%}" if quoted else "",
        f"{settings.lr:g}, {result.rate_origin}",
    )


def _report(plan: Plan, reader: Reader, cells: Sequence[_Result]) -> str:
    header = ("Cell", "Ours", "95% interval", "Paper (quoted)", "Learning rate")
    ours = workflow.resolve(plan.base, reader)
    start = "pretrained" if ours.pretrained else "not pretrained"
    flips = ", test-time flips" if ours.flips else ""
    paragraphs = [
        markdown_table(header, [_table_row(cell) for cell in cells]),
        f"Ours: {results.data_line(results.data_record(reader))}. {ours.backbone} ({start}), "
        f"{ours.size} px, {ours.epochs} epochs{flips}.",
        "Paper: quoted from Table 1 of Ren et al. (2021), on their Sorghum-100 of 48,106 images in "
        "100 classes. ResNet-50, 512 px, 20 epochs, with the learning rate tuned for each cell.",
    ]
    origins = {cell.rate_origin for cell in cells}
    if "swept" in origins:
        paragraphs.append("Swept rates were chosen on held-out training data, never on test data.")
    if origins - {"swept"}:
        paragraphs.append("Rates that were not swept were not tuned. Pass --sweep to tune them.")
    return "\n\n".join(paragraphs) + "\n"
