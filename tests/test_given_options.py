"""Options that are given twice, that contradict a recipe, or that come from NumPy."""

import os
import subprocess
from datetime import date

import numpy as np
import pandas as pd
import pytest
from helpers import COMMAND, call, crop_plots, rows, terraprep
from trial import Trial

from baselines import audit, evaluate, predict, reproduce, train
from terraprep import TerraprepError, crop_frames, manifest_recipe, plots_recipe, season_recipe


@pytest.fixture
def plots(tmp_path, source):
    Trial().write_mosaic(source / "flight.tif")
    return Trial().write_map(tmp_path / "plots.gpkg")


@pytest.mark.parametrize(
    "words",
    [
        "crop --plots a.shp --label x --plots b.shp",
        "crop --season=4 --season 6",
        "align --label a --label b",
        "overlay a.tif --around 1 --around 2",
        "demo --out a --out b",
        "import a.zip --out a --out b",
        "publish --hf --licence a --license b",
        "report --workers 1 --workers 2",
        "verify --workers 1 --workers 2",
    ],
)
def test_two_values_for_one_option_are_refused(words, own_folders):
    assert "takes one value, and is given" in terraprep(*words.split(), fails=True)


@pytest.mark.parametrize("command", [audit, evaluate, predict, reproduce, train])
def test_the_baselines_refuse_two_values_too(command, own_folders):
    said = call(command, "--device", "cpu", "--device", "cuda", fails=True)
    assert "--device takes one value, and is given 'cpu' and 'cuda'" in said


def test_a_switch_and_its_opposite_are_refused(own_folders):
    said = call(train, "--flips", "--no-flips", fails=True)
    assert "--flips and --no-flips are both given" in said


def test_the_same_value_twice_is_one_value(plots, source, out):
    twice = ("--margin", "0.1", "--margin", ".10", "--label", "entry", "--label", "entry")
    assert "to crop" in crop_plots(plots, source, out, *twice, "--dry-run", "--dry-run")


def test_a_recipe_is_not_run_on_another_season(cropped, plots, source, out, tmp_path):
    (tmp_path / "trial.toml").write_text('season = "4"')
    for manifest in (cropped, tmp_path / "trial.toml"):
        assert manifest_recipe(manifest, season=4).options.season == 4
        with pytest.raises(TerraprepError, match=r"recipe for Season 4, .* in Season 6"):
            manifest_recipe(manifest, season=6)
    crop_plots(plots, source, out)
    words = ("--manifest", out, "--season", 4, "--out", tmp_path / "again")
    assert "is a recipe for your own field" in terraprep("crop", *words, fails=True)
    (tmp_path / "trial.toml").write_text("size = 64")
    assert manifest_recipe(tmp_path / "trial.toml", season=6).options.size == 64


@pytest.mark.parametrize("many", [np.array, pd.Series, pd.Index, lambda each: [*np.array(each)]])
def test_numpy_and_pandas_values_are_options(plots, many):
    plain = {"cultivars": ["A", "B"], "offset": [0.25, -0.5], "exclude": ["C"], "test_on": [5, 6]}
    given = {name: many(values) for name, values in plain.items()}
    plain |= {"size": 32, "margin": 0.125, "sown": "2021-05-01", "crs": 32616}
    given |= {"size": np.int64(32), "margin": np.float32(0.125), "crs": np.int32(32616)}
    given["sown"] = np.datetime64("2021-05-01", "ns")
    ours, theirs = (plots_recipe(plots, "entry", split_by="plot", **o) for o in (plain, given))
    assert ours.record() == theirs.record()


def test_numpy_values_run_a_crop(plots, source, out):
    assert season_recipe(np.int64(6)).options.season == 6
    dates = pd.Series(pd.to_datetime(["2021-06-17"]), index=["flight.tif"])
    recipe = plots_recipe(plots, "entry", dates=dates, exclude=np.str_("C"), size=np.uint8(16))
    assert recipe.options.dates == {"flight.tif": date(2021, 6, 17)}
    assert crop_frames(recipe, source, out, workers=np.int64(1)).new_crops == 4


def test_a_name_that_the_terminal_cannot_show_is_escaped(source, out, tmp_path):
    trial = Trial(labels=("小麦", "B", "C", "C", "A", "B"))
    trial.write_mosaic(source / "flight.tif")
    words = ["--plots", trial.write_map(tmp_path / "plots.gpkg"), "--label", "entry"]
    said = subprocess.check_output(
        [*COMMAND, "crop", *words, "--source", source, "--out", out],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert rb"\u5c0f\u9ea6" in said and len(rows(out)) == 4
