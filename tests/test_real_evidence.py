"""The manifests and the camera against files that other people wrote."""

import csv
import json
import shutil
from collections import Counter
from datetime import date, datetime
from itertools import pairwise

import pyarrow.parquet as pq
import pyproj
import pytest
import shapely
from archive import Capture, sidecar
from helpers import CULTIVAR, REAL, TRAIN_PLOT, crop, name, needs_real, rows, skipped

from terraprep import season_recipe
from terraprep.geometry.camera import Footprint
from terraprep.geometry.coordinates import LonLat
from terraprep.imagery.gantry.raw_metadata import parse_metadata

pytestmark = needs_real
RIG = season_recipe(4).field.site.rig


def metres(one, other):
    return pyproj.Geod(ellps="WGS84").inv(one.lon, one.lat, other.lon, other.lat)[2]


def table(path):
    with open(REAL / path, newline="") as file:
        return list(csv.DictReader(file))


def kaggle_training_rows():
    found = table("sorghum100/train_cultivar_mapping.csv")
    return sorted((row["image"], row["cultivar"]) for row in found if row["image"][0] != ".")


@pytest.mark.parametrize("day", ["2017-03-23", "2018-02-01"])
@pytest.mark.parametrize("camera", ["left", "right"])
def test_footprints_are_terra_refs_within_15_mm(day, camera):
    data = (REAL / f"metadata/stereo_cleaned_{day}.json").read_bytes()
    document = json.loads(data)
    box = document.get("content", document)["spatial_metadata"][camera]["bounding_box"]
    north_west, _, south_east, _ = (LonLat(lon, lat) for lat, lon in box["coordinates"])
    metadata = parse_metadata(data, camera, RIG.optics)
    lens = RIG.lens(metadata.position, metadata.z, camera, date.fromisoformat(day))

    ours = RIG.footprint(lens)
    assert metres(ours.north_west, north_west) < 0.015
    assert metres(ours.south_east, south_east) < 0.015

    recovered = RIG.lens_from_footprint(Footprint(north_west, south_east))
    assert recovered.position.x == pytest.approx(lens.position.x, abs=0.002)
    assert recovered.position.y == pytest.approx(lens.position.y, abs=0.015)
    assert recovered.height_m == pytest.approx(lens.height_m, abs=0.005)


def test_544_plot_centres_are_within_1_mm_and_have_the_same_cultivars(source, out):
    Capture.over(TRAIN_PLOT, name()).write_raw(source)
    crop(source, out)
    ours = {plot["plot"]: plot for plot in pq.read_table(out / "plots.parquet").to_pylist()}
    theirs = {row["sitename"]: row for row in table("field_maps/season4_betydb_biomass.csv")}
    assert len(theirs) == 544
    other_names = set()
    for site, row in theirs.items():
        centre = shapely.from_wkb(ours[site]["geometry"]).centroid
        real = LonLat(float(row["lon"]), float(row["lat"]))
        assert metres(LonLat(centre.x, centre.y), real) < 0.001
        if row["cultivar"].replace("_", "") != ours[site]["cultivar"].replace("_", ""):
            other_names.add(row["cultivar"])
    assert other_names <= {"ATLAS", "LEOTI", "Unknown off type"}


def test_the_100_classes_and_the_dates_are_kaggles():
    recipe, kaggle = season_recipe(4), kaggle_training_rows()
    assert list(recipe.classes) == sorted({cultivar for _, cultivar in kaggle})
    assert len(recipe.classes) == 100
    assert (kaggle[0][0][:10], kaggle[-1][0][:10]) == (str(recipe.first_day), str(recipe.last_day))


def test_kaggles_training_frames_step_between_adjacent_plots_of_our_training_split():
    places = {(p.split, p.cultivar): (p.range, p.column) for p in season_recipe(4).field.plots}
    frames = [
        (datetime.strptime(image, "%Y-%m-%d__%H-%M-%S-%f.png"), cultivar)
        for image, cultivar in kaggle_training_rows()
    ]
    steps, adjacent = 0, Counter()
    for (before, one), (after, other) in pairwise(frames):
        if one != other and (after - before).total_seconds() < 3:
            steps += 1
            for split in ("train", "test"):
                pairs = zip(places[split, one], places[split, other], strict=True)
                adjacent[split] += max(abs(a - b) for a, b in pairs) == 1
    assert adjacent["train"] == steps == 1640
    assert adjacent["test"] < 0.05 * steps


def test_a_real_raw_json_gives_its_plot_and_scan(source, out):
    data = (REAL / "metadata/stereo_raw_2017-06-09.json").read_text()
    image = Capture("2017-06-09__11-27-15-120", 0, 0).write_raw(source)
    sidecar(image).write_text(data)
    assert "Range 53 Column 15 (SP1615, border)" in crop(source, out, fails=True)

    range_ = 52
    sidecar(image).write_text(data.replace("207.298", str(207.298 - 3.984 * (53 - range_))))
    crop(source, out, "--cultivars", "all")
    [row] = rows(out)
    assert (row["range"], row["column"]) == (range_, 15)
    assert row["scan"] == (
        "stereovis_ir_sensors_fullfield_sorghum3_shade_a059870c-f467-4502-a3ac-d433b4418009"
    )


def test_the_mount_of_2022_is_the_one_in_its_json():
    metadata = parse_metadata(
        (REAL / "metadata/stereo_raw_2022-04-25.json").read_bytes(), "left", RIG.optics
    )
    lens = RIG.lens(metadata.position, metadata.z, "left", date(2022, 4, 25))
    assert lens.position.x == pytest.approx(9.999985 + 0.839 - 0.17)
    assert lens.position.y == pytest.approx(1.749 + 2.238)


@pytest.mark.parametrize("file", ["thermal_raw_2017-07-30.json", "ps2_raw_2016-05-07.json"])
def test_other_sensors_real_files_are_never_frames(source, out, file):
    good, wrong, lone = (Capture.over(TRAIN_PLOT, name(n)).write_raw(source) for n in range(3))
    for image in (wrong, lone):
        shutil.copyfile(REAL / "metadata" / file, sidecar(image))
    lone.unlink()
    [thermal] = (REAL / "metadata").glob("*.tif")
    shutil.copyfile(thermal, good.with_name(f"rgb_geotiff_L1_ua-mac_{name(4)}_left.tif"))
    crop(source, out)
    assert [(row["image_id"], row["cultivar"]) for row in rows(out)] == [
        (f"{name()}_left", CULTIVAR)
    ]
    assert list(skipped(out).values()) == ["the JSON is another sensor's"]
