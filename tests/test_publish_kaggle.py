"""Publishing with the real `kaggle` client, to a Kaggle on the loopback."""

import csv
import io
import json
import zipfile

import pytest
from confined import publish
from copies import kaggle_files, picture, plant, write
from helpers import edit_info, files_in, info, rows, terraprep
from loopback import DROP
from loopback_kaggle import Kaggle
from PIL import Image, PngImagePlugin


@pytest.fixture
def kaggle():
    server = Kaggle()
    yield server
    server.close()


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode())))


def test_it_creates_a_private_dataset_and_then_a_version(kaggle, home, dataset, tmp_path):
    assert "Published lab/terra-ref-season-4" in publish(
        kaggle, home, dataset, "--kaggle", VERBOSE="1"
    )
    assert (kaggle.dataset["isPrivate"], kaggle.dataset["licenseName"]) == (True, "CC0-1.0")
    assert kaggle.requests[-2:] == ["status", "status"]
    [files] = kaggle.versions
    names = [row["name"] for row in table(files["classes.csv"])]
    published = {
        (split, names[int(row["label"])], row["image_id"], files[f"{split}/{row['file_name']}"])
        for split in ("train", "test")
        for row in table(files[f"{split}.csv"])
    }
    assert published == {
        (row["split"], row["cultivar"], row["image_id"], row["path"].read_bytes())
        for row in rows(dataset)
    }

    assert "still private" in publish(kaggle, home, dataset, "--kaggle", "--public")
    assert kaggle.versions == [files, files]

    kaggle.requests.clear()
    publish(kaggle, home, dataset, "--kaggle", "--to", tmp_path / "to", KAGGLE_API_TOKEN="")
    written = files_in(tmp_path / "to")
    assert json.loads(written.pop("dataset-metadata.json"))["isPrivate"] is True
    assert (written, kaggle.requests) == (files, [])


def test_public_needs_saying_every_time(kaggle, home, dataset):
    publish(kaggle, home, dataset, "--kaggle", "--public")
    assert not kaggle.dataset.get("isPrivate")
    kaggle.requests.clear()
    assert "is public. Pass --public" in publish(kaggle, home, dataset, "--kaggle", fails=True)
    assert "start" not in kaggle.requests


def test_it_fails_when_kaggle_says_so(kaggle, home, dataset):
    kaggle.refusal = "The requested title is already in use"
    assert kaggle.refusal in publish(kaggle, home, dataset, "--kaggle", fails=True)
    kaggle.refusal, kaggle.statuses = None, ["BLOBS_RECEIVED", "FAILED"]
    assert "processing them failed" in publish(kaggle, home, dataset, "--kaggle", fails=True)


def test_passing_faults_are_tried_again(kaggle, home, dataset):
    for route, fault in {"introspect": 503, "status": 500, "start": 429, "create": 502}.items():
        kaggle.fail(route, fault, times=1)
    kaggle.fail("put", DROP, times=2, after=2)
    publish(kaggle, home, dataset, "--kaggle")
    assert len(kaggle.versions[0]) == 24 + 4
    assert len(kaggle.blobs) == 2 + 4  # No file was begun twice.


@pytest.mark.parametrize(
    ("route", "fault", "message"),
    [
        ("introspect", 403, "KAGGLE_API_TOKEN"),
        ("status", 401, "KAGGLE_API_TOKEN"),
        ("status", 500, "fault of its own (500)"),
        ("start", 403, "write access"),
        ("start", 429, "limiting your requests"),
        ("put", DROP, "did not get the whole upload"),
        ("create", 503, "fault of its own (503)"),
    ],
)
def test_a_lasting_fault_is_explained(kaggle, home, dataset, route, fault, message):
    kaggle.fail(route, fault)
    assert message in publish(kaggle, home, dataset, "--kaggle", fails=True)
    assert not kaggle.versions


def test_credentials_names_and_sizes_are_checked_before_anything_is_sent(kaggle, home, dataset):
    assert "no valid credentials" in publish(
        kaggle, home, dataset, "--kaggle", fails=True, KAGGLE_API_TOKEN=""
    )
    assert "6 to 50" in publish(kaggle, home, dataset, "--kaggle", "--repo", "lab/a_b", fails=True)
    edit_info(dataset, counts={"train": {"size_bytes": 201 * 10**9}, "test": {}})
    assert "Kaggle takes 200 GB" in publish(kaggle, home, dataset, "--kaggle", fails=True)
    assert not kaggle.requests


def test_a_competition_hides_the_test_labels(kaggle, home, dataset):
    assert "pixels can be matched" in publish(kaggle, home, dataset, "--kaggle", "--competition")
    [files], secret = kaggle.versions, dataset.with_name("my data-solution")
    solution = table((secret / "solution.csv").read_bytes())
    test_rows = [row for row in rows(dataset) if row["split"] == "test"]
    assert sorted(row["cultivar"] for row in solution) == sorted(r["cultivar"] for r in test_rows)
    sizes = {Image.open(io.BytesIO(data)).size for name, data in files.items() if "/" in name}
    assert len(sizes) == 1 < len({(row["width"], row["height"]) for row in rows(dataset)})
    assert {row["Usage"] for row in solution} <= {"Public", "Private"}
    assert {path.stat().st_mode & 0o077 for path in secret.iterdir()} == {0}

    sample = table(files["sample_submission.csv"])
    names = [row["filename"] for row in sample]
    assert names == sorted(row["filename"] for row in solution)
    assert len({row["cultivar"] for row in sample}) == 1
    [blob] = (blob for blob in kaggle.blobs if blob["name"] == "test.zip")
    members = zipfile.ZipFile(io.BytesIO(blob["data"])).infolist()
    assert [member.filename for member in members] == names
    assert {member.date_time for member in members} == {(1980, 1, 1, 0, 0, 0)}
    sent = b"".join(blob["data"] for blob in kaggle.blobs) + json.dumps(kaggle.dataset).encode()
    assert (secret / "secret.key").read_bytes() not in sent
    for row in test_rows:
        assert not any(row[key].encode() in sent for key in ("image_id", "plot", "sha256"))

    words = ("--kaggle", "--repo", "terra-ref-season-4-competition")
    assert "gives the answers away" in publish(kaggle, home, dataset, *words, fails=True)


def test_blind_names_come_from_the_key_and_the_layout_imports(dataset, tmp_path):
    def names(to, solution, fails=False):
        words = ("--to", tmp_path / to, "--solution", tmp_path / solution)
        output = terraprep("publish", dataset, "--kaggle", "--competition", *words, fails=fails)
        return output if fails else {path.name for path in (tmp_path / to / "test").iterdir()}

    assert names("a", "key") == names("b", "key")
    assert names("c", "key").isdisjoint(names("d", "other key"))
    assert "which gets shared" in names("e", "e/secret", fails=True)
    (tmp_path / "key/solution.csv").write_text("a live competition's")
    names("g", "key")
    assert [path.read_text() for path in tmp_path.glob("key/earlier-*")] == ["a live competition's"]
    (tmp_path / "key/secret.key").unlink()
    assert "no secret.key" in names("f", "key", fails=True)

    terraprep("import", tmp_path / "a", "--out", tmp_path / "back")
    training = [
        [
            (row["image_id"], row["cultivar"], row["plot"])
            for row in rows(folder)
            if row["split"] == "train"
        ]
        for folder in (dataset, tmp_path / "back")
    ]
    assert training[0] == training[1]


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_test_images_lose_their_metadata_and_labels_stay_text(source, out, tmp_path, format):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[270] = "give-away"
    text.add_text("Title", "give-away")
    image = picture("x", format, exif=exif, comment="give-away", pnginfo=text, progressive=True)
    files = plant("train/1", ClassId="=1+1") | plant("test/2", image, ClassId="=1+1")
    terraprep("import", write(source, files), "--out", out)
    words = ("--competition", "--to", tmp_path / "to", "--licence", "other")
    terraprep("publish", out, "--kaggle", *words)

    [blind] = (tmp_path / "to/test").iterdir()
    assert b"give-away" in image and b"give-away" not in blind.read_bytes()
    [known] = (tmp_path / "to/train_images").iterdir()
    start_of_scan = known.read_bytes().index(b"\xff\xda")
    assert blind.read_bytes()[:start_of_scan] == known.read_bytes()[:start_of_scan]
    mapping = table((tmp_path / "to/train_cultivar_mapping.csv").read_bytes())
    assert mapping == [{"image": "1.jpg", "cultivar": "'=1+1"}]


def test_a_competition_needs_test_labels(source, out, tmp_path):
    terraprep("import", write(source, kaggle_files()), "--out", out)
    words = ("--competition", "--to", tmp_path / "to", "--licence", "other")
    assert "a label for every image" in terraprep("publish", out, "--kaggle", *words, fails=True)


def test_the_demo_stays_synthetic_through_a_competition_and_back(demo, out, tmp_path):
    words = ("--competition", "--to", tmp_path / "to", "--solution", tmp_path / "solution")
    terraprep("publish", demo / "data", "--kaggle", *words)
    terraprep("import", tmp_path / "to", "--out", out)
    assert info(out)["synthetic"]


@pytest.mark.parametrize(
    "words", ["", "--hf --kaggle", "--hf --competition", "--kaggle --solution x"]
)
def test_options_that_do_not_go_together_are_refused(dataset, tmp_path, words):
    output = terraprep("publish", dataset, "--to", tmp_path / "to", *words.split(), fails=True)
    assert "Give one of" in output or "goes only with" in output
