"""Finding frames among everything else, in every form, and getting past damage."""

import json
import os
import shutil

import numpy as np
import pytest
from archive import HEIGHT, UUID, WIDTH, Capture, copy_capture, pattern, rewrite, sidecar
from helpers import (
    TEST_PLOT,
    TRAIN_PLOT,
    contents,
    crop,
    name,
    rows,
    skipped,
    terraprep,
    write_scan,
)

CAPTURE = Capture.over(TRAIN_PLOT, name(), north=1.2, west=0.3)


def cleaned(raw):
    gantry = raw["lemnatec_measurement_metadata"]["gantry_system_variable_metadata"]
    return {
        "gantry_variable_metadata": {
            "position_m": {axis: gantry[f"position {axis} [m]"] for axis in "xyz"},
            "datetime": "2017-06-09T11:00:00-07:00",
            "script_name": "full_field",
            "script_hash": UUID,
        },
        "sensor_variable_metadata": {"image_format": {"left": "BayerGR8", "right": "BayerGR8"}},
        "terraref_cleaned_metadata": True,
    }


RAW_JSON = json.dumps(CAPTURE.metadata())
SPELLINGS = {
    "capitals": RAW_JSON.replace('"position', '"Position')
    .replace('"time"', '"Time"')
    .replace("left image", "Left Image"),
    "timestamp": RAW_JSON.replace('"time"', '"timestamp"'),
    "numbers": RAW_JSON.replace('"2.67"', "2.67").replace('"3296"', "3296"),
    "wrong optics": RAW_JSON.replace(
        '"sensor product name"',
        '"field of view at 2m in X- Y- direction [m]": "[1.857 1.246]", "sensor product name"',
    ),
    "NaN elsewhere": RAW_JSON.replace('"time"', '"speed x [m/s]": NaN, "time"'),
    "byte-order mark": "\ufeff" + RAW_JSON,
    "cleaned": json.dumps(cleaned(CAPTURE.metadata())),
    "cleaned in content": json.dumps({"content": cleaned(CAPTURE.metadata())}),
    "cleaned in a list": json.dumps([{"content": cleaned(CAPTURE.metadata())}]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_the_json_gives_the_same_dataset(source, out, tmp_path, spelling):
    image = CAPTURE.write_raw(source)
    crop(source, tmp_path / "plain")
    sidecar(image).unlink()
    suffix = "_cleaned" * (spelling == "cleaned")
    image.with_name(f"{UUID}_metadata{suffix}.json").write_text(SPELLINGS[spelling], "utf-8")
    crop(source, out)
    assert contents(out) == contents(tmp_path / "plain")


def test_a_capture_present_several_times_gives_one_crop_from_raw(source, out, tmp_path):
    copy_capture(CAPTURE.write_geotiff(source), source / "A/deep/copy")
    image = CAPTURE.write_raw(source)
    copy_capture(image, tmp_path / "second")
    (source / "loop").symlink_to(source)
    crop(source, out, "--source", tmp_path / "second")
    [row] = rows(out)
    assert row["source"].endswith("_left.bin")
    assert len(list(out.rglob("*.jpg"))) == 1
    assert not skipped(out)


def test_a_geotiff_stands_in_for_a_damaged_raw_capture(source, out):
    CAPTURE.write_geotiff(source)
    rewrite(CAPTURE.write_raw(source), b"short")
    crop(source, out)
    assert rows(out)[0]["source"].endswith(".tif")
    assert list(skipped(out).values()) == ["the image has 5 bytes, not 8,147,712"]


def test_other_products_are_never_frames_and_never_hide_one(source, out):
    frame = CAPTURE.write_geotiff(source)
    other = Capture.over(TEST_PLOT, name(1)).write_geotiff(source)
    for path in (
        f"rgb_mask/rgb_geotiff_L1_ua-mac_{name(1)}_left.tif",
        f"Level_1_plots/rgb_geotiff/{other.name}",
        f"mixed/rgb_geotiff_L1_ua-mac_{name(1)}_left_mask.tif",
        f"mixed/rgb_mask_L2_ua-mac_{name(1)}_left.tif",
        f"mixed/ir_geotiff_L1_ua-mac_{name(1)}.tif",
        "mixed/rgb_fullfield_L2_ua-mac_2017-06-09_left.tif",
        f"mixed/._{other.name}",
        f"mixed/{name(2)}/{UUID}_ir.bin",
        f"mixed/{name(2)}/{UUID}_metadata.json",
    ):
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        os.link(other, source / path)
    shutil.rmtree(other.parent)
    for clipped in (CAPTURE, Capture.over(TEST_PLOT, name(3))):
        clipped.write_geotiff(source / "A_clips", pattern()[:2000, :1500])
    assert "1 of another product" in crop(source, out)
    assert [source / row["source"] for row in rows(out)] == [frame]
    assert not skipped(out)


def edit_json(old, new):
    def damage(capture, source):
        path = sidecar(capture.write_raw(source))
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return damage


def edit_tiff(change):
    def damage(capture, source):
        path = capture.write_geotiff(source)
        path.write_bytes(change(path.read_bytes()))

    return damage


def zero_the_middle(data, size=50_000):
    """What a transfer in parallel streams leaves when it is cut off."""
    middle = len(data) // 2
    return data[:middle] + bytes(size) + data[middle + size :]


def write_nodata(capture, source):
    rgb = pattern().astype(np.float32)
    rgb[HEIGHT // 2, WIDTH // 2] = -99
    capture.write_geotiff(source, rgb, dtype="float32")


def empty_folder(capture, source):
    image = capture.write_raw(source)
    image.unlink()
    sidecar(image).unlink()


DAMAGE = {
    "8,000 bytes": lambda capture, source: rewrite(capture.write_raw(source), bytes(8000)),
    "image is missing": lambda capture, source: capture.write_raw(source).unlink(),
    "JSON is missing": lambda capture, source: sidecar(capture.write_raw(source)).unlink(),
    "folder is empty": empty_folder,
    "only the right": lambda capture, source: capture.write_geotiff(source, camera="right"),
    "JSON is cut short": edit_json("}}}", ""),
    "too large": edit_json("Stereo", " " * 2**20),
    "'NaN', not a number": edit_json('"2.67"', '"NaN"'),
    "'2,67', not a number": edit_json('"2.67"', '"2,67"'),
    "beyond the gantry's travel": edit_json('"2.67"', '"-2.218"'),
    "PLC control not available": edit_json("position x [m]", "PLC control not available"),
    "date is uncertain": edit_json("06/09/2017", "06/10/2017"),
    "is not a time": edit_json("06/09/2017", "today"),
    "image format is 'Mono8'": edit_json("BayerGR8", "Mono8"),
    "flip type is '2'": edit_json('"width left', '"Rotate flip type - left": "2", "width left'),
    "TIFF is cut short": edit_tiff(lambda data: data[:-1000]),
    "header is cut short": edit_tiff(lambda data: data[:100]),
    "header is cut short or malformed": edit_tiff(lambda data: b""),
    "cannot be decoded": edit_tiff(zero_the_middle),
    "not bytes, 0 to 255": write_nodata,
    "has 4 bands": lambda capture, source: capture.write_geotiff(
        source, np.dstack([pattern(), pattern()[..., 0]])
    ),
    "only the left.tif.part": lambda capture, source: (
        path := capture.write_geotiff(source)
    ).rename(f"{path}.part"),
    "hole of zeros": edit_tiff(lambda data: zero_the_middle(data, 16)),
    "holds uint16": lambda capture, source: capture.write_geotiff(source, dtype="uint16"),
    "no lon/lat bounds": lambda capture, source: capture.write_geotiff(
        source, transform=(1e-9, 0, -111.975, 0, -5e-9, 33.075)
    ),
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_damage_is_listed_the_run_goes_on_and_a_mended_capture_is_retried(
    source, out, tmp_path, reason
):
    Capture.over(TEST_PLOT, name(1)).write_raw(source)
    DAMAGE[reason](CAPTURE, source / "day")
    assert "Damaged or unusable inputs: 1" in crop(source, out)
    [(path, given)] = skipped(out).items()
    assert path.startswith("day/") and name() in path
    assert reason in given
    assert len(rows(out)) == 1

    shutil.rmtree(source / "day")
    CAPTURE.write_raw(source / "day")
    crop(source, out)
    crop(source, tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")


def test_odd_names_stay_text(source, out):
    image = CAPTURE.write_raw(source)
    shutil.copytree(image.parent, source / "=SUM(1)")
    (source / "@link").symlink_to("nowhere")
    (source / "raw_data").rename(source / os.fsdecode(b"caf\xe9 [red]"))
    crop(source, out)
    assert rows(out)[0]["source"].startswith("caf\\xe9 [red]/")
    assert skipped(out) == {
        f"./=SUM(1)/{image.name}": "its path has no capture time, such as 2017-06-09__11-27-15-120",
        "./@link": "the link leads nowhere",
    }


def test_a_dataset_cannot_be_made_inside_anothers_split(source, out):
    CAPTURE.write_raw(source)
    crop(source, out)
    assert "among a dataset's images" in crop(source, out / "train/more", fails=True)


def test_the_source_may_be_one_captures_folder(source, out):
    image = CAPTURE.write_raw(source)
    crop(image.parent, out)
    assert rows(out)[0]["source"] == f"{name()}/{image.name}"


def test_the_source_defaults_to_the_variable_and_then_the_seasons_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TERRAPREP_SOURCE", raising=False)
    write_scan(tmp_path / "season-4", 1)
    write_scan(tmp_path / "elsewhere", 2)
    terraprep("crop", "--season", 4)
    assert len(rows(tmp_path / "data")) == 1
    monkeypatch.setenv("TERRAPREP_SOURCE", "elsewhere")
    terraprep("crop", "--season", 4, "--out", "more")
    assert len(rows(tmp_path / "more")) == 2
