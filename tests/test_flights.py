"""Flights: their tiles, copies, dates, scales and corrections."""

import os
import shutil
import tarfile
import zipfile
from datetime import date

import geopandas
import numpy as np
import pyproj
import pytest
import rasterio
from helpers import REPOSITORY, contents, crop_plots, info, rows, skipped, terraprep
from PIL import Image
from trial import CRS, Trial, write_raster

PNG = ("--format", "png")
DAY = "2021-06-17"
TRIAL = Trial(tuple("ABCDABCDDCBADCBA"), 8, turn=12)


@pytest.fixture
def plots(tmp_path):
    return TRIAL.write_map(tmp_path / "plots.gpkg")


def pixels(folder):
    found = {row["plot"]: np.asarray(Image.open(row["path"])) for row in rows(folder)}
    assert len(found) == len(rows(folder)), "a plot is there twice"
    return found


def write_tiles(folder, step, overlap=0):
    bands, transform = TRIAL.picture()
    return [
        write_raster(
            folder / f"tile_{x}_{y}.tif",
            bands[:, y : y + step + overlap, x : x + step + overlap],
            transform @ rasterio.Affine.translation(x, y),
        )
        for y in range(0, bands.shape[1], step)
        for x in range(0, bands.shape[2], step)
    ]


def another_day(number):
    """Changes the pixels, but not the red that gives each plot's number."""
    return lambda bands: bands + np.uint8([0, number, 0])[:, None, None]


@pytest.fixture
def whole(plots, tmp_path):
    crop_plots(plots, TRIAL.write_mosaic(tmp_path / "whole.tif"), tmp_path / "whole", *PNG)
    return pixels(tmp_path / "whole")


@pytest.mark.parametrize(("step", "overlap"), [(130, 0), (40, 0), (90, 30), (90, 60)])
def test_tiles_give_the_crops_of_their_merge(plots, source, out, whole, step, overlap):
    write_tiles(source / DAY, step, overlap)
    crop_plots(plots, source, out, *PNG, "--workers", 2)
    found = pixels(out)
    assert len(found) == 16
    for plot, crop in found.items():
        assert np.unique(crop[..., 0]).tolist() == [int(plot)]
        assert np.mean(crop != whole[plot]) < 0.02  # A sample on a pixel's edge may go either way.
    [flight] = info(out)["flights"]
    assert flight["date"] == DAY and len(flight["files"]) > 1


def test_tiles_that_come_in_separate_runs_double_no_plot(plots, source, out, whole, tmp_path):
    bands, transform = TRIAL.picture()
    west = write_raster(source / f"{DAY}_west.tif", bands[..., :140], transform)
    moved = transform @ rasterio.Affine.translation(110, 0)
    east = write_raster(source / f"{DAY}_east.tif", bands[..., 110:], moved)
    for path in (west, east, source, west):
        crop_plots(plots, path, out, *PNG)
    assert pixels(out).keys() == whole.keys() and len(info(out)["flights"]) == 1


def test_two_halves_on_one_extent_are_tiles(plots, source, out):
    bands, transform = TRIAL.picture()
    for name, kept in (("west", np.s_[..., :125]), ("east", np.s_[..., 125:])):
        half = np.full(bands.shape, np.nan, "float32")
        half[kept] = bands[kept]
        write_raster(source / f"{DAY}_{name}.tif", half, transform)
    crop_plots(plots, source, out, *PNG)
    assert len(pixels(out)) == 16


DOUBLES = {
    "copy": lambda folder: shutil.copy(folder / f"{DAY}.tif", folder / f"{DAY} extra.tif"),
    "preview": lambda folder: TRIAL.write_mosaic(folder / f"{DAY}_extra.tif", pixel_m=0.1),
    "index": lambda folder: TRIAL.write_mosaic(folder / f"{DAY}_extra.tif", lambda b: b[::-1]),
    "tiles": lambda folder: write_tiles(folder / f"extra {DAY}", 130),
}


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize("double", DOUBLES)
def test_a_second_picture_of_a_flight_stops_the_run(plots, source, out, whole, double, is_later):
    TRIAL.write_mosaic(source / f"{DAY}.tif")
    if is_later:
        crop_plots(plots, source, out, *PNG)
    DOUBLES[double](source)
    assert "--ignore" in crop_plots(plots, source, out, *PNG, fails=True)
    crop_plots(plots, source, out, *PNG, "--ignore", "*EXTRA*")
    np.testing.assert_equal(pixels(out), whole)
    assert set(skipped(out).values()) == {"it is left out by --ignore"}


def test_a_preview_of_a_stored_flight_stops_the_run_or_replaces_it(plots, source, out):
    crop_plots(plots, TRIAL.write_mosaic(source / f"{DAY}_small.tif", pixel_m=0.1), out)
    full = TRIAL.write_mosaic(source / f"{DAY}.tif")
    assert f"the stored {DAY}_small.tif" in crop_plots(plots, full, out, fails=True)
    crop_plots(plots, full, out, "--ignore", "*small*")
    assert {row["source"] for row in rows(out)} == {full.name} and len(pixels(out)) == 16


def test_times_tell_two_flights_of_a_day_apart(plots, source, out, tmp_path):
    for number, name in enumerate(("am", "pm")):
        TRIAL.write_mosaic(source / DAY / f"{name}.tif", another_day(number))
    crop_plots(plots, source, out, "--date", f"am={DAY} 9:30", "--date", f"pm={DAY}T14:00-05:00")
    flights = [flight["date"] for flight in info(out)["flights"]]
    assert flights == [f"{DAY}T09:30:00", f"{DAY}T14:00:00-05:00"]
    times = {(row["date"], row["captured_at"] and row["captured_at"].hour) for row in rows(out)}
    assert times == {(date(2021, 6, 17), None), (date(2021, 6, 17), 19)} and len(rows(out)) == 32
    before = contents(out)
    crop_plots(plots, source, out)
    terraprep("crop", "--manifest", out, "--source", source, "--out", tmp_path / "again")
    assert contents(out) == before == contents(tmp_path / "again")


def test_the_same_pixels_under_two_dates_are_refused(plots, source, out):
    for day in (DAY, "2021-07-17"):
        TRIAL.write_mosaic(source / f"{day}.tif")
    assert "have the same pixels" in crop_plots(plots, source, out, fails=True)


@pytest.mark.parametrize("keeps_index", [True, False])
def test_a_renamed_file_is_the_same_flight(plots, source, out, keeps_index):
    path = TRIAL.write_mosaic(source / f"{DAY}.tif")
    crop_plots(plots, source, out)
    for name, options in (("moved.tif", ()), ("2021-07-17.tif", ("--date", "2021-07-17"))):
        if not keeps_index:
            shutil.rmtree(out / ".terraprep")
        path = path.rename(source / name)
        if options:
            assert "Say which is right" in crop_plots(plots, source, out, fails=True)
        crop_plots(plots, source, out, *options)
        expected = {(name, options[1] if options else DAY)}
        assert {(row["source"], str(row["date"])) for row in rows(out)} == expected
        assert len(pixels(out)) == 16 and len(info(out)["flights"]) == 1


@pytest.mark.parametrize("keeps_index", [True, False])
def test_a_corrected_file_replaces_all_the_old_crops(plots, source, out, tmp_path, keeps_index):
    TRIAL.write_mosaic(source / f"{DAY}.tif", another_day(9))
    crop_plots(plots, source, out)
    if not keeps_index:
        shutil.rmtree(out / ".terraprep")
    TRIAL.write_mosaic(source / f"{DAY}.tif", lambda bands: bands[..., :140])
    for folder in (out, tmp_path / "clean"):
        crop_plots(plots, source, folder)
    assert contents(out) == contents(tmp_path / "clean") and len(rows(out)) < 16


def test_a_day_at_a_time_gives_the_bytes_of_one_run(plots, source, out, tmp_path):
    for number, day in enumerate(("2021-07-01", DAY)):
        crop_plots(plots, TRIAL.write_mosaic(source / f"{day}.tif", another_day(number)), out)
    said = crop_plots(plots, source, tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")
    row = [DAY, "its", "name", f"{DAY}.tif", "bands", "1,", "2,", "3", "uint8,", "0", "to", "255"]
    for text in (said, crop_plots(plots, source, tmp_path / "dry", "--dry-run")):
        assert row in [line.split() for line in text.splitlines()]
    assert f"| {DAY} | its name | {DAY}.tif |" in (out / "README.md").read_text()


@pytest.mark.parametrize(
    ("path", "tags"),
    [
        (f"{DAY}/export_2021-09-30.tif", {}),
        (f"{DAY}.tif", {"FlightDate": "2021-06-18"}),
        (f"{DAY}_export_2021-09-30.tif", {}),
    ],
)
def test_dates_that_disagree_are_asked_about(plots, source, out, path, tags):
    TRIAL.write_mosaic(source / path, tags=tags)
    assert "is not clear" in crop_plots(plots, source, out, fails=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--date-format", "%m-%d"), "Give a year"),
        (("--date-format", "%Y_%j_x"), "in the path of no mosaic"),
        (("--date", f"{DAY} 25:00"), "Write a time"),
        (("--date", f"*={DAY}", "--date", "o*=2021-06-18"), "Keep one"),
    ],
)
def test_a_mistake_in_the_dates_is_named(plots, source, out, options, message):
    TRIAL.write_mosaic(source / "ortho.tif")
    assert message in crop_plots(plots, source, out, *options, fails=True)


def test_all_imagery_that_is_passed_over_is_named(plots, source, out):
    path = TRIAL.write_mosaic(source / f"{DAY}.tif")
    TRIAL.write_mosaic(source / "RGB_fullfield/a.tif")
    TRIAL.write_mosaic(source / "rgb_mask_july.tif")
    with zipfile.ZipFile(source / "a.zip", "w") as one, tarfile.open(source / "b.tar", "w") as two:
        one.write(path, "a.tif"), two.add(path, "a.tif")
    for name in ("c.ecw", "d.png", "notes.txt", *(f"photos/{n:02}.JPG" for n in range(12))):
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text("")
    shutil.copy(plots, source)
    said = crop_plots(plots, source, out)
    expected = {"RGB_fullfield/", "rgb_mask_july.tif", "a.zip", "b.tar", "c.ecw", "d.png"}
    assert skipped(out).keys() == {*expected, "photos/00.JPG"}
    assert all(name in said for name in expected) and "11 more pictures" in said


def scaled(dtype, gain):
    return lambda bands: (bands * float(gain)).astype(dtype)


def test_the_first_run_fixes_the_scale(plots, source, out, tmp_path):
    for day, gain in ((DAY, 20), ("2021-06-24", 28)):
        crop_plots(plots, TRIAL.write_mosaic(source / f"{day}.tif", scaled("uint16", gain)), out)
    assert len({flight["files"][0]["white"] for flight in info(out)["flights"]}) == 1
    first, second = (row["exposure"] for row in rows(out) if row["plot"] == "1")
    assert second == pytest.approx(first * 1.4, rel=0.03)
    terraprep("crop", "--manifest", out, "--source", source, "--out", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(out)
    for gain, look in ((200, "white"), (1, "black")):
        path = TRIAL.write_mosaic(source / "2021-07-01.tif", scaled("uint16", gain))
        assert f"nearly {look}" in crop_plots(plots, path, out, fails=True)


@pytest.mark.parametrize(("dtype", "gain"), [("float32", 0.001), ("uint16", 30), ("float32", 0.1)])
def test_reflectance_is_not_nearly_black(plots, source, out, dtype, gain):
    TRIAL.write_mosaic(source / f"{DAY}.tif", scaled(dtype, gain))
    crop_plots(plots, source, out)
    assert min(row["exposure"] for row in rows(out)) > 30


def test_white_leaves_bytes_alone(plots, source, out, whole):
    TRIAL.write_mosaic(source / f"{DAY}.tif")
    crop_plots(plots, source, out, *PNG, "--white", 4000)
    np.testing.assert_equal(pixels(out), whole)


def test_a_dataset_of_0_1_0_gains_a_record_of_its_flights(source, tmp_path):
    data = shutil.copytree(REPOSITORY / "tests/format-1/trial", tmp_path / "data")
    before, words = rows(data), ("crop", "--manifest", data, "--out", data, "--source", source)
    Trial().write_mosaic(source / "2021-07-01.tif", another_day(5))
    terraprep(*words)
    assert [each["date_from"] for each in info(data)["flights"]] == ["an earlier run", "its name"]
    Trial().write_mosaic(source / f"{DAY}.tif")
    terraprep(*words)
    assert rows(data)[:6] == before and len(rows(data)) == 12


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (("Blue", "Green", "Red"), [2, 1, 0]),
        (("B", "G", "R"), [2, 1, 0]),
        (("Band 1", "Band 2", "Band 3"), [0, 1, 2]),
        (("Green 560", "Red edge", "Red 668", "Blue 475"), [1, 1, 0, 2]),
        (("NIR", "Red", "Green"), None),
        (("Green", "Red", None), None),
    ],
)
def test_band_names_outrank_the_default_tags(plots, source, out, whole, names, order):
    change = lambda bands: bands[order or [0, 1, 2]]  # noqa: E731
    path = TRIAL.write_mosaic(source / "a.tif", change, photometric="RGB", alpha="unspecified")
    with rasterio.open(path, "r+") as raster:
        raster.descriptions = names
    said = crop_plots(plots, source, out, *PNG, fails=not order)
    np.testing.assert_equal(pixels(out), whole if order else {})
    assert order or "its bands are named" in said


def test_default_tags_prove_nothing_of_five_bands(plots, source, out):
    change = lambda bands: bands[[2, 1, 0, 1, 1]].astype("float32")  # noqa: E731
    TRIAL.write_mosaic(source / "a.tif", change, photometric="RGB")
    assert "only GDAL's defaults" in crop_plots(plots, source, out, fails=True)


def test_a_warning_of_corrupt_data_is_damage(plots, source, out):
    path = TRIAL.write_mosaic(source / "a.tif", compress="jpeg", tiled=True)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2] = b"\xff\xd9"
    path.write_bytes(data)
    with rasterio.open(path) as raster:
        assert raster.read().any()  # GDAL goes on.
    assert "a.tif: the raster cannot be read" in crop_plots(plots, source, out, fails=True)


ED50 = "+proj=utm +zone=30 +ellps=intl +towgs84=-87,-98,-121,0,0,0,0 +units=m"


@pytest.mark.parametrize(
    ("map_crs", "mosaic_crs", "moved"),
    [
        ("EPSG:28355", "EPSG:7855", (227_000, 1_221_000)),
        ("EPSG:31467", "EPSG:25832", (200_000, 600_000)),
        (ED50, "EPSG:23030", (140_000, -430_000)),
    ],
)
def test_a_map_on_another_datum_is_transformed_directly(
    source, out, tmp_path, map_crs, mosaic_crs, moved
):
    bands, transform = TRIAL.picture()
    placed = rasterio.Affine.translation(*moved) @ transform
    write_raster(source / "a.tif", bands, placed, crs=mosaic_crs)
    table = TRIAL.table()
    table = table.set_geometry(table.translate(*moved)).set_crs(mosaic_crs, allow_override=True)
    table = table.set_crs(ED50, allow_override=True) if map_crs == ED50 else table.to_crs(map_crs)
    geopandas.GeoDataFrame(table).to_file(tmp_path / "plots.gpkg")
    crop_plots(tmp_path / "plots.gpkg", source, out, *PNG)
    assert {p: np.unique(crop[..., 0]).tolist() for p, crop in pixels(out).items()} == {
        str(plot): [plot] for plot in range(1, 17)
    }
    terraprep("crop", "--manifest", out, "--source", source, "--out", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(out)


@pytest.mark.parametrize("is_named_alone", [False, True])
def test_a_picture_with_a_world_file_and_a_prj(plots, source, out, whole, is_named_alone):
    bands, to = TRIAL.picture()
    Image.fromarray(bands.transpose(1, 2, 0)).save(source / "a.png")
    world = to.a, 0, 0, to.e, to.c + to.a / 2, to.f + to.e / 2
    (source / "a.pgw").write_text("\n".join(map(str, world)))
    (source / "a.prj").write_text(pyproj.CRS(CRS).to_wkt("WKT1_ESRI"))
    crop_plots(plots, source / "a.png" if is_named_alone else source, out, *PNG)
    np.testing.assert_equal(pixels(out), whole)


def test_a_name_that_is_not_utf_8(plots, source, out, whole):
    os.rename(TRIAL.write_mosaic(source / "a.tif"), os.fsencode(source) + b"/\xe9t\xe9.tif")
    for _ in range(2):
        crop_plots(plots, source, out, *PNG)
    np.testing.assert_equal(pixels(out), whole)
