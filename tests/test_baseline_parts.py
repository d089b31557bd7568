"""Transforms, holdouts, trees and scores, against answers known beforehand."""

import gc
import weakref
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pytest
import torch
from helpers import REPOSITORY

from baselines.data.splits import hold_out
from baselines.data.views import centre_views, random_views
from baselines.data.window_features import windows
from baselines.models.machine import Machine, open_machine
from baselines.models.network import Network
from baselines.models.settings import Hardware, Settings
from baselines.models.trees import TREES, grow_forest, grow_tree
from baselines.scoring.scores import score
from baselines.training import run_folder
from baselines.training.stepper import Stepper, images_that_fit
from terraprep.dataset import TerraprepError

PLACES = np.dstack([*np.mgrid[:200, :128], np.zeros((200, 128))]).astype(np.uint8)


def row(label, **columns):
    blank = dict.fromkeys(("plot", "date", "observation", "author", "content"))
    return {"image_id": str(id(columns)), "label": label, **blank, **columns}


def test_test_views_cover_the_central_square():
    corners = [tuple(view[0, 0, :2]) for view in centre_views(PLACES, 64, across=2)]
    assert corners == [(36, 0), (36, 64), (100, 0), (100, 64)]
    assert np.array_equal(centre_views(PLACES, 128, across=1)[0], PLACES[36:164])


def test_training_views_come_from_anywhere_in_all_four_flips():
    views = random_views(PLACES, 64, 2000, np.random.default_rng(0)).astype(int)
    assert {tuple(view[-1, -1, :2] - view[0, 0, :2]) for view in views} == {
        (down, across) for down in (63, -63) for across in (63, -63)
    }
    assert (views[..., 0].min(), views[..., 0].max(), views[..., 1].max()) == (0, 199, 127)


def test_windows_slide_from_end_to_end():
    assert [window[0, 0, 0] for window in windows(PLACES)] == [0, 24, 48, 72]
    assert [window.shape for window in windows(PLACES.swapaxes(0, 1))] == [(128, 128, 3)] * 4
    assert len(windows(PLACES[:128])) == 1


def test_validation_holds_out_whole_days_across_the_season():
    rows = [row(0, date=date(2017, 6, day)) for day in range(1, 11) for _ in range(3)]
    holdout = hold_out(rows, Settings(validation=True))
    assert [each["date"].day for each in holdout.validation] == [3, 3, 3, 8, 8, 8]
    assert len(holdout.training) == 24 and holdout.note.startswith("optimistic")


def test_the_forest_drops_poor_votes_and_holds_out_5_percent_of_observations():
    rows = [row(0, observation=str(n), vote=vote) for n in range(40) for vote in (3, None)]
    rows += [row(0, observation="poor", vote=vote) for vote in (2, 3.5)]
    holdout = hold_out(rows, Settings("forest").resolved(has_observations=True))
    trained, held = (
        {r["observation"] for r in each} for each in (holdout.training, holdout.validation)
    )
    assert (len(trained), len(held), len(holdout.validation)) == (38, 2, 4)
    assert trained | held == set(map(str, range(40)))


def test_the_stored_forest_predicts_as_scikit_learns_trees():
    random = np.random.default_rng(0)
    features = random.normal(size=(1500, 100)).astype(np.float32)
    labels = random.choice([0, 2, 3, 5, 6, 7], 1000)
    trees = [grow_tree(features[:1000], labels, seed) for seed in range(TREES)]
    assert (len(trees), trees[0].max_features_, max(t.get_depth() for t in trees)) == (65, 64, 15)
    expected = np.zeros((500, 9))
    expected[:, trees[0].classes_] = np.mean([t.predict_proba(features[1000:]) for t in trees], 0)
    forest = grow_forest(features[:1000], labels, seed=0, threads=2)
    assert forest.probabilities(features[1000:], 9) == pytest.approx(expected, abs=1e-5)


def test_the_lifeclef_score_is_a_mean_over_authors_of_reciprocal_ranks():
    rows = [
        row(0, observation="1", author="a", content="Leaf"),
        row(0, observation="1", author="a", content="Stem"),
        row(1, observation="2", author="a", content="Leaf"),
        row(2, observation="3", author="b", content="Leaf"),
        row(None, observation="4", author="b", content="Leaf"),
    ]
    shares = np.array([[9, 1, 0], [4, 6, 0], [7, 3, 0], [5, 4, 1], [1, 8, 1]]) / 10
    scores = score(rows, shares, "xyz")
    assert scores["lifeclef_score"] == pytest.approx(((1 + 1 / 2) / 2 + 1 / 3) / 2)
    assert scores["rank1_by_content"] == {"Leaf": pytest.approx(1 / 3), "Stem": 0}
    assert (scores["accuracy"], scores["per_class"]) == (0.25, {"x": 0.5, "y": 0, "z": 0})


def test_gantry_scores_vote_by_plot_and_day_and_resample_plots():
    first, second = date(2017, 6, 1), date(2017, 6, 2)
    rows = [row(0, plot="A", date=first)] * 300 + [row(6, plot="B", date=first)] * 100
    rows += [row(2, plot="B", date=second)] * 200
    scores = score(rows, np.tile(np.arange(7, 0, -1), (600, 1)), "abcdefg")
    assert (scores["accuracy"], scores["top5"]) == (0.5, pytest.approx(5 / 6))
    assert scores["per_day"] == {"2017-06-01": 0.75, "2017-06-02": 0}
    assert scores["vote_accuracy"] == pytest.approx(1 / 3)
    # Resampling images would give 0.46 to 0.54.
    assert scores["interval"] == {"low": 0, "high": 1, "resampled": "plots", "count": 2}


def test_the_default_model_takes_several_images_at_once_on_a_16_gb_card(monkeypatch):
    monkeypatch.setattr(Machine, "memory_bytes", 16 * 10**9)
    settings = Settings().resolved(has_observations=False)
    assert (settings.cell, settings.backbone) == ("multires-dynamic", "resnet50.tv_in1k")
    with open_machine(Hardware(device="cpu", precision="float32")) as machine:
        network = Network(settings, classes=100, pretrained=False)
        # ResNet-50 keeps about 85 MB of float32 for 224 x 224, so 2.2 GB for five 512 x 512 views.
        assert images_that_fit(network, settings, machine) == 4


def test_measuring_memory_keeps_none():
    settings = Settings("whole", "test_resnet", 64)
    network = Network(settings, classes=2, pretrained=False)
    weight = weakref.ref(next(network.parameters()))
    with open_machine(Hardware(device="cpu")) as machine:
        images_that_fit(network, settings, machine)
    del network
    gc.collect()
    assert weight() is None


BATCH_NORM = Settings("whole", "test_resnet", 64, pool="avg")
LABELS = torch.tensor([0, 1, 1, 0, 1])
WHOLE, PARTS = [[0, 1, 2, 3, 4]], [[0, 1], [2, 3], [4]]


def network_and_pixels(is_frozen):
    """Returns the same network and batch each time. A frozen one uses its stored statistics."""
    torch.manual_seed(0)
    network = Network(BATCH_NORM, classes=2, pretrained=False).train(not is_frozen)
    norms = [each for each in network.modules() if isinstance(each, torch.nn.BatchNorm2d)]
    assert norms
    for norm in norms:
        torch.nn.init.ones_(norm.weight)  # timm starts some at zero, which hides their blocks.
    return network, torch.randint(256, (5, 1, 64, 64, 3), dtype=torch.uint8)


def gradients_and_statistics(network):
    gradients = torch.cat([weight.grad.flatten() for weight in network.parameters()])
    return gradients, torch.cat([buffer.flatten() for buffer in network.buffers()])


def accumulated(parts, is_frozen=False):
    """Returns the gradients and statistics at the one step that `Stepper` takes for a batch."""
    network, pixels = network_and_pixels(is_frozen)
    steps = []
    with open_machine(Hardware(device="cpu", precision="float32")) as machine:
        stepper = Stepper(network, BATCH_NORM, machine, steps=1)
        stepper.optimiser.register_step_pre_hook(
            lambda *_: steps.append(gradients_and_statistics(network))
        )
        for part in parts:
            stepper.learn({"whole": pixels[part]}, LABELS[part], 5, ends_batch=part is parts[-1])
    [step] = steps
    return step


def test_micro_batches_have_their_own_batch_norm_statistics_as_in_a_plain_loop():
    network, pixels = network_and_pixels(is_frozen=False)
    logits = torch.cat([network({"whole": pixels[part]}) for part in PARTS])
    torch.nn.functional.cross_entropy(logits, LABELS).backward()
    torch.testing.assert_close(accumulated(PARTS), gradients_and_statistics(network))
    for of_parts, of_whole in zip(accumulated(PARTS), accumulated(WHOLE), strict=True):
        assert not torch.allclose(of_parts, of_whole, atol=1e-2)


def test_micro_batches_equal_the_whole_batch_when_batch_norm_is_frozen():
    torch.testing.assert_close(
        accumulated(PARTS, is_frozen=True), accumulated(WHOLE, is_frozen=True)
    )


@dataclass(frozen=True, slots=True)
class LaterSettings(Settings):
    """The settings of a later version, which has one more."""

    weight_decay: float = 0.0


@pytest.mark.parametrize("kind", [Settings, LaterSettings])
def test_a_run_has_the_name_that_version_0_1_0_gave_it(kind):
    network = kind().resolved(has_observations=False)
    forest = kind("forest", seed=3, min_vote=2.5).resolved(has_observations=True)
    assert network.run_name("0123456789abcdef") == "multires-dynamic-001ce1"
    assert forest.run_name("0123456789abcdef") == "forest-pool-de4551"


def test_a_new_setting_makes_another_run_only_when_it_is_changed(monkeypatch):
    monkeypatch.setattr(run_folder, "Settings", LaterSettings)
    folder = REPOSITORY / "tests/format-1/network"
    stored = run_folder.read_record(folder)
    assert stored.settings.weight_decay == 0
    run_folder.require_same_run(folder, stored)

    changed = replace(stored.settings, weight_decay=0.1)
    assert changed.run_name("data") != stored.settings.run_name("data")
    with pytest.raises(TerraprepError, match=r"another run \(weight_decay 0.0, not 0.1\)"):
        run_folder.require_same_run(folder, replace(stored, settings=changed))
