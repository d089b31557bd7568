"""What publishing sends of a user's own field and field book, and what it keeps back."""

import csv
import io
import json
import shutil

import geopandas
import numpy as np
import pyarrow.parquet as pq
import pytest
from archive import plots_of
from helpers import QUICK, REPOSITORY, call, crop, crop_plots, files_in, info, rows, terraprep
from PIL import Image
from trial import Trial, write_raster

import terraprep as api
from baselines import audit, evaluate, predict, train

# Eight genotypes have two plots each. The last two plots are excluded.
LINES = [f"Zeta{n % 8}" for n in range(16)] + ["Embargoed"] * 2
MARKERS = ["tall" if n % 2 else "dwarf" for n in range(16)] + ["Filler"] * 2
SECRETS = ("Zeta", "Embargoed", "Filler", "Hillfarm", "555-01", "phone", "harvest")
LAYOUTS = {"hub": ["--hf"], "kaggle": ["--kaggle"], "competition": ["--kaggle", "--competition"]}
CULTIVARS = "PI_144134", "PI_152923", "PI_154987", "PI_257599"


def fly(trial, path, seed):
    """Writes a mosaic whose red is ten times the plot's number, with no two crops the same."""
    bands, transform = trial.picture()
    bands[0] *= 10
    bands[1] += np.random.default_rng(seed).integers(0, 9, bands[1].shape, np.uint8)
    write_raster(path, bands, transform)


def make_field(folder, lines=LINES):
    trial = Trial(labels=MARKERS, across=6, gap=(0.8, 1.0))
    plots = trial.write_map(
        folder / "map.gpkg",
        plot=[f"{line}_rep{n}" for n, line in enumerate(lines)],
        genotype=lines,
        phone=[f"555-01{n:02}" for n in range(18)],
        harvest=[n + 0.5 for n in range(18)],
    )
    for day in (10, 20):
        fly(trial, folder / f"source/Hillfarm/Hillfarm{day}.tif", day)
    dates = [word for day in (10, 20) for word in ("--date", f"Hillfarm{day}=2021-06-{day}")]
    options = ("--group", "genotype", "--exclude", "Filler", *dates)
    crop_plots(plots, folder / "source", folder / "data", *options)
    return folder / "data"


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    return make_field(tmp_path_factory.mktemp("field"))


def publish(dataset, to, *words, fails=False):
    return terraprep("publish", dataset, "--licence", "CC0-1.0", "--to", to, *words, fails=fails)


def everything_in(folder):
    """Every file's name and text, with Parquet's rows and metadata unpacked."""
    texts = []
    for name, data in files_in(folder).items():
        if name.endswith(".parquet"):
            table = pq.read_table(io.BytesIO(data))
            texts += [repr(table.schema.metadata), repr(table.to_pylist())]
        texts += [name, data.decode("latin-1")]
    return "\n".join(texts)


def published_rows(folder):
    """The rows of the shards or of the CSV tables, by checksum."""
    found = [row for path in folder.glob("data/*") for row in pq.read_table(path).to_pylist()]
    for path in folder.glob("t*.csv"):
        found += csv.DictReader(path.read_text().splitlines())
    return {row["sha256"]: row for row in found}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_file_has_a_private_name_or_a_coordinate(field, out, layout):
    publish(field, out, *LAYOUTS[layout])
    text = everything_in(out)
    assert [word for word in (*SECRETS, "geometry", "--manifest") if word in text] == []
    assert "dwarf" in text and "tall" in text


@pytest.mark.parametrize("layout", ["hub", "kaggle"])
def test_each_image_keeps_its_label_and_who_it_shares_a_group_with(field, out, layout):
    publish(field, out, *LAYOUTS[layout])
    sent, stored = published_rows(out), rows(field)
    assert len(sent) == len(stored) == 32
    for column, count in {"genotype": 8, "cultivar": 8, "plot": 16, "source": 2}.items():
        pairs = {(row[column], sent[row["sha256"]][column]) for row in stored}
        assert len(pairs) == len(dict(pairs)) == len({alias for _, alias in pairs}) == count
    for row in stored:
        theirs = sent[row["sha256"]]
        assert (theirs["entry"], int(theirs["label"])) == (row["entry"], row["label"])
        assert str(theirs["date"]) == str(row["date"])
        if layout == "hub":
            assert theirs["image"]["bytes"] == row["path"].read_bytes()
        else:
            assert (out / row["split"] / theirs["file_name"]).read_bytes() == row[
                "path"
            ].read_bytes()


@pytest.mark.parametrize("layout", ["hub", "kaggle"])
def test_the_files_are_the_same_whatever_the_genotypes_are_called(field, tmp_path, layout):
    renamed = make_field(tmp_path, [f"Omega{(7 - n) % 8}" for n in range(16)] + LINES[16:])
    publish(field, tmp_path / "a", *LAYOUTS[layout])
    publish(renamed, tmp_path / "b", *LAYOUTS[layout])
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


def test_a_later_flight_leaves_the_numbers_as_they_were(field, tmp_path):
    data = shutil.copytree(field, tmp_path / "data")
    fly(Trial(labels=MARKERS, across=6, gap=(0.8, 1.0)), tmp_path / "more/2021-07-01.tif", 1)
    terraprep("crop", "--manifest", data, "--source", tmp_path / "more", "--out", data)
    publish(field, tmp_path / "a", "--hf")
    publish(data, tmp_path / "b", "--hf")
    before, after = published_rows(tmp_path / "a"), published_rows(tmp_path / "b")
    assert len(after) == 48 and before.items() <= after.items()


def test_columns_and_coordinates_add_to_the_default(field, out):
    publish(
        field, out, "--hf", "--columns", "Harvest, genotype", "--columns", "plot", "--coordinates"
    )
    sent = published_rows(out)
    for row in rows(field):
        for column in ("harvest", "genotype", "cultivar", "plot"):
            assert sent[row["sha256"]][column] == row[column]
    plots, stored = (geopandas.read_parquet(each / "plots.parquet") for each in (out, field))
    assert dict(zip(plots["plot"], plots.geometry, strict=True)) == dict(
        zip(stored["plot"][:16], stored.geometry[:16], strict=True)
    )
    text = everything_in(out)
    assert [word for word in SECRETS if word in text] == ["Zeta", "harvest"]


def test_kaggle_gets_the_outlines_when_they_are_asked_for(field, out):
    assert "Coordinates: sent" in publish(field, out, "--kaggle", "--coordinates")
    plots = geopandas.read_parquet(out / "plots.parquet")
    assert set(plots["plot"]) == {row["plot"] for row in published_rows(out).values()}


def test_what_cannot_be_added_is_refused(field, out):
    said = publish(field, out, "--hf", "--columns", "harvest,yeild", fails=True)
    assert "'yeild'" in said and "genotype, phone, harvest" in said
    said = publish(field, out, *LAYOUTS["competition"], "--coordinates", fails=True)
    assert "give its answers away" in said
    assert not out.exists()


def test_the_list_comes_before_anything_is_written(field, out, tmp_path):
    said = publish(field, tmp_path / "printed", "--hf", "--columns", "harvest")
    assert "About to send 32 images." in said and "entry, harvest\n" in said
    assert "numbers: file_name, image_id, cultivar, plot, source, genotype\n" in said
    assert "Columns withheld: plot_field, phone\n" in said
    assert "Plots: 16 with images; 2 without are withheld\n  Coordinates: not sent" in said

    seen = []
    for send in (api.publish_to_hub, api.publish_to_kaggle):
        send(
            field,
            licence="other",
            to=out,
            columns=["phone"],
            on_listed=lambda listed: seen.append((listed.withheld, out.exists())),
        )
        shutil.rmtree(out)
    assert seen == [(["plot_field", "harvest"], False)] * 2


def test_plot_numbers_and_a_label_that_is_the_cultivar_are_sent_as_they_are(out):
    stored = REPOSITORY / "tests/format-1/trial"
    publish(stored, out, "--hf")
    sent = published_rows(out)
    for row in rows(stored):
        assert [sent[row["sha256"]][name] for name in ("plot", "cultivar")] == [
            row["plot"],
            row["entry"],
        ]
    assert "block" not in everything_in(out)


def test_a_class_with_no_images_is_not_named(source, out, tmp_path, load):
    trial = Trial(labels=("A", "B", "B", "A", "Embargoed", "Embargoed"), across=2)
    fly(Trial(labels=tuple("ABBA"), across=2), source / "2021-06-10.tif", 0)
    crop_plots(trial.write_map(tmp_path / "map.gpkg"), source, out)
    assert "Embargoed" in info(out)["classes"]
    publish(out, tmp_path / "to", "--hf", "--allow-empty-classes")
    assert "Embargoed" not in everything_in(tmp_path / "to")
    for split in load(tmp_path / "to").values():
        assert split.features["label"].int2str(split["label"][:]) == split["entry"][:]


@pytest.mark.usefixtures("own_folders")
def test_the_baselines_work_on_the_published_copy(field, out, tmp_path, load):
    publish(field, out, "--hf")
    data = load(out)
    assert sum(data.num_rows.values()) == 32
    assert set(data["train"]["genotype"]).isdisjoint(data["test"]["genotype"])
    call(train, "--data", out, *QUICK, "--out", "run")
    scored = json.loads((tmp_path / "run/metrics.json").read_text())
    assert scored["images"] == len(data["test"])
    call(evaluate, "run")
    assert f"Wrote {len(data['test'])} predictions" in call(predict, "run", "--out", "answers.csv")


@pytest.mark.usefixtures("own_folders", "resnet18")
def test_the_audit_still_knows_the_replicates(field, out):
    publish(field, out, "--hf")
    said = call(audit, "--data", out, "--out", "audit")
    assert "of 16 plots" in said and "same label and cultivar" in said


def test_cropping_from_a_published_copy_needs_its_coordinates(field, out, tmp_path):
    words = ("--source", field.parent / "source", "--out", out)
    publish(field, tmp_path / "bare", "--hf")
    said = terraprep("crop", "--manifest", tmp_path / "bare", *words, fails=True)
    assert "published without the outlines" in said and "--coordinates" in said

    publish(field, tmp_path / "whole", "--hf", "--coordinates")
    terraprep("crop", "--manifest", tmp_path / "whole", *words)
    again, first = ({(r["sha256"], r["entry"], r["split"]) for r in rows(d)} for d in (out, field))
    assert again == first


def test_a_seasons_book_is_private_and_its_map_is_not(demo, out, tmp_path):
    book = tmp_path / "book.csv"
    lines = [f"{name},{'AB'[n % 2]},555-01{n}" for n, name in enumerate(CULTIVARS)]
    book.write_text("\n".join(["cultivar,marker,phone", *lines, "PI_19770,Filler,555-019"]))
    options = ("--field-book", book, "--label", "marker", "--exclude", "Filler", "--size", 64)
    crop(demo / "archive", out, *options)
    assert "Coordinates: sent" in publish(out, tmp_path / "to", "--hf")
    assert [word for word in SECRETS if word in everything_in(tmp_path / "to")] == []

    again = tmp_path / "again"
    terraprep("crop", "--manifest", tmp_path / "to", "--source", demo / "archive", "--out", again)
    kept = ("image_id", "plot", "marker", "split", "sha256")
    assert [[r[k] for k in kept] for r in rows(again)] == [[r[k] for k in kept] for r in rows(out)]


def test_a_cultivar_that_a_book_adds_to_a_season_is_private(demo, out, tmp_path):
    book = tmp_path / "book.csv"
    book.write_text("range,column,cultivar\n{},{},Embargoed\n".format(*plots_of("PI_19770")[0]))
    crop(
        demo / "archive",
        out,
        "--field-book",
        book,
        "--cultivars",
        ",".join(CULTIVARS),
        "--size",
        64,
    )
    assert "Embargoed" in everything_in(out)
    publish(out, tmp_path / "to", "--hf")
    assert "Embargoed" not in everything_in(tmp_path / "to")


@pytest.mark.parametrize("options", [(), ("--label", "cultivar")])
def test_a_season_with_its_own_labels_is_sent_whole(demo, out, tmp_path, options):
    crop(demo / "archive", out, "--cultivars", ",".join(CULTIVARS), "--size", 64, *options)
    assert "Columns withheld: none" in publish(out, tmp_path / "to", "--hf")
    for ours, theirs in (("plots.parquet", "plots.parquet"), ("dataset.json", "terraprep.json")):
        assert (out / ours).read_bytes() == (tmp_path / "to" / theirs).read_bytes()


@pytest.mark.parametrize("format", ["jpeg", "png"])
def test_a_competition_has_one_size_and_the_right_answers(source, out, tmp_path, format):
    trial = Trial(labels=tuple("ABCCAB"), gap=(0.8, 1.0))
    plots = trial.table()
    plots.geometry = plots.buffer(-0.04 * np.arange(6), join_style="mitre")
    plots.to_file(tmp_path / "map.gpkg")
    fly(trial, source / "2021-06-10.tif", 0)
    crop_plots(tmp_path / "map.gpkg", source, out, "--format", format)
    assert len({(row["width"], row["height"]) for row in rows(out)}) > 3
    for to in ("to", "again"):
        publish(out, tmp_path / to, *LAYOUTS["competition"])
    assert files_in(tmp_path / "to") == files_in(tmp_path / "again")

    tables = {"train_images": "to/train_cultivar_mapping.csv", "test": "data-solution/solution.csv"}
    kinds, numbers = set(), []
    for folder, table in tables.items():
        for name, label, *_ in list(csv.reader((tmp_path / table).read_text().splitlines()))[1:]:
            image = Image.open(tmp_path / "to" / folder / name)
            kinds.add((image.size, image.format))
            red = np.asarray(image)[..., 0]
            numbers.append(round(red.mean() / 10))
            assert trial.labels[numbers[-1] - 1] == label
            assert np.abs(red - 10.0 * numbers[-1]).max() < 8  # Padding would be another colour.
    [((width, height), kind)] = kinds
    assert (sorted(numbers), kind) == ([1, 2, 3, 4, 5, 6], format.upper())
    assert height > 3 * width  # A narrow plot is not cut down to a square.


@pytest.fixture
def numbered(source, tmp_path):
    """Crops a trial of entries 0 to 11, whose southern half is dry, with the options given."""
    entries = [*range(12), *range(5, 12), *range(5)]
    trial = Trial(labels=entries, across=6, gap=(0.8, 1.0))
    marker = ["tall" if entry % 2 else "dwarf" for entry in entries]
    halves = {"embargo": ["parched"] * 12 + ["flooded"] * 12, "secret": [1] * 12 + [2] * 12}
    plots = trial.write_map(tmp_path / "map.gpkg", marker=marker, **halves)
    fly(trial, source / "2021-06-10.tif", 0)

    def numbered(*options):
        crop_plots(plots, source, tmp_path / "numbered", *options)
        return tmp_path / "numbered"

    return numbered


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", [(), ("--split-by", "secret")])
def test_the_card_tells_of_a_confounded_split_and_names_no_withheld_column(
    numbered, out, layout, options
):
    data = numbered(*options)
    assert "confounded with embargo" in (data / "README.md").read_text()
    publish(data, out, *LAYOUTS[layout])
    text = everything_in(out)
    assert [word for word in ("embargo", "secret", "parched", "flooded") if word in text] == []
    assert "confounded with a withheld column," in (out / "README.md").read_text()


def test_a_copy_keeps_saying_what_its_split_is_confounded_with(numbered, source, out, tmp_path):
    publish(numbered(), tmp_path / "to", "--hf", "--coordinates", "--columns", "embargo")
    terraprep("crop", "--manifest", tmp_path / "to", "--source", source, "--out", out)
    for folder in (tmp_path / "to", out):
        assert "with embargo and a withheld column," in (folder / "README.md").read_text()


def test_entry_numbers_that_group_by_themselves_are_anonymous(numbered, source, out, tmp_path):
    data = numbered("--label", "marker")
    publish(data, tmp_path / "to", "--hf", "--coordinates")
    sent = published_rows(tmp_path / "to")
    groups = {(row["entry"], sent[row["sha256"]]["entry"]) for row in rows(data)}
    assert len(groups) == 12
    assert {alias for _, alias in groups} == {f"group-{n}" for n in range(1, 13)}

    terraprep("crop", "--manifest", tmp_path / "to", "--source", source, "--out", out)
    again, first = ({(r["sha256"], r["marker"], r["split"]) for r in rows(d)} for d in (out, data))
    assert again == first


def test_the_flights_do_not_name_the_user_whom_the_source_column_leaves_out(
    source, out, tmp_path, monkeypatch
):
    monkeypatch.setattr("getpass.getuser", lambda: "ingrid")
    fly(Trial(), source / "ingrid/2021-06-10.tif", 0)
    crop_plots(Trial().write_map(tmp_path / "map.gpkg"), source, out)
    publish(out, tmp_path / "to", "--hf", "--columns", "source")
    assert "ingrid" not in everything_in(tmp_path / "to")
