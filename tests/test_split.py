"""The split of any design."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trial import Trial

from terraprep import TerraprepError, plots_recipe


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """The letters of the plots' sides: N for training, t for testing, and . for neither."""

    def split(trial, columns=None, order=None, **options):
        table, path = trial.table(**columns or {}), tmp_path_factory.mktemp("map") / "map.parquet"
        (table if order is None else table.iloc[order]).to_parquet(path)
        recipe = plots_recipe(path, "entry", **options)
        plots = sorted(recipe.field.plots, key=lambda plot: int(plot.name))
        split.notes = " ".join(recipe.notes)
        return "".join({"train": "N", "test": "t", None: "."}[plot.split] for plot in plots)

    return split


def test_the_sides_are_as_far_apart_as_the_layout_allows(split):
    assert split(Trial(tuple("AB" * 4), across=2)) == "ttttNNNN"
    assert split(Trial(tuple("AB" * 4), across=8)) in ("ttttNNNN", "NNNNtttt")


def test_training_gets_the_odd_plot_and_a_single_plot_is_left_out(split):
    assert split(Trial(tuple("AAAB"), across=1)) == "tNN."
    assert "1 class with a single plot (B)" in split.notes


def test_touching_plots_of_one_label_stay_together(split):
    sides = split(Trial(tuple("AAABBCCA"), across=8, gap=(0.01, 0)))
    assert sides == "NNN....t"
    assert "touch, and so count as one (B, C)" in split.notes


def test_a_column_decides_the_split(split):
    trial, columns = Trial(tuple("AB" * 3), across=2), {"rep": list("332211")}
    assert split(trial, columns, split_by="rep") == "ttNNNN"
    assert split(trial, columns, split_by="REP", test_on=[1, 2]) == "NNtttt"
    assert split(trial, {"set": ["Test"] * 2 + ["train"] * 4}, split_by="set") == "ttNNNN"
    with pytest.raises(TerraprepError, match="No plot has 4"):
        split(trial, columns, split_by="rep", test_on="4")


def test_a_group_stays_on_one_side_whatever_the_layout(split):
    trial, columns = Trial(("A",) * 4, across=1), {"line": list("xyyx"), "rep": list("1122")}
    assert split(trial, columns, group="line") in ("NttN", "tNNt")
    with pytest.raises(TerraprepError, match="--group keeps them together"):
        split(trial, columns, group="line", split_by="rep")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    lines=st.lists(st.integers(0, 11), min_size=8, max_size=60),
    classes=st.integers(1, 6),
    across=st.integers(1, 9),
    gap=st.sampled_from([0, 0.3]),
    turn=st.floats(-90, 90),
    grouped=st.booleans(),
)
def test_any_design_is_split_without_a_leak(split, lines, classes, across, gap, turn, grouped):
    labels = [f"c{line % classes}" for line in lines]
    trial, options = (
        Trial(labels, across, turn, gap=(gap, gap)),
        {"group": "line" if grouped else "plot"},
    )
    try:
        sides = split(trial, {"line": lines}, **options)
    except TerraprepError as error:
        assert "No class can be split" in str(error) and (
            grouped or not gap or len(set(labels)) == len(labels)
        )
        return
    assert sides == split(trial, {"line": lines}, **options)
    counts = Counter(zip(labels, sides, strict=True))
    for label in set(labels):
        train, test = counts[label, "N"], counts[label, "t"]
        assert bool(train) == bool(test)
        if gap and not grouped:
            assert abs(train - test) <= 1 + 0.2 * (train + test)
            assert train + test == labels.count(label) or labels.count(label) == 1
    outlines = trial.outlines()
    for a, b in np.transpose(outlines.sindex.query(outlines, "dwithin", distance=0.01)):
        assert labels[a] != labels[b] or {sides[a], sides[b]} != {"N", "t"}
    for line in set(lines) if grouped else ():
        assert (
            len({side for each, side in zip(lines, sides, strict=True) if each == line} - {"."}) < 2
        )


@pytest.mark.parametrize("options", [{}, {"group": "plotid"}])
def test_rows_with_one_plot_number_stay_together_without_being_named(split, options):
    trial = Trial(("A",) * 4, across=1)
    assert split(trial, {"plotid": [1, 2, 2, 1]}, **options) in ("NttN", "tNNt")


def test_the_value_train_is_never_tested_on(split):
    assert split(Trial(("A",) * 2), {"set": ["train", "holdout"]}, split_by="set") == "Nt"


def test_cultivars_that_look_alike_are_chosen_exactly(split):
    trial = Trial(("AA", "Aa", "aa") * 2)
    assert split(trial, cultivars="AA") == "t..N.."
    with pytest.raises(TerraprepError, match="could be AA or Aa or aa"):
        split(trial, cultivars="aA")
    assert split(trial, exclude="AA") == ".tt.NN" and "AA / Aa / aa" in split.notes
