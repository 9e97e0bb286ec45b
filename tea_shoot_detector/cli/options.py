"""Command-line flags made from the list of settings."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tea_shoot_detector.settings import Settings

EXISTING = click.Path(exists=True, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def setting_options(*names: str, kind: type[Settings] = Settings) -> Callable[[Any], Any]:
    """Add a flag for each named setting, or for all. One that is not given arrives as None."""

    def decorate(command: Any) -> Any:
        for field in reversed(dataclasses.fields(kind)):
            if field.name in names or not names:
                default: Any = field.default
                is_list = isinstance(default, tuple)
                shown = ",".join(map(str, default)) if is_list else default
                command = click.option(
                    "--" + field.name.replace("_", "-"),
                    type=_comma_list(type(default[0])) if is_list else type(default),
                    metavar="A,B" if is_list else None,
                    help=f"{field.metadata['meaning']}  [default: {shown}]",
                )(command)
        return command

    return decorate


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _comma_list(kind: type) -> Callable[[str], list[Any]]:
    return lambda text: [kind(word) for word in text.split(",")]
