"""What `crop`, `align`, `publish` and training do when the labels do not fit the pictures."""

import re

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from archive import HEIGHT, WIDTH, Capture
from helpers import (
    QUICK,
    REAL,
    call,
    contents,
    crop,
    crop_plots,
    info,
    name,
    needs_real,
    rows,
    terraprep,
)
from trial import Trial, write_raster

from baselines import train
from terraprep import season_recipe
from terraprep.crop.store import store

RANGES, COLUMNS = 6, 10
RANDOM = np.random.default_rng(3)
ENTRIES = np.concatenate([RANDOM.permutation(20) for _ in range(3)]).reshape(RANGES, COLUMNS)
COLOURS = RANDOM.integers(40, 200, (20, 3))


def trial(entries=ENTRIES):
    return Trial(tuple(f"E{entry}" for entry in entries.ravel()), COLUMNS, turn=8)


def write_flight(path, seed=0, has_signal=True):
    """A mosaic in which each entry has its own colour, give or take a little for each plot."""
    random, (bands, transform) = np.random.default_rng(seed), trial().picture(0.1)
    colours = np.full((256, 3), 120)
    own = COLOURS[ENTRIES.ravel()] if has_signal else random.integers(40, 200, (ENTRIES.size, 3))
    colours[1 : ENTRIES.size + 1] = own + random.integers(-8, 9, own.shape)
    pixels = colours[bands[0]] + random.integers(-5, 6, (*bands[0].shape, 3))
    return write_raster(path, pixels.astype("uint8").transpose(2, 0, 1), transform)


@pytest.fixture
def right(tmp_path):
    return trial().write_map(tmp_path / "right.gpkg")


@pytest.fixture
def flipped(tmp_path):
    entries = ENTRIES.copy()
    entries[1::2] = entries[1::2, ::-1]
    return trial(entries).write_map(tmp_path / "serpentine.gpkg")


def test_labels_that_fit_are_reported_everywhere(right, source, out, open_page):
    write_flight(source / "a.tif")
    said = crop_plots(right, source, out)
    [sentence] = re.findall("The labels fit the pictures.*", said)
    assert sentence in (out / "README.md").read_text()
    assert info(out)["label_check"]["plots"] == 60
    terraprep("report", out)
    assert sentence in open_page(out / "report/index.html").inner_text("header")


def test_pictures_with_no_signal_are_not_checked(flipped, source, out):
    write_flight(source / "a.tif", has_signal=False)
    assert "not checked" in crop_plots(flipped, source, out)


def test_a_mistake_stops_the_run_before_it_writes(right, flipped, source, out):
    write_flight(source / "a.tif")
    said = crop_plots(flipped, source, out, fails=True)
    assert "serpentine" in said and "--trust-labels" in said and not out.exists()
    crop_plots(right, source, out)


def test_the_offset_that_is_advised_mends_a_shift(right, source, out):
    write_flight(source / "a.tif")
    said = crop_plots(right, source, out, "--offset", "1.19,0.17", fails=True)
    [offset] = re.findall(r"--offset (\S+)\. ", said)
    assert np.hypot(*map(float, offset.split(","))) < 0.05
    assert "labels fit" in crop_plots(right, source, out, "--offset", offset)


def test_one_flight_that_lies_a_plot_away_is_named(right, source, out):
    for day in range(1, 5):
        path = write_flight(source / f"2021-06-0{day}.tif", day)
    with rasterio.open(path, "r+") as mosaic:
        mosaic.transform = rasterio.Affine.translation(1.19, 0.17) @ mosaic.transform
    assert "in the images of 2021-06-04 alone" in crop_plots(right, source, out, fails=True)
    assert "labels fit" in crop_plots(right, source, out, "--ignore", "*-04.tif")


def test_trusted_labels_are_kept_and_the_card_says_so(flipped, source, out, tmp_path):
    write_flight(source / "a.tif")
    crop_plots(flipped, source, out, "--trust-labels")
    write_flight(source / "b.tif", seed=1)
    crop_plots(flipped, source, out)
    terraprep("publish", out, "--hf", "--licence", "CC0-1.0", "--to", tmp_path / "upload")
    for folder in (out, tmp_path / "upload"):
        assert "kept as they are, with --trust-labels" in (folder / "README.md").read_text()


@pytest.mark.usefixtures("own_folders")
def test_a_later_flight_that_objects_blocks_the_dataset(flipped, source, out, tmp_path):
    crop_plots(flipped, write_flight(source / "a.tif", has_signal=False), out)
    before = rows(out)
    for seed in range(3):
        write_flight(source / f"later {seed}.tif", seed)
    assert "No crop was added" in crop_plots(flipped, source, out, fails=True)
    assert rows(out) == before and len(info(out)["flights"]) == 1
    upload = ("--licence", "CC0-1.0", "--to", tmp_path / "upload")
    for said in (
        terraprep("publish", out, "--hf", *upload, fails=True),
        terraprep("publish", out, "--kaggle", *upload, fails=True),
        terraprep("verify", out, fails=True),
        call(train, "--data", out, *QUICK, fails=True),
    ):
        assert "on the wrong plots" in said
    crop_plots(flipped, source, out, "--trust-labels")
    terraprep("publish", out, "--hf", *upload)


def test_a_long_run_waits_for_no_more_than_it_could_lose(right, source, out, tmp_path, monkeypatch):
    for seed in range(3):
        write_flight(source / f"{seed}.tif", seed)
    crop_plots(right, source, tmp_path / "clean")
    monkeypatch.setattr(store, "_COMMIT_EVERY_S", 0)
    crop_plots(right, source, out)
    assert contents(out) == contents(tmp_path / "clean")


def test_a_long_first_run_that_objects_late_leaves_the_folder_free(
    right, flipped, source, out, tmp_path, monkeypatch
):
    for seed in range(4):
        write_flight(source / f"{seed}.tif", seed, has_signal=seed > 0)
    monkeypatch.setattr(store, "_COMMIT_EVERY_S", 0)
    assert "serpentine" in crop_plots(flipped, source, out, fails=True)
    for folder in (out, tmp_path / "clean"):
        crop_plots(right, source, folder)
    assert contents(out) == contents(tmp_path / "clean")


def test_plots_that_are_not_selected_help_the_check(flipped, source, out):
    write_flight(source / "a.tif")
    assert "serpentine" in crop_plots(flipped, source, out, "--cultivars", "E1,E2", fails=True)


def write_frames(source, plots, entries):
    """A frame over each of these plots of Season 4, as bright as its entry's number."""
    for number, (plot, entry) in enumerate(zip(plots, entries, strict=True)):
        rgb = np.full((HEIGHT, WIDTH, 3), (40 + 8 * entry, 60 + 6 * entry, 50 + number), np.uint8)
        Capture.over((plot.range, plot.column), name(number)).write_raw(source, rgb)


def test_frames_are_checked_once_they_are_cropped(source, out, tmp_path):
    field = season_recipe(4).field
    chosen = [n for n, p in enumerate(field.plots) if 10 <= p.range < 16 and 3 <= p.column < 13]
    chosen.sort(key=lambda n: (field.plots[n].range, field.plots[n].column))
    write_frames(source, [field.plots[n] for n in chosen], ENTRIES.ravel())
    wrong = ENTRIES.copy()
    wrong[1::2] = wrong[1::2, ::-1]
    outlines = shapely.buffer(field.layout.lonlat[chosen], -1e-6, join_style="mitre")
    table = {"entry": [f"E{entry}" for entry in wrong.ravel()]}
    geopandas.GeoDataFrame(table, geometry=outlines, crs=4326).to_file(tmp_path / "map.gpkg")
    options = ("--shift", "terra-ref", "--size", 32)
    assert "serpentine" in crop_plots(tmp_path / "map.gpkg", source, out, *options, fails=True)
    assert rows(out) and "on the wrong plots" in terraprep("verify", out, fails=True)
    crop_plots(tmp_path / "map.gpkg", source, out, *options, "--trust-labels")
    assert "No faults" in terraprep("verify", out)
    assert "not checked" in crop(source, tmp_path / "season", "--cultivars", "all", "--size", 32)


@needs_real
def test_align_tells_whole_plots_apart_on_the_real_trial(tmp_path):
    trial = REAL / "drone_trial"
    words = ["align", "--plots", trial / "Data_Total.shp", "--label", "Name", "--source", trial]
    offsets = [
        re.findall(
            r"Use: --offset (\S+),(\S+)",
            terraprep(*words, "--offset", offset, "--out", tmp_path / "a.png"),
        )[0]
        for offset in ("0,0", "0.92,0", "-1.85,0.03")
    ]
    assert np.ptp(np.array(offsets, float), axis=0).max() < 0.1
