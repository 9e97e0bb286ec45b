"""Turns trained weights into the sealed ONNX file that the node loads."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.decoding import sigmoid
from tea_shoot_detector.detection.letterbox import letterbox
from tea_shoot_detector.detection.model_files import (
    METADATA_KEY,
    DetectorInfo,
    ModelInfo,
    with_checksum,
)
from tea_shoot_detector.detection.onnx_model import OnnxModel
from tea_shoot_detector.detection.torch_backend import to_network_input
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.evaluation.datasets import read_training_photos
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.networks.picker import PickerOutput
from tea_shoot_detector.networks.weights import load_network
from tea_shoot_training.picker_examples import shuffled_examples
from tea_shoot_training.quantisation import Feed, quantise

CALIBRATION_PHOTOS = 48
MIN_AGREEMENT = 0.97
TRAINING_OUTPUTS = ("heat", "votes")


class FromBytes(nn.Module):
    """Puts the detector's preprocessing inside the model."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> list[Tensor]:
        return self.network(to_network_input(rgb))


def export_model(weights: Path, out: Path, data: list[Path], int8: bool) -> float:
    """Write `out`, and return how its worst output correlates with torch's on `data`."""
    network, info = load_network(weights, ModelInfo)
    rng = np.random.default_rng(0)
    photos: list[LabelledPhoto] = []
    for source in data:
        pool = read_training_photos(source)
        photos += [pool[i] for i in rng.permutation(len(pool))[: CALIBRATION_PHOTOS // len(data)]]
    if isinstance(info, DetectorInfo):
        network = FromBytes(network).eval()
        feeds = [{"rgb": letterbox(read_photo(p.path), info.input_size)[0][None]} for p in photos]
        outputs = ["stride8", "stride16", "stride32"]
        free = {"rgb": {1: "height", 2: "width"}}
    else:
        examples = shuffled_examples(photos, rng)
        inputs = ("crops", "depth_m", "facts")
        batches = np.array_split(
            np.arange(len(examples["crops"])), len(examples["crops"]) // 32 + 1
        )
        feeds = [{name: examples[name][rows] for name in inputs} for rows in batches]
        outputs, free = list(PickerOutput._fields), {name: {0: "crops"} for name in inputs}
    model = _to_onnx(network, feeds[0], outputs, free)
    used = [name for name in outputs if name not in TRAINING_OUTPUTS]
    model = onnx.utils.Extractor(model).extract_model(list(feeds[0]), used)
    if int8:
        model = quantise(model, feeds)
    onnx.helper.set_model_props(model, {METADATA_KEY: info.to_json()})
    sealed = with_checksum(model.SerializeToString())
    agreement = _agreement(network, sealed, feeds[:4], len(used))
    if not agreement >= MIN_AGREEMENT:
        raise ModelError(
            f"the export of {weights} correlates only {agreement:.2f} with torch, so it was not "
            "written: train longer, calibrate on the training data, or use --float"
        )
    write_atomically(out, sealed)
    return agreement


def _to_onnx(
    network: nn.Module, feed: Feed, outputs: list[str], free: dict[str, dict[int, str]]
) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder) / "model.onnx"
        # The tracing exporter, unlike the newer one, writes no source paths into the file.
        torch.onnx.export(
            network,
            tuple(map(torch.from_numpy, feed.values())),
            path,
            input_names=list(feed),
            output_names=outputs,
            dynamic_axes=free,
            opset_version=17,
            dynamo=False,
        )
        return onnx.load(path)


def _agreement(network: nn.Module, sealed: bytes, feeds: list[Feed], output_count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "model.onnx").write_bytes(sealed)
        exported = OnnxModel(Path(folder) / "model.onnx")
    ours, theirs = [], []
    for feed in feeds:
        with torch.inference_mode():
            parts = network(*map(torch.from_numpy, feed.values()))
        ours.append([part.numpy().ravel() for part in parts[:output_count]])
        theirs.append([part.flatten() for part in exported(*feed.values())])
    outputs = (
        [sigmoid(np.hstack(parts)) for parts in zip(*side, strict=True)] for side in (ours, theirs)
    )
    return min(float(np.corrcoef(pair)[0, 1]) for pair in zip(*outputs, strict=True))
