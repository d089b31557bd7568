"""Orientation, colour order and the window, from frames whose pixels say where they are."""

import numpy as np
import pytest
from archive import (
    HEIGHT,
    PLOT_LENGTH,
    PLOT_WIDTH,
    WIDTH,
    Capture,
    from_rows_and_columns,
    mosaic,
    pattern,
    plot_centre,
)
from helpers import TRAIN_PLOT, crop, name, rows
from PIL import Image, JpegImagePlugin

from terraprep import season_recipe
from terraprep.geometry.camera import PixelWindow
from terraprep.imagery.gantry.geotiff import GeoTiffFrame
from terraprep.storage.local import LocalSource

OFFSETS = [(0, 0), (1.2, 0.55), (-1.5, -0.7), (1.9, 0.3)]


def window(row):
    top, left = row["window_top"], row["window_left"]
    return np.s_[top : top + row["window_height"], left : left + row["window_width"]]


def pixels(row):
    return np.asarray(Image.open(row["path"])).astype(int)


def inside(capture, margin=0.0, camera="left"):
    """Which of the frame's rows and columns lie wholly on the plot."""
    return [
        abs(ground - centre) + abs(ground[1] - ground[0]) / 2 <= size / 2 - margin
        for ground, centre, size in zip(
            capture.ground(camera), plot_centre(*TRAIN_PLOT), (PLOT_LENGTH, PLOT_WIDTH), strict=True
        )
    ]


def expected_window(*args, **kwargs):
    spans = (np.flatnonzero(span) for span in inside(*args, **kwargs))
    return tuple(slice(span[0], span[-1] + 1) for span in spans)


@pytest.mark.parametrize(("north", "west"), OFFSETS)
def test_raw_and_geotiff_give_the_same_largest_window_and_the_frames_pixels(
    source, out, north, west
):
    captures = [Capture.over(TRAIN_PLOT, name(n), north, west) for n in range(3)]
    captures[0].write_raw(source)
    captures[1].write_geotiff(source, dtype="float32")
    captures[2].write_geotiff(source, compress="none")
    crop(source, out, "--format", "png")

    raw, floats, as_bytes = rows(out)
    assert window(raw) == window(floats) == window(as_bytes) == expected_window(captures[0])
    assert raw["ground_m_per_px"] == floats["ground_m_per_px"] == pytest.approx(0.000747, abs=1e-6)
    truth = pattern()[window(raw)]
    assert np.array_equal(pixels(floats), truth)
    assert np.array_equal(pixels(as_bytes), truth)
    assert abs(pixels(raw) - truth).max() <= 1
    assert (pixels(raw) == truth).mean() > 0.99  # A shift of one pixel would leave a third equal.


@pytest.mark.parametrize("form", ["write_raw", "write_geotiff"])
@pytest.mark.parametrize("camera", ["left", "right"])
def test_north_is_up_west_is_left_and_no_neighbour_shows(source, out, form, camera):
    capture = Capture.over(TRAIN_PLOT, name(), north=1.1, west=0.4)
    (x, y), (centre_x, centre_y) = capture.ground(camera), plot_centre(*TRAIN_PLOT)
    ours = np.outer(*inside(capture, margin=-0.002, camera=camera))
    rgb = from_rows_and_columns(
        np.clip(100 + 50 * (x - centre_x), 0, 255), 128 + 80 * (y - centre_y), 255 * ~ours
    )
    if form == "write_raw":
        capture.write_raw(source, rgb, cameras=[camera])
    else:
        capture.write_geotiff(source, rgb, camera)
    crop(source, out, "--format", "png", "--camera", camera)

    red, green, blue = np.moveaxis(pixels(rows(out)[0]), -1, 0)
    assert red[0].mean() == pytest.approx(100 + 50 * PLOT_LENGTH / 2, abs=1.5)
    assert red[-1].mean() == pytest.approx(100 + 50 * (x[-1] - centre_x), abs=1.5)
    assert green[:, 0].mean() == pytest.approx(128 + 80 * PLOT_WIDTH / 2, abs=1.5)
    assert green[:, -1].mean() == pytest.approx(128 + 80 * (y[-1] - centre_y), abs=1.5)
    assert blue.max() == 0


def test_a_demosaiced_window_equals_bilinear_interpolation_of_the_whole_frame(source, out):
    noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    for n, shift in enumerate(np.arange(4) * 0.001):  # Odd and even edges.
        Capture.over(TRAIN_PLOT, name(n), shift, shift, z=6).write_raw(source, noise)
    crop(source, out, "--format", "png")

    bayer = mosaic(noise).astype(np.float32)
    sites = np.moveaxis([mosaic(np.broadcast_to(c, noise.shape)) for c in np.eye(3)], 0, -1)
    known = np.pad(bayer[..., None] * sites, ((1, 1), (1, 1), (0, 0)))
    sides = known[:-2, 1:-1] + known[2:, 1:-1] + known[1:-1, :-2] + known[1:-1, 2:]
    corners = known[:-2, :-2] + known[:-2, 2:] + known[2:, :-2] + known[2:, 2:]
    whole = known[1:-1, 1:-1] + sides * np.float32([0.5, 0.25, 0.5])
    whole = np.rot90(whole + corners * np.float32([0.25, 0, 0.25]))
    found = rows(out)
    assert {row[edge] % 2 for row in found for edge in ("window_top", "window_left")} == {0, 1}
    for row in found:
        assert abs(pixels(row) - whole[window(row)]).max() <= 0.5


@pytest.mark.parametrize(
    "options",
    [
        {"tiled": True, "compress": "deflate"},
        {"interleave": "band"},
        {"blockysize": 16},
        {"blockysize": 7, "compress": "none", "dtype": "float32"},
        {"tiled": True, "interleave": "band", "compress": "zstd", "predictor": 2},
        {"compress": "packbits"},
        {"dtype": "float32", "predictor": 3},
        {"dtype": "float32", "endianness": "big", "bigtiff": "yes"},
    ],
    ids=str,
)
def test_a_geotiff_saved_again_in_another_layout_gives_the_same_pixels(source, out, options):
    Capture.over(TRAIN_PLOT, name(), 1.2, 0.1).write_geotiff(source, **options)
    crop(source, out, "--format", "png")
    [row] = rows(out)
    assert np.array_equal(pixels(row), pattern()[window(row)])


def test_the_default_is_full_size_jpeg_at_quality_95_without_chroma_subsampling(
    source, out, tmp_path
):
    Capture.over(TRAIN_PLOT, name()).write_raw(source)
    crop(source, out)
    [row] = rows(out)
    Image.new("RGB", (8, 8)).save(tmp_path / "q95.jpg", quality=95)
    with Image.open(row["path"]) as image, Image.open(tmp_path / "q95.jpg") as reference:
        assert image.quantization == reference.quantization
        assert JpegImagePlugin.get_sampling(image) == 0
    assert abs(pixels(row) - pattern()[window(row)]).mean() < 1


def test_margin_insets_the_outline(source, out):
    capture = Capture.over(TRAIN_PLOT, name(), north=1.2)
    capture.write_raw(source)
    crop(source, out, "--margin", 0.2)
    assert window(rows(out)[0]) == expected_window(capture, margin=0.2)


@pytest.mark.parametrize("size", [512, 5000])
def test_size_limits_the_shorter_side_and_never_enlarges(source, out, size):
    Capture.over(TRAIN_PLOT, name()).write_raw(source)
    crop(source, out, "--size", size)
    [row] = rows(out)
    assert pixels(row).shape[:2] == (row["height"], row["width"])
    assert row["width"] == min(size, row["window_width"])
    assert row["height"] == pytest.approx(HEIGHT * row["width"] / row["window_width"], abs=0.5)
    assert row["width"] * row["ground_m_per_px"] == pytest.approx(PLOT_WIDTH, rel=0.01)


@pytest.mark.parametrize(
    ("colour", "grey", "green_cover", "flags"),
    [
        ((60, 140, 50), 106, 1, []),
        ((150, 120, 100), 127, 0, []),
        ((10, 10, 10), 10, 0, ["underexposed", "deep_shadow"]),
        ((240, 240, 240), 240, 0, ["overexposed"]),
    ],
)
def test_poor_exposure_is_flagged_and_kept(source, out, colour, grey, green_cover, flags):
    Capture.over(TRAIN_PLOT, name()).write_raw(source, np.broadcast_to(colour, (HEIGHT, WIDTH, 3)))
    crop(source, out)
    [row] = rows(out)
    assert (row["exposure"], row["green_cover"], row["flags"]) == (grey, green_cover, flags)
    assert row["sharpness"] == 0


def test_sharpness_falls_with_blur(source, out):
    random = np.random.default_rng(0)
    texture = Image.fromarray(random.integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8))
    for n, blur in enumerate((1, 4, 16)):
        rgb = np.asarray(texture.reduce(blur).resize(texture.size))
        Capture.over(TRAIN_PLOT, name(n)).write_raw(source, rgb)
    crop(source, out)
    sharp, soft, blurred = (row["sharpness"] for row in rows(out))
    assert sharp > 2 * soft > 4 * blurred


@pytest.mark.parametrize("height", [1, 2, 64, 65, 257])
@pytest.mark.parametrize("compress", ["lzw", "none"])
def test_a_geotiff_window_of_any_height_is_exact(source, height, compress):
    path = Capture.over(TRAIN_PLOT, name()).write_geotiff(source, compress=compress)
    frame = GeoTiffFrame(LocalSource(str(path.parent)), path.name, "left")
    found = frame.read(PixelWindow(7, 11, 40, height), season_recipe(4).field.site.rig.optics)
    assert np.array_equal(found, pattern()[11 : 11 + height, 7:47])
