"""Quality of service: profiles for late subscribers, the user's overrides, and shared memory."""

import os
import shutil
from pathlib import Path

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from tea_shoot_detector.resources import shipped_directory

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_TF = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_OWN_PROFILE_VARIABLES = (
    PROFILE_VARIABLE,
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
)
# Docker's default of 64 MB would be gone, and a process that touches more is killed.
ENOUGH_SHARED_MEMORY = 256 << 20


def given_overrides(node: Node, topic: str, role: str) -> QoSOverridingOptions:
    """Only the policies that the user set: rclpy would freeze the others at their first values."""
    prefix = f"qos_overrides.{node.resolve_topic_name(topic)}.{role}."
    return QoSOverridingOptions(
        [kind for kind in QoSPolicyKind if prefix + kind.name.lower() in node._parameter_overrides]
    )


def shipped_profile() -> Path:
    return shipped_directory("config") / "fastdds.xml"


def profile_environment() -> dict[str, str]:
    """What a process needs to use the shipped profile; nothing if the user has their own."""
    is_overruled = (
        any(map(os.environ.get, _OWN_PROFILE_VARIABLES))
        or any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
        or shutil.disk_usage("/dev/shm").free < ENOUGH_SHARED_MEMORY
    )
    return {} if is_overruled else {PROFILE_VARIABLE: str(shipped_profile())}
