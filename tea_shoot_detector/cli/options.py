"""Command-line flags made from the list of settings."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tea_shoot_detector.settings import Settings

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def setting_options(*names: str) -> Callable[[Any], Any]:
    """Add a flag for each named setting, or for all. One that is not given arrives as None."""

    def decorate(command: Any) -> Any:
        for field in reversed(dataclasses.fields(Settings)):
            if field.name in names or not names:
                default, flag = field.default, "--" + field.name.replace("_", "-")
                is_list = isinstance(default, tuple)
                shown = ",".join(default) if isinstance(default, tuple) else default
                command = click.option(
                    flag,
                    type=_comma_list if is_list else type(default),
                    metavar="A,B" if is_list else None,
                    help=f"{field.metadata['meaning']}  [default: {shown}]",
                )(command)
        return command

    return decorate


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _comma_list(text: str) -> list[str]:
    return text.split(",")
