"""Orthomosaics, from their pixels to their dates."""

import shutil
from datetime import date

import numpy as np
import pytest
import rasterio
import rasterio.warp
import shapely
from archive import Capture
from helpers import (
    REAL,
    TRAIN_PLOT,
    contents,
    crop_plots,
    info,
    name,
    needs_real,
    rows,
    skipped,
    terraprep,
)
from PIL import Image
from trial import Trial, write_raster

PNG = ("--format", "png")


@pytest.fixture
def plots(tmp_path):
    return Trial().write_map(tmp_path / "plots.gpkg")


def pixels(folder):
    return {row["plot"]: np.asarray(Image.open(row["path"])) for row in rows(folder)}


@pytest.mark.parametrize("turn", [0, 2.2, -31, 45, 80, -75])
@pytest.mark.parametrize("gap", [(0.2, 1.0), (0, 0)])
def test_a_crop_is_its_plot_alone_on_its_own_axes(source, out, tmp_path, turn, gap):
    trial = Trial(tuple("ABCDABCD"), 8, turn, gap=gap)
    trial.write_mosaic(source / "flight.tif")
    crop_plots(trial.write_map(tmp_path / "plots.shp"), source, out, *PNG)
    assert len(rows(out)) == 8
    for row in rows(out):
        crop = np.asarray(Image.open(row["path"])).astype(int)
        assert np.unique(crop[..., 0]).tolist() == [int(row["plot"])]
        assert 58 <= row["height"] <= 60 and 18 <= row["width"] <= 20
        # Neither mirrored nor askew: up is along the plot, and right is across it.
        assert abs(crop[..., 1] - np.linspace(148, 2, row["height"])[:, None]).max() < 6
        assert abs(crop[..., 2] - np.linspace(4, 146, row["width"])).max() < 14
        assert row["window_rotation"] == pytest.approx(-turn, abs=0.01)
        assert row["ground_m_per_px"] == pytest.approx(0.05, rel=1e-3)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2289"])
def test_the_mosaic_may_have_any_crs(plots, source, out, crs):
    bands, transform = Trial().picture(0.02)
    bands, transform = rasterio.warp.reproject(
        bands, src_transform=transform, src_crs="EPSG:32616", dst_crs=crs
    )
    write_raster(source / "flight.tif", bands, transform, crs=crs)
    crop_plots(plots, source, out, *PNG, "--margin", 0.03)
    for plot, crop in pixels(out).items():
        assert np.unique(crop[..., 0]).tolist() == [int(plot)]
        assert crop.shape[0] / crop.shape[1] == pytest.approx(2.94 / 0.94, rel=0.06)


def test_ground_that_two_plots_share_is_in_neither_crop(source, out, tmp_path):
    trial = Trial(gap=(-0.25, 1))
    outlines = trial.outlines()
    own = [o.difference(shapely.union_all(outlines.drop(n))) for n, o in enumerate(outlines)]
    write_raster(source / "flight.tif", *trial.picture(outlines=own))
    said = crop_plots(trial.write_map(tmp_path / "plots.shp"), source, out, *PNG)
    assert "4 pairs of plots overlap" in said and "by 25%" in said
    for plot, crop in pixels(out).items():
        assert np.unique(crop[..., 0]).tolist() == [int(plot)]
        assert crop.shape[1] >= (9 if plot in "25" else 14)


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("float32", 1), ("float32", 1 / 255), ("float64", 1), ("uint16", 257), ("uint16", 1)],
)
def test_any_type_gives_the_same_crops(plots, source, out, tmp_path, dtype, scale):
    Trial().write_mosaic(source / "flight.tif", lambda bands: (bands * float(scale)).astype(dtype))
    crop_plots(plots, source, out, *PNG)
    crop_plots(plots, Trial().write_mosaic(tmp_path / "bytes.tif"), tmp_path / "bytes", *PNG)
    np.testing.assert_equal(pixels(out), pixels(tmp_path / "bytes"))


def test_a_dark_plot_stays_darker_and_white_can_be_named(plots, source, out, tmp_path):
    def change(bands):
        return np.where(bands[0] == 1, 400, 4000).astype(np.uint16)[None].repeat(3, 0)

    Trial().write_mosaic(source / "flight.tif", change)
    assert "uint16, 0 to 4095" in crop_plots(plots, source, out, *PNG)
    assert (pixels(out)["1"].max(), pixels(out)["2"].min()) == (25, 249)
    crop_plots(plots, source, tmp_path / "named", *PNG, "--white", 8000)
    assert pixels(tmp_path / "named")["2"].max() in (127, 128)


@pytest.mark.parametrize("kind", ["nodata", "nan", "alpha", "mask"])
def test_a_few_holes_are_flagged_and_many_are_refused(plots, source, out, kind):
    bands, transform = Trial().picture()
    holes = (bands[0] == 2) & (bands[1] > 75)
    holes[tuple(np.argwhere(bands[0] == 1)[210])] = True
    forms = {
        "nodata": (np.where(holes, -9999, bands.astype("float32")), {"nodata": -9999}),
        "nan": (np.where(holes, np.nan, bands.astype("float32")), {}),
        "alpha": (np.concatenate([bands, [~holes * np.uint8(255)]]), {"alpha": "yes"}),
        "mask": (bands, {}),
    }
    path = write_raster(source / "flight.tif", forms[kind][0], transform, **forms[kind][1])
    if kind == "mask":
        with rasterio.open(path, "r+") as raster:
            raster.write_mask(~holes)
    crop_plots(plots, source, out, *PNG)
    assert [row["plot"] for row in rows(out) if "nodata" in row["flags"]] == ["1"]
    assert np.count_nonzero(pixels(out)["1"].sum(axis=2) == 0) == 1
    assert "2" not in pixels(out)
    [reason] = skipped(out).values()
    assert reason.startswith("plot 2 has no data in")


def test_a_plot_beyond_the_mosaics_edge_is_named(plots, source, out):
    Trial().write_mosaic(source / "flight.tif", lambda bands: bands[..., :55])
    said = crop_plots(plots, source, out)
    assert "2 of 6 plots are outside flight.tif" in said
    assert (sorted(pixels(out)), len(skipped(out))) == (["1", "4"], 2)


def test_bands_are_taken_by_their_tags(plots, source, out):
    path = Trial().write_mosaic(
        source / "a.tif", lambda bands: bands[[2, 1, 0, 1, 1]] * np.uint16(1)
    )
    shutil.copy(path, source / "untagged.tif")
    with rasterio.open(path, "r+") as raster:
        raster.descriptions = ("Blue", "Green", "Red", "Red edge", "NIR")
    Trial().write_mosaic(source / "height.tif", lambda bands: bands[:1])
    crop_plots(plots, source, out, *PNG)
    assert pixels(out)["3"][..., 0].max() == 3 and len(rows(out)) == 6
    assert sorted(skipped(out)) == ["height.tif", "untagged.tif"]


@pytest.mark.parametrize(
    ("path", "tags", "options", "day"),
    [
        ("ortho_2021-06-17.tif", {}, (), 17),
        ("20210617_rgb.tif", {}, (), 17),
        ("17.06.2021/ortho.tif", {}, (), 17),
        ("17Jun2021.tif", {}, (), 17),
        ("ortho.tif", {"TIFFTAG_DATETIME": "2021:06:17 10:00:00"}, (), None),
        ("2021-06-17.tif", {"TIFFTAG_DATETIME": "2021:06:25 10:00:00"}, (), 17),
        ("2021-06-17.tif", {}, ("--date", "2021-06-18"), 18),
        ("ortho.tif", {}, ("--date", "ortho=2021-06-18"), 18),
        ("06-07-2021.tif", {}, (), None),
        ("06-07-2021.tif", {"TIFFTAG_DATETIME": "2021:06:07 10:00:00"}, (), None),
        ("06-07-2021.tif", {}, ("--date-format", "%m-%d-%Y"), 7),
        ("2021-06-07/06-07-2021.tif", {}, (), 7),
        ("06172021_ortho.tif", {}, (), 17),
        ("ortho.tif", {"ACQUISITION_DATE": "2021-06-17"}, (), 17),
        ("2021-06-17/wheat2021-1-2.tif", {}, (), 17),
        ("2021-06-17/Marshall_2_2021.tif", {}, (), 17),
        ("ortho_2021_3_14.tif", {}, (), None),
        ("DAP_41_2021_farm_06-17.tif", {}, ("--date-format", "%Y_farm_%m-%d"), 17),
        ("2021/6/9/ortho.tif", {}, ("--date-format", "%Y/%m/%d"), 9),
        ("june/ortho.tif", {}, ("--date", "june/*=2021-06-18"), 18),
        ("ortho_40.tif", {}, (), None),
    ],
)
def test_the_date_is_known_or_null(plots, source, out, path, tags, options, day):
    Trial().write_mosaic(source / path, tags=tags)
    said = crop_plots(plots, source, out, "--sown", "2021-06-01", *options)
    expected = (date(2021, 6, day), day - 1) if day else (None, None)
    assert {(row["date"], row["days_after_planting"]) for row in rows(out)} == {expected}
    assert ("No date is known" in said) == (day is None)


def test_undated_mosaics_of_one_name_stay_distinct_across_runs(plots, source, out):
    for flight in ("a", "b"):
        Trial().write_mosaic(source / flight / "ortho.tif")
    crop_plots(plots, source, out)
    Trial().write_mosaic(source / "c/ortho.tif", lambda bands: bands // 2)
    crop_plots(plots, source / "c", out)
    assert len({row["image_id"] for row in rows(out)}) == 18


def test_a_corrected_mosaic_replaces_its_crops_and_an_undated_one_is_refused(
    plots, source, out, tmp_path
):
    for file, folder in (("2021-06-17.tif", out), ("ortho.tif", tmp_path / "undated")):
        crop_plots(plots, Trial().write_mosaic(source / file), folder)
        Trial().write_mosaic(source / file, lambda bands: bands // 2)
    crop_plots(plots, source / "2021-06-17.tif", out)
    crop_plots(plots, source / "2021-06-17.tif", tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")
    said = crop_plots(plots, source / "ortho.tif", tmp_path / "undated", fails=True)
    assert "a new flight or a correction" in said


def test_a_mosaic_that_moves_keeps_its_date_and_is_cropped_once(plots, source, out):
    path = Trial().write_mosaic(source / "june/ortho.tif")
    crop_plots(plots, path, out, "--date", "2021-06-17")
    crop_plots(plots, source, out)
    path.rename(source / "renamed.tif")
    assert "6 earlier crops of" in crop_plots(plots, source, out)
    assert [row["date"] for row in rows(out)] == [date(2021, 6, 17)] * 6


def test_a_repeat_changes_nothing_and_a_dry_run_counts_the_same(plots, source, out):
    Trial().write_mosaic(source / "flight.tif")
    assert "6 to crop" in crop_plots(plots, source, out, "--dry-run") and not out.exists()
    crop_plots(plots, source, out, "--workers", 2)
    before = contents(out)
    assert "6 already cropped" in crop_plots(plots, source, out)
    assert contents(out) == before


@pytest.mark.parametrize("renamed", [False, True])
def test_a_gantry_frame_is_never_cut_as_a_mosaic(source, out, tmp_path, renamed):
    frame = Capture.over(TRAIN_PLOT, name()).write_geotiff(source)
    with rasterio.open(frame) as tiff:
        left, bottom, right, top = tiff.bounds
    strips = np.linspace(left, right, 8)
    table = Trial(labels=("A", "B") * 2).table().to_crs(4326)
    table.geometry = [shapely.box(strips[n], bottom, strips[n + 1], top) for n in (0, 2, 4, 6)]
    table.to_file(tmp_path / "plots.geojson")
    if renamed:
        frame.rename(source / "ortho.tif")
        shutil.rmtree(source / "Level_1")
    said = crop_plots(tmp_path / "plots.geojson", source, out, fails=True)
    assert ("product of the gantry" if renamed else "--shift terra-ref") in said


def test_imagery_that_misses_the_field_says_by_how_much(plots, source, out):
    Trial().write_mosaic(source / "flight.tif", crs="EPSG:32615")
    assert "misses the field, whose middle is 479 km" in crop_plots(plots, source, out, fails=True)
    assert not out.exists()


def test_a_mosaic_that_is_cut_short_is_never_cropped_in_part(plots, source, out):
    path = Trial().write_mosaic(source / "flight.tif", compress="deflate")
    path.write_bytes(path.read_bytes()[:-700])
    assert "flight.tif: the raster cannot be read" in crop_plots(plots, source, out, fails=True)


@needs_real
def test_the_real_drone_trial_just_works(out, load):
    trial = REAL / "drone_trial"
    said = crop_plots(next(trial.rglob("Data_Total.shp")), trial, out, label="Name")
    assert "54 classes with a single plot" in said
    assert (len(info(out)["classes"]), load(out).num_rows) == (43, {"train": 86, "test": 86})
    assert all(10 <= row["width"] <= 13 and 84 <= row["height"] <= 88 for row in rows(out))
    assert "No faults" in terraprep("verify", out)


def test_a_recorded_date_is_asked_for_again_and_never_lost(plots, source, out, tmp_path):
    Trial().write_mosaic(source / "north.tif")
    crop_plots(plots, source, out, "--date", "north=2021-06-17")
    words = [
        "crop",
        "--manifest",
        out,
        "--source",
        source,
        "--margin",
        0.1,
        "--out",
        tmp_path / "b",
    ]
    assert "such as --date north.tif=2021-06-17" in terraprep(*words, fails=True)
    terraprep(*words, "--date", "north.tif=2021-06-17")
    assert {str(row["date"]) for row in rows(tmp_path / "b")} == {"2021-06-17"}


def test_a_flight_before_the_sowing_is_not_labelled(plots, source, out):
    for day in ("2021-04-01", "2021-06-17"):
        Trial().write_mosaic(source / f"{day}.tif")
    assert "before --sown" in crop_plots(plots, source, out, "--sown", "2021-05-01")
    assert {row["days_after_planting"] for row in rows(out)} == {47}
