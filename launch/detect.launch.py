"""Find tea shoots in a camera's images. `--show-args` lists the arguments."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction

from tea_shoot_detector.ros.launching import declare_arguments, detector_actions


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare_arguments(), OpaqueFunction(function=detector_actions)])
