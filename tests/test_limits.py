"""Input past a stated limit is refused, in a process whose memory is capped."""

import resource
import struct
import subprocess
import tarfile
import zipfile
import zlib

import openpyxl
import pytest
import rasterio
from archive import sidecar
from copies import plant, write
from helpers import COMMAND, skipped, write_scan
from trial import CRS, Trial

MEMORY_BYTES = 1 << 30
HUGE = 8 << 30  # Sparse, so it takes no disk.


def capped(*words, status=1):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

    command = [*COMMAND, *map(str, words), "--workers", "1"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    return result.stderr


def huge(path, start=b""):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(HUGE)
    return path


def test_a_captures_json_that_is_huge_or_deep(source, out):
    images = write_scan(source, 3)
    huge(sidecar(images[0]))
    sidecar(images[1]).write_text("[" * 500_000)
    capped("crop", "--season", 4, "--source", source, "--out", out, status=0)
    too_large, too_deep = skipped(out).values()
    assert "over 1,048,576 bytes" in too_large and "malformed" in too_deep


def test_images_and_xml_that_are_huge_or_deep(source, out):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0))
    files = plant("pixels", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"), ClassId="a")
    for name in ("sound", "bytes", "xml", "deep", "entities"):
        files |= plant(name, ClassId="a")
    files["deep.xml"] = "<a>" * 100_000 + "</a>" * 100_000
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    files["entities.xml"] = f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><a>&e10;</a>'
    huge(write(source, files) / "bytes.jpg")
    huge(source / "xml.xml")
    capped("import", source, "--out", out, status=0)
    expected = {
        "bytes.jpg": "limit of 256 MiB",
        "deep.xml": "no ClassId",
        "entities.xml": "malformed",
        "pixels.jpg": "limit of 80,000,000 pixels",
        "xml.xml": "limit of 1 MiB",
    }
    assert {path: expected[path] in why for path, why in skipped(out).items()} == dict.fromkeys(
        expected, True
    )


def stray_cell(path, place):
    book = openpyxl.Workbook()
    book.active.append(["plot", "kind"])
    book.active[place] = 1
    book.save(path)


def far_down(path):
    stray_cell(path.with_name("sound.xlsx"), "A1048576")
    with zipfile.ZipFile(path.with_name("sound.xlsx")) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"1048576", b"999999999"))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("book.csv", huge, "over 256 MiB"),
        ("book.csv", lambda p: p.write_text("plot,kind\n" + "1,a\n" * 5_000_000), "500,000 rows"),
        ("book.csv", lambda p: p.write_text("plot,kind\n" + "\n" * 50_000_000), "500,000 rows"),
        ("book.csv", lambda p: p.write_text("plot,kind" + "," * 100_000_000), "line of over 1 MiB"),
        ("book.xlsx", far_down, "cannot be read as a workbook"),
        ("book.xlsx", lambda p: stray_cell(p, "T1048576"), "20,000,000 cells"),
        ("book.xlsx", lambda p: stray_cell(p, "CA1048576"), "does not fit in memory"),
        ("book.xlsx", lambda p: stray_cell(p, "XFD1048576"), "cannot be read as a workbook"),
    ],
)
def test_a_table_past_its_limits(source, out, name, make, message):
    make(source / name)
    words = ("--season", 4, "--field-book", source / name, "--label", "kind", "--out", out)
    assert message in capped("crop", *words)


@pytest.mark.parametrize(
    ("option", "name", "make", "message"),
    [
        ("--plots", "a.geojson", huge, "over 256 MiB"),
        ("--plots", "a.geojson", lambda p: p.write_text('{"a":' * 200_000), "cannot be read"),
        ("--manifest", "a.toml", huge, "over 1 MiB"),
        ("--manifest", "a.toml", lambda p: p.write_text("a=" + "[" * 500_000), "is not TOML"),
        ("--manifest", "dataset.json", huge, "is damaged"),
        ("--manifest", "dataset.json", lambda p: p.write_text("[" * 500_000), "is damaged"),
    ],
)
def test_a_map_or_manifest_past_its_limits(source, out, option, name, make, message):
    make(source / name)
    assert message in capped("crop", option, source / name, "--label", "kind", "--out", out)


def test_a_mosaic_of_any_size_is_read_only_by_windows(source, out, tmp_path):
    trial, side = Trial(), 200_000
    bands, transform = trial.picture()
    layout = {"tiled": True, "sparse_ok": True, "bigtiff": "yes"}
    with rasterio.open(
        source / "a.tif", "w", "GTiff", side, side, 3, CRS, transform, "uint8", **layout
    ) as mosaic:
        mosaic.write(bands, window=rasterio.windows.Window(0, 0, *bands.shape[:0:-1]))
    plots = trial.write_map(tmp_path / "plots.gpkg")
    capped("crop", "--plots", plots, "--label", "entry", "--source", source, "--out", out, status=0)
    assert len(list(out.rglob("*.jpg"))) == 6


def test_archives_with_too_many_or_too_large_members(source, out, tmp_path):
    with open(huge(tmp_path / "copy.zip"), "ab") as file:
        file.write(struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 65535, 65535, 3 << 30, 0, 0))
    assert "too many members" in capped("import", tmp_path / "copy.zip", "--out", out)
    header = tarfile.TarInfo("name")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 4 << 30
    huge(source / "scan.tar", header.tobuf(tarfile.GNU_FORMAT))
    assert "a header is over" in capped("crop", "--season", 4, "--source", source, "--out", out)
