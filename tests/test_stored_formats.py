"""What 0.1.0 wrote, in `format-1/`, which every later version must open. Never remake it.

The images are synthetic. Only the runs' `location` was edited, to hold no absolute path.
"""

import csv
import json
import shutil

import pytest
from helpers import REPOSITORY, call, edit_info, files_in, labelled, rows, terraprep
from trial import Trial

from baselines import evaluate, predict

pytestmark = pytest.mark.usefixtures("own_folders")
CLASSES = ["PI_144134", "PI_152923", "PI_154987", "PI_257599"]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(REPOSITORY / "tests/format-1", tmp_path / "stored")


def test_the_dataset_loads_verifies_reports_and_publishes(stored, load, out):
    data, before = stored / "data", files_in(stored / "data")
    for split in load(data).values():
        assert split.features["label"].names == CLASSES
        assert [CLASSES[label] for label in split["label"]] == split["cultivar"][:]
        assert len(split) == 8 and min(split[0]["image"].size) == 64
    assert "No faults in 16 images" in terraprep("verify", data)
    terraprep("publish", data, "--hf", "--to", out)
    assert files_in(data) == before
    terraprep("report", data)
    assert CLASSES[0] in (data / "report/index.html").read_text()


def test_crop_adds_to_it_by_its_own_recipe(stored, demo):
    data, before = stored / "data", rows(stored / "data")
    words = ("--source", demo / "archive", "--from", "2017-06-27", "--to", "2017-06-27")
    terraprep("crop", "--manifest", data, "--out", data, *words)
    assert rows(data)[:16] == before and len(rows(data)) == 24


def test_an_own_fields_recipe_runs_again(stored, source, out, load):
    assert load(stored / "trial")["test"]["entry"][:] == ["A", "B", "C"]
    Trial().write_mosaic(source / "2021-06-17.tif")
    terraprep("crop", "--manifest", stored / "trial", "--source", source, "--out", out)
    assert labelled(out) == labelled(stored / "trial")


@pytest.mark.parametrize("name", ["network", "forest"])
def test_a_run_predicts_what_it_did(stored, name):
    run, options = stored / name, ("--data", stored / "data", "--precision", "float32")
    call(evaluate, run, *options)
    then, now = (
        list(csv.DictReader(path.read_text().splitlines()))
        for path in (run / "predictions.csv", *run.glob("evaluations/*/predictions.csv"))
    )
    assert [row["predicted"] for row in now] == [row["predicted"] for row in then]
    for one, other in zip(then, now, strict=True):
        assert float(one["probability"]) == pytest.approx(float(other["probability"]), abs=0.05)
    assert "Wrote 8 predictions" in call(predict, run, *options)


def test_a_newer_format_is_refused_by_name(stored, demo, out):
    data, record = stored / "data", stored / "network/run.json"
    edit_info(data, format_version=2)
    for words in (
        ("verify", data),
        ("report", data),
        ("publish", data, "--hf", "--to", out),
        ("crop", "--season", 4, "--source", demo / "archive", "--out", data),
    ):
        assert "format 2, and this terraprep reads format 1" in terraprep(*words, fails=True)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 2}))
    assert "run of format 2" in call(evaluate, stored / "network", fails=True)
