"""The settings as ROS parameters."""

import dataclasses
import typing
from collections.abc import Iterable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from tea_shoot_detector.ros.node_settings import NodeSettings, Topics

# They shape the subscriptions and the pairing, which are made on activation.
FIXED_WHILE_ACTIVE = {"camera", "max_stamp_offset", "depth_wait", *typing.get_type_hints(Topics)}
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def our_values(parameters: Iterable[Parameter]) -> dict[str, Any]:
    return {item.name: item.value for item in parameters if not item.name.startswith(_ROS_OWN)}


def declare_settings(node: Node) -> NodeSettings:
    """Check what the user gave, unknown keys included, which rclpy would drop in silence."""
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
