"""Runs an ONNX model on OpenVINO, with no torch in the process."""

import io
from pathlib import Path

from numpy.typing import NDArray

from tea_shoot_detector.detection import compiled_cache
from tea_shoot_detector.detection.model_files import description_in, read_sealed_onnx
from tea_shoot_detector.detection.recent import RecentShapes
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.privacy import block_usage_statistics

block_usage_statistics()

import openvino  # noqa: E402

PROCESSOR_PROPERTIES = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")

Shapes = tuple[tuple[int, ...], ...]


class OnnxModel:
    device = "cpu"

    def __init__(self, path: Path, threads: int = 0) -> None:
        self._core, self._path, self._sealed = openvino.Core(), path, read_sealed_onnx(path)
        self.description = description_in(self._sealed)
        self._options = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads,
            # The same results on every processor: bfloat16 would move them.
            "INFERENCE_PRECISION_HINT": "f32",
            # Pinned threads stall behind the camera driver on a small computer.
            "ENABLE_CPU_PINNING": False,
        }
        self._requests: RecentShapes[openvino.InferRequest] = RecentShapes()

    def _compile(self, shapes: Shapes) -> openvino.CompiledModel:
        core, options = self._core, self._options
        processor = [core.get_property("CPU", name) for name in PROCESSOR_PROPERTIES]
        key = (self._sealed[-64:], shapes, options, processor, openvino.get_version())
        if blob := compiled_cache.recall(key):
            return core.import_model(blob, "CPU", options)
        try:
            model = core.read_model(self._sealed)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ModelError(f"OpenVINO cannot read model {self._path}: {cause}") from error
        model.reshape({index: list(shape) for index, shape in enumerate(shapes)})
        compiled = core.compile_model(model, "CPU", options)
        compiled.export_model(stream := io.BytesIO())
        compiled_cache.keep(key, stream.getvalue())
        return compiled

    def __call__(self, *inputs: NDArray) -> tuple[NDArray, ...]:
        """The outputs are views that the next call overwrites."""
        shapes = tuple(array.shape for array in inputs)
        request = self._requests.get(shapes, lambda: self._compile(shapes).create_infer_request())
        return request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()
