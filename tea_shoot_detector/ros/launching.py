"""What the launch files share."""

import dataclasses
import difflib
import fnmatch
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.files import read_yaml
from tea_shoot_detector.resources import shipped_directory
from tea_shoot_detector.ros.node_settings import NodeSettings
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
        return [word.strip(" '\"") for word in text.strip("[]").split(",")]
    if isinstance(default, str):
        return ParameterValue(text, value_type=str)  # or launch would read it as YAML
    try:
        return int(text) if isinstance(default, int) else float(text)
    except ValueError:
        wanted = "a whole number" if isinstance(default, int) else "a number"
        raise SettingsError(f"{name} is '{text}', but must be {wanted}") from None


def _refuse_near_misses(names: Iterable[str]) -> None:
    """Launch drops unknown arguments, and a parent launch file may pass any: catch only typos."""
    for name in set(names) - set(_MEANINGS):
        if difflib.get_close_matches(name, _MEANINGS, cutoff=0.9):
            refuse_unknown([name], _MEANINGS)


def _check_params_file(file: Path, namespace: str) -> None:
    """ROS runs on with the defaults when the file is missing, or is written for another node."""
    node = PurePosixPath("/", namespace, PACKAGE)
    patterns = [
        str(PurePosixPath("/", name)).replace("/**/", "*/") for name in _sections(read_yaml(file))
    ]
    if not any(fnmatch.fnmatchcase(str(node), pattern) for pattern in patterns):
        raise SettingsError(f"{file} has no section for {node}: see config/params.yaml")


def _sections(tree: dict[str, Any]) -> Iterator[str]:
    """The names of the nodes in a parameter file, which may nest them under their namespaces."""
    for name, branch in tree.items():
        if isinstance(branch, dict):
            if "ros__parameters" in branch:
                yield str(name)
            yield from (f"{name}/{inner.lstrip('/')}" for inner in _sections(branch))


def end_launch(event: Any, context: LaunchContext) -> list[Action]:
    """An exit handler. Launch would otherwise end with status 0 after a process had failed."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} failed; the cause is in its message above")
    return [] if context.is_shutdown else [Shutdown(reason=f"{event.process_name} has ended")]


def detector_actions(context: LaunchContext) -> list[Action]:
    given = {name: text for name, text in context.launch_configurations.items() if text}
    _refuse_near_misses(given)
    values = {name: _parameter(name, text) for name, text in given.items() if name in _SETTINGS}
    clock = {}
    if "use_sim_time" in given:
        clock["use_sim_time"] = _is_true("use_sim_time", given["use_sim_time"])
    files = [Path(given["params_file"]).expanduser()] if "params_file" in given else []
    for file in files:
        _check_params_file(
            file, str(PurePosixPath(given.get("ros_namespace", ""), given.get("namespace", "")))
        )
    common = {"namespace": given.get("namespace"), "output": "screen"}
    parameters = [*files, *filter(None, [values | clock])]
    actions = [
        Node(
            package=PACKAGE,
            executable="detector_node",
            parameters=parameters,
            on_exit=end_launch,
            **common,
        )
    ]
    if _is_true("rviz", given.get("rviz", "")):
        arguments = ["-d", str(shipped_directory("config") / "detect.rviz")]
        if frame := given.get("fixed_frame") or given.get("target_frame"):
            arguments += ["-f", frame]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=arguments,
                parameters=[clock],
                **common,
            )
        )
    return actions
