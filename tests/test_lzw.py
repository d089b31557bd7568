"""The LZW kernel: beside libtiff, under damage, and wherever it has to be compiled."""

import io
import os
import shutil
import subprocess
import sys
import sysconfig

import imagecodecs
import numpy as np
import pytest
import tifffile
from archive import HEIGHT, WIDTH, Capture, pattern
from archive_layout import STRAY_ROWS, rewrite_band_by_band
from helpers import REPOSITORY, TRAIN_PLOT, contents, crop, name, rows, skipped, write_scan
from loopback_files import FileServer
from lzw_samples import compressed, ours, page_of, random_image
from PIL import Image

from terraprep.geometry.camera import PixelWindow
from terraprep.imagery.gantry import tiff_window

CAPTURE = Capture.over(TRAIN_PLOT, name(), north=1.2, west=0.3)
FUZZ_ROUNDS = os.environ.get("TERRAPREP_TEST_FUZZ_ROUNDS", "300")


@pytest.mark.parametrize("encoder", ["libtiff", "tifffile"])
def test_any_window_of_any_texture_equals_libtiffs(encoder):
    for seed in range(400):
        random = np.random.default_rng(seed)
        image = random_image(random)
        data = compressed(image, encoder)
        assert tiff_window._has_archive_layout(page_of(data))
        (top, bottom), (left, right) = (
            sorted(random.choice(size + 1, 2, replace=False).tolist()) for size in image.shape[:2]
        )
        expected = imagecodecs.tiff_decode(data).reshape(image.shape)[top:bottom, left:right]
        found = ours(data, PixelWindow(left, top, right - left, bottom - top))
        assert np.array_equal(found, expected), seed


def test_a_row_may_end_at_any_code_width():
    noise = np.random.default_rng(0).integers(0, 256, (1, 1500, 3), np.uint8)
    for width in range(1, 1500):
        for shift in (0, 1):
            row = noise[:, shift : shift + width]
            assert np.array_equal(
                ours(compressed(row, "libtiff"), PixelWindow(0, 0, width, 1)), row
            )


def test_a_strip_may_count_padding_after_its_end_code():
    noise = np.random.default_rng(0).integers(0, 256, (1, 800, 3), np.uint8)
    for width in range(1, 800):
        strip = imagecodecs.lzw_encode(noise[:, :width].tobytes()) + b"\xff\xff"
        file, layout = io.BytesIO(), {"photometric": "rgb", "compression": "lzw"}
        tifffile.imwrite(file, iter([strip]), shape=(1, width, 3), dtype="uint8", **layout)
        assert np.array_equal(ours(file.getvalue(), PixelWindow(0, 0, width, 1)), noise[:, :width])


@pytest.mark.parametrize("value", [np.nan, np.inf, -99, -1, 0.5, 254.99, 256, 2**32, 1e-30])
def test_a_float_that_is_no_byte_is_refused(value):
    image = np.ones((1, 50, 3), np.float32)
    image[0, 33, 1] = value
    with pytest.raises(tiff_window.NotBytes):
        ours(compressed(image, "libtiff"), PixelWindow(0, 0, 50, 1))


def test_damaged_strips_stay_within_bounds(tmp_path):
    variables = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, REPOSITORY / "tests/fuzz_lzw.py", FUZZ_ROUNDS]
    result = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    accepted, refused = map(int, result.stdout.split())
    assert 0 < accepted < refused


@pytest.fixture(scope="module")
def archived(tmp_path_factory):
    """A source with one frame as TERRA-REF's writer leaves it, that frame, and its pixels."""
    folder = tmp_path_factory.mktemp("archived")
    rgb = pattern() + np.random.default_rng(0).integers(0, 4, (HEIGHT, WIDTH, 3), np.uint8)
    frame = CAPTURE.write_geotiff(folder, rgb, dtype="float32")
    rewrite_band_by_band(frame)
    yield folder, frame, rgb
    shutil.rmtree(folder)


def strips_of(frame):
    with tifffile.TiffFile(frame) as tiff:
        return np.array([tiff.pages.first.dataoffsets, tiff.pages.first.databytecounts])


def test_only_the_windows_live_strips_are_downloaded(archived, out):
    folder, frame, rgb = archived
    offsets, sizes = strips_of(frame)
    assert sizes.sum() < frame.stat().st_size * 0.6
    assert (np.diff(offsets) < 0).sum() == len(STRAY_ROWS) - 1
    server = FileServer(folder)
    crop(server.url, out, "--format", "png")
    server.close()
    [row] = rows(out)
    down = slice(row["window_top"], row["window_top"] + row["window_height"])
    across = slice(row["window_left"], row["window_left"] + row["window_width"])
    assert np.array_equal(Image.open(row["path"]), rgb[down, across])
    assert sizes[down].sum() < server.sent.total() < sizes[down].sum() + 500_000 < sizes.sum()
    assert server.requests.count("file") < 20


@pytest.mark.parametrize("place", [0, 0.1, 0.5, 0.97])
def test_a_damaged_strip_is_listed_and_the_run_goes_on(archived, source, out, place):
    frame = shutil.copy(archived[1], source)
    offsets, sizes = strips_of(frame)
    with open(frame, "r+b") as file:
        file.seek(offsets[2000] + int(place * sizes[2000]))
        file.write(np.random.default_rng(0).bytes(12))
    Capture.over(TRAIN_PLOT, name(1)).write_raw(source)
    crop(source, out, "--workers", 2)
    assert len(rows(out)) == 1
    assert list(skipped(out).values()) == [
        "the TIFF's pixels cannot be decoded (a strip is corrupt)"
    ]


def run_copies(count, folder, tmp_path, variables, *python):
    """Crops `folder` in several processes at once, and returns what each made."""
    words = ["-m", "terraprep", "crop", "--season", "4", "--source", folder, "--size", "64"]
    outs = [tmp_path / f"out-{number}" for number in range(count)]
    runs = []
    for out in outs:
        shutil.rmtree(out, ignore_errors=True)
        command = [sys.executable, *python, *words, "--out", out]
        runs.append(subprocess.Popen(command, env=variables, cwd=tmp_path))
    assert [run.wait() for run in runs] == [0] * count
    return [contents(out) for out in outs]


def test_many_start_at_once_with_an_empty_cache_and_get_past_a_damaged_one(archived, out, tmp_path):
    crop(archived[0], out, "--size", 64)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert run_copies(6, archived[0], tmp_path, variables) == [contents(out)] * 6
    [compiled] = (tmp_path / "cache").rglob("*.nbc")
    written = compiled.stat().st_mtime_ns
    assert run_copies(1, archived[0], tmp_path, variables) == [contents(out)]
    assert compiled.stat().st_mtime_ns == written
    compiled.write_bytes(compiled.read_bytes()[:5000])
    assert run_copies(1, archived[0], tmp_path, variables) == [contents(out)]


def test_it_runs_where_no_cache_can_be_written(archived, out, tmp_path):
    crop(archived[0], out, "--size", 64)
    site, ignore = tmp_path / "site", shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "terraprep", site / "terraprep", ignore=ignore)
    shutil.copytree(REPOSITORY / "manifests", site / "terraprep/manifests")
    # Files stand where the folders would be, since permissions would not stop root.
    (site / "terraprep/imagery/gantry/__pycache__").touch()
    (tmp_path / "home").touch()
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    variables = {"HOME": str(tmp_path / "home"), "PYTHONPATH": path}
    assert run_copies(1, archived[0], tmp_path, variables, "-S") == [contents(out)]
    assert not list(tmp_path.rglob("*.nbc"))


def test_only_a_run_that_decodes_lzw_loads_numba(archived, source, out):
    def loads_numba(*words):
        command = [sys.executable, "-X", "importtime", "-m", "terraprep", "crop", *words]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return "numba" in imports.split()

    write_scan(source, 2, "2017-06-12")
    season = ("--season", "4", "--out", out, "--source")
    assert not loads_numba("--help")
    assert not loads_numba(*season, source, "--workers", "2")
    assert not loads_numba(*season, archived[0], "--dry-run")
    assert loads_numba(*season, archived[0])
