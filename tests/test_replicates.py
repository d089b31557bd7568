"""The replicate check: what it names, what it lets pass, and the figures that it is given."""

import itertools
import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import replicates as benchmark
import shapely
from helpers import REAL, needs_real
from replicate_fields import (
    DESIGNS,
    MISNUMBERINGS,
    PITCH_M,
    SOILS,
    corners_of,
    correct_field,
    field_of,
    layout_of,
    simulated_flights,
)
from trial import Trial

from terraprep import plots_recipe
from terraprep.field.replicates.check import check_replicates
from terraprep.field.replicates.grid import Grid
from terraprep.field.replicates.likeness import Likeness
from terraprep.field.replicates.looks import Looks
from terraprep.imagery.figures import plot_figures

SHAPE = (8, 11)
CORNERS = corners_of(SHAPE)
LAYOUT = layout_of(CORNERS)


def sown(shape=SHAPE, signal=2.0, flights=2, seed=0):
    """A table of genotypes, each in two random plots, and flights that show them."""
    random = np.random.default_rng(seed)
    labels = random.permutation(shape[0] * shape[1]).reshape(shape) // 2
    return labels, simulated_flights(labels, random, signal, "Patches", 1, flights)


def with_plots(field, change):
    return replace(field, plots=[replace(p, **change(n, p)) for n, p in enumerate(field.plots)])


def test_right_labels_fit():
    labels, flights = sown()
    found = check_replicates(field_of(labels, LAYOUT), flights)
    assert (found.verdict, found.reason, found.mistake, found.shift_m) == ("fits", None, None, None)
    assert (found.plots, found.groups, found.layouts_tried) == (88, 44, 23)
    assert found.score > 8 and found.p_value < 1e-6
    assert found.supported_shift_m == (0, 0)
    assert json.loads(json.dumps(asdict(found)))["score"] == found.score


@pytest.mark.parametrize("mistake", MISNUMBERINGS)
def test_each_misnumbering_is_named(mistake):
    (labels, flights), (change, words) = sown(), MISNUMBERINGS[mistake]
    found = check_replicates(field_of(change(labels), layout_of(CORNERS, 12)), flights)
    assert found.verdict == "objects" and words in found.remedy and "; or" not in found.remedy
    assert found.better_score == check_replicates(field_of(labels, LAYOUT), flights).score
    assert found.shift_m is None and found.supported_shift_m is None


def test_the_remedy_for_a_swap_gives_the_sown_layout():
    labels, flights = sown()
    mapped = labels[:, ::-1].T.reshape(SHAPE)[:, ::-1]
    found = check_replicates(field_of(mapped, LAYOUT), flights)
    assert found.mistake == "the ranges and the columns are swapped"
    assert found.remedy == (
        "In the field book or the map, list the labels range by range from the south range's "
        "east end, and lay them out column by column from the same corner."
    )


@pytest.mark.parametrize(
    ("columns", "ranges", "turn", "words"),
    [
        (1, 0, 0, "one column too far east"),
        (-2, 0, 30, "two columns too far south-west"),
        (0, 1, 90, "one range too far west"),
        (0, -2, 200, "two ranges too far north"),
        (-1, 1, 0, "one column too far west and one range too far north"),
    ],
)
def test_a_shifted_map_is_moved_back(columns, ranges, turn, words):
    ground = np.pad(sown()[0], 2, constant_values=44)  # In a border of one genotype.
    flights = simulated_flights(ground, np.random.default_rng(1), 2)
    seen = np.s_[2 + ranges : 10 + ranges, 2 + columns : 13 + columns]
    flights = [flight.reshape(12, 15, -1)[seen].reshape(88, -1) for flight in flights]
    found = check_replicates(field_of(ground[2:10, 2:13], layout_of(CORNERS, turn)), flights)
    error = complex(columns * PITCH_M[0], ranges * PITCH_M[1]) * np.exp(1j * np.radians(turn))
    assert found.mistake == f"the map lies {words}"
    assert found.shift_m == pytest.approx((-error.real, -error.imag), abs=0.006)
    assert found.supported_shift_m == found.shift_m
    assert "add {},{} to --offset".format(*found.shift_m) in found.remedy


def test_the_grid_is_found_despite_alleys_gaps_and_a_shaky_hand():
    (labels, flights), random = sown(), np.random.default_rng(1)
    corners = CORNERS + random.normal(0, 0.06, CORNERS.shape)
    corners[:, 4:, 0] += 0.8
    corners[5:, :, 1] += 9
    kept = random.permutation(88)[:80]  # In no order, and with eight plots missing.
    change, words = MISNUMBERINGS["Serpentine ranges"]
    field = field_of(change(labels).ravel()[kept], layout_of(corners.reshape(-1, 2)[kept], -20))
    assert words in check_replicates(field, [flight[kept] for flight in flights]).remedy


def test_blocks_that_are_numbered_apart_are_mended_apart():
    labels, flights = sown((8, 12))
    corners = corners_of((8, 12))
    corners[:, 6:] += (20, 1.7)
    mapped = np.hstack([labels[:, 5::-1], labels[:, :5:-1]])
    found = check_replicates(field_of(mapped, layout_of(corners)), flights)
    assert found.mistake == "in each block, the columns are counted from the wrong side"


def test_a_short_range_runs_backwards_within_its_own_length():
    labels, flights = sown()
    ranges = [list(labels[number, : 11 - number // 2]) for number in range(8)]
    kept = [11 * number + column for number in range(8) for column in range(len(ranges[number]))]
    mapped = [label for line in ranges for label in line[::-1]]
    field = field_of(mapped, layout_of(CORNERS.reshape(-1, 2)[kept]))
    found = check_replicates(field, [flight[kept] for flight in flights])
    assert found.mistake == "the columns are counted from the wrong side"


@pytest.mark.parametrize("left_out", [{"border": True}, {"cultivar": None, "label": None}])
def test_border_and_unlabelled_plots_are_neither_replicates_nor_numbered(left_out):
    labels, _ = sown()
    ground = np.pad(labels, ((1, 0), (2, 0)), constant_values=44)
    flights = simulated_flights(ground, np.random.default_rng(1), 2)
    field = field_of(
        np.pad(labels[::-1], ((1, 0), (2, 0)), constant_values=44),
        layout_of(corners_of(ground.shape)),
    )
    field = with_plots(field, lambda _, plot: left_out if plot.label == "44" else {})
    found = check_replicates(field, flights)
    assert found.mistake == "the ranges are counted from the wrong end"
    assert found.groups <= 44 and found.plots <= 88


def test_a_strip_of_border_does_not_hide_the_grid():
    labels, flights = sown()
    layout = replace(LAYOUT, outlines=np.append(LAYOUT.outlines, shapely.box(0, -3, 15, -1)))
    field = field_of([*labels[::-1].ravel(), None], layout)
    found = check_replicates(field, [np.vstack([flight, flight[:1]]) for flight in flights])
    assert found.mistake == "the ranges are counted from the wrong end"


def test_mistakes_that_fit_alike_are_both_named():
    half, _ = sown((8, 6))
    labels = np.hstack([half, half[:, ::-1] + 24])  # A mirror leaves the same plots together.
    flights = simulated_flights(labels, np.random.default_rng(1), 2)
    found = check_replicates(field_of(labels[::-1], layout_of(corners_of((8, 12)))), flights)
    assert "wrong end" in found.mistake and "opposite corner" in found.mistake
    assert "sowing records" in found.remedy


def test_scattered_plots_are_scored_only_as_given():
    labels, flights = sown()
    corners = np.random.default_rng(1).uniform(0, 300, (88, 2))
    found = check_replicates(field_of(labels, layout_of(corners)), flights)
    assert (found.verdict, found.layouts_tried, found.supported_shift_m) == ("fits", 0, None)


def test_other_layouts_can_be_left_untried():
    labels, flights = sown()
    found = check_replicates(field_of(labels[::-1], LAYOUT), flights, try_other_layouts=False)
    assert (found.verdict, found.reason) == ("not checked", "the images cannot tell")
    assert found.score is not None and found.layouts_tried == 0


@pytest.mark.parametrize(
    ("change", "grouped_by"),
    [
        (lambda number, plot: {"label": "wet" if number < 44 else "dry"}, "genotype"),
        (lambda number, plot: {"cultivar": str(number)}, "label"),
        (lambda number, plot: {"cultivar": "the only one"}, "label"),
    ],
)
def test_replicates_share_a_genotype_or_else_a_label(change, grouped_by):
    labels, flights = sown()
    found = check_replicates(with_plots(field_of(labels, LAYOUT), change), flights)
    assert (found.verdict, found.grouped_by, found.groups) == ("fits", grouped_by, 44)


def test_a_field_without_replicates_is_not_checked():
    found = check_replicates(field_of(range(88), LAYOUT), sown()[1])
    assert (found.verdict, found.reason) == ("not checked", "no genotype or label has two plots")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("flights", [[], [np.full((88, 4), np.nan)], [np.full((88, 4), 0.1)]])
def test_images_that_show_nothing_cannot_tell(flights):
    found = check_replicates(field_of(sown()[0], LAYOUT), flights)
    assert (found.verdict, found.score) == ("not checked", None)


def test_rows_of_one_plot_are_not_each_others_replicates():
    random = np.random.default_rng(0)
    ground, labels = (sown((8, 6), seed=seed)[0].repeat(2, axis=1) for seed in (1, 2))
    field = field_of(labels, layout_of(corners_of((8, 12))))
    assert check_replicates(field, simulated_flights(ground, random, 3)).verdict == "not checked"


def test_days_that_each_show_some_plots_add_up_in_any_order():
    (labels, flights), random = sown(flights=30), np.random.default_rng(1)
    for flight in flights:
        flight[random.random(88) < 0.6] = np.nan
        flight[:11] = np.nan
    field = field_of(labels[:, ::-1], LAYOUT)
    found = check_replicates(field, flights)
    assert found.mistake == "the columns are counted from the wrong side" and found.plots < 77
    assert check_replicates(field, flights[::-1]) == found


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("design", DESIGNS)
def test_correct_layouts_are_not_stopped(design):
    random = np.random.default_rng(7)
    fields = (correct_field(design, soil, random) for soil in SOILS for _ in range(6))
    assert "objects" not in {check_replicates(*field).verdict for field in fields}


def test_stripes_across_a_cyclic_design_do_not_stop_it():
    ranges, columns = np.indices(SHAPE)
    flights = simulated_flights((columns - 2 * ranges) % 7, np.random.default_rng(0), 3)
    found = check_replicates(field_of((columns + 2 * ranges) % 7, LAYOUT), flights)
    assert found.verdict == "not checked" and "could be chance" in found.reason


@pytest.mark.parametrize(("turn", "classes"), [(0, 7), (30, 5), (30, 120)])
def test_pixels_that_encode_their_place_are_not_stopped(tmp_path, turn, classes):
    trial = Trial(tuple(f"G{number % classes}" for number in range(240)), 20, turn)
    field = plots_recipe(trial.write_map(tmp_path / "map.gpkg"), "entry").field
    mosaic = benchmark.as_rgb(trial.write_mosaic(tmp_path / "june.tif"), [1, 2, 3], 255)
    found = check_replicates(field, [benchmark.figures_in(mosaic, field)])
    assert found.verdict != "objects" and found.plots == 240


def test_score_and_p_value_agree_with_every_shuffle():
    grid = Grid.of(layout_of(np.arange(7)[:, None] * (50, 70)))
    looks = Looks(np.random.default_rng(0).normal(size=(7, 3)), np.ones(7, bool))
    shuffles = sorted(set(itertools.permutations([0, 0, 0, 1, 1, 2, 3])))
    found = [Likeness.of(looks, np.array(groups), grid) for groups in shuffles]
    scores = np.array([likeness.score for likeness in found])
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1))
    best = found[scores.argmax()]
    assert best.p_value(20_000) >= 0.8 * np.mean(scores > best.score - 1e-9)


def test_figures_of_a_plot_leave_out_missing_pixels():
    rgb = np.zeros((200, 100, 3), np.uint8)
    rgb[:60], rgb[60:120] = (40, 120, 20), (130, 100, 70)
    missing = ~rgb.any(axis=2)
    expected = [80, 90 / 81, 40 / 81, 0.5, 20 / 81, 90 / 81]
    assert plot_figures(rgb, missing) == pytest.approx(expected, rel=1e-5)
    assert plot_figures(rgb[:120], None) == pytest.approx(expected, rel=1e-5)
    assert np.isnan(plot_figures(rgb[100:], missing[100:])).all()
    assert np.isnan(plot_figures(rgb[:0], None)).all()


@needs_real
@pytest.mark.parametrize("trial", [benchmark.potato, benchmark.wheat])
def test_real_trials_fit_and_each_mistake_is_named(trial):
    planted = trial(REAL).mistakes()
    missed = [name for name, *given, is_right in planted if not is_right(check_replicates(*given))]
    assert missed == []
