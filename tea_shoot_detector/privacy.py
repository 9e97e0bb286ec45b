"""Keeps third-party libraries from reporting usage."""

import os
import sys


def block_usage_statistics() -> None:
    """Call this before importing OpenVINO, NNCF or ONNX Runtime, which all report by default."""
    # Without this module the first two use silent stand-ins. Their own opt-out is a file in the
    # user's home, which is not ours to write.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
