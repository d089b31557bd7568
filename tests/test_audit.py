"""The audit, on errors planted through a field book or a sidecar."""

import json
import re
import shutil

import pytest
from archive import plots_of
from copies import kaggle_files, write
from helpers import REAL, call, crop, edit_info, info, needs_real, terraprep
from PIL import Image

from baselines import audit

pytestmark = pytest.mark.usefixtures("own_folders", "resnet18")
ONE, OTHER, *REST = "PI_144134", "PI_152923", "PI_154987", "PI_257599"


def findings(folder):
    return json.loads((folder / "audit.json").read_text())["ranking"]


def plot_name(place):
    return "MAC Field Scanner Season 4 Range {} Column {}".format(*place)


def test_a_clean_field_has_no_flag_and_the_dataset_loads_as_before(demo, out, load):
    shutil.copytree(demo / "data", out)
    output = call(audit, "--data", out)
    assert "Flagged: 0 of 8 plots. 8 look most like their own class" in output
    assert all(suspect["score"] < 0 for suspect in findings(out / "report"))
    assert load(out).num_rows == {"train": 20, "test": 20}
    assert "No faults" in terraprep("verify", out)


def test_swapped_plots_are_paired_shown_and_reported(demo, out, tmp_path, open_page):
    one, other = (plots_of(cultivar)[1] for cultivar in (ONE, OTHER))
    book = tmp_path / "book.csv"
    book.write_text("range,column,cultivar\n{},{},{}\n{},{},{}\n".format(*one, OTHER, *other, ONE))
    options = ("--cultivars", ",".join([ONE, OTHER, *REST]), "--field-book", book, "--size", 256)
    crop(demo / "archive", out, *options)
    output = call(audit, "--data", out)
    assert "cannot know which of them is wrong" in output and "or their replicates were" in output
    flagged = {s["name"]: s for s in findings(out / "report") if s["is_flagged"]}
    assert set(flagged) == set(map(plot_name, plots_of(ONE) + plots_of(OTHER)))
    suspect = flagged[plot_name(one)]
    assert (suspect["label"], suspect["resembles"]) == (OTHER, ONE)
    assert suspect["swapped_with"] == plot_name(other)
    assert [len({image[:10] for image in row}) for row in suspect["pictures"]] == [1, 1, 1]
    assert Image.open(out / "report/audit.png").height > 1000

    terraprep("report", out)
    page = open_page(out / "report/index.html")
    assert page.locator(".map .flagged").count() == page.locator(".suspect.flagged").count() == 4
    assert page.locator(".suspect").first.locator("img").count() == 9

    edit_info(out, classes=info(out)["classes"][::-1])
    terraprep("report", out)
    assert "has changed since its audit" in open_page(out / "report/index.html").inner_text(
        "#audit"
    )


def test_a_markers_replicates_are_the_plots_of_one_cultivar(demo, out, tmp_path):
    book = tmp_path / "book.csv"
    book.write_text(f"cultivar,marker\n{ONE},AA\n{OTHER},AA\n{REST[0]},aa\n{REST[1]},aa\n")
    crop(demo / "archive", out, "--field-book", book, "--label", "marker", "--size", 128)
    output = call(audit, "--data", out)
    assert "Flagged: 0 of 8" in output and "same label and cultivar" in output
    assert f"AA ({ONE})" in {suspect["label"] for suspect in findings(out / "report")}


@needs_real
def test_relabelled_real_plants_come_first(source, out):
    shutil.copytree(REAL / "imageclef2013", source, dirs_exist_ok=True)
    wrong = {"221": "Ruscus aculeatus", "1464": "Vitex agnus-castus"}
    for sidecar in source.rglob("*.xml"):
        text = sidecar.read_text()
        if label := wrong.get(re.search("<IndividualPlantId>(.*?)<", text)[1]):
            sidecar.write_text(re.sub("<ClassId>.*?<", f"<ClassId>{label}<", text))
    terraprep("import", source, "--out", out)
    call(audit, "--data", out)
    assert {s["name"]: s["resembles"] for s in findings(out / "report")[:2]} == {
        "221": "Fraxinus angustifolia",
        "1464": "Liquidambar styraciflua",
    }


@needs_real
def test_it_says_when_the_images_are_too_coarse_to_tell(out):
    [plots] = (REAL / "drone_trial").rglob("Data_Total.shp")
    words = ("--plots", plots, "--label", "Name", "--source", REAL / "drone_trial", "--out", out)
    terraprep("crop", *words)
    assert "can neither find errors nor rule them out" in call(audit, "--data", out)


def test_what_cannot_be_audited_is_refused(source, out, dataset):
    terraprep("import", write(source, kaggle_files()), "--out", out)
    assert "a class with two labelled plots" in call(audit, "--data", out, fails=True)
    output = call(audit, "--data", dataset, "--out", dataset / "train/audit", fails=True)
    assert "among a dataset's images" in output
