"""Play a bag through the real node, and end when the bag does."""

import dataclasses
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from tea_shoot_detector.bags.cameras import with_topics_of
from tea_shoot_detector.bags.reading import open_bag
from tea_shoot_detector.ros.launching import (
    PACKAGE,
    declare_arguments,
    detector_actions,
    end_launch,
    file_parameters,
)
from tea_shoot_detector.ros.node_settings import NodeSettings, Topics
from tea_shoot_detector.ros.qos import profile_environment

TOPICS = [field.name for field in dataclasses.fields(Topics)]


def replay_actions(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    bag = Path(given["bag"]).expanduser()
    chosen = file_parameters(context) | {name: text for name, text in given.items() if text}
    named = {name: chosen[name] for name in ("camera", *TOPICS) if name in chosen}
    with open_bag(bag) as opened:
        topics = with_topics_of(opened, NodeSettings.from_values(named)).topics()
    given.update(dataclasses.asdict(topics), use_sim_time=given["use_sim_time"] or "true")
    arguments = [str(bag), "--rate", given["rate"]]
    arguments += [f"--image={topics.color_topic}", f"--image={topics.depth_topic}"]
    player = Node(
        package=PACKAGE,
        executable="play_bag",
        arguments=arguments,
        output="screen",
        additional_env=profile_environment(),
        on_exit=end_launch,
    )
    return [*detector_actions(context), player]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "bag", description="A ROS 2 bag's folder or file, or a ROS 1 bag."
            ),
            DeclareLaunchArgument("rate", default_value="1.0", description="1 is real time."),
            *declare_arguments(),
            OpaqueFunction(function=replay_actions),
        ]
    )
