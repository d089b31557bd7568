"""What becomes of a dataset's flights as their files, their dates and the options change."""

import os
import re
import shutil
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
import rasterio
from helpers import contents, crop_plots, edit_info, info, rows, terraprep
from PIL import Image
from test_flights import DAY, PNG, TRIAL, another_day, pixels, scaled, write_tiles
from trial import Trial, write_raster

from terraprep import TerraprepError, crop_frames, plots_recipe

LATER = "2021-07-01"


@pytest.fixture
def plots(tmp_path):
    return TRIAL.write_map(tmp_path / "plots.gpkg")


def days(folder):
    return sorted({str(row["date"]) for row in rows(folder)})


def as_of_0_1_0(folder):
    """Takes away what version 0.1.0 did not record."""
    edit_info(folder, flights=[], recipe=info(folder)["recipe"] | {"dates": {}})


def write_parts(paths, *columns, dtype="uint8"):
    bands, transform = TRIAL.picture()
    for path, (left, right) in zip(paths, columns, strict=True):
        moved = transform @ rasterio.Affine.translation(left, 0)
        write_raster(path, bands[..., left:right].astype(dtype), moved)
    return paths


@pytest.mark.parametrize("name", ["june", "june/*"])
def test_tiles_that_are_dated_later_give_each_plot_once(plots, source, out, name):
    write_tiles(source / "june", 90, 60)
    crop_plots(plots, source, out)
    assert len(rows(out)) > 16
    crop_plots(plots, source, out, "--date", f"{name}={DAY}")
    assert len(pixels(out)) == 16 and days(out) == [DAY]


def test_a_seam_is_cut_by_the_first_run_that_has_both_of_its_tiles(plots, source, out):
    paths = [source / f"{DAY}_{name}.tif" for name in "abc"]
    for path in write_parts(paths, (0, 90), (90, 170), (170, None)):
        crop_plots(plots, path, out)
    for pair in (paths[:2], paths[1:]):
        crop_plots(plots, pair[0], out, "--source", pair[1])
    assert len(pixels(out)) == 16


def test_halves_with_collars_may_come_in_separate_runs(plots, source, out):
    bands, transform = TRIAL.picture()
    for name, kept in (("west", np.s_[..., :150]), ("east", np.s_[..., 100:])):
        half = np.zeros_like(bands)
        half[kept] = bands[kept]
        crop_plots(plots, write_raster(source / f"{DAY}_{name}.tif", half, transform), out)
    assert len(pixels(out)) == 16


def test_a_renamed_tile_alone_does_not_lose_its_seams(plots, source, out):
    tile = write_tiles(source / DAY, 130)[1]
    crop_plots(plots, source, out)
    tile = tile.rename(tile.with_stem("other"))
    assert "need the flight's other tiles" in crop_plots(plots, tile, out, fails=True)
    crop_plots(plots, source, out)
    assert len(pixels(out)) == 16


def test_a_tile_is_not_taken_for_a_correction_of_its_namesake(plots, source, out):
    paths = [source / side / f"{DAY}.tif" for side in ("west", "east")]
    west, east = write_parts(paths, (0, 150), (90, None))
    crop_plots(plots, west.parent, out)
    shutil.rmtree(out / ".terraprep")
    assert "a new tile or" in crop_plots(plots, east.parent, out, fails=True)
    crop_plots(plots, east.rename(east.with_stem(f"{DAY}_east")), out)
    assert len(pixels(out)) == 16


@pytest.mark.parametrize("when", [f"{DAY}T14:00", "2021-06-18"])
def test_a_correction_is_not_a_new_flight_for_want_of_its_given_date(plots, source, out, when):
    crop_plots(plots, TRIAL.write_mosaic(source / f"{DAY}.tif"), out, "--date", when)
    TRIAL.write_mosaic(source / f"{DAY}.tif", another_day(3))
    [advice] = re.findall(r"--date (\S+),", crop_plots(plots, source, out, fails=True))
    crop_plots(plots, source, out, "--date", advice)
    assert len(pixels(out)) == 16


def test_a_date_without_a_name_does_not_redate_a_stored_file(plots, source, out):
    write_parts([source / "west.tif"], (0, 130))
    crop_plots(plots, source, out, "--date", DAY)
    write_parts([source / "east.tif"], (130, None))
    assert "could be for any" in crop_plots(plots, source, out, "--date", LATER, fails=True)
    crop_plots(plots, source, out, "--date", LATER, "--date", f"west={DAY}")
    assert days(out) == [DAY, LATER]


@pytest.mark.parametrize(
    "name", ["2021-Jun-17", "2021JUN17_a", "17th June 2021", "June 17th, 2021"]
)
def test_more_dates_with_the_month_as_a_word(plots, source, out, name):
    crop_plots(plots, TRIAL.write_mosaic(source / f"{name}.tif"), out)
    assert days(out) == [DAY]


def test_one_file_under_two_dates_in_two_sources_is_refused(plots, source, out):
    first, second = (TRIAL.write_mosaic(source / day / "a.tif").parent for day in (DAY, LATER))
    assert "the same pixels" in crop_plots(plots, first, out, "--source", second, fails=True)


@pytest.mark.parametrize("names", [("a", "a copy"), (DAY, f"{LATER} copy")])
def test_a_stored_file_is_in_the_dataset_unless_it_is_ignored(plots, source, out, tmp_path, names):
    for number, name in enumerate(names):
        TRIAL.write_mosaic(source / f"{name}.tif", another_day(number * (name != "a copy")))
    for run, (options, crops) in enumerate([((), 32), (("--ignore", "*copy*"), 16), ((), 32)]):
        crop_plots(plots, source, out, *options)
        terraprep("crop", "--manifest", out, "--source", source, "--out", tmp_path / str(run))
        assert len(rows(out)) == crops and contents(out) == contents(tmp_path / str(run))


def test_ignoring_a_namesake_leaves_a_stored_flight_alone(plots, source, out):
    crop_plots(plots, TRIAL.write_mosaic(source / DAY / "a.tif").parent, out)
    for number, name in enumerate("ab", 1):
        TRIAL.write_mosaic(source / LATER / f"{name}.tif", another_day(number))
    crop_plots(plots, source / LATER, out, "--ignore", "a.tif")
    assert days(out) == [DAY, LATER]


def test_a_stored_time_of_export_is_no_date(plots, source, out):
    for number, name in enumerate("ab"):
        tags = {"TIFFTAG_DATETIME": "2021:09:30 10:00:00"}
        path = TRIAL.write_mosaic(source / f"{name}.tif", another_day(number), tags=tags)
        crop_plots(plots, path, out, "--date", f"2021-09-30T1{number}:00")
    as_of_0_1_0(out)
    crop_plots(plots, source, out)
    assert days(out) == ["None"] and len(rows(out)) == 32


def test_an_old_white_for_16_bits_leaves_new_bytes_alone(plots, source, out):
    TRIAL.write_mosaic(source / f"{DAY}.tif", scaled("uint16", 16))
    crop_plots(plots, source, out, "--white", 4000)
    as_of_0_1_0(out)
    crop_plots(plots, TRIAL.write_mosaic(source / f"{LATER}.tif"), out, "--white", 4000)
    assert min(row["exposure"] for row in rows(out)) > 30


def test_one_white_is_refused_for_kinds_that_differ_widely(plots, source, out):
    TRIAL.write_mosaic(source / f"{DAY}.tif", scaled("uint16", 60))
    TRIAL.write_mosaic(source / f"{LATER}.tif", scaled("float32", 1))
    assert "drop --white" in crop_plots(plots, source, out, "--white", 15_000, fails=True)


def test_a_tile_with_only_the_ends_of_plots_has_its_flights_scale(source, out, tmp_path):
    trial = Trial()
    bands, transform = trial.picture(0.021)
    for name, top, bottom in (("a", 0, 80), ("b", 80, None)):
        moved = transform @ rasterio.Affine.translation(0, top)
        write_raster(source / f"{DAY}_{name}.tif", bands[:, top:bottom].astype("float32"), moved)
    crop_plots(trial.write_map(tmp_path / "plots.gpkg"), source, out, *PNG)
    reds = {plot: np.unique(crop[..., 0]).tolist() for plot, crop in pixels(out).items()}
    assert reds == {str(plot): [plot] for plot in range(1, 7)}


@pytest.mark.parametrize("change", ["added", "renamed", "corrected"])
def test_a_run_that_dies_at_any_rename_doubles_nothing_and_keeps_the_scale(
    source, tmp_path, monkeypatch, change
):
    trial, start = Trial(tuple("ABBA"), 2), tmp_path / "start"
    plots, real_replace = trial.write_map(tmp_path / "plots.gpkg"), os.replace
    crop_plots(plots, first := trial.write_mosaic(source / f"{DAY}.tif"), start)
    if change == "renamed":
        first.rename(source / "other.tif")
    else:
        path = source / f"{LATER}.tif" if change == "added" else first
        trial.write_mosaic(path, scaled("float32", 0.001))
    crop_plots(plots, source, clean := shutil.copytree(start, tmp_path / "clean"))
    for survived in count():
        allowed = iter(range(survived))

        def replace(*paths, allowed=allowed):
            if next(allowed, None) is None:
                raise OSError(28, "No space left on device")
            real_replace(*paths)

        out = shutil.copytree(start, tmp_path / f"after {survived}")
        with monkeypatch.context() as patch, suppress(TerraprepError):
            patch.setattr(os, "replace", replace)
            crop_frames(plots_recipe(plots, label="entry"), source, out, workers=1)
            break
        crop_plots(plots, source, out)
        assert contents(out) == contents(clean), survived
    assert survived > 10


def test_align_and_overlay_read_tiles_as_their_merge(source, tmp_path):
    trial = Trial(tuple("ABCDEF") * 4, 8, turn=8)
    field = ("--plots", trial.write_map(tmp_path / "plots.gpkg"), "--label", "entry")
    with rasterio.open(merge := trial.write_green_mosaic(tmp_path / f"{DAY}.tif")) as raster:
        bands, transform = raster.read(), raster.transform
    for y, x in np.multiply(list(np.ndindex(*-(np.array(bands.shape[1:]) // -70))), 70):
        moved = transform @ rasterio.Affine.translation(x, y)
        write_raster(source / DAY / f"{x}_{y}.tif", bands[:, y : y + 70, x : x + 70], moved)
    pictures = []
    for imagery in (merge, source):
        out = ("--out", tmp_path / "a.png")
        said = terraprep("align", *field, "--source", imagery, "--offset", "0.2,0.1", *out)
        assert np.abs(np.float64(re.findall(r"--offset (\S+),(\S+)", said))).max() < 0.03
        assert "24 plots to crop" in terraprep("overlay", *field, imagery, "--around", 12, *out)
        pictures.append(np.asarray(Image.open(tmp_path / "a.png")))
    assert np.mean(pictures[0] != pictures[1]) < 0.03  # Their captions differ.
