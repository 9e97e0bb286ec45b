"""The settings as ROS parameters."""

import array
import dataclasses
import typing
from collections.abc import Iterable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import (
    DurabilityPolicy,
    HistoryPolicy,
    LivelinessPolicy,
    QoSPolicyKind,
    ReliabilityPolicy,
)

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.ros.node_settings import NodeSettings, Topics
from tea_shoot_detector.ros.params_file import is_ours
from tea_shoot_detector.schema import refuse_unknown

# They shape the subscriptions and the pairing, which are made on activation.
FIXED_WHILE_ACTIVE = {"camera", "max_stamp_offset", "depth_wait", *typing.get_type_hints(Topics)}
_NAMED_POLICIES = {
    "durability": DurabilityPolicy,
    "history": HistoryPolicy,
    "liveliness": LivelinessPolicy,
    "reliability": ReliabilityPolicy,
}


def our_values(parameters: Iterable[Parameter]) -> dict[str, Any]:
    values = {item.name: item.value for item in parameters if is_ours(item.name)}
    return {k: v.tolist() if isinstance(v, array.array) else v for k, v in values.items()}


def _check_qos_override(name: str, value: Any) -> None:
    """rclpy would end the process with a traceback."""
    if not name.startswith("qos_overrides."):
        return
    policy = name.rpartition(".")[2]
    refuse_unknown([policy], (kind.name.lower() for kind in QoSPolicyKind))
    if policy in _NAMED_POLICIES:
        allowed = _NAMED_POLICIES[policy].short_keys()
        if value not in allowed:
            raise SettingsError(f"{name} is {value!r}, but must be one of {', '.join(allowed)}")
    elif not isinstance(value, int) or value < 0:
        raise SettingsError(f"{name} is {value!r}, but must be a whole number")


def declare_settings(node: Node) -> NodeSettings:
    """Check what the user gave, unknown keys included, which rclpy would drop in silence."""
    for name, parameter in node._parameter_overrides.items():
        _check_qos_override(name, parameter.value)
    settings = NodeSettings.from_values(our_values(node._parameter_overrides.values()))
    for field in dataclasses.fields(settings):
        value, (low, high) = getattr(settings, field.name), field.metadata["range"]
        # Dynamic typing lets `1` stand for `1.0`; the settings check types themselves.
        descriptor = ParameterDescriptor(description=field.metadata["meaning"], dynamic_typing=True)
        if isinstance(value, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        elif isinstance(value, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        value = list(value) if isinstance(value, tuple) else value
        node.declare_parameter(field.name, value, descriptor, ignore_override=True)
    return settings
