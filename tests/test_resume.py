"""Runs that are stopped, repeated, staged a day at a time, or refused."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from archive import Capture, rewrite, sidecar
from helpers import (
    BORDER_PLOT,
    COMMAND,
    CULTIVAR,
    TEST_PLOT,
    TRAIN_PLOT,
    contents,
    crop,
    info,
    name,
    rows,
    skipped,
    write_scan,
)

from terraprep import TerraprepError, crop_frames, season_recipe


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """A source of 120 captures, and the contents of its dataset after a clean run."""
    folder = tmp_path_factory.mktemp("scan")
    rewrite(write_scan(folder / "source", 120)[5], b"short")
    crop(folder / "source", folder / "clean")
    return folder / "source", contents(folder / "clean")


@contextmanager
def running(source, out, until_crops):
    words = ["crop", "--season", "4", "--source", source, "--out", out, "--workers", "2"]
    run = psutil.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True, process_group=0)
    try:
        while len(list(out.glob("t*/*/*.jpg"))) < until_crops:
            assert run.poll() is None
            time.sleep(0.005)
        yield run
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        run.stderr.close()


@pytest.mark.parametrize("workers", [2, 3])
def test_any_number_of_workers_gives_the_same_bytes(scan, out, workers):
    crop(scan[0], out, "--workers", workers)
    assert contents(out) == scan[1]


@pytest.mark.parametrize("crops", [1, 40])
def test_after_kill_9_the_workers_go_and_the_same_command_finishes(scan, out, crops):
    with running(scan[0], out, crops) as run:
        children = run.children()
        run.kill()
        run.wait()
        assert not info(out)["finished"]
        assert "already cropped" in crop(scan[0], out)
        assert contents(out) == scan[1]
        _, left = psutil.wait_procs(children, timeout=3)
        assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_loads_and_the_same_command_finishes(scan, out, load, stop):
    with running(scan[0], out, 30) as run:
        os.killpg(run.pid, stop)
        errors = run.communicate()[1]
    assert run.returncode == 130
    assert "Run the same command again" in errors and "Traceback" not in errors
    assert "Unfinished" in (out / "README.md").read_text()
    assert sum(load(out).num_rows.values()) == len(list(out.rglob("*.jpg"))) >= 30
    crop(scan[0], out)
    assert contents(out) == scan[1]


def test_a_killed_worker_stops_the_run_with_a_message(scan, out):
    with running(scan[0], out, 1) as run:
        next(c for c in run.children() if "popen_loky" in " ".join(c.cmdline())).kill()
        errors = run.communicate()[1]
    assert "A worker process was killed" in errors and "Traceback" not in errors
    crop(scan[0], out)
    assert contents(out) == scan[1]


def test_a_second_run_at_once_is_refused(scan, out):
    with running(scan[0], out, 1) as run:
        run.suspend()
        before = contents(out)
        assert "Another terraprep run is writing" in crop(scan[0], out, fails=True)
        assert contents(out) == before
        run.resume()
        assert run.wait() == 0
    assert contents(out) == scan[1]


@pytest.mark.parametrize("megabytes", [0.02, 1, 15])
def test_after_a_full_disk_the_same_command_finishes(scan, disk, megabytes):
    disk.resize(megabytes * 1e6)
    assert "No space left" in crop(scan[0], disk.path / "data", "--workers", 2, fails=True)
    disk.resize(500e6)
    crop(scan[0], disk.path / "data")
    assert contents(disk.path / "data") == scan[1]


def test_a_run_that_dies_at_any_rename_is_finished_by_the_next(source, tmp_path, monkeypatch):
    """Every change to the folder is a rename, so this tries each state that a kill can leave."""
    rewrite(write_scan(source, 4)[3], b"short")
    crop(source, tmp_path / "clean", "--size", 32)
    real_replace, survived = os.replace, 0
    while True:
        allowed = iter(range(survived))

        def replace(*paths, allowed=allowed):
            if next(allowed, None) is None:
                raise OSError(28, "No space left on device")
            real_replace(*paths)

        out = tmp_path / f"after {survived}"
        with monkeypatch.context() as patch, suppress(TerraprepError):
            patch.setattr(os, "replace", replace)
            crop_frames(season_recipe(4, size=32), source, out, workers=1)
            break
        with suppress(FileNotFoundError), open(out / ".terraprep/journal.jsonl", "a") as journal:
            journal.write('{"capture": "torn')
        crop(source, out, "--size", 32)
        assert contents(out) == contents(tmp_path / "clean"), survived
        survived += 1
    assert survived > 15


@pytest.mark.parametrize("keep_scratch", [True, False])
def test_staging_a_day_at_a_time_gives_the_same_bytes_as_one_run(
    source, out, tmp_path, keep_scratch
):
    for day in ("2017-06-20", "2017-06-01", "2017-06-30"):
        for root in (source, tmp_path / "everything"):
            image = write_scan(root, 3, day)[2]
            rewrite(image, b"short")
            (image.parent.parent / "rgb_geotiff_renamed_left.tif").touch()
        crop(source, out, "--from", day, "--to", day)
        shutil.rmtree(source)
        if not keep_scratch:
            shutil.rmtree(out / ".terraprep")
    crop(tmp_path / "everything", tmp_path / "clean")
    assert (len(rows(out)), len(skipped(out))) == (6, 6)
    assert contents(out) == contents(tmp_path / "clean")


def test_a_repeat_opens_no_input_and_changes_no_file(source, out):
    images = write_scan(source, 3)
    images.append(Capture.over(BORDER_PLOT, name(9)).write_raw(source))
    crop(source, out)
    for path in map(sidecar, images):  # Were it opened, it would be listed as damaged.
        status = path.stat()
        path.write_bytes(bytes(status.st_size))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    times = {path: (out / path).stat().st_mtime_ns for path in contents(out)}
    assert "3 already cropped" in crop(source, out)
    assert {path: (out / path).stat().st_mtime_ns for path in contents(out)} == times


def test_crops_stay_when_their_frames_are_deleted_or_damaged(source, out):
    images = write_scan(source, 4)
    crop(source, out)
    before, crops = contents(out), rows(out)
    images[0].unlink()
    shutil.rmtree(images[1].parent)
    crop(source, out)
    assert contents(out) == before
    rewrite(images[2], b"half a transfer")
    crop(source, out)
    assert (rows(out), len(skipped(out))) == (crops, 1)
    shutil.rmtree(source / "raw_data")
    assert "No frames under" in crop(source, out, fails=True)
    assert rows(out) == crops and info(out)["finished"]


@pytest.mark.parametrize("plot", [TEST_PLOT, BORDER_PLOT])
def test_a_corrected_position_takes_the_old_label_away(source, out, tmp_path, plot):
    Capture.over(TEST_PLOT, name(1)).write_raw(source)
    image = Capture.over(TRAIN_PLOT, name()).write_raw(source)
    crop(source, out)
    sidecar(image).write_text(json.dumps(Capture.over(plot, name()).metadata(), indent=1))
    crop(source, out)
    crop(source, tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")


def test_raw_replaces_a_geotiffs_crop_and_never_the_reverse(source, out, tmp_path):
    capture = Capture.over(TRAIN_PLOT, name())
    capture.write_geotiff(source)
    crop(source, out)
    capture.write_raw(source)
    crop(source, out)
    crop(source, tmp_path / "clean")
    shutil.rmtree(source / "raw_data")
    crop(source, out)
    assert contents(out) == contents(tmp_path / "clean")


def test_lost_crops_are_remade_or_named(source, out):
    images = write_scan(source, 4)
    crop(source, out)
    before, crops = contents(out), rows(out)
    shutil.rmtree(out / "test")
    crops[1]["path"].write_bytes(b"")
    crop(source, out)
    assert contents(out) == before
    shutil.rmtree(images[1].parent)
    crops[1]["path"].unlink()
    assert "cannot remake: 1. Run again with 2017-06-09" in crop(source, out)


def test_a_lost_table_is_refused_and_a_deleted_splits_days_are_named(source, out, tmp_path):
    write_scan(source, 4)
    write_scan(tmp_path / "next", 2, "2017-06-10")
    crop(source, out)
    (out / "train/metadata.parquet").unlink()
    assert "metadata.parquet is missing" in crop(tmp_path / "next", out, fails=True)
    shutil.rmtree(out / "train")
    assert "cannot remake: 2. Run again with 2017-06-09" in crop(tmp_path / "next", out)


def test_a_run_that_makes_no_crop_leaves_the_dataset_as_it_was(source, out):
    write_scan(source, 2)
    crop(source, out)
    before = contents(out)
    Capture.over(BORDER_PLOT, name(day="2017-07-02")).write_raw(source)
    assert "No crop can be made" in crop(source, out, "--from", "2017-07-01", fails=True)
    assert contents(out) == before


def test_damage_mended_without_changing_size_or_time_is_retried(source, out):
    path = sidecar(write_scan(source, 2)[0])
    sound, status = path.read_bytes(), path.stat()
    for data in (bytes(len(sound)), sound):
        path.write_bytes(data)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        crop(source, out)
    assert (len(rows(out)), skipped(out)) == (2, {})


def test_ctrl_c_while_the_workers_start_leaves_nothing(scan, out):
    with running(scan[0], out, 0) as run:
        while len(run.children()) < 3:
            time.sleep(0.002)
        time.sleep(0.04)
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode == 130
    assert not out.exists() or rows(out)


def test_a_day_left_half_done_is_named_until_it_is_finished(source, out, tmp_path):
    def stop(done, total):
        if total and done:
            raise KeyboardInterrupt

    write_scan(source, 4)
    write_scan(tmp_path / "next", 1, "2017-06-10")
    with pytest.raises(KeyboardInterrupt):
        crop_frames(season_recipe(4), source, out, workers=1, on_progress=stop)
    assert "stopped before it finished 2017-06-09" in crop(tmp_path / "next", out)
    assert "stopped before" not in crop(source, out)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--size 64", "made with no --size, and this run has --size 64"),
        ("--margin 0.1", "--margin 0.0"),
        ("--format png", "--format jpeg"),
        ("--camera both", "--camera left"),
        (f"--cultivars {CULTIVAR}", "100 then, 1 now"),
        ("--season 6", "--season 4"),
        ("--size 64 --dry-run", "no --size"),
    ],
)
def test_settings_that_change_pixels_or_labels_are_refused(source, out, option, message):
    write_scan(source, 1)
    crop(source, out)
    shutil.rmtree(out / ".terraprep")
    before = contents(out)
    assert message in crop(source, out, *option.split(), fails=True)
    assert contents(out) == before and not (out / ".terraprep").exists()


def test_an_emptied_folder_takes_new_settings(source, out, tmp_path):
    write_scan(source, 4)
    crop(source, out, "--cultivars", CULTIVAR)
    subprocess.run("rm -r *", shell=True, cwd=out, check=True)
    crop(source, out)
    crop(source, tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("README.md", "my notes", "is not a terraprep dataset"),
        ("dataset.json", '{"name": "theirs"}', "not written by terraprep"),
        ("dataset.json", '{"format_version": 2}', "format 2"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(source, out, file, text, message):
    write_scan(source, 1)
    out.mkdir()
    (out / file).write_text(text)
    assert message in crop(source, out, fails=True)
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [(file, text)]


def test_ctrl_c_at_any_rename_leaves_a_dataset_that_agrees_with_itself(
    source, tmp_path, monkeypatch
):
    write_scan(source, 4)
    real_replace = os.replace
    for stop in range(4, 16):
        renames, out = iter(range(1000)), tmp_path / f"at {stop}"

        def replace(*paths, renames=renames, stop=stop):
            if next(renames) == stop:
                raise KeyboardInterrupt
            real_replace(*paths)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(os, "replace", replace)
            crop_frames(season_recipe(4, size=32), source, out, workers=1)
        counted = sum(c["images"] for c in info(out)["counts"].values()) if out.exists() else 0
        assert counted == len(rows(out)) == len(list(out.glob("t*/*/*.jpg")))


def test_a_synthetic_frame_among_real_ones_is_refused_in_any_batch(source, out):
    path = sidecar(write_scan(source, 24)[0])
    metadata = json.loads(path.read_text())
    metadata["lemnatec_measurement_metadata"]["user_given_metadata"] = {"synthetic": "true"}
    path.write_text(json.dumps(metadata))
    for options in (["--dry-run"], []):
        assert "holds synthetic ones" in crop(source, out, "--size", 32, *options, fails=True)
    assert not out.exists()
