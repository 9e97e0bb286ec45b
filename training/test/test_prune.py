import copy

import pytest
import torch
from torch import nn

from tea_shoot_detector import TeaShootError
from tea_shoot_detector.detection.model_files import DetectorInfo, find_model
from tea_shoot_detector.networks.costs import gflops, output_areas
from tea_shoot_detector.networks.weights import load_network, save_network
from tea_shoot_detector.networks.yolov5 import ANCHORS_WH, Architecture, build_yolov5
from tea_shoot_training.prune import Budget, Pruner, prune

DESIGNS = [
    {"size": "n"},
    {"size": "n", "sim_sppf": True, "bifpn": True, "odconv": "neck"},
    *({"size": "n", "pfd": True, "unit": unit} for unit in ("fc3", "gc3", "dsc3")),
]
IMAGES = torch.rand(4, 3, 64, 96, generator=torch.Generator().manual_seed(0))


def lively(design):
    """With measured statistics, so that every layer matters to the output."""
    torch.manual_seed(0)
    network = build_yolov5(Architecture(**design), 1)
    torch.optim.swa_utils.update_bn([IMAGES], network)
    return network.eval()


def same_answers(first, second, tolerance):
    pairs = zip(first(IMAGES), second(IMAGES), strict=True)
    return all(torch.allclose(a, b, atol=tolerance) for a, b in pairs)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_removing_channels_equals_zeroing_them(design):
    network = lively(design).double()
    network.register_forward_pre_hook(lambda _, inputs: inputs[0].double())
    zeroed, whole, pruner = copy.deepcopy(network), copy.deepcopy(network), Pruner(network)
    twins = dict(zip(network.modules(), zeroed.modules(), strict=True))
    for root in pruner.roots:
        for link, channels in pruner.group(root, [1, 2]):
            layer = twins.get(link.target.module)
            if isinstance(layer, nn.Conv2d) and link.handler.__name__ == "prune_in_channels":
                layer.weight.data[:, channels] = 0
    for root in pruner.roots:
        pruner.group(root, [1, 2]).prune()
    assert same_answers(network, zeroed, 1e-6)
    assert not same_answers(network, whole, 1e-2)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_a_pruned_network_meets_its_budget_and_loads_again(design, tmp_path):
    network = lively(design).half().float()
    budget = Budget(0.7 * gflops(output_areas(network, 640)))
    widths = {root: root.out_channels for root in Pruner(network).roots}
    prune(network, 640, budget, multiple=8, area_bias=0.2)
    assert all(r.out_channels == width or r.out_channels % 8 == 0 for r, width in widths.items())
    save_network(tmp_path / "a.safetensors", network, DetectorInfo(design, ["a"], ANCHORS_WH))
    loaded, info = load_network(tmp_path / "a.safetensors", DetectorInfo)
    assert 0.95 * budget.gflops < info.gflops <= budget.gflops
    assert same_answers(network, loaded, 1e-4)


def test_the_edge_network_can_be_pruned_and_loads_again(tmp_path):
    network, info = load_network(find_model("edge", ".safetensors"), DetectorInfo)
    prune(network, 640, Budget(0.9 * info.gflops), multiple=16, area_bias=0.2)
    save_network(tmp_path / "a.safetensors", network, info)
    loaded, pruned = load_network(tmp_path / "a.safetensors", DetectorInfo)
    assert pruned.gflops <= 0.9 * info.gflops
    assert same_answers(network, loaded, 1e-4)


def test_the_weakest_channels_go_first():
    network = lively(DESIGNS[0])
    block = network.backbone.stages[2][0]
    block.conv.weight.data[[3, 77]] *= 0.01
    block.norm.weight.data[[3, 77]] *= 0.01
    assert sorted(Pruner(network).weakest(block.conv, 2)[1]) == [3, 77]


def test_a_budget_out_of_reach_is_refused():
    with pytest.raises(TeaShootError, match="cannot go below"):
        prune(lively(DESIGNS[0]), 640, Budget(0.01), multiple=64, area_bias=0)
