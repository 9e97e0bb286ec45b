import pytest
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from tea_shoot_detector.networks import costs
from tea_shoot_detector.networks.odconv import ODConv
from tea_shoot_detector.networks.yolov5 import Architecture, build_yolov5

TEA = {"sim_sppf": True, "bifpn": True, "odconv": "neck"}
# Unfused parameters in millions, and GFLOPs at 640x640, with one class.
ROWS = [
    ({"size": "n"}, 1.765, 4.13),
    ({"size": "n", "pfd": True}, 1.25, 3.08),
    ({"size": "n", "pfd": True, "unit": "fc3"}, 0.94, 2.30),
    ({}, 7.022, 15.75),
    ({"pfd": True}, 4.94, 11.54),
    ({"pfd": True, "unit": "fc3"}, 3.71, 8.40),
    ({"size": "m"}, 20.871, 47.85),
    ({"size": "m", "pfd": True}, 16.18, 38.34),
    ({"size": "m", "pfd": True, "unit": "fc3"}, 10.64, 24.23),
    ({"size": "l"}, 46.138, 107.63),
    ({"size": "l", "pfd": True}, 37.80, 90.71),
    ({"size": "l", "pfd": True, "unit": "fc3"}, 23.031, 53.08),
    ({"size": "l", "pfd": True, "unit": "dsc3"}, 12.06, 25.32),
    ({"size": "l", "pfd": True, "unit": "gc3"}, 13.56, 29.41),
    ({"size": "x"}, 86.218, 203.75),
    ({"size": "x", "pfd": True}, 73.18, 177.28),
    ({"size": "x", "pfd": True, "unit": "fc3"}, 42.42, 98.89),
    ({"sim_sppf": True}, 7.022, 15.75),
    ({"bifpn": True}, 7.171, 16.38),
    ({"odconv": "neck"}, 7.095, 15.76),
    ({"odconv": "all"}, 7.127, 15.76),
    (TEA, 7.245, 16.39),
]


@pytest.mark.parametrize(("switches", "millions", "gflops"), ROWS, ids=str)
def test_each_row_of_the_papers_tables(switches, millions, gflops):
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        network = build_yolov5(Architecture(**switches), 1).eval()
        network(torch.empty(1, 3, 640, 640))
    assert costs.parameter_count(network) / 1e6 == pytest.approx(millions, abs=0.006)
    assert counter.get_total_flops() / 1e9 == pytest.approx(gflops, abs=0.011)
    assert costs.gflops(costs.output_areas(network, 640)) * 1e9 == pytest.approx(
        counter.get_total_flops()
    )


@pytest.mark.parametrize(
    "switches",
    [TEA, {"odconv": "all"}, *({"pfd": True, "unit": u} for u in ("fc3", "gc3", "dsc3"))],
    ids=str,
)
def test_every_parameter_receives_a_gradient(switches):
    network = build_yolov5(Architecture("n", **switches), 2)
    levels = network(torch.rand(3, 3, 64, 96))
    assert [level.shape[1:] for level in levels] == [(21, 8, 12), (21, 4, 6), (21, 2, 3)]
    sum(level.square().mean() for level in levels).backward()
    assert [name for name, value in network.named_parameters() if not value.grad.any()] == []


def test_static_odconv_equals_a_kernel_built_for_each_sample():
    block, images = ODConv(8, 6, 3, stride=2).eval(), torch.randn(2, 8, 10, 12)
    kernel = block.conv.weight.view(6, 3, 3, 8).permute(0, 3, 1, 2)
    for image, output in zip(images[:, None], block(images), strict=True):
        context = block.trunk(image)
        own = kernel * block.input_attention(context).sigmoid()
        own = own * block.tap_attention(context).sigmoid().view(3, 3)
        own = own * block.output_attention(context).sigmoid().view(6, 1, 1, 1)
        expected = functional.silu(block.norm(functional.conv2d(image, own, stride=2, padding=1)))
        assert torch.allclose(output, expected[0], atol=1e-5)
