"""Reads a ROS parameter file as ROS would, to catch the faults that ROS passes over."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.files import read_yaml
from tea_shoot_detector.ros.node_settings import NODE_NAME, NodeSettings

_WILDCARDS = {"*": r"/\w+", "**": r"(/\w+)*"}
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def full_node_name(*namespaces: str) -> str:
    return str(PurePosixPath("/", *namespaces, NODE_NAME))


def is_ours(name: str) -> bool:
    return str(name).partition(".")[0] not in _ROS_OWN


def parameters_for(node: str, file: Path) -> dict[str, Any]:
    """ROS would run on with the defaults if the file were missing, or written for another node."""
    ours = {field.name for field in dataclasses.fields(NodeSettings)}
    sections = list(_sections(read_yaml(file), "", file))
    matching = [values for name, values in sections if _matches(name, node)]
    merged = {key: value for values in matching for key, value in values.items()}
    is_misaddressed = not ours & set(merged) and any(ours & set(values) for _, values in sections)
    if not matching or is_misaddressed:
        raise SettingsError(f"{file} has no section for {node}: see config/params.yaml")
    for name, value in merged.items():
        if isinstance(value, list) and len({type(item) is int for item in value}) > 1:
            raise SettingsError(
                f"{name} is {value} in {file}, but ROS needs a decimal point in every number"
            )
    return merged


def _sections(tree: Any, name: str, file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's name and parameters. Names may be nested under their namespaces."""
    if not isinstance(tree, dict):
        raise SettingsError(f"{file} has a value outside `ros__parameters`, at {name}")
    for key, branch in tree.items():
        if key == "ros__parameters" and isinstance(branch, dict):
            yield name, branch
        else:
            yield from _sections(branch, f"{name}/{str(key).strip('/')}", file)


def _matches(pattern: str, node: str) -> bool:
    parts = (_WILDCARDS.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part)
    return bool(re.fullmatch("".join(parts), node))
