"""Published copies become the same dataset format."""

import csv
import zipfile
from datetime import date

import pytest
from copies import TEST, TRAINING, authors_files, kaggle_files, picture, plant, write
from helpers import (
    CULTIVAR,
    OTHER,
    REAL,
    TEST_PLOT,
    TRAIN_PLOT,
    contents,
    crop,
    files_in,
    info,
    needs_real,
    rows,
    skipped,
    terraprep,
    write_scan,
)
from PIL import Image

MAPPING = "train_cultivar_mapping.csv"


def import_(path, out, fails=False):
    output = terraprep("import", path, "--out", out, fails=fails)
    if not fails:
        terraprep("verify", out)
    return output


def by_id(out):
    return {row["image_id"]: row for row in rows(out)}


def test_kaggles_layout_has_an_unlabelled_test_split_and_plots_from_the_manifest(source, out, load):
    write(source, kaggle_files())
    before = files_in(source)
    assert "The test split has no labels" in import_(source, out)
    assert files_in(source) == before

    data = load(out)
    assert data["train"].features == data["test"].features
    assert data["train"].features["label"].names == [OTHER, CULTIVAR]
    assert {row["original_name"]: (row["label"], row["plot"]) for row in data["test"]} == {
        f"{name}.png": (None, None) for name in TEST
    }
    found = by_id(out)
    assert {name: found[name]["cultivar"] for name in TRAINING} == TRAINING
    assert all(row["path"].read_bytes() == before[row["source"]] for row in found.values())
    row = found["2017-06-16__12-24-20-930"]
    assert (row["range"], row["column"], row["days_after_planting"]) == (*TRAIN_PLOT, 57)
    assert (row["width"], row["height"]) == (56, 48)
    evening = found["2017-06-01__17-29-45-672"]
    assert (evening["date"], evening["captured_at"].day) == (date(2017, 6, 1), 2)
    assert info(out)["licence"] is None


def test_the_authors_layout_has_test_labels_and_southern_plots(source, out):
    import_(write(source, authors_files()), out)
    found = by_id(out)
    assert {name: row["cultivar"] for name, row in found.items()} == TRAINING | TEST
    assert (found["0070"]["range"], found["0070"]["column"], found["0070"]["date"]) == (
        *TEST_PLOT,
        None,
    )


@pytest.mark.parametrize("files", [kaggle_files, authors_files])
def test_a_zip_gives_the_same_dataset_as_its_folder(source, out, tmp_path, files):
    with zipfile.ZipFile(tmp_path / "copy.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files().items():
            archive.writestr(name, data)
            archive.writestr(f"__MACOSX/{name}", "resource fork")
        archive.writestr("../../test/escape.png", picture("escape"))
    import_(tmp_path / "copy.zip", out)
    import_(write(source, files()), tmp_path / "from folder")
    assert contents(out) == contents(tmp_path / "from folder")
    assert not list(tmp_path.parent.rglob("escape*"))


SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "Excel": lambda text: "\ufeff" + text.replace("\n", ",\r\n"),
    "title": lambda text: f"Sorghum-100, training labels\n\n{text}\n,\n",
    "capitals": lambda text: text.replace("image,cultivar", " Image , CULTIVAR"),
    "spelling": lambda text: text.replace("PI_257599", "pi 257599", 1).replace("PI_15", "PI15"),
    "reordered": lambda text: "".join(
        f"{n},{','.join(reversed(line.split(',')))}\n" for n, line in enumerate(text.splitlines())
    ),
    "twice": lambda text: text + text,
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_a_table_as_people_save_it_gives_the_same_dataset(source, out, tmp_path, saved_as):
    files = kaggle_files()
    import_(write(source, files), tmp_path / "clean")
    import_(write(source, {MAPPING: SAVED_AS[saved_as](files[MAPPING])}), out)
    assert contents(out) == contents(tmp_path / "clean")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: f"{text}2017-06-01__10-29-44-177.jpg,{OTHER}\n", "on line 2 and as"),
        (lambda text: text.partition("\n")[2], "has no header"),
        (
            lambda text: text.replace("PI_154987", "PI,154987"),
            "line 3, has more cells than the header",
        ),
        (lambda text: text.replace("PI_154987", '"PI_154987'), "line 3, opens a quote"),
        (lambda text: text.replace("PI_", "Sø").encode("cp1252"), "Save it as CSV UTF-8"),
        (lambda text: text.replace("cultivar", "cultivar,Cultivar"), "two cultivar columns"),
    ],
)
def test_an_ambiguous_table_is_refused(source, out, change, message):
    files = kaggle_files()
    write(source, files | {MAPPING: change(files[MAPPING])})
    assert message in import_(source, out, fails=True)
    assert not out.exists()


def test_missing_damaged_and_unlisted_images_are_listed_and_classes_stay(source, out):
    files, (first, second, _) = kaggle_files(), TRAINING
    del files[f"train_images/{second}.jpeg"]
    files[f"train_images/{first}.jpeg"] = picture(first)[:-500]
    files["train_images/unlisted.png"] = picture("unlisted")
    files["test/0070.jpeg"] = "<html>Sign in</html>"
    import_(write(source, files), out)
    reasons = {path.split("/")[1]: reason[:20] for path, reason in skipped(out).items()}
    assert reasons == {
        f"{first}.jpeg": "the image is cut sho",
        f"{second}.png": "the image is missing",
        "unlisted.png": MAPPING[:20],
        "0070.jpeg": "it is not a JPEG or ",
    }
    assert (len(rows(out)), info(out)["classes"]) == (2, [OTHER, CULTIVAR])


def test_an_image_past_the_limit_is_skipped_without_decoding(source, out):
    write(source, kaggle_files())
    Image.new("1", (9000, 9000)).save(source / "test/huge.png")
    import_(source, out)
    assert skipped(out) == {"test/huge.png": "the image is over the limit of 80,000,000 pixels"}


def test_plantclef_keeps_observation_content_author_and_vote(source, out, load):
    tags = {"Content": "LeafScan", "Author": "a-1"}
    files = (
        plant("train/1", ObservationId=7, ClassId=30269, Vote=3.5, Date="2013-8-13", **tags)
        | plant("train/2", IndividualPlantId=8, ClassId="val", Date="06/09/11", **tags)
        | plant("PlantCLEF2014TestData/1", ObservationId=9, **tags)
        | plant("train_download/3", ClassId="../x", LearnTag="Test")
        | plant("train/4", ObservationId=7)
        | plant("train/5", ClassId=1, FileName="6.jpg")
        | {"train/7.jpg": picture("7"), "train/8.jpg": picture("8"), "train/8.xml": "<Image><Cl"}
    )
    import_(write(source, files), out)
    data = load(out)
    assert data["test"].features["label"].names == ["../x", "30269", "val"]
    keys = ("source", "label", "observation", "content", "author", "vote", "date")
    assert {split: {tuple(row[key] for key in keys) for row in data[split]} for split in data} == {
        "train": {
            ("train/1.jpg", 1, "7", "LeafScan", "a-1", 3.5, date(2013, 8, 13)),
            ("train/2.jpg", 2, "8", "LeafScan", "a-1", None, date(2011, 9, 6)),
        },
        "test": {
            ("PlantCLEF2014TestData/1.jpg", None, "9", "LeafScan", "a-1", None, None),
            ("train_download/3.jpg", 0, None, None, None, None, None),
        },
    }
    assert sorted(skipped(out)) == ["train/4.xml", "train/5.xml", "train/7.jpg", "train/8.xml"]


def test_importing_again_mends_the_folder_and_anything_else_is_refused(source, out, tmp_path):
    import_(write(source, kaggle_files()), out)
    before = contents(out)
    rows(out)[0]["path"].unlink()
    import_(source, out)
    assert contents(out) == before

    other = write(tmp_path / "other", authors_files())
    assert "already holds sorghum-100-kaggle" in import_(other, out, fails=True)
    write_scan(tmp_path / "frames", 1)
    assert "was not made by crop" in crop(tmp_path / "frames", out, fails=True)
    (source / "test/0070.jpeg").write_bytes(b"")
    assert "left as it is" in import_(source, out, fails=True)
    assert contents(out) == before


def test_a_copy_that_has_gained_images_imports_into_the_same_folder(source, out):
    files = kaggle_files()
    write(source, {name: data for name, data in files.items() if "train_images" not in name})
    assert "The train split has no images" in import_(source, out)
    import_(write(source, files), out)
    assert (len(rows(out)), skipped(out)) == (5, {})


def test_other_classes_in_the_same_layout_are_not_called_sorghum_100(source, out):
    files = kaggle_files()
    import_(write(source, files | {MAPPING: files[MAPPING].replace(OTHER, "Vitex")}), out)
    assert info(out)["name"] == "kaggle-layout" and "TERRA-REF" not in info(out)["description"]


def test_what_is_not_one_copy_is_refused(source, out, tmp_path):
    assert "no layout that import knows" in import_(source, out, fails=True)
    assert "does not exist" in import_(tmp_path / "absent", out, fails=True)
    write(source, {MAPPING: kaggle_files()[MAPPING]})
    assert "the image is missing" in import_(source, out, fails=True)
    assert "nor a whole zip" in import_(source / MAPPING, out, fails=True)
    assert "holds the other" in import_(source, source / "data", fails=True)
    assert "more than one copy" in import_(write(source, authors_files()), out, fails=True)
    assert not out.exists()


@needs_real
def test_the_real_kaggle_copy(out, load):
    import_(REAL / "sorghum100", out)
    with open(REAL / "sorghum100" / MAPPING) as file:
        theirs = {row["image"]: row["cultivar"] for row in csv.DictReader(file)}
    data = load(out)
    names = data["train"].features["label"].names
    assert (len(names), data.num_rows) == (100, {"train": 61, "test": 9})
    for row in data["train"].remove_columns("image"):
        assert names[row["label"]] == theirs[row["original_name"]]
        assert row["range"] >= 28
    assert set(data["test"]["label"]) == {None}


@needs_real
def test_the_real_imageclef_copy(out):
    import_(REAL / "imageclef2013", out)
    found = rows(out)
    assert [info(out)["counts"][split]["images"] for split in ("train", "test")] == [821, 78]
    assert len({row["observation"] for row in found}) == 43
    [row] = (row for row in found if row["original_name"] == "9187.jpg")
    assert (row["cultivar"], row["observation"], row["author"], row["content"]) == (
        "Vitex agnus-castus",
        "4505",
        "author-02",
        "Leaf",
    )
