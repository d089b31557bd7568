"""Gantry frames under a user's map."""

import geopandas
import numpy as np
import pytest
import shapely
from archive import UTM, Capture, lonlat
from helpers import REAL, crop_plots, info, labelled, name, needs_real, rows
from PIL import Image
from pyproj.enums import TransformDirection

TERRA_REF = ("--shift", "terra-ref")


def write_map(path, labels, width=1.5, turn=0):
    """Plots 1.5 m apart from east to west, whose middles are at x = 100 and y = 5, 6.5, ..."""
    boxes = [
        shapely.box(98, 5 + 1.5 * n - width / 2, 102, 5 + 1.5 * n + width / 2)
        for n in range(len(labels))
    ]
    outlines = geopandas.GeoSeries(boxes).rotate(turn, (100, 5))
    in_degrees = shapely.transform(outlines, lonlat, interleaved=False)
    geopandas.GeoDataFrame({"entry": list(labels)}, geometry=in_degrees, crs=4326).to_file(path)
    return path, outlines


def test_the_shift_must_be_named(source, out, tmp_path):
    Capture(name(), 100, 5).write_raw(source)
    said = crop_plots(write_map(tmp_path / "map.gpkg", "ABAB")[0], source, out, fails=True)
    assert "They differ by 0.34 m" in said


def test_the_two_shifts_put_the_map_a_third_of_a_metre_apart(source, tmp_path):
    Capture(name(), 101.5, 5, z=6).write_raw(source)
    plots, corners = write_map(tmp_path / "map.gpkg", "ABAB")[0], []
    for shift in ("terra-ref", "PhytoOracle"):
        crop_plots(plots, source, tmp_path / shift, "--shift", shift)
        [row] = rows(tmp_path / shift)
        corners.append(np.multiply((row["window_left"], row["window_top"]), row["ground_m_per_px"]))
    assert np.hypot(*np.subtract(*corners)) == pytest.approx(0.34, abs=0.01)


@pytest.mark.parametrize("turn", [0, 8])
def test_a_crop_shows_only_its_own_plots_ground(source, out, tmp_path, turn):
    capture = Capture(name(day="2016-11-02"), 101, 5.4, z=4)
    capture.write_raw(source)
    plots, outlines = write_map(tmp_path / "map.gpkg", "ABAB", width=1.9, turn=turn)
    crop_plots(plots, source, out, *TERRA_REF)
    [row], (x, y) = rows(out), capture.ground()
    x, y = x[row["window_top"] :][: row["height"]], y[row["window_left"] :][: row["width"]]
    seen = shapely.box(x.min(), y.min(), x.max(), y.max())
    assert outlines[0].difference(outlines[1]).buffer(1e-3).contains(seen)
    assert seen.area > 2 and Image.open(row["path"]).size == (row["width"], row["height"])


def test_borders_and_shared_ground_claim_their_frames(source, out, tmp_path):
    for second, y in enumerate([5, 5.75, 6.5, 8, 20]):
        Capture(name(second), 100, y).write_raw(source)
    plots = write_map(tmp_path / "map.gpkg", "AxAx", width=1.9)[0]
    said = crop_plots(plots, source, out, *TERRA_REF, "--exclude", "x")
    assert [row["image_id"] for row in rows(out)] == [f"{name(0)}_left", f"{name(3)}_left"]
    for fate in ("over ground that two plots share", "over a plot that is not selected", "off the"):
        assert f"1 {fate}" in said


def test_frames_take_the_camera_constants_of_their_date(source, out, tmp_path):
    for day in ("2018-08-17", "2018-08-18"):
        Capture(name(day=day), 100, 5).write_raw(source)
    crop_plots(write_map(tmp_path / "map.gpkg", "ABAB")[0], source, out, *TERRA_REF)
    before, after = rows(out)
    moved_m = (before["window_left"] - after["window_left"]) * before["ground_m_per_px"]
    assert moved_m == pytest.approx(0.038, abs=0.002)


def frames_over(table, source, day, lat_shift=0.000015258894):
    """A frame over each polygon, placed with the tests' own arithmetic."""
    middles = table.to_crs(32612).centroid.to_crs(4326)
    east, north = UTM.transform(
        middles.x - 0.000020308287, middles.y + lat_shift, direction=TransformDirection.INVERSE
    )
    axes = [[0.009, -0.9986], [1.0002, 0.0078]]
    places = np.linalg.solve(axes, [east - 409012.2032, north - 3659974.971]).T
    for second, (x, y) in enumerate(places):
        # The camera moved in 2018.
        Capture(name(second, day), x + 0.038, y + 0.038).write_raw(source)


@needs_real
def test_season_8s_rows_join_into_plots(source, out):
    path = next((REAL / "field_maps").rglob("*.shp"))
    table = geopandas.read_file(path)
    sample = table[table["variety"].map(table["variety"].value_counts()) == 6][::53]
    frames_over(sample, source, "2019-03-01")
    options = ("--plot-id", "plotid", "--exclude", "tiburon in border", "--size", 32)
    crop_plots(path, source, out, *TERRA_REF, *options, label="variety")
    assert len(sample) > 20 and "tiburon in border" not in info(out)["classes"]
    found = [(row["plot"], labelled(out)[row["plot"]][0]) for row in rows(out)]
    assert found == list(zip(sample["plotid"].astype(str), sample["variety"], strict=True))
    assert all(row["window_width"] * row["ground_m_per_px"] > 1.1 for row in rows(out))


@needs_real
def test_season_11s_overlaps_are_reported_and_its_labels_are_right(source, out):
    path = next((REAL / "field_maps").rglob("*.geojson"))
    table = geopandas.read_file(path)
    sample = table[table["genotype"] != "BTx_623"][::41]
    frames_over(sample, source, "2020-07-01", lat_shift=0.000018292)
    said = crop_plots(
        path,
        source,
        out,
        "--shift",
        "phytooracle",
        "--exclude",
        "BTx_623",
        "--size",
        32,
        label="genotype",
    )
    assert "overlap by 27%" in said and len(rows(out)) > 20
    spelt = sample["genotype"].str.replace("PI ?", "PI_", regex=True)
    genotypes = {name(second, "2020-07-01"): g for second, g in enumerate(spelt)}
    assert all(genotypes[row["image_id"][:-5]] == row["cultivar"] for row in rows(out))
