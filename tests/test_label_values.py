"""Which values of a label column become classes."""

import pytest
from helpers import crop_plots, labelled
from trial import Trial

from terraprep import TerraprepError, plots_recipe


@pytest.fixture
def recipe(tmp_path):
    def recipe(*labels, **options):
        plots = Trial(labels * 2, len(labels), gap=(2, 2)).write_map(tmp_path / "map.gpkg")
        return plots_recipe(plots, "entry", **options)

    return recipe


@pytest.mark.parametrize(
    "alike",
    [
        ("Wet", "wet"),
        ("N-0", "N0"),
        ("1.5", "1.50"),
        ("Rht1", "rht1"),
        ("Aa", "aA"),
        ("tall", "tall."),
        ("Desiree", "Désirée"),
        ("wet", "\uff57et"),
    ],
)
def test_labels_that_may_be_one_class_or_two_need_a_choice(recipe, alike):
    with pytest.raises(TerraprepError, match=f"{' / '.join(alike)}.*--lookalikes merge"):
        recipe(*alike, "dry")
    assert recipe(*alike, "dry", lookalikes="keep").classes == tuple(sorted((*alike, "dry")))
    merged = recipe(*alike, alike[1], "dry", lookalikes="merge")
    assert [plot.label for plot in merged.field.plots] == [*[alike[1]] * 3, "dry"] * 2


@pytest.mark.parametrize(
    "labels",
    [
        ("AA", "Aa", "aa"),
        ("AaBB", "aaBb"),
        ("Dw3/dw3", "dw3/dw3"),
        ("Rht1Rht1", "rht1rht1"),
        ("B", "B-"),
        ("+", "-"),
        ("K", "Na"),
    ],
)
def test_markers_and_signs_are_classes_without_a_choice(recipe, labels):
    assert recipe(*labels).classes == labels


def test_a_border_in_another_case_does_not_become_a_class(recipe):
    labels = "A", "B", "Border", "border"
    with pytest.raises(TerraprepError, match="Border / border"):
        recipe(*labels, exclude="border")
    assert recipe(*labels, exclude="border", lookalikes="merge").classes == ("A", "B")


@pytest.mark.parametrize("placeholder", ["?", ".", "na", "n.a.", "N/a", "<NA>"])
def test_a_placeholder_is_no_class(recipe, placeholder):
    made = recipe("A", "B", placeholder)
    assert made.classes == ("A", "B")
    assert "2 plots have no entry, and are left out: 3, 6." in made.notes


@pytest.mark.parametrize("value", ["-", "--", "NULL", "-9999"])
def test_what_may_be_a_class_or_no_value_needs_a_choice(source, out, tmp_path, value):
    trial = Trial(("A", "B", value, value, "A", "B"))
    trial.write_mosaic(source / "2021-06-10.tif")
    plots = trial.write_map(tmp_path / "map.gpkg")
    assert f"--exclude={value}" in crop_plots(plots, source, out, fails=True)
    crop_plots(plots, source, out, f"--exclude={value}")
    assert {plot: label for plot, (label, _) in labelled(out).items()} == dict(
        zip("1256", "ABAB", strict=True)
    )


@pytest.mark.parametrize("unit", [" cm", "g", " t/ha", " °C"])
def test_measurements_are_known_with_their_unit(tmp_path, unit):
    heights = [f"{number}{unit}" for number in (1.5, 2, 3, 4, 5, 1.5)]
    with pytest.raises(TerraprepError, match="holds measurements"):
        plots_recipe(Trial(heights).write_map(tmp_path / "map.gpkg"), "entry")
