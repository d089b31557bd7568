"""What a new dataset's split keeps together and balances, and what it says of itself."""

import numpy as np
import pandas as pd
import pytest
from helpers import REAL, crop_plots, info, needs_real, rows, terraprep
from trial import Trial

from terraprep import TerraprepError, plots_recipe


@pytest.fixture
def split(tmp_path):
    """The map with each plot's `side`, which is missing for a plot that is left out."""

    def split(table, label="entry", **options):
        table.to_parquet(tmp_path / "map.parquet")
        recipe = plots_recipe(tmp_path / "map.parquet", label, **options)
        split.notes = "\n".join(recipe.notes)
        return table.assign(side=[plot.split for plot in recipe.field.plots])

    return split


def on_both_sides(table, by):
    return int((table.groupby(by).side.nunique() > 1).sum())


def in_train(table, *by):
    kept = table.dropna(subset="side")
    return (kept.side == "train").groupby([kept[column] for column in by]).mean()


def shuffled(classes, count, seed=0):
    return np.random.default_rng(seed).permutation(np.arange(count) % classes)


def names(numbers):
    return [f"c{number}" for number in numbers]


@pytest.mark.parametrize("numbering", [[], ["plot"], ["parcelle"], ["plot_numbe"]])
@pytest.mark.parametrize(("classes", "each", "turn"), [(2, 2, 0), (6, 3, 35), (12, 4, -80)])
def test_rows_with_gaps_stay_together_whatever_the_columns(split, numbering, classes, each, turn):
    plot = np.repeat(np.arange(18), each)
    trial = Trial(names(shuffled(classes, 18)[plot]), 6 * each, turn, (0.5, 4), (0.26, 0.5))
    table = trial.table(parcelle=plot, plot_numbe=plot)[["entry", *numbering, "geometry"]]
    table = split(table)
    assert on_both_sides(table, plot) == 0 and table.entry[table.side.notna()].nunique() >= 2
    assert (table.groupby(plot).side.count() % each == 0).all()
    if classes == 12:
        assert "classes with a single plot" in split.notes


def test_quadrats_are_tied_by_a_column_of_any_name(split):
    plot = np.repeat(np.arange(9), 2)
    trial = Trial(names(plot % 3), across=1, size=(1, 1), gap=(0, 2))
    assert on_both_sides(split(trial.table(parcela=plot)), plot) == 0
    assert "give --plot-id parcela" in split.notes


def test_a_column_cannot_part_the_rows_of_a_plot(split):
    plot = np.repeat(np.arange(8), 3)
    table = Trial(names(plot % 2), across=6).table(part=list("aab" * 4 + "abb" * 4))
    table = split(table.drop(columns="plot"), split_by="part")
    assert on_both_sides(table, plot) == 0 and table.side.count() == 16


def test_neighbours_by_chance_and_strips_of_a_treatment_are_not_rows(split):
    table = Trial(tuple("ABCCDEABDE"), across=5).table().drop(columns="plot")
    assert split(table).side.notna().all()
    assert split(Trial(names(np.arange(32) // 8), across=8).table()).side.notna().all()


def test_plot_id_says_that_like_neighbours_are_plots(split):
    table = Trial(tuple("AAABBB")).table().rename(columns={"plot": "tag"})
    with pytest.raises(TerraprepError, match="Give --plot-id a column"):
        split(table)
    assert split(table, plot_id="tag").side.notna().all()


def marked(heading, spell="g{}".format):
    genotypes = shuffled(24, 72)
    columns = {heading: list(map(spell, genotypes)), "marker": np.where(genotypes % 3, "G", "T")}
    return Trial(["x"] * 72, across=12).table(**columns).drop(columns="entry")


@pytest.mark.parametrize(
    ("heading", "spell"),
    [("Genotype", int), ("variety", str), ("entry_no", int), ("Sorte", "s{}".format)],
)
def test_a_marker_is_grouped_by_genotype(split, heading, spell):
    table = split(marked(heading, spell), "marker")
    assert on_both_sides(table, heading) == 0 and table.side.notna().all()
    assert in_train(table, "marker").between(0.4, 0.6).all()
    assert f"as with --group {heading}" in split.notes
    assert on_both_sides(split(marked(heading, spell), "marker", group="plot"), heading)


def test_a_grouped_dataset_records_its_group_and_keeps_plots_of_no_genotype(source, out, tmp_path):
    table = marked("genotype")
    table.loc[:5, "genotype"] = None
    table.to_file(tmp_path / "map.gpkg")
    Trial(["x"] * 72, across=12).write_mosaic(source / "flight.tif", pixel_m=0.2)
    crop_plots(tmp_path / "map.gpkg", source, out, label="marker")
    assert info(out)["recipe"]["design"]["group_column"] == "genotype"
    assert "each genotype is on one side" in (out / "README.md").read_text()
    assert "No faults in 72 images" in terraprep("verify", out)


def test_other_labels_are_not_grouped(split):
    table = marked("genotype").assign(water=shuffled(2, 72, 1), nitrogen=shuffled(3, 72, 2))
    table["both"] = table.water * 3 + table.nitrogen
    table["alias"] = table.genotype.replace("g1", "g2")
    for label in ("water", "alias"):
        assert split(table, label).side.notna().all() and "--group" not in split.notes
    split(table.drop(columns=["genotype", "alias"]), "water")
    assert "--group" not in split.notes


@pytest.mark.parametrize("gap", [(0, 0), (0, 1), (0.3, 1)])
@pytest.mark.parametrize("classes", [2, 3, 12])
@pytest.mark.parametrize("group", ["plot", "family"])
def test_each_class_has_30_to_70_percent_on_a_side(split, gap, classes, group):
    for seed in range(4):
        family = shuffled(96, 192, seed)
        trial = Trial(names(family % classes), across=16, turn=25 * seed, gap=gap)
        table = split(trial.table(family=family), group=group)
        shares = in_train(table, "entry")
        assert len(shares) == classes and shares.between(0.3, 0.7).all()
        assert table.side.notna().mean() > (0.9 if group == "plot" else 0.6)


def test_groups_of_unequal_size_are_swapped_into_balance(split):
    lot = np.repeat(list("abcd"), [1, 5, 5, 1])
    for order in ([0, 1, 2, 3], [0, 3, 1, 2], [1, 2, 0, 3]):
        lots = np.concatenate([lot[lot == "abcd"[place]] for place in order])
        table = split(Trial(["A"] * 12, across=1).table(lot=lots), group="lot")
        assert table.side.tolist().count("train") in (6, 7)


def test_the_notes_show_the_balance_and_name_a_lopsided_class(split):
    table = Trial(tuple("AB" * 5), across=2).table(set=["test"] * 3 + ["train"] * 7)
    split(table, split_by="set")
    assert "7 plots in train and 3 in test; train has 60% to 80% of each class's" in split.notes
    assert "far from half in train: B (80%)." in split.notes


@pytest.mark.parametrize(
    ("values", "test_on", "sides"),
    [
        ("train val test", (), "N.t"),
        ("Training Validation_set TEST", (), "N.t"),
        ("train dev holdout", (), "N.t"),
        ("train holdout test", (), "N.t"),
        ("train valid2 test1 test2", (), "N.tt"),
        ("train spare test", (), "N.t"),
        ("train exclude later", (), "N.t"),
        ("1 2 val", (), "Nt."),
        ("north south test", (), "NNt"),
        ("train val test", ["val"], "Nt."),
        ("train val test", ["VAL", "test"], "Ntt"),
        ("train val", ["val"], "Nt"),
    ],
)
def test_only_plots_that_are_for_training_are_trained_on(split, values, test_on, sides):
    table = Trial(["A"] * len(sides), across=1).table(set=values.split())
    found = split(table, split_by="set", test_on=test_on).side
    assert "".join({"train": "N", "test": "t"}.get(side, ".") for side in found) == sides
    if "." in sides:
        assert f"named by --test-on: {sides.index('.') + 1}." in split.notes


@pytest.mark.parametrize("values", ["train val", "train east west"])
def test_a_column_that_marks_no_test_plots_needs_test_on(split, values):
    table = Trial(["A"] * len(values.split()), across=1).table(set=values.split())
    with pytest.raises(TerraprepError, match="values to test on with --test-on"):
        split(table, split_by="set")


@pytest.mark.parametrize(
    ("heading", "values"), [("is_train", [True, False]), ("train", [1, 0]), ("isTest", [0, 1])]
)
def test_a_yes_or_no_column_means_what_its_heading_says(split, heading, values):
    table = Trial(["A"] * 2, across=1).table(**{heading: values})
    assert split(table, split_by=heading).side.tolist() == ["train", "test"]


def irrigated(replicates, levels=("dry", "wet")):
    """Six entries in complete blocks, with each level of water in one part of the field."""
    blocks = range(replicates * len(levels))
    entries = names(np.concatenate([shuffled(6, 6, block) for block in blocks]))
    trial = Trial(entries, across=6)
    water, rep = np.repeat(levels, 6 * replicates), np.repeat(blocks, 6) % replicates
    return trial, trial.table(water=water, rep=rep)


@pytest.mark.parametrize("levels", [("dry", "wet"), (0, 60, 120), (None, "drought")])
@pytest.mark.parametrize("replicates", [2, 3, 4])
def test_each_class_has_each_treatment_on_both_sides(split, replicates, levels):
    table = split(irrigated(replicates, levels)[1]).fillna({"water": "none"})
    assert in_train(table, "entry", "water").between(0.3, 0.7).all()
    assert "follows" not in split.notes


def test_two_treatments_are_balanced_together_and_so_are_whole_groups(split):
    row, column = np.divmod(np.arange(96), 12)
    table = Trial(names(shuffled(3, 96)), across=12).table(water=row // 4, nitrogen=column // 4)
    for group in ("plot", "strip"):
        found = split(table.assign(strip=row), group=group)
        for treatment in ("water", "nitrogen"):
            assert in_train(found, treatment).between(0.3, 0.7).all()


@pytest.mark.parametrize(("replicates", "options"), [(1, ()), (2, ("--split-by", "site"))])
def test_a_split_that_must_follow_a_treatment_says_so(source, out, tmp_path, replicates, options):
    trial, table = irrigated(replicates)
    site = {"site": table.water.map({"dry": "b", "wet": "a"})} if options else {}
    table.assign(**site).to_file(tmp_path / "map.gpkg")
    trial.write_mosaic(source / "flight.tif", pixel_m=0.2)
    said = crop_plots(tmp_path / "map.gpkg", source, out, *options)
    assert pd.DataFrame(rows(out)).groupby("split").water.nunique().tolist() == [1, 1]
    assert "The split follows water" in said and f"test has dry ({6 * replicates})" in said
    assert "The split is confounded with water" in (out / "README.md").read_text()
    assert info(out)["recipe"]["design"]["balance"] == {
        "train_plots": 6 * replicates,
        "test_plots": 6 * replicates,
        "least_in_train": 0.5,
        "most_in_train": 0.5,
        "follows": ["water"],
    }


@pytest.mark.parametrize(
    "values",
    [
        [0.5, 0.5, *np.linspace(0.6, 1.4, 10).round(2)],
        [80, 80, *range(81, 91)],
        ["lodged", "lodged", *(f"{n},5" for n in range(10))],
    ],
)
@pytest.mark.parametrize("each", [1, 2])
def test_measurements_are_no_classes(split, values, each):
    plot = np.repeat(np.arange(12), each)
    table = Trial(["x"] * len(plot), across=1).table(plot=plot, height=np.array(values)[plot])
    with pytest.raises(TerraprepError, match=r"--label height holds measurements.* 10 of 12 plots"):
        split(table, "height")


@pytest.mark.parametrize(
    ("heading", "values", "classes"),
    [
        ("score", [1, 2, 3, 4, 5, 6, 7, 8, 9, 3, 4, 5, 6, 7], 5),
        ("nitrogen", [0, 37.5, 75] * 4, 3),
        ("number", [*range(101, 107)] * 2, 6),
        ("genotype", [1, 2, *range(1, 11)], 2),
    ],
)
def test_scores_rates_and_entry_numbers_are_classes(split, heading, values, classes):
    table = split(Trial(["x"] * len(values)).table(**{heading: values}), heading)
    assert len(in_train(table, heading)) == classes


@needs_real
def test_the_real_trials():
    potato = plots_recipe(REAL / "drone_trial/Data_Total.shp", "Name")
    assert len(potato.classes) == 43 and "43 plots in train and 43 in test" in potato.notes[-1]
    with pytest.raises(TerraprepError, match="holds measurements"):
        plots_recipe(REAL / "wheat_trial/Shapefile.shp", "YLD")
    plots = plots_recipe(REAL / "thermal_trial/plots.geojson", "Variety").field.plots
    table = pd.DataFrame({"side": plot.split, **plot.carried} for plot in plots)
    assert in_train(table, "Treatment").between(0.3, 0.7).all()


@pytest.mark.parametrize("variety", [{}, {"variety": "sorghum"}, {"variety": None}])
@pytest.mark.parametrize("slip", ["dwarf", "tall", "?"])
def test_one_odd_plot_or_a_broader_column_does_not_part_the_genotypes(split, variety, slip):
    line = np.concatenate([shuffled(20, 20, seed) for seed in range(3)])
    marker = np.where(line % 2, "tall", "dwarf")
    marker[7] = slip
    table = split(Trial(marker, 10, gap=(2, 2)).table(line=line, **variety))
    assert on_both_sides(table, "line") == 0
    assert in_train(table, "entry").between(0.3, 0.7).all()


def test_a_rare_label_that_ignores_genotypes_may_be_split_by_replicate(split):
    line = np.tile(np.arange(40), 2)
    health = np.where(np.isin(np.arange(80), (3, 20, 55, 71)), "sick", "well")
    table = Trial(health, 10, gap=(2, 2)).table(genotype=line, rep=np.repeat([1, 2], 40))
    assert list(split(table, split_by="rep").side) == ["train"] * 40 + ["test"] * 40


@pytest.mark.parametrize("seed", range(4))
def test_a_genotype_with_two_spellings_or_two_entry_numbers_stays_on_one_side(split, seed):
    line = np.concatenate([shuffled(20, 20, seed + rep) for rep in range(2)])
    trial = Trial(np.where(line % 2, "tall", "dwarf"), 10, gap=(2, 2))
    is_odd = (np.arange(40) >= 20) & (line < 4)
    spelt = [f"Zéta{n}." if odd else f"Zeta{n}" for n, odd in zip(line, is_odd, strict=True)]
    assert on_both_sides(split(trial.table(genotype=spelt)), line) == 0
    table = trial.table(entry_no=line + 20 * is_odd, name=names(line))
    assert on_both_sides(split(table), line) == 0


def test_a_split_that_is_not_asked_for_is_pointed_out_and_is_no_treatment(split):
    table = Trial(names(np.arange(24) % 12), 6, gap=(2, 2)).table(use=["train"] * 12 + ["val"] * 12)
    split(table)
    assert "add --split-by use" in split.notes and "follows" not in split.notes
