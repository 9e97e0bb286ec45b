"""The settings that only the node has: where frames come from, and what frame poses go out in."""

import dataclasses
import functools
import math
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Literal

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.files import read_yaml
from tea_shoot_detector.resources import shipped_directory
from tea_shoot_detector.schema import setting
from tea_shoot_detector.settings import Settings

NODE_NAME = "tea_shoot_detector"
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_TRANSPORT = re.compile(r"/compressed(Depth)?$")
_TOPIC = re.compile(r"(~?/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Topics:
    color_topic: str
    depth_topic: str
    camera_info_topic: str
    depth_info_topic: str


@dataclass(frozen=True)
class NodeSettings(Settings):
    camera: str = setting("realsense", "A preset from config/cameras.yaml, which names the topics.")
    color_topic: str = setting("", "Raw or `/compressed` colour; empty is the preset's.")
    depth_topic: str = setting("", "Raw or `/compressedDepth` depth; empty is the preset's.")
    camera_info_topic: str = setting("", "Empty is `camera_info` beside the colour topic.")
    depth_info_topic: str = setting("", "Empty is `camera_info` beside the depth topic.")
    rectified: Literal["auto", "rectified", "raw"] = setting(
        "auto", "Whether the colour image is rectified. `auto` looks for `rect` in its topic."
    )
    target_frame: str = setting("", "The frame of the 3D outputs; empty is the colour image's.")
    fixed_frame: str = setting("", "A frame that stands still, to fuse views in; empty fuses none.")
    max_stamp_offset: float = setting(
        0.016, "Seconds between paired colour and depth. Keep it under half a frame.", 0.0001, 0.5
    )
    depth_wait: float = setting(0.25, "Seconds that colour waits for its depth.", 0.0, 5.0)
    tf_wait: float = setting(0.1, "Seconds that a frame waits for its transforms.", 0.0, 5.0)
    max_age: float = setting(1.0, "Seconds after which an image gives no poses.", 0.01, 3600.0)
    workspace_min: tuple[float, ...] = setting(
        (-math.inf,) * 3, "The least x, y and z of a cut point in the target frame, in metres."
    )
    workspace_max: tuple[float, ...] = setting((math.inf,) * 3, "The greatest.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, topic in dataclasses.asdict(self.topics()).items():
            if not _TOPIC.fullmatch(topic):
                raise SettingsError(f"{name} is '{topic}', which is not a valid topic name")
        low, high = self.workspace_min, self.workspace_max
        if len(low) != 3 or len(high) != 3 or any(a >= b for a, b in zip(low, high, strict=True)):
            raise SettingsError(
                f"workspace_min {list(low)} and workspace_max {list(high)} must each be "
                "[x, y, z], with the first below the second"
            )
        for name in ("target_frame", "fixed_frame"):
            if getattr(self, name).startswith("/"):
                raise SettingsError(
                    f"{name} is '{getattr(self, name)}', but tf2 frames have no leading /"
                )

    def topics(self, published: Container[str] = ()) -> Topics:
        """`published` chooses among a preset's colour topics."""
        presets = _presets()
        if self.camera not in presets:
            raise SettingsError(
                f"camera is '{self.camera}', but must be one of {', '.join(presets)}"
            )
        known = presets[self.camera]["color_topics"]
        color = self.color_topic or next((name for name in known if name in published), known[0])
        depth = self.depth_topic or presets[self.camera]["depth_topic"]
        color_info = self.camera_info_topic or info_topic_beside(color)
        return Topics(color, depth, color_info, self.depth_info_topic or info_topic_beside(depth))

    def for_pipeline(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(Settings)}


@functools.cache
def _presets() -> dict[str, Any]:
    return read_yaml(shipped_directory("config") / "cameras.yaml")


def is_compressed(topic: str) -> bool:
    return bool(_TRANSPORT.search(topic))


def info_topic_beside(image_topic: str) -> str:
    parent, slash, _ = _TRANSPORT.sub("", image_topic).rpartition("/")
    return f"{parent}{slash}camera_info"
