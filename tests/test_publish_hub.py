"""Publishing with the real `huggingface_hub` and `datasets`, to a Hub on the loopback."""

import getpass
import io
import json

import mlcroissant
import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml
from archive import HEIGHT, WIDTH, Capture
from confined import publish, run_python
from copies import kaggle_files, plant, write
from helpers import (
    CULTIVAR,
    OTHER,
    TRAIN_PLOT,
    crop,
    edit_info,
    files_in,
    info,
    name,
    rows,
    terraprep,
    write_scan,
)
from loopback import DROP
from loopback_hub import Hub
from PIL import Image

REPO = "lab/terra-ref-season-4"
SMALL_SHARDS = ("--shard-mb", 0.05)
XET = {"HF_HUB_DISABLE_XET": "0"}
LOAD = """
    import datasets, hashlib, json
    datasets.config.USE_PARQUET_EXPORT = False

    def read(path, **options):
        found = {}
        for name, split in datasets.load_dataset(path, **options).items():
            rows = list(split.cast_column("image", datasets.Image(decode=False)))
            for row in rows:
                image = row.pop("image")
                data = image["bytes"] or open(image["path"], "rb").read()
                row["bytes"] = hashlib.sha256(data).hexdigest()
            rows.sort(key=lambda row: row["image_id"])
            found[name] = {"features": repr(split.features), "rows": rows}
        return found

    folder, repo = sys.argv[1:]
    print(json.dumps([read(folder), read(repo), read(repo, streaming=True)], default=str))
    sys.stdout.flush()
    os._exit(0)  # After streaming, the libraries' own threads can abort an ordinary exit.
"""


@pytest.fixture
def hub():
    server = Hub()
    yield server
    server.close()


def shards(files):
    return sorted(path for path in files if path.startswith("data/") and "-of-" in path)


def assert_loads_as_the_folder(hub, home, dataset):
    result = run_python(LOAD, hub, home, dataset, hub.repo)
    assert result.returncode == 0, result.stderr
    folder, downloaded, streamed = json.loads(result.stdout)
    assert folder == downloaded == streamed
    assert sum(len(split["rows"]) for split in folder.values()) == len(rows(dataset))
    assert "ClassLabel" in downloaded["train"]["features"]


def test_with_no_options_data_goes_to_a_private_repo_that_loads_as_the_folder(
    hub, home, dataset, tmp_path
):
    home.mkdir()
    dataset = dataset.rename(home / "data")
    output = publish(hub, home, "--hf")
    assert f'datasets.load_dataset("{REPO}")' in output
    assert (hub.repo, hub.private, len(hub.commits)) == (REPO, True, 1)
    assert_loads_as_the_folder(hub, home, dataset)

    requests = len(hub.requests)
    publish(hub, home, "--hf", "--repo", REPO, "--to", tmp_path / "to", HF_TOKEN="")
    assert files_in(tmp_path / "to") | {".gitattributes": b"#"} == hub.files
    assert len(hub.requests) == requests


def test_an_update_is_one_commit_that_drops_stale_shards_and_keeps_other_files(hub, home, dataset):
    publish(hub, home, dataset, "--hf", *SMALL_SHARDS)
    assert len(shards(hub.files)) > 4
    theirs = {"NOTES.md": b"mine", "data/train-notes.parquet": b"mine too"}
    hub.files |= theirs
    publish(hub, home, dataset, "--hf")
    assert len(hub.commits) == 2
    assert shards(hub.files) == [f"data/{s}-00000-of-00001.parquet" for s in ("test", "train")]
    assert theirs.items() <= hub.files.items()
    assert_loads_as_the_folder(hub, home, dataset)


def test_an_interrupted_upload_changes_nothing_and_resumes_with_two_shards_of_scratch(
    hub, home, dataset
):
    publish(hub, home, dataset, "--hf")
    old, on_disk = dict(hub.files), []
    hub.on_put = lambda: on_disk.append(len(list((home / "tmp").rglob("*.parquet"))))
    hub.fail("put", DROP, after=3)
    output = publish(hub, home, dataset, "--hf", *SMALL_SHARDS, fails=True)
    assert "run the same command again" in output
    assert (hub.files, len(on_disk)) == (old, 3)
    assert not list((home / "tmp").iterdir())

    hub.mend()
    publish(hub, home, dataset, "--hf", *SMALL_SHARDS)
    assert len(hub.received) == len(set(hub.received))
    assert max(on_disk) <= 2
    assert_loads_as_the_folder(hub, home, dataset)


def test_passing_faults_are_tried_again(hub, home, dataset):
    for route, fault in {
        "whoami": 429,
        "info": 500,
        "create": 503,
        "preupload": 429,
        "put": DROP,
        "commit": 502,
    }.items():
        hub.fail(route, fault, times=1)
    publish(hub, home, dataset, "--hf")
    assert len(shards(hub.files)) == 2


@pytest.mark.parametrize(
    ("route", "status", "message"),
    [
        ("whoami", 401, "hf auth login"),
        ("create", 403, "write access"),
        ("batch", 403, "write access"),
        ("preupload", 429, "limiting your requests"),
        ("put", 503, "fault of its own (503)"),
        ("commit", 500, "fault of its own (500)"),
    ],
)
def test_a_lasting_fault_is_explained(hub, home, dataset, route, status, message):
    hub.fail(route, status)
    assert message in publish(hub, home, dataset, "--hf", fails=True)
    assert not hub.commits


def test_over_xet_passing_faults_are_tried_again_and_the_repo_loads_as_the_folder(
    hub, home, dataset
):
    hub.fail("xet_token", 429, times=3)
    hub.fail("xorb", 503, times=3, after=2)
    hub.fail("xet_shard", DROP, times=3, after=4)
    publish(hub, home, dataset, "--hf", *SMALL_SHARDS, **XET)
    assert hub.xorbs and "put" not in hub.requests
    assert_loads_as_the_folder(hub, home, dataset)


@pytest.mark.parametrize("route", ["xet_token", "xorb"])
@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, "hf auth login"),
        (403, "write access"),
        (429, "limiting your requests"),
        (503, "fault of its own (503)"),
    ],
)
def test_a_lasting_fault_of_xet_is_explained(hub, home, dataset, route, status, message):
    hub.fail(route, status)
    output = publish(hub, home, dataset, "--hf", fails=True, **XET)
    assert message in output and "space" not in output
    assert not hub.commits


def test_a_signed_address_in_xets_error_is_not_shown(hub, home, dataset):
    hub.cas_query = "?signature=signed-secret"
    assert "The client said" in publish(hub, home, dataset, "--hf", fails=True, **XET)


def test_a_full_disk_under_xets_cache_is_named(hub, home, dataset, disk):
    disk.resize(4096)
    (disk.path / "other").write_bytes(bytes(4096))
    output = publish(hub, home, dataset, "--hf", fails=True, HF_XET_CACHE=str(disk.path), **XET)
    assert "No space left on device: Xet's cache" in output


def test_a_card_that_the_hub_refuses_stops_everything_before_it_starts(hub, home, dataset):
    hub.fail("validate", 400)
    assert "refuses the dataset's card" in publish(hub, home, dataset, "--hf", fails=True)
    assert hub.repo is None and "preupload" not in hub.requests


def test_another_licence_gets_a_name_and_a_file(hub, home, dataset, tmp_path):
    other, terms = (dataset, "--hf", "--licence", "other"), tmp_path / "terms.txt"
    assert "LICENSE states no terms" in publish(hub, home, *other)
    assert "LICENSE states no terms" in publish(hub, home, *other)
    header = yaml.safe_load(hub.files["README.md"].split(b"---\n")[1])
    assert header["license_name"] and header["license_link"] in hub.files
    terms.write_text("For research only.")
    assert "LICENSE" not in publish(hub, home, *other, "--licence-file", terms)
    assert "still private" in publish(hub, home, dataset, "--hf", "--public")
    assert "It is public" in publish(hub, home, *other, "--public")
    assert hub.files["LICENSE"] == b"For research only."
    assert "also holds a file LICENSE" in publish(hub, home, dataset, "--hf", "--public")
    words = (dataset, "--hf", "--licence-file", terms)
    assert "only with --licence other" in publish(hub, home, *words, fails=True)


def test_the_user_is_told_when_the_viewer_will_not_work(hub, home, dataset, source, out):
    hub.account["isPro"] = False
    assert "viewer works only for public" in publish(hub, home, dataset, "--hf")
    assert "viewer" not in publish(hub, home, dataset, "--hf", "--public")
    noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    Capture.over(TRAIN_PLOT, name()).write_raw(source, noise)
    crop(source, out, "--cultivars", CULTIVAR, "--format", "png")
    assert "viewer will not work" in publish(hub, home, out, "--hf", "--public")


def test_a_commit_by_someone_else_meanwhile_is_not_overwritten(hub, home, dataset):
    hub.on_put = lambda: hub.files.update({"README.md": b"Edited on the site"})
    assert "changed during the upload" in publish(hub, home, dataset, "--hf", fails=True)
    assert not hub.commits


def test_public_needs_saying_every_time(hub, home, dataset):
    publish(hub, home, dataset, "--hf")
    hub.files["NOTES.md"] = b"private notes"
    assert "still private" in publish(hub, home, dataset, "--hf", "--public")
    del hub.files["NOTES.md"]
    publish(hub, home, dataset, "--hf", "--public")
    assert hub.private is False
    hub.requests.clear()
    assert "is public. Pass --public" in publish(hub, home, dataset, "--hf", fails=True)
    assert "preupload" not in hub.requests


def test_someone_elses_dataset_is_not_replaced(hub, home, dataset):
    hub.repo, hub.private = REPO, True
    hub.files = {"README.md": b"Theirs. " * 50, "data/train-00000-of-00004.parquet": b"theirs"}
    assert "not published by terraprep" in publish(hub, home, dataset, "--hf", fails=True)
    assert not hub.received


def test_credentials_and_names_are_checked_before_anything_is_sent(hub, home, dataset):
    assert "not logged in" in publish(hub, home, dataset, "--hf", fails=True, HF_TOKEN="")
    assert "is no name" in publish(hub, home, dataset, "--hf", "--repo", "a/b/c", fails=True)
    assert "is not known" in publish(hub, home, dataset, "--hf", "--licence", "mine", fails=True)
    assert not hub.requests
    hub.account["auth"]["accessToken"]["role"] = "read"
    assert "can only read" in publish(hub, home, dataset, "--hf", fails=True)
    assert hub.requests == ["whoami"]


def test_an_imported_copy_needs_its_licence_and_keeps_its_unlabelled_split(hub, home, source, out):
    terraprep("import", write(source, kaggle_files()), "--out", out)
    assert "--licence" in publish(hub, home, out, "--hf", fails=True)
    publish(hub, home, out, "--hf", "--license", "cc by-nc 4.0")
    assert b'license: "cc-by-nc-4.0"' in hub.files["README.md"]
    assert b"CC0" not in hub.files["README.md"]
    assert_loads_as_the_folder(hub, home, out)


def test_a_class_with_no_images_is_refused_unless_allowed(source, out, tmp_path):
    write_scan(source, 4)
    crop(source, out, "--size", 32)
    words = ("publish", out, "--hf", "--to", tmp_path / "to")
    assert "98 of 100 classes have no images" in terraprep(*words, fails=True)
    terraprep(*words, "--allow-empty-classes")
    assert "is not empty" in terraprep(*words, "--allow-empty-classes", fails=True)


def test_the_card_the_shards_and_croissant(dataset, tmp_path):
    to = tmp_path / "to"
    terraprep("publish", dataset, "--hf", "--to", to)
    _, header, body = (to / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(header)["dataset_info"]["splits"][0]["num_examples"] == 12
    for part in ("(sample.jpg)", "## Limits", "LeBauer", "Ren et al.", "CC0-1.0", "| sha256 |"):
        assert part in body
    assert info(dataset)["command"] in body and f"| 1 | {CULTIVAR} | 6 | 6 |" in body
    assert Image.open(to / "sample.jpg").width > 400

    with pq.ParquetFile(to / "data/train-00000-of-00001.parquet") as shard:
        images = shard.metadata.row_group(0).column(0)
        assert (images.compression, images.has_offset_index) == ("UNCOMPRESSED", True)
        labels = shard.read()["label"].to_pylist()
        assert labels != sorted(labels)

    expected = {row["image_id"]: row for row in rows(dataset) if row["split"] == "test"}
    records = list(mlcroissant.Dataset(to / "croissant.json").records("test"))
    assert len(records) == len(expected)
    for record in records:
        row = expected[record["test/image_id"].decode()]
        assert record["test/label"] == row["label"]
        assert record["test/image"].tobytes() == Image.open(row["path"]).tobytes()


def test_croissant_reads_an_import_with_its_nulls(source, out, tmp_path):
    terraprep("import", write(source, kaggle_files()), "--out", out)
    terraprep("publish", out, "--hf", "--to", tmp_path / "to", "--licence", "other")
    records = mlcroissant.Dataset(tmp_path / "to/croissant.json").records("test")
    assert [record["test/label"] for record in records] == [None, None]


def test_labels_stay_text_in_the_card(source, out, tmp_path):
    label = "&lt;b&gt;x|y [z](http://example.org) *no*"
    terraprep("import", write(source, plant("1", ClassId=label)), "--out", out)
    edit_info(out, name="no: [way")
    words = ("--to", tmp_path / "to", "--licence", "other", "--repo", "name")
    terraprep("publish", out, "--hf", *words)
    _, header, body = (tmp_path / "to/README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(header)["pretty_name"] == "no: [way"
    assert "&#60;b&#62;x&#124;y &#91;z&#93;" in body
    assert not any(markup in body for markup in ("<b>", "x|y", "[z]", "*no*"))


def test_the_users_name_stays_out_of_the_tables(source, out, tmp_path):
    write_scan(source / "home" / getpass.getuser(), 4)
    crop(source, out, "--size", 32, "--cultivars", f"{CULTIVAR},{OTHER}")
    terraprep("publish", out, "--hf", "--to", tmp_path / "to")
    files = files_in(tmp_path / "to")
    for shard in shards(files):
        sources = pq.read_table(io.BytesIO(files[shard]))["source"].to_pylist()
        assert all(path.startswith("raw_data/") for path in sources)
    assert not any(str(tmp_path).encode() in data for data in files.values())
