"""Running the product, and reading what it wrote."""

import csv
import hashlib
import json
import os
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from archive import Capture, plots_of
from click.testing import CliRunner

import terraprep.cli.main as cli

REPOSITORY = Path(__file__).parent.parent
REAL = REPOSITORY.parent / "shared/real"
needs_real = pytest.mark.usefixtures("real_files")
COMMAND = [sys.executable, "-m", "terraprep"]
TINY = ("--backbone", "test_resnet", "--no-pretrained", "--size", 64)
QUICK = (*TINY, "--epochs", 2, "--batch", 4)

CULTIVAR, OTHER = "PI_257599", "PI_154987"
TEST_PLOT, TRAIN_PLOT = plots_of(CULTIVAR)
BORDER_PLOT = (1, 5)


def name(second=0, day="2017-06-09", hour=11):
    return f"{day}__{hour}-{second // 60:02}-{second % 60:02}-120"


def call(module, *words, fails=False):
    """The output of a module's command. A failure must be a message, not a traceback."""
    result = CliRunner().invoke(module.main, list(map(str, words)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def terraprep(*words, fails=False):
    return call(cli, *words, fails=fails)


def overridden(defaults, *options):
    """Returns the flags and values of `defaults` that `options` lack, and then `options`."""
    pairs = zip(defaults[::2], defaults[1::2], strict=True)
    return [*(word for pair in pairs if pair[0] not in options for word in pair), *options]


def crop(source, out, *options, season=4, fails=False):
    words = overridden(("--season", season, "--out", out, "--workers", 1), *options)
    return terraprep("crop", "--source", source, *words, fails=fails)


def write_scan(source, captures, day="2017-06-09"):
    """Raw captures over both plots of two cultivars in turn. Returns their images."""
    plots = plots_of(CULTIVAR) + plots_of(OTHER)
    return [
        Capture.over(plots[n % 4], name(n, day), north=n % 7 / 4, west=n % 5 / 8).write_raw(source)
        for n in range(captures)
    ]


def rows(folder):
    """Of both splits, in order of time, each with its `split` and its file's `path`."""
    found = [
        row | {"split": table.parent.name, "path": table.parent / row["file_name"]}
        for table in folder.glob("*/metadata.parquet")
        for row in pq.read_table(table).to_pylist()
    ]
    return sorted(found, key=lambda row: row["image_id"])


def info(folder):
    return json.loads((folder / "dataset.json").read_text())


def skipped(folder):
    with open(folder / "skipped.csv", newline="", encoding="utf-8") as file:
        return {row["path"]: row["reason"] for row in csv.DictReader(file)}


def contents(folder):
    """Every file's checksum and every folder, apart from the disposable one."""
    paths = (path for path in folder.rglob("*") if ".terraprep" not in path.parts)
    return {
        str(path.relative_to(folder)): path.is_file() and hashlib.sha256(path.read_bytes()).digest()
        for path in paths
    }


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def edit_info(folder, **changes):
    (folder / "dataset.json").write_text(json.dumps(info(folder) | changes))


def crop_plots(plots, source, out, *options, label="entry", fails=False):
    words = overridden(("--plots", plots, "--label", label, "--out", out, "--workers", 1), *options)
    return terraprep("crop", "--source", source, *words, fails=fails)


def labelled(folder):
    """Each plot's class and split, from the rows of its images."""
    classes = info(folder)["classes"]
    return {row["plot"]: (classes[row["label"]], row["split"]) for row in rows(folder)}


def on_path(folder, **scripts):
    """An environment in which these shell scripts are commands, and so is `terraprep`."""
    (folder / "bin").mkdir(exist_ok=True)
    for command, script in scripts.items():
        (folder / "bin" / command).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "bin" / command).chmod(0o755)
    places = [str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    return os.environ | {"PATH": os.pathsep.join(places)}
