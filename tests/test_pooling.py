"""Against values worked out by hand from equations 1 to 8 of Ren et al."""

import pytest
import torch

from baselines.models.network import Network
from baselines.models.pooling import Pooling
from baselines.models.settings import Settings

# Mean 2.1, sample deviation 4.202: the threshold is 10.5, which 11 passes and 9 does not.
CHANNEL = [0.0] * 7 + [1.0, 9.0, 11.0]


def pooled(kind, values, epoch=0, dtype=torch.float32):
    """The value and its gradient, at `epoch` of 20."""
    pooling = Pooling(kind)
    pooling.set_epoch(epoch, 20)
    features = torch.tensor(values, dtype=dtype, requires_grad=True)
    result = pooling(features[None, :, None])
    result.backward(torch.ones_like(result))
    return result.item(), features.grad.tolist()


@pytest.mark.parametrize(
    ("kind", "epoch", "value", "gradient"),
    [
        ("avg", 5, 2.1, [0.1] * 10),
        ("max", 5, 11, [0] * 9 + [1]),
        ("outlier", 5, 11, [0] * 9 + [1]),
        ("dynamic", 0, 2.1, [0.1] * 10),
        ("dynamic", 5, (1.25 * 11 + 0.75 * 10) / 10, [0.075] * 9 + [0.125]),
        ("dynamic", 19, (1.95 * 11 + 0.05 * 10) / 10, [0.005] * 9 + [0.195]),
    ],
)
def test_values_and_gradients(kind, epoch, value, gradient):
    assert pooled(kind, CHANNEL, epoch) == (pytest.approx(value), pytest.approx(gradient))


def test_several_outliers_are_averaged():
    # Mean 1.1, deviation 3.40: the threshold is 7.9.
    assert pooled("outlier", [0.0] * 18 + [10.0, 12.0]) == (11, [0] * 18 + [0.5, 0.5])


def test_the_deviation_is_the_samples_and_no_outlier_gives_zero():
    # The population's deviation would put the threshold at exactly 5; the sample's puts it at 5.47.
    assert pooled("outlier", [0.0] * 4 + [5.0]) == (0, [0] * 5)


@pytest.mark.parametrize("values", [[3.0] * 4, [3.0], [0.0] * 4])
def test_a_flat_channel_is_at_its_threshold(values):
    assert pooled("outlier", values) == (values[0], [1 / len(values)] * len(values))


def test_statistics_are_taken_in_float32():
    # In float16 the variance would overflow.
    value, _ = pooled("dynamic", [4096 * x for x in CHANNEL], 5, torch.float16)
    assert value == pytest.approx(4096 * 2.125)


def test_crops_are_pooled_jointly_through_one_trunk_and_branches_have_their_own():
    settings = Settings("multires", "test_resnet", 64, pool="outlier")
    network = Network(settings, classes=3, pretrained=False).eval()
    views = {
        "whole": torch.randint(256, (2, 1, 64, 64, 3), dtype=torch.uint8),
        "crops": torch.randint(256, (2, 4, 64, 64, 3), dtype=torch.uint8),
    }
    whole, crops = network.trunks["whole"], network.trunks["crops"]
    joint = torch.cat([crops(views["crops"][:, n]) for n in range(4)], 1)
    features = [network.pooling(whole(views["whole"][:, 0])), network.pooling(joint)]
    assert torch.allclose(network(views), network.classifier(torch.cat(features, 1)), atol=1e-5)
    assert not set(whole.parameters()) & set(crops.parameters())


@pytest.mark.parametrize(
    ("backbone", "places"),
    [("test_convnext", 4), ("test_vit", 16), ("test_mambaout", 4), ("mobilenetv3_small_050", 4)],
)
def test_any_kind_of_backbone_gives_places_by_channels(backbone, places):
    network = Network(Settings("whole", backbone, 64), classes=3, pretrained=False)
    pixels, trunk = torch.zeros(2, 1, 64, 64, 3, dtype=torch.uint8), network.trunks["whole"]
    assert trunk(pixels[:, 0]).shape == (2, places, trunk.channels)
    assert network({"whole": pixels}).shape == (2, 3)
