"""What 0.1.0 wrote, in `format-1/`, which every later version must open. Never remake it.

The images are synthetic. Only the runs' `location` and that in `trial-index.json` were edited, to
hold no absolute path. `half-finished` is what a killed run left, its journal included.
"""

import csv
import json
import shutil
from dataclasses import asdict

import pyarrow as pa
import pytest
from helpers import (
    REPOSITORY,
    call,
    contents,
    crop,
    edit_info,
    files_in,
    info,
    labelled,
    rows,
    terraprep,
    write_scan,
)
from trial import Trial

from baselines import evaluate, predict
from terraprep.dataset.schema import COLUMNS
from terraprep.field.season import Season
from terraprep.recipe.options import RECORDED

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


def test_a_killed_run_is_finished_to_the_bytes_of_a_clean_one(stored, source, out):
    write_scan(source, 8)
    crop(source, stored / "half-finished", "--size", 32)
    crop(source, out, "--size", 32)
    assert contents(stored / "half-finished") == contents(out)


def test_a_killed_runs_journal_gives_its_crops_their_rows(stored, source):
    data = stored / "half-finished"
    assert (len(rows(data)), len(list(data.glob("t*/*/*.jpg")))) == (2, 5)
    write_scan(source, 1, "2017-06-10")
    assert "stopped before it finished 2017-06-09" in crop(source, data, "--size", 32)
    assert "No faults in 6 images" in terraprep("verify", data)
    assert info(data)["archive_days"]["2017-06-09"]["read"] == 5


def test_a_corrected_mosaic_replaces_the_crops_that_are_stored(stored, source):
    data, before = stored / "trial", rows(stored / "trial")
    index = (stored / "trial-index.json").read_text().replace("SOURCE", str(source))
    (data / ".terraprep").mkdir()
    (data / ".terraprep/examined.json").write_text(index)
    Trial().write_mosaic(source / "2021-06-17.tif", lambda bands: bands // 2)
    terraprep("crop", "--manifest", data, "--source", source, "--out", data)
    assert len(rows(data)) == 6
    assert not {row["sha256"] for row in rows(data)} & {row["sha256"] for row in before}


def test_a_new_column_constant_or_option_does_not_stop_it(stored, demo, load, monkeypatch):
    data, constants = stored / "data", Season.constants

    def with_a_new_constant(season):
        return constants(season) | {"rig": asdict(season.rig) | {"tilt": 0.0}, "fresh": 1}

    monkeypatch.setitem(COLUMNS, "novelty", (pa.float64(), "Added later"))
    monkeypatch.setattr(Season, "constants", with_a_new_constant)
    monkeypatch.setitem(RECORDED, "another", RECORDED["camera"])
    assert "No faults in 16 images" in terraprep("verify", data)
    terraprep("report", data)
    words = ("--source", demo / "archive", "--from", "2017-06-27", "--to", "2017-06-27")
    terraprep("crop", "--manifest", data, "--out", data, *words)
    assert load(data)["train"]["novelty"][:] == [None] * 12


def test_a_constant_that_changed_is_refused(stored, demo):
    recipe = info(stored / "data")["recipe"]
    recipe["rig"]["mounts"][0]["offset_m"][0] += 0.01
    edit_info(stored / "data", recipe=recipe)
    words = ("--manifest", stored / "data", "--source", demo / "archive", "--out", stored / "data")
    assert "whose rig differs" in terraprep("crop", *words, fails=True)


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
