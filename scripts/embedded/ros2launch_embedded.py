"""The `ros2 launch` verb, which the embedded ROS 2 lacks. A real ROS 2 uses its own."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import (
    AnyLaunchDescriptionSource,
    get_launch_description_from_any_launch_file,
)
from ros2cli.command import CommandExtension


class LaunchCommand(CommandExtension):
    """Run a launch file."""

    def add_arguments(self, parser: ArgumentParser, cli_name: str) -> None:
        parser.add_argument("words", nargs="+", help="[PACKAGE] FILE [NAME:=VALUE ...]")
        parser.add_argument("-s", "--show-args", "--show-arguments", action="store_true")
        parser.add_argument("-d", "--debug", action="store_true")
        parser.add_argument("-n", "--noninteractive", action="store_true")

    def main(self, *, parser: ArgumentParser, args: Namespace) -> int:
        file, words = _find_file(args.words)
        if args.show_args:
            for argument in get_launch_description_from_any_launch_file(
                file
            ).get_launch_arguments():
                print(f"{argument.name}:\n    {argument.description}")
            return 0
        pairs = [word.partition(":=")[::2] for word in words]
        for word, pair in zip(words, pairs, strict=True):
            if not all(pair):
                raise RuntimeError(f"malformed launch argument '{word}', expected NAME:=VALUE")
        service = LaunchService(argv=words, noninteractive=args.noninteractive, debug=args.debug)
        include = IncludeLaunchDescription(AnyLaunchDescriptionSource(file), launch_arguments=pairs)
        service.include_launch_description(LaunchDescription([include]))
        return service.run()


def _find_file(words: list[str]) -> tuple[str, list[str]]:
    if Path(words[0]).is_file():
        return words[0], words[1:]
    try:
        share = Path(get_package_share_directory(words[0]))
    except (PackageNotFoundError, ValueError) as error:
        raise RuntimeError(f"'{words[0]}' is neither a launch file nor a package") from error
    found = list(share.rglob(words[1])) if words[1:] else []
    if len(found) != 1:
        raise RuntimeError(f"name one launch file of the package {words[0]}")
    return str(found[0]), words[2:]
