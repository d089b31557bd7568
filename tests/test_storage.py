"""Archives, web servers and S3 give the same dataset as a folder."""

import gzip
import io
import os
import shutil
import tarfile
from pathlib import Path

import boto3
import numpy as np
import pytest
from archive import HEIGHT, WIDTH, Capture, rewrite
from helpers import (
    BORDER_PLOT,
    TEST_PLOT,
    TRAIN_PLOT,
    contents,
    crop,
    crop_plots,
    info,
    name,
    rows,
    skipped,
    write_scan,
)
from loopback import DROP
from loopback_files import FileServer
from moto.server import ThreadedMotoServer
from trial import Trial

from terraprep.crop import task
from terraprep.imagery.gantry import archive_scan
from terraprep.storage import remote

SMALL = ("--size", 64)


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """Raw captures, one of them damaged, and GeoTIFFs; and the contents of their dataset."""
    folder = tmp_path_factory.mktemp("scan")
    for image in write_scan(folder / "source", 6):
        rewrite(image, image.read_bytes())
    rewrite(image, b"short")
    noise = np.random.default_rng(0).integers(0, 4, (HEIGHT, WIDTH, 3), np.uint8)
    Capture.over(TEST_PLOT, name(20)).write_geotiff(folder / "source")
    Capture.over(BORDER_PLOT, name(21)).write_geotiff(folder / "source", noise)
    crop(folder / "source", folder / "clean", *SMALL)
    yield folder / "source", contents(folder / "clean")
    shutil.rmtree(folder)


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(remote, "WAITS_S", (0.01,) * 3)
    servers = []
    yield lambda *given, **options: servers.append(FileServer(*given, **options)) or servers[-1]
    for server in servers:
        server.close()


def pack(root, path, key=str):
    mode, options = ("w", {}) if path.suffix == ".tar" else ("w:gz", {"compresslevel": 1})
    with tarfile.open(path, mode, **options) as archive:
        for file in sorted(filter(Path.is_file, root.rglob("*")), key=key):
            archive.add(file, f"./{file.relative_to(root)}")
    return path


@pytest.mark.parametrize("file", ["scan.tar", "scan.tar.gz"])
@pytest.mark.parametrize("first", [".json", ".bin"])
def test_an_archive_in_any_order_gives_the_folders_bytes(
    scan, source, out, monkeypatch, file, first
):
    monkeypatch.setattr(archive_scan, "WAITING_BYTES", 20_000_000)  # Room for two images of six.
    crop(pack(scan[0], source / file, lambda path: path.suffix != first), out, *SMALL)
    assert contents(out) == scan[1]
    assert "6 already cropped" in crop(source / file, out, *SMALL)


def test_a_folder_of_archives_with_hard_links_is_cropped_by_two_workers(source, out, tmp_path):
    for day in ("2017-06-09", "2017-06-10", "2017-07-10"):
        write_scan(tmp_path / day, 3, day)
        pack(tmp_path / day, source / f"stereoTop-{day}__11-00-00-000.tar.gz")
    assert "6 to crop" in crop(source, out, "--dry-run")
    crop(source, out, *SMALL, "--workers", 2)
    assert len(rows(out)) == 6 and all(
        (source / r["source"].split("/")[0]).exists() for r in rows(out)
    )


@pytest.mark.parametrize("file", ["scan.tar", "scan.tar.gz"])
def test_a_broken_archive_fails_the_run_until_it_is_mended(scan, source, out, file):
    whole = pack(scan[0], source / file).read_bytes()
    (source / file).write_bytes(whole[: len(whole) * 99 // 100 // 512 * 512])
    assert f"{file}: it is cut short" in crop(source / file, out, *SMALL, fails=True)
    assert not info(out)["finished"]
    (source / file).write_bytes(whole)
    crop(source / file, out, *SMALL)
    assert contents(out) == scan[1]


@pytest.mark.parametrize("damage", ["a flipped digit", "a tail of zeros"])
def test_no_crop_of_a_corrupt_archive_is_kept(scan, source, out, damage):
    data = pack(scan[0], source / "scan.tar", lambda path: path.suffix != ".json").read_bytes()
    (source / "scan.tar").unlink()
    if damage == "a flipped digit":
        stored = gzip.compress(data, 0).replace(b'y [m]": "', b'y [m]": 1', 1)
        (source / "scan.tar.gz").write_bytes(stored)
    else:
        (source / "scan.tar").write_bytes(data[:-12_000_000].ljust(len(data), b"\0"))
    assert "could not be read to their end" in crop(source, out, *SMALL, fails=True)
    assert not list(out.rglob("*.jpg"))


@pytest.mark.parametrize("plot", [TRAIN_PLOT, BORDER_PLOT])
def test_a_raw_copy_later_in_an_archive_takes_the_geotiffs_place(
    source, out, tmp_path, monkeypatch, plot
):
    monkeypatch.setattr(task, "_REPORT_EVERY_S", 1000)  # So that both come in one batch.
    Capture.over(TEST_PLOT, name()).write_geotiff(tmp_path / "frames")
    Capture.over(plot, name()).write_raw(tmp_path / "frames")
    Capture.over(TEST_PLOT, name(1)).write_raw(tmp_path / "frames")
    crop(pack(tmp_path / "frames", source / "scan.tar"), out, *SMALL)
    crop(tmp_path / "frames", tmp_path / "clean", *SMALL)
    assert contents(out) == contents(tmp_path / "clean")


def test_a_raw_frame_with_a_hole_is_damaged(source, out):
    image = write_scan(source, 2)[0]
    rewrite(image, image.read_bytes()[:4_000_000].ljust(WIDTH * HEIGHT, b"\0"))
    crop(source, out)
    assert len(rows(out)) == 1 and "hole of zeros" in str(skipped(out))


def test_archives_of_one_name_and_size_are_both_read(source, out, serve, tmp_path):
    for day in ("2017-06-09", "2017-06-10"):
        write_scan(tmp_path / day, 1, day)
        (source / f"http-{day}").mkdir()
        pack(tmp_path / day, source / f"http-{day}/scan.tar")
    (source / "stereoTop-2017-06-11.tar.gz.part").touch()
    url = serve(source).url
    crop(f"{url}/http-2017-06-09", out, "--source", f"{url}/http-2017-06-10")
    crop(url, tmp_path / "whole")
    assert len(rows(out)) == len(rows(tmp_path / "whole")) == 2
    assert list(skipped(tmp_path / "whole")) == ["stereoTop-2017-06-11.tar.gz.part"]


def test_no_member_is_written_anywhere_by_its_name(source, tmp_path):
    [image] = write_scan(tmp_path / "frames", 1)
    with tarfile.open(source / "scan.tar", "w") as archive:
        link = tarfile.TarInfo("up")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        for escaping in ("up/escaped", "../escaped", f"{tmp_path}/escaped"):
            archive.addfile(tarfile.TarInfo(escaping), io.BytesIO())
        archive.add(image.parent, f"../../{image.parent.name}")
    crop(source, tmp_path / "deep/data")
    assert len(rows(tmp_path / "deep/data")) == 1
    assert sorted(os.listdir(tmp_path)) == ["deep", "frames", "source"]
    assert os.listdir(tmp_path / "deep") == ["data"] and not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_web_server_gives_the_folders_bytes(scan, out, serve, honours_ranges):
    server = serve(scan[0], honours_ranges)
    crop(server.url, out, *SMALL, "--workers", 1 + honours_ranges)
    assert contents(out) == scan[1]
    [border] = scan[0].rglob(f"*{name(21)}_left.tif")
    if honours_ranges:
        assert server.sent[str(border.relative_to(scan[0]))] < 300_000 < border.stat().st_size / 20


@pytest.mark.parametrize("fault", [503, 429, DROP])
@pytest.mark.parametrize("route", ["listing", "head", "file"])
def test_a_passing_failure_is_retried(scan, out, serve, route, fault):
    server = serve(scan[0])
    server.fail(route, fault, times=2, after=3)
    crop(server.url, out, *SMALL)
    assert contents(out) == scan[1]


@pytest.mark.parametrize("fault", [503, 404, 403, DROP])
@pytest.mark.parametrize("route", ["listing", "file"])
def test_a_lasting_failure_fails_the_run_and_the_next_mends_it(scan, out, serve, route, fault):
    server = serve(scan[0])
    server.fail(route, fault, after=5)
    assert "cannot be read" in crop(server.url, out, *SMALL, fails=True)
    assert not out.exists() or not (info(out)["finished"] or skipped(out))
    server.mend()
    crop(server.url, out, *SMALL)
    assert contents(out) == scan[1]


@pytest.mark.parametrize("file", ["scan.tar", "scan.tar.gz"])
def test_a_remote_archive_goes_on_from_where_it_broke_off(scan, source, out, serve, file):
    size, server = pack(scan[0], source / file).stat().st_size, serve(source)
    server.breaks_off = iter([size // 3] * 2)
    crop(f"{server.url}/{file}?signature=secret", out, *SMALL)
    assert contents(out) == scan[1] and server.sent[file] < 2 * size


def test_a_redirect_keeps_the_signature_of_its_url(scan, source, out, serve):
    pack(scan[0], source / "scan.tar")
    server = serve(source)
    server.signature = "?Credential=key%2F20270104%2Fs3&Disposition=a%3Bb%2Cc%7E&Sig=d%2Be%3D"
    crop(f"{server.url}/scan.tar", out, *SMALL)
    assert contents(out) == scan[1]


@pytest.mark.parametrize("after", range(5))
def test_a_remote_mosaic_gives_the_local_bytes(source, out, serve, tmp_path, after):
    plots = Trial().write_map(tmp_path / "plots.gpkg")
    Trial().write_mosaic(source / "flight 1.tif", tiled=True)
    server = serve(source)
    crop_plots(plots, source, tmp_path / "clean")
    server.fail("head", 503)  # A size is then asked for with GET.
    server.fail("file", 503, after=after)
    assert "HTTP 503" in crop_plots(plots, server.url, out, fails=True)
    server.mend()
    crop_plots(plots, server.url, out)
    assert contents(out) == contents(tmp_path / "clean")


@pytest.fixture(scope="module")
def s3(scan):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for variable in variables.items():
            patch.setenv(*variable)
        client = boto3.client("s3")
        client.create_bucket(Bucket="terra")
        for file in filter(Path.is_file, scan[0].rglob("*")):
            client.upload_file(file, "terra", f"season-4/{file.relative_to(scan[0])}")
        yield client
    server.stop()


def test_s3_gives_the_folders_bytes(scan, source, out, s3, tmp_path):
    crop("s3://terra/season-4", out, *SMALL, "--workers", 2)
    assert contents(out) == scan[1]
    [empty] = scan[0].rglob(f"{name(0)}/*.json")
    s3.put_object(Bucket="terra", Key=f"season-4/{empty.relative_to(scan[0])}", Body=b"")
    crop("s3://terra/season-4", out, *SMALL)
    assert "malformed" in skipped(out)[str(empty.relative_to(scan[0]))]
    s3.upload_file(pack(scan[0], source / "scan.tar.gz"), "terra", "scan.tar.gz")
    crop("s3://terra/scan.tar.gz", tmp_path / "streamed", *SMALL)
    assert contents(tmp_path / "streamed") == scan[1]
    assert "s3://terra/nothing/ cannot be read" in crop(
        "s3://terra/nothing", out, *SMALL, fails=True
    )
