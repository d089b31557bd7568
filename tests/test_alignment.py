"""`align` and `overlay`, on imagery drawn without terraprep."""

import re
import shutil
import tarfile

import geopandas
import numpy as np
import pytest
import rasterio
from archive import PLOT_LENGTH, PLOT_WIDTH, Capture, plot_centre
from helpers import CULTIVAR, REAL, TRAIN_PLOT, crop, name, needs_real, rows, terraprep
from PIL import Image
from trial import Trial

from terraprep import align_map, plots_recipe

SOIL, GREEN, CROP = (150, 122, 98), (60, 140, 50), (255, 79, 216)


def advised(output):
    return tuple(map(float, re.search(r"--offset (\S+),(\S+)", output).groups()))


def write_rows(source, east, north, row_m=0.3):
    """Frames along a plot and its alleys, with two rows of plants that lie off the map."""
    for number in range(12):
        plot = (20 + number, 2 + number)
        capture = Capture.over(plot, name(number), (number - 5.5) / 3, number % 3 / 2 - 0.5)
        (xs, ys), (x, y) = capture.ground(), plot_centre(*plot)
        along = abs((xs - x - north + 1.992) % 3.984 - 1.992) < PLOT_LENGTH / 2
        across = abs((ys - y + east) % (PLOT_WIDTH / 2) - PLOT_WIDTH / 4) < row_m / 2
        is_green = np.outer(along | (row_m > 1), across).view(np.uint8)
        capture.write_raw(source, np.array([SOIL, GREEN], np.uint8).take(is_green, axis=0))
    return source


def pixels_of(path, colour):
    """Their columns and rows."""
    return np.argwhere((np.asarray(Image.open(path)) == colour).all(axis=2))[:, ::-1]


@pytest.mark.parametrize("offset", [(0.25, -0.25), (-0.12, 0.2)])
def test_a_scans_offset_is_found_within_5_cm_and_mends_the_map(source, tmp_path, offset):
    words = ("align", "--season", 4, "--out", tmp_path / "align.png")
    output = terraprep(*words, "--source", write_rows(source / "scan", *offset))
    assert np.hypot(*np.subtract(advised(output), offset)) < 0.05
    assert "whole rows or plots look alike" in output and "every 0.77 m across" in output
    assert len(pixels_of(tmp_path / "align.png", CROP)) > 1000
    with tarfile.open(source / "scan.tar", "w") as archive:
        archive.add(source / "scan", "scan")
    mended = ("--offset", "{},{}".format(*advised(output)), "--source", source / "scan.tar")
    again = terraprep(*words, *mended)
    assert re.search(r"The map is 0\.0[01] m", again)
    assert advised(again) == pytest.approx(advised(output), abs=0.011)


def test_a_closed_canopy_gives_no_answer(source, tmp_path):
    words = ("--source", write_rows(source, 0.2, 0, row_m=2), "--out", tmp_path / "align.png")
    output = terraprep("align", "--season", 4, *words, fails=True)
    assert "the canopy is closed" in output and "--offset" not in output


@pytest.mark.parametrize("turn", [0, 25, 100])
def test_a_turned_trials_offset_is_found(source, tmp_path, turn):
    trial = Trial(tuple("ABCD" * 6), across=6, turn=turn)
    trial.write_green_mosaic(source / "june.tif")
    table = trial.table()
    table.set_geometry(table.translate(0.3, -0.2)).to_file(tmp_path / "plots.gpkg")
    found = align_map(plots_recipe(tmp_path / "plots.gpkg", "entry"), source, tmp_path / "a.png")
    assert found.offset == pytest.approx((-0.3, 0.2), abs=0.03)


@pytest.mark.parametrize(
    ("inset", "moves", "expected"),
    [
        (0.38, [0.35], -0.35),  # Outlines of the row alone.
        (0, [0.6], 0),  # Half a pitch looks like grass between the plots.
        (0, [0.1, -0.3], -0.1),  # Two flights that disagree, and nothing between them.
    ],
)
def test_no_offset_is_advised_that_would_be_wrong(source, tmp_path, inset, moves, expected):
    trial = Trial(tuple("ABCD" * 6), across=6)
    for number, move in enumerate(moves):
        with rasterio.open(trial.write_green_mosaic(source / f"{number}.tif"), "r+") as mosaic:
            mosaic.transform = rasterio.Affine.translation(-move, 0) @ mosaic.transform
    table = trial.table()
    table.set_geometry(table.buffer(-inset, join_style="mitre")).to_file(tmp_path / "plots.gpkg")
    found = align_map(plots_recipe(tmp_path / "plots.gpkg", "entry"), source, tmp_path / "a.png")
    east = found.offset[0]
    assert east == pytest.approx(expected, abs=0.03) or (len(moves) > 1 and abs(east - 0.3) < 0.03)
    assert ("between the map's plots" in " ".join(found.notes)) == (expected == 0)


@needs_real
@pytest.mark.parametrize("shift", [(0.3, 0.3), (-0.3, 0.1), (0.1, -0.3)])
def test_the_real_trial_shifted_is_found_within_two_pixels(tmp_path, shift):
    [plots], picture = (REAL / "drone_trial").rglob("Data_Total.shp"), tmp_path / "align.png"
    unshifted = align_map(plots_recipe(plots, "Name"), REAL / "drone_trial", picture)
    assert "canopy is closed" in unshifted.sightings[1].across.doubt
    table = geopandas.read_file(plots)
    table.set_geometry(table.translate(*shift)).to_file(tmp_path / "plots.gpkg")
    found = align_map(plots_recipe(tmp_path / "plots.gpkg", "Name"), REAL / "drone_trial", picture)
    assert np.hypot(*(np.add(found.offset, shift) - unshifted.offset)) < 0.14


@pytest.mark.parametrize("write", [Capture.write_raw, Capture.write_geotiff])
def test_a_frames_overlay_shows_the_crop_that_is_made(source, out, tmp_path, write):
    capture = Capture.over(TRAIN_PLOT, name(), north=1.2, west=0.5)
    frame = write(capture, source, np.full((3296, 2472, 3), 90, np.uint8))
    output = terraprep("overlay", "--season", 4, frame, "--out", tmp_path / "overlay.png")
    crop(source, out)
    [row] = rows(out)
    assert f"Crop of {row['width']} x {row['height']} px: {row['plot']}, {CULTIVAR}." in output
    picture = pixels_of(tmp_path / "overlay.png", (90, 90, 90))
    corner = np.quantile(picture, 0.001, axis=0)
    outline = pixels_of(tmp_path / "overlay.png", CROP)
    outline = 2 * (outline[outline[:, 1] < corner[1] + 1700] - corner)  # Less the legend.
    assert outline.min(axis=0) == pytest.approx((row["window_left"], row["window_top"]), abs=20)
    assert np.ptp(outline, axis=0) == pytest.approx((row["width"], row["height"]), abs=20)


def test_a_mosaics_overlay_zooms_and_replaces_only_its_own_picture(source, tmp_path):
    trial, picture = Trial(tuple("ABCD" * 12), across=12, turn=20), tmp_path / "overlay.png"
    words = [
        "overlay",
        trial.write_green_mosaic(source / "june.tif"),
        "--label",
        "entry",
        "--plots",
    ]
    words += [trial.write_map(tmp_path / "plots.gpkg"), "--out", picture]
    assert "48 plots to crop" in terraprep(*words)
    whole = len(pixels_of(picture, CROP))
    terraprep(*words, "--around", 1)
    assert 0 < len(pixels_of(picture, CROP)) < whole / 2
    assert "No plot is named '99'" in terraprep(*words, "--around", 99, fails=True)
    shutil.copy(source / "june.tif", picture)
    assert "not a picture of ours" in terraprep(*words, fails=True)
    assert picture.read_bytes() == (source / "june.tif").read_bytes()
