"""Prints docs/settings.md: scripts/run python scripts/settings_page.py > docs/settings.md"""

import dataclasses
import typing
from collections.abc import Iterable
from typing import Any

from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.topics import TOPICS
from tea_shoot_detector.settings import Settings


def table(fields: Iterable[dataclasses.Field[Any]]) -> str:
    rows = ["| setting | default | range | meaning |", "|---|---|---|---|"]
    for field in fields:
        low, high = field.metadata["range"]
        choices = [word for word in typing.get_args(field.type) if isinstance(word, str)]
        allowed = ", ".join(choices) if low is None else f"{low:g} to {high:g}"
        default = field.default
        default = ", ".join(map(str, default)) if isinstance(default, tuple) else default
        rows.append(f"| `{field.name}` | {default} | {allowed} | {field.metadata['meaning']} |")
    return "\n".join(rows)


shared = dataclasses.fields(Settings)
topics = "\n".join(f"| `{name}` | {t.type} | {t.meaning} |" for name, t in TOPICS.items())
print(f"""# Topics and settings

<!-- Written by scripts/settings_page.py. -->

## Topics

All are under `/tea_shoot_detector/`, are reliable, and carry the colour image's stamp. They are
published for every processed frame, empty if need be.

| topic | type | holds |
|---|---|---|
{topics}

## Settings

Each setting is a ROS parameter and a launch argument (`max_uncertainty:=0.005`). A launch argument
overrides `params_file`; [config/params.yaml](../config/params.yaml) is an example. An unknown
parameter or a value out of range stops the launch.

`ros2 param set` changes a running node. A refused change leaves the old value working. The camera,
its topics, `max_stamp_offset` and `depth_wait` change only while the node is inactive.

### Pipeline

These are also flags of `tea-shoot detect` (`--max-uncertainty 0.005`) and keywords of `Pipeline`.

{table(shared)}

### Node

These are also flags of `tea-shoot replay`, which has no use for `max_age`.

{table(dataclasses.fields(NodeSettings)[len(shared) :])}

A list is `workspace_min:=[0.1,-0.3,0.0]` in a launch argument, and `--workspace-min=0.1,-0.3,0`
in a flag. In a parameter file, give every number of a list a decimal point.

The launch files also take `namespace`, `params_file`, `use_sim_time` and `rviz`.""")
