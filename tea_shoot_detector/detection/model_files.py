"""Finds model files, and reads and writes the description that each one carries."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import safetensors

from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.picking.crops import CROP_SIZE
from tea_shoot_detector.resources import shipped_directory
from tea_shoot_detector.settings import Settings
from tea_shoot_detector.shoots import GRADES

FORMAT_VERSION = 1
METADATA_KEY = "tea_shoot_detector"
MAX_MODEL_BYTES = 1 << 30
# Protobuf for one more `metadata_props` entry, {"sha256": <64 hex digits>}: still valid ONNX.
_CHECKSUM_PREFIX = b"\x72\x4a\x0a\x06sha256\x12\x40"
_CHECKSUM_BYTES = len(_CHECKSUM_PREFIX) + 64


AnyInfo = TypeVar("AnyInfo", bound="ModelInfo")


def check_format_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {version}, but this release reads up to "
            f"{FORMAT_VERSION}: upgrade tea_shoot_detector"
        )


@dataclass(frozen=True)
class ModelInfo:
    """All that is needed, beside the weights, to rebuild and run a model."""

    kind: ClassVar[str] = "model"
    parameters: int = dataclasses.field(default=0, kw_only=True)

    def to_json(self) -> str:
        values = dataclasses.asdict(self)
        return json.dumps({"format_version": FORMAT_VERSION, "kind": self.kind, **values})

    @classmethod
    def from_json(cls: type[AnyInfo], text: str | None, path: Path) -> AnyInfo:
        try:
            values = json.loads(text or "")
            check_format_version(values.pop("format_version"), path)
            info = {"detector": DetectorInfo, "picker": PickerInfo}[values.pop("kind")](**values)
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path} is not a model made by tea-train") from error
        if not isinstance(info, cls):
            raise ModelError(f"model {path} is a {info.kind}, but a {cls.kind} is needed here")
        return info


@dataclass(frozen=True)
class DetectorInfo(ModelInfo):
    kind: ClassVar[str] = "detector"
    architecture: dict[str, Any]
    classes: list[str]
    anchors_wh: list[list[list[float]]]
    input_size: int = 640
    confidence: float = 0.25
    gflops: float = 0.0  # for a square of input_size
    family: str = "yolov5"  # or "edge", which has no switches in `architecture`


@dataclass(frozen=True)
class PickerInfo(ModelInfo):
    kind: ClassVar[str] = "picker"
    input_size: int = CROP_SIZE
    classes: Sequence[str] = GRADES
    cut_offset: float = Settings.cut_offset  # of the cut points that it was taught


def shipped_models() -> list[str]:
    return sorted(path.stem for path in shipped_directory("models").glob("*.onnx"))


def find_model(model: str | Path, suffix: str) -> Path:
    """The file for a shipped model's name, in the form `suffix`, or else the given path."""
    if str(model) in shipped_models():
        return shipped_directory("models") / f"{model}{suffix}"
    path = Path(model).expanduser()
    if not path.is_file():
        raise ModelError(
            f"model '{model}' is neither a file nor a shipped model ({', '.join(shipped_models())})"
        )
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ModelError(f"model {path} is larger than the limit of 1 GiB")
    return path


def read_info(path: Path, kind: type[AnyInfo]) -> AnyInfo:
    """Needs no torch."""
    if path.suffix != ".safetensors":
        return kind.from_json(description_in(read_sealed_onnx(path)), path)
    try:
        with safetensors.safe_open(path, "np") as file:
            return kind.from_json((file.metadata() or {}).get(METADATA_KEY), path)
    except safetensors.SafetensorError as error:
        raise ModelError(f"model {path} is damaged or not a safetensors file: {error}") from error


def with_checksum(onnx: bytes) -> bytes:
    """Seal an ONNX file. Damaged weights would otherwise load, and give wrong boxes."""
    return onnx + _CHECKSUM_PREFIX + hashlib.sha256(onnx).hexdigest().encode()


def description_in(sealed: bytes) -> str:
    """The exporter puts it last. Parsing the graph for it would cost 40 MB and a slower start."""
    tail = sealed[sealed.rfind(b'{"format_version"') : -_CHECKSUM_BYTES]
    return tail.decode(errors="replace")


def read_sealed_onnx(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read model {path}: {error.strerror}") from error
    if with_checksum(content[:-_CHECKSUM_BYTES]) != content:
        raise ModelError(
            f"model {path} is damaged, or was not made by `tea-train export`: "
            "its checksum does not match"
        )
    return content
