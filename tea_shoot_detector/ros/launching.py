"""What the launch files share."""

import dataclasses
import difflib
import signal
from pathlib import Path
from types import FrameType
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.resources import shipped_directory
from tea_shoot_detector.ros.memory import heap_environment
from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.params_file import full_node_name, parameters_for
from tea_shoot_detector.ros.qos import profile_environment
from tea_shoot_detector.schema import refuse_unknown

PACKAGE = "tea_shoot_detector"
_SETTINGS = {field.name: field for field in dataclasses.fields(NodeSettings)}
_MEANINGS = {
    **{name: f"{field.metadata['meaning']} [{field.default}]" for name, field in _SETTINGS.items()},
    "namespace": "Put the node and its outputs in this namespace.",
    "params_file": "A ROS parameter file. Arguments override it.",
    "use_sim_time": "Follow /clock.",
    "rviz": "true opens RViz.",
}


def declare_arguments() -> list[Action]:
    """Every setting is an argument. One left empty comes from `params_file`, or is the default."""
    return [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in _MEANINGS.items()
    ]


def _is_true(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0", ""):
        raise SettingsError(f"{name} is '{text}', but must be true or false")
    return text.lower() in ("true", "1")


def _parameter(name: str, text: str) -> Any:
    default = _SETTINGS[name].default
    if isinstance(default, tuple):
        words = [word.strip(" '\"") for word in text.strip("[]").split(",")]
        if words == [""]:
            raise SettingsError(f"{name} is empty, but must list values")
        return words if isinstance(default[0], str) else [_number(name, w, float) for w in words]
    if isinstance(default, str):
        return ParameterValue(text, value_type=str)  # or launch would read it as YAML
    return _number(name, text, type(default))


def _number(name: str, text: str, kind: type) -> Any:
    try:
        return kind(text)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise SettingsError(f"{name} is '{text}', but must be {wanted}") from None


def _check_argument_names(context: LaunchContext) -> None:
    """Launch drops unknown arguments. A parent launch file may own any, so only typos fail."""
    for name in sorted({word.partition(":=")[0] for word in context.argv if ":=" in word}):
        if name not in (*_MEANINGS, "bag", "rate"):
            if difflib.get_close_matches(name, _MEANINGS, cutoff=0.9):
                refuse_unknown([name], _MEANINGS)
            get_logger(PACKAGE).warning(f"the detector has no argument '{name}', and ignores it")


def file_parameters(context: LaunchContext) -> dict[str, Any]:
    given = context.launch_configurations
    if not given["params_file"]:
        return {}
    node = full_node_name(given.get("ros_namespace", ""), given["namespace"])
    return parameters_for(node, Path(given["params_file"]).expanduser())


def end_launch(event: Any, context: LaunchContext) -> list[Action]:
    """An exit handler. Launch would otherwise end with status 0 after a process had failed."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} failed; the cause is in its message above")
    return [] if context.is_shutdown else [Shutdown(reason=f"{event.process_name} has ended")]


def _keep_ctrl_c_out_of_the_event_loop(context: LaunchContext) -> None:
    """Launch hears Ctrl-C through a socket, but leaves Python's KeyboardInterrupt on as well.

    Raised inside asyncio, that can lose a callback, and launch then never ends.
    """

    def interrupt_unless_launching(number: int, frame: FrameType | None) -> None:
        if context.asyncio_loop is None:
            signal.default_int_handler(number, frame)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt_unless_launching)


def detector_actions(context: LaunchContext) -> list[Action]:
    _keep_ctrl_c_out_of_the_event_loop(context)
    given = {name: text for name, text in context.launch_configurations.items() if text}
    _check_argument_names(context)
    file_parameters(context)  # refuses a file that ROS would ignore
    values = {name: _parameter(name, text) for name, text in given.items() if name in _SETTINGS}
    clock = {}
    if "use_sim_time" in given:
        clock["use_sim_time"] = _is_true("use_sim_time", given["use_sim_time"])
    files = [Path(given["params_file"]).expanduser()] if "params_file" in given else []
    common = {"namespace": given.get("namespace"), "output": "screen"}
    parameters = [*files, *filter(None, [values | clock])]
    actions = [
        Node(
            package=PACKAGE,
            executable="detector_node",
            parameters=parameters,
            on_exit=end_launch,
            additional_env=profile_environment() | heap_environment(),
            **common,
        )
    ]
    if _is_true("rviz", given.get("rviz", "")):
        # Failing later, with the detector already started, would leave it running.
        if "rviz2" not in get_packages_with_prefixes():
            raise SettingsError("rviz is true, but this ROS 2 has no rviz2")
        arguments = ["-d", str(shipped_directory("config") / "detect.rviz")]
        if frame := given.get("fixed_frame") or given.get("target_frame"):
            arguments += ["-f", frame]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=arguments,
                parameters=[clock],
                additional_env=profile_environment(),
                **common,
            )
        )
    return actions
