"""Runs an ONNX model on OpenVINO, with no torch in the process."""

import functools
from pathlib import Path

from numpy.typing import NDArray

from tea_shoot_detector.detection.model_files import METADATA_KEY, read_sealed_onnx
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.privacy import block_usage_statistics

block_usage_statistics()

import openvino  # noqa: E402

CACHED_SHAPES = 4


class OnnxModel:
    """Compiled for each input shape that it meets: fixed shapes run fastest."""

    def __init__(self, path: Path, threads: int = 0) -> None:
        self._core = openvino.Core()
        try:
            self._model = self._core.read_model(read_sealed_onnx(path))
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ModelError(f"OpenVINO cannot read model {path}: {cause}") from error
        self.description: str = self._model.get_rt_info(["framework", METADATA_KEY]).astype(str)
        self._options = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads,
            # The same results on every processor: bfloat16 would move them.
            "INFERENCE_PRECISION_HINT": "f32",
            # Pinned threads stall behind the camera driver on a small computer.
            "ENABLE_CPU_PINNING": False,
        }
        self._request_for = functools.lru_cache(CACHED_SHAPES)(self._compile)

    def _compile(self, *shapes: tuple[int, ...]) -> openvino.InferRequest:
        model = self._model.clone()
        model.reshape({index: list(shape) for index, shape in enumerate(shapes)})
        return self._core.compile_model(model, "CPU", self._options).create_infer_request()

    def __call__(self, *inputs: NDArray) -> tuple[NDArray, ...]:
        """The outputs are views that the next call overwrites."""
        request = self._request_for(*(array.shape for array in inputs))
        return request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()
