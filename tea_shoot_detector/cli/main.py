"""The tea-shoot command."""

import click

from tea_shoot_detector.cli.bench import bench
from tea_shoot_detector.cli.detect import detect
from tea_shoot_detector.cli.errors import PlainErrors
from tea_shoot_detector.cli.evaluate import evaluate
from tea_shoot_detector.cli.info import info
from tea_shoot_detector.cli.replay import replay

main = PlainErrors(
    commands=[detect, replay, evaluate, info, bench],
    help="Find tea shoots, and where to cut them.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(package_name="tea_shoot_detector")(main)
