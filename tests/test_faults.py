"""Every command that writes: killed, out of space, and with inputs that change under it."""

import importlib
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from functools import partial

import pytest
from archive import rewrite
from copies import authors_files, picture, write
from helpers import (
    COMMAND,
    CULTIVAR,
    QUICK,
    call,
    contents,
    crop,
    crop_plots,
    info,
    rows,
    skipped,
    terraprep,
    write_scan,
)
from trial import Trial, write_raster

import terraprep as api
from baselines import train

pytestmark = pytest.mark.usefixtures("own_folders")
KILLS = int(os.environ.get("TERRAPREP_TEST_KILLS", 3))

# Counts the changes under `out`, and dies at one of them as under `kill -9`.
DYING = """
import atexit, importlib, itertools, os, signal, sys
module, out, fatal, *words = sys.argv[1:]
changes = itertools.count()

def watch(event, details):
    is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write or event in ("os.rename", "os.mkdir", "os.remove", "shutil.rmtree"):
        if str(details[0]).startswith(out) and next(changes) == int(fatal):
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
atexit.register(lambda: print("\\n", next(changes)))
importlib.import_module(module).main(words)
"""
CLI = "terraprep.cli.main"
FIELD = "--plots {plots} --label entry"
# The module, its words, and the file whose presence says that the output is whole.
# One worker, since threads that race would make the number of changes vary.
COMMANDS = {
    "crop": (CLI, f"crop {FIELD} --source {{mosaic}} --workers 1 --out {{out}}", "dataset.json"),
    "import": (CLI, "import {copy} --workers 1 --out {out}", "dataset.json"),
    "hf": (CLI, "publish {data} --hf --workers 1 --to {out}", "terraprep.json"),
    "kaggle": (CLI, "publish {data} --kaggle --to {out}", "dataset-metadata.json"),
    "report": (CLI, "report {data} --out {out}/index.html", "index.html"),
    "overlay": (CLI, f"overlay {{mosaic}} {FIELD} --out {{out}}/a.png", "a.png"),
    "align": (CLI, f"align {FIELD} --source {{mosaic}} --out {{out}}/a.png", "a.png"),
    "train": ("baselines.train", "--data {data} {quick} --out {out}", "metrics.json"),
    "forest": (
        "baselines.train",
        "--data {data} {tiny} --model forest --out {out}",
        "metrics.json",
    ),
    "predict": ("baselines.predict", "{run} --out {out}/a.csv", "a.csv"),
    "audit": ("baselines.audit", "--data {data} --out {out}", "audit.json"),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, cropped):
    folder, trial = tmp_path_factory.mktemp("inputs"), Trial(tuple("ABCD" * 4), across=4)
    call(train, "--data", cropped, *QUICK, "--out", folder / "run", "--cache", folder / "cache")
    return {
        "plots": trial.write_map(folder / "plots.gpkg"),
        "mosaic": trial.write_green_mosaic(folder / "june.tif"),
        "copy": write(folder / "copy", authors_files()),
        "data": cropped,
        "run": folder / "run",
        "quick": " ".join(map(str, QUICK)),
        "tiny": " ".join(map(str, QUICK[:-4])),
    }


@pytest.fixture(params=COMMANDS)
def command(request, inputs):
    if request.param == "audit":
        request.getfixturevalue("resnet18")
    module, words, marker = COMMANDS[request.param]
    return module, lambda out: words.format(out=out, **inputs).split(), marker


def visible(folder):
    """Less what holds a time or a path, and the hidden files that no reader opens."""
    return {
        name: digest
        for name, digest in contents(folder).items()
        if name[0] != "." and name not in ("metrics.json", "index.html")
    }


def claims_to_be_whole(marker):
    return marker.exists() and (marker.name != "dataset.json" or info(marker.parent)["finished"])


def test_after_a_kill_nothing_passes_for_whole_and_the_same_command_finishes(command, tmp_path):
    module, words, marker = command

    def run(out, fatal):
        dying = [sys.executable, "-c", DYING, module, str(out), str(fatal), *words(out)]
        return subprocess.run(dying, capture_output=True, text=True)

    changes, clean = int(run(tmp_path / "a", -1).stdout.split()[-1]), visible(tmp_path / "a")
    assert claims_to_be_whole(tmp_path / "a" / marker)
    kills = min(changes, KILLS if module == CLI else KILLS // 3)  # PyTorch is slow to start.
    for fatal in random.Random(marker).sample(range(changes), kills):
        out = tmp_path / f"killed-{fatal}"
        assert run(out, fatal).returncode == -signal.SIGKILL
        if claims_to_be_whole(out / marker):
            assert clean.items() <= visible(out).items()
        # `publish --to` refuses a folder that it has finished, as it does any that is not empty.
        if not ("publish" in words(out) and claims_to_be_whole(out / marker)):
            call(importlib.import_module(module), *words(out))
        assert visible(out) == clean and claims_to_be_whole(out / marker)


def test_a_full_disk_is_named_and_the_same_command_then_finishes(command, disk, tmp_path):
    module, words, marker = importlib.import_module(command[0]), *command[1:]
    call(module, *words(tmp_path / "clean"))
    pages = sum(
        -(-p.stat().st_size // 4096) for p in (tmp_path / "clean").rglob("*") if p.is_file()
    )
    (disk.path / "other").write_bytes(bytes(4096))  # A size of 0 would mean no limit.
    for share in (0.1, 0.5, 0.9):
        disk.resize(4096 * (1 + int(share * pages)))
        output = call(module, *words(disk.path / "out"), fails=True)
        assert re.search(r"No space left on device.*Free some space|has \S+ MB free", output)
        assert not claims_to_be_whole(disk.path / "out" / marker)
    disk.resize(500e6)
    call(module, *words(disk.path / "out"))
    assert visible(disk.path / "out") == visible(tmp_path / "clean")


def test_the_demo_goes_on_after_a_full_disk(disk):
    disk.resize(20e6)
    assert "No space left" in terraprep("demo", "--out", disk.path, fails=True)
    assert "No space left" in terraprep("demo", "--out", disk.path, fails=True)
    assert not (disk.path / "data").exists()


def test_importing_again_on_a_full_disk_costs_no_earlier_image(source, disk):
    words = ("import", write(source, authors_files()), "--out", disk.path / "data")
    terraprep(*words)
    before, used = contents(disk.path / "data"), shutil.disk_usage(disk.path).used
    images = sum(-(-row["size_bytes"] // 4096) for row in rows(disk.path / "data"))
    disk.resize(used + 4096 * images)
    assert "No space left" in terraprep(*words, fails=True)
    assert contents(disk.path / "data") == before


def test_a_closed_pipe_ends_the_command_quietly(source, out):
    write_scan(source, 2)
    reader, writer = os.pipe()
    os.close(reader)
    words = ["crop", "--season", "4", "--source", source, "--out", out]
    errors = subprocess.run([*COMMAND, *words], stdout=writer, stderr=subprocess.PIPE).stderr
    os.close(writer)
    assert all(line.startswith(b"Cropping") for line in errors.splitlines())
    assert info(out)["finished"]


@pytest.mark.parametrize(
    ("place", "advice"), [("file/data", "Check the path"), ("x" * 300, "Choose a shorter path")]
)
def test_only_a_full_disk_is_called_one(source, tmp_path, place, advice):
    write_scan(source, 1)
    (tmp_path / "file").touch()
    said = crop(source, tmp_path / place, fails=True)
    assert advice in said and "space" not in said


def once_begun(change):
    """A progress callback that makes the change after the listing, and before the work."""
    return lambda done, total: done == 0 and total and change()


def unreadable(path):
    path.unlink()
    path.mkdir()  # Permissions would not stop root.


@pytest.mark.parametrize("change", [os.remove, unreadable, partial(rewrite, data=b"short")])
def test_a_frame_that_fails_mid_run_is_listed_and_mended_later(source, out, tmp_path, change):
    image = write_scan(source, 4)[2]
    crop(source, tmp_path / "clean", "--size", 32)
    recipe, on_progress = api.season_recipe(4, size=32), once_begun(lambda: change(image))
    api.crop_frames(recipe, source, out, workers=1, on_progress=on_progress)
    assert len(rows(out)) == 3 and list(skipped(out)) == [str(image.relative_to(source))]
    shutil.rmtree(image.parent)
    write_scan(source, 4)
    crop(source, out, "--size", 32)
    assert contents(out) == contents(tmp_path / "clean")


def test_a_mosaic_that_is_replaced_mid_run_gives_no_wrong_label(source, out, tmp_path):
    trial, mosaic = Trial(), source / "2021-06-17.tif"
    plots, (bands, transform) = trial.write_map(tmp_path / "plots.gpkg"), trial.picture()
    trial.write_mosaic(mosaic)
    moved = bands[:, :, 24:], transform @ transform.translation(24, 0)
    on_progress = once_begun(lambda: write_raster(mosaic, *moved))
    with pytest.raises(api.TerraprepError, match="changed during the run"):
        api.crop_frames(api.plots_recipe(plots, "entry"), source, out, on_progress=on_progress)
    assert rows(out) == []
    crop_plots(plots, source, out)
    assert rows(out)


def test_an_image_that_fails_mid_import_is_listed_and_mended_later(source, out):
    image = next(write(source, authors_files()).rglob(f"{CULTIVAR}/*"))
    api.import_copy(source, out, on_progress=once_begun(lambda: unreadable(image)))
    assert len(rows(out)) == 4 and "cannot be read" in skipped(out)[str(image.relative_to(source))]
    image.rmdir()
    terraprep("import", write(source, authors_files()), "--out", out)
    assert len(rows(out)) == 5 and not skipped(out)


@pytest.mark.parametrize("publish", [api.publish_to_hub, api.publish_to_kaggle])
def test_an_image_that_changes_after_its_check_is_never_published(dataset, out, publish):
    change = once_begun(lambda: rewrite(rows(dataset)[0]["path"], picture("another")))
    with pytest.raises(api.TerraprepError, match="changed while it was being published"):
        publish(dataset, to=out, on_sent=change)
    assert list(out.iterdir()) == []
