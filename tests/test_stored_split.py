"""Adding to datasets that 0.1.0 split, in `format-1/splits/`. Never remake them.

Each was cut from a flight of `TRIAL`, with the map `table()` and its options in `MADE_WITH`.
"""

import shutil

import pytest
from helpers import REPOSITORY, contents, crop_plots, info, labelled, rows, terraprep
from trial import Trial

from terraprep import plots_recipe

TRIAL = Trial(tuple("ABCDE" + "CDEAB" + "EABCD"), across=5)
MADE_WITH = {
    "marker": ("marker", "--cultivars", "1,2,3,4"),
    "validation": ("entry", "--split-by", "set", "--exclude", "E"),
    "height": ("height",),
}


def table():
    return TRIAL.table(
        genotype=[" ABCDE".index(entry) for entry in TRIAL.labels],
        marker=["G" if entry in "ACE" else "T" for entry in TRIAL.labels],
        set=["train"] * 5 + ["val"] * 5 + ["test"] * 5,
        height=[*range(80, 93), 80, 81],
    )


@pytest.fixture(autouse=True)
def second_flight(source):
    TRIAL.write_mosaic(source / "2021-06-24.tif", lambda bands: bands // 2 + 40, pixel_m=0.2)


@pytest.fixture
def add(tmp_path, source, out):
    """Adds the second flight to a stored dataset, by default with the command that made it."""

    def add(name, *command, plots=None, fails=False):
        if not out.exists():
            shutil.copytree(REPOSITORY / "tests/format-1/splits" / name, out)
        add.before, add.files = labelled(out), contents(out)
        (table() if plots is None else plots).to_file(tmp_path / "map.gpkg")
        label, *options = command or MADE_WITH[name]
        return crop_plots(tmp_path / "map.gpkg", source, out, *options, label=label, fails=fails)

    return add


@pytest.mark.parametrize(
    ("name", "note", "untrue"),
    [
        ("marker", "values of genotype on both sides", "stays on one side"),
        ("validation", "trains on plots whose set is val", "left out"),
    ],
)
def test_the_same_command_adds_a_flight_under_the_stored_split(add, out, name, note, untrue):
    said = add(name)
    assert labelled(out) == add.before and len(rows(out)) == 2 * len(add.before)
    assert "keeps the split that it was made with" in said and note in said and untrue not in said
    trained = [side for _, side in add.before.values()].count("train")
    assert f"The split has {trained} plots in train" in said
    assert info(out)["recipe"]["design"]["group_column"] is None
    assert "No faults" in terraprep("verify", out)
    assert note in add(name) and contents(out) == add.files


def test_a_new_dataset_gets_another_split(add, out, tmp_path):
    add("marker")
    plots = plots_recipe(tmp_path / "map.gpkg", "marker", cultivars="1,2,3,4").field.plots
    assert {p.name: (p.label, p.split) for p in plots if p.split} != labelled(out)


def test_a_label_that_is_now_refused_goes_on_by_the_stored_recipe(source, out):
    shutil.copytree(REPOSITORY / "tests/format-1/splits/height", out)
    terraprep("crop", "--manifest", out, "--source", source, "--out", out)
    assert len(rows(out)) == 8 and info(out)["classes"] == ["80", "81"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("marker", "entry --cultivars 1,2,3,4"),
        ("marker", "marker"),
        ("marker", "marker --cultivars 1,2,3,4 --group genotype"),
        ("marker", "marker --cultivars 1,2,3,4 --group set"),
        ("marker", "marker --cultivars 1,2,3,4 --group plot --split-by set"),
        ("marker", "marker --cultivars 1,2,3 --group plot"),
        ("marker", "marker --cultivars 1,3 --exclude T"),
        ("validation", "entry --exclude E"),
        ("validation", "entry --split-by set"),
        ("validation", "entry --split-by set --exclude E --exclude D"),
        ("validation", "entry --split-by set --exclude E --test-on val"),
        ("validation", "entry --split-by set --exclude E --test-on val --test-on test"),
        ("validation", "entry --split-by set --exclude E --cultivars 1,2,3"),
    ],
)
def test_other_options_are_refused(add, out, name, command):
    assert "other plots, labels" in add(name, *command.split(), fails=True)
    assert contents(out) == add.files


@pytest.mark.parametrize(
    "change",
    [
        lambda plots: plots.set_geometry(plots.translate(0.1)),
        lambda plots: plots.assign(entry=list("BA") + list(plots.entry[2:])),
        lambda plots: plots.assign(height=plots.height + 1),
        lambda plots: plots.assign(set=plots.set.replace("val", "train")),
        lambda plots: plots[:-1],
    ],
)
def test_another_map_is_refused(add, out, change):
    said = add("validation", plots=change(table()), fails=True)
    assert "other plots, labels" in said
    assert contents(out) == add.files


def test_a_dataset_of_the_present_rules_takes_only_its_own_split(source, out, tmp_path):
    table().to_file(tmp_path / "map.gpkg")
    words = tmp_path / "map.gpkg", source, out
    crop_plots(*words, "--group", "plot", label="marker")
    assert "keeps the split" not in crop_plots(*words, "--group", "plot", label="marker")
    assert "other plots, labels" in crop_plots(*words, label="marker", fails=True)


def test_the_same_command_adds_to_a_dataset_that_could_not_be_made_now(add, out, tmp_path, source):
    add("height")
    assert labelled(out) == add.before and len(rows(out)) == 8
    assert "other plots, labels" in add("height", "height", "--cultivars", "1,2", fails=True)
    said = crop_plots(tmp_path / "map.gpkg", source, tmp_path / "new", label="height", fails=True)
    assert "holds measurements" in said


def test_a_placeholder_that_was_made_a_class_stays_one(add, out):
    """Its map had `?` in place of the entry `E`."""
    add("placeholder", "entry", "--cultivars", "1,5", plots=table().replace({"E": "?"}))
    assert info(out)["classes"] == ["?", "A"]
    assert labelled(out) == add.before and len(rows(out)) == 2 * len(add.before)
