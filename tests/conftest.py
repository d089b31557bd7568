import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from helpers import CULTIVAR, OTHER, REAL, crop, terraprep, write_scan

os.environ["HF_DATASETS_OFFLINE"] = "1"


def lacking(reason):
    """Skips a test that lacks what it needs, except in CI, where a skip would hide a gap."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def real_files():
    if not REAL.is_dir():
        lacking("../shared/real is absent")


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    yield tmp_path / "source"
    shutil.rmtree(tmp_path / "source", ignore_errors=True)  # Frames are large.


@pytest.fixture
def out(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def load(tmp_path):
    """`load_dataset`, with one cache for the test, as a user has one for many runs."""
    import datasets

    return lambda folder: datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    terraprep("demo", "--out", folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def cropped(tmp_path_factory):
    """A small dataset of 24 crops that no test may change."""
    folder = tmp_path_factory.mktemp("cropped")
    write_scan(folder / "source", 24)
    crop(folder / "source", folder / "data", "--cultivars", f"{CULTIVAR},{OTHER}", "--size", 200)
    return folder / "data"


@pytest.fixture
def dataset(cropped, tmp_path):
    return shutil.copytree(cropped, tmp_path / "my data")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def disk(tmp_path):
    """A file system of its own, to fill."""
    path = tmp_path / "disk"
    path.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", path], capture_output=True).returncode:
        pytest.skip("cannot mount a small file system")

    def resize(size):
        subprocess.run(["mount", "-o", f"remount,size={int(size)}", path], check=True)

    yield SimpleNamespace(path=path, resize=resize)
    subprocess.run(["umount", "--lazy", path], check=True)


@pytest.fixture
def own_folders(tmp_path, monkeypatch):
    """For the baselines, which write to a cache and to the current folder."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def resnet18():
    import timm

    try:
        timm.create_model("resnet18.tv_in1k", pretrained=True)
    except OSError:
        lacking("pretrained weights cannot be downloaded")
    return ("--backbone", "resnet18.tv_in1k")


@pytest.fixture
def open_page():
    """Opens a file in Chromium with no network. A script error or a request fails the test."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        lacking("Chromium is not on the PATH")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        yield lambda path: page.goto(path.as_uri()) and page
    assert faults == []
