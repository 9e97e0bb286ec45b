"""The one list of settings. ROS parameters, flags and the docs' table come from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from tea_shoot_detector import schema
from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.schema import setting
from tea_shoot_detector.shoots import GRADES

DEFAULT_MODEL = "hlts"
AnySettings = TypeVar("AnySettings", bound="Settings")


@dataclass(frozen=True)
class Settings:
    """What the pipeline needs, with or without ROS."""

    model: str = setting(DEFAULT_MODEL, "A shipped model's name, or a model file.")
    picker_model: str = setting("picker", "The picker: a shipped name, or an .onnx file.")
    device: Literal["auto", "cpu", "cuda"] = setting(
        "auto", "Where the detector runs. `auto` is CUDA if torch finds it, and else the CPU."
    )
    threads: int = setting(0, "CPU threads for OpenVINO; 0 uses every core.", 0, 256)
    input_size: int = setting(0, "The network input's long side; 0 is the model's own.", 0, 4096)
    tile_above: float = setting(6.0, "Megapixels past which tiles are searched too.", 0.0, 64.0)
    tile_size: int = setting(1280, "A tile's side, in the image's pixels.", 256, 8192)
    confidence: float = setting(0.0, "The lowest score kept; 0 is the model's own.", 0.0, 0.999)
    max_iou: float = setting(0.45, "A box that overlaps a better one by more is dropped.", 0.0, 1.0)
    max_shoots: int = setting(1000, "The most shoots reported for one image.", 1, 10000)
    cut_offset: float = setting(0.003, "Metres from the lowest node down to the cut.", 0.0, 0.05)
    max_uncertainty: float = setting(
        0.01, "A pose whose expected error is larger, in metres, is withheld.", 0.0001, 1.0
    )
    position_floor: float = setting(
        0.001,
        "Hand-eye error and sway: a standard deviation in metres, added to every pose.",
        0.0,
        0.1,
    )
    depth_bias: float = setting(
        0.005, "The camera's depth error, as a share of the range.", 0.0, 0.2
    )
    grades: tuple[Literal["bud", "one_leaf", "two_leaves"], ...] = setting(
        GRADES, "The grades that get a pose."
    )
    min_length: float = setting(0.005, "The shortest shoot that gets a pose, in metres.", 0.0, 1.0)
    max_length: float = setting(0.1, "The longest shoot that gets a pose, in metres.", 0.0, 1.0)
    min_range: float = setting(0.0, "Metres from the camera; nearer cuts get no pose.", 0.0, 100.0)
    max_range: float = setting(2.0, "Metres from the camera; further cuts get no pose.", 0.0, 100.0)
    depth_scale: float = setting(0.001, "Metres per unit of 16-bit depth.", 0.000001, 1.0)

    def __post_init__(self) -> None:
        for low, high in (("min_length", "max_length"), ("min_range", "max_range")):
            if getattr(self, low) > getattr(self, high):
                raise SettingsError(
                    f"{low} {getattr(self, low)} is over {high} {getattr(self, high)}"
                )
        if not self.grades:
            raise SettingsError(f"grades is empty, but must hold some of {', '.join(GRADES)}")

    @classmethod
    def from_values(cls: type[AnySettings], values: Mapping[str, Any]) -> AnySettings:
        return schema.build(cls, values)
