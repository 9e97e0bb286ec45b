"""Calibrated int8, in a form that OpenVINO runs rightly."""

import logging

import numpy as np
import onnx
from numpy.typing import NDArray

from tea_shoot_detector.privacy import block_usage_statistics

block_usage_statistics()

import nncf  # noqa: E402

Feed = dict[str, NDArray]
FLOAT_MODULES = ("_head", "attention", "trunk", "depth_fine")


def quantise(model: onnx.ModelProto, feeds: list[Feed]) -> onnx.ModelProto:
    nncf.set_log_level(logging.ERROR)
    model = nncf.quantize(
        model,
        nncf.Dataset(feeds),
        subset_size=len(feeds),
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=_float_steps(model.graph), validate=False),
    )
    _make_activations_unsigned(model.graph)
    return model


def _float_steps(graph: onnx.GraphProto) -> list[str]:
    """Arithmetic on answers, gates and depth, which is cheap and needs its precision."""
    convolved = {node.input[0] for node in graph.node if node.op_type == "Conv"}
    return [
        node.name
        for node in graph.node
        if any(part in node.name for part in FLOAT_MODULES)
        # Names follow the modules, so one slash marks a step of the outermost `forward`.
        or (node.name.count("/") == 1 and node.output[0] not in convolved)
    ]


def _make_activations_unsigned(graph: onnx.GraphProto) -> None:
    """Shift int8 activations and their zero points by 128. The function is the same.

    Where a concatenation is signed and has a zero point, OpenVINO (2025.4 to 2026.5 at least) runs
    the next convolution in float, and miscomputes its input.
    """
    zero_points = {node.input[2] for node in graph.node if node.op_type == "QuantizeLinear"}
    for item in graph.initializer:
        zero = onnx.numpy_helper.to_array(item)
        if item.name in zero_points and zero.dtype == np.int8 and zero.any():
            shifted = (zero.astype(int) + 128).astype(np.uint8)
            item.CopyFrom(onnx.numpy_helper.from_array(shifted, item.name))
