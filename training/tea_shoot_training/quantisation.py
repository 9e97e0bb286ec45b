"""Calibrated int8, in a form that OpenVINO runs rightly."""

import logging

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
    _concatenate_as_integers(model.graph)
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


def _concatenate_as_integers(graph: onnx.GraphProto) -> None:
    """Move dequantising past each concatenation of tensors that share one scale.

    The function is the same. But OpenVINO (2025.4 to 2026.5 at least) miscomputes a convolution
    of separately dequantised parts, which halves the detector's AP.
    """
    makers = {output: node for node in graph.node for output in node.output}
    constants = {item.name: onnx.numpy_helper.to_array(item) for item in graph.initializer}
    for concat in [node for node in graph.node if node.op_type == "Concat"]:
        parts = [makers.get(name, concat) for name in concat.input]
        if any(part.op_type != "DequantizeLinear" for part in parts):
            continue
        if len({tuple(constants[name].tobytes() for name in part.input[1:]) for part in parts}) > 1:
            continue
        output, joined = concat.output[0], f"{concat.output[0]}_integers"
        concat.input[:], concat.output[0] = [part.input[0] for part in parts], joined
        dequantise = onnx.helper.make_node(
            "DequantizeLinear", [joined, *parts[0].input[1:]], [output]
        )
        graph.node.insert(list(graph.node).index(concat) + 1, dequantise)
