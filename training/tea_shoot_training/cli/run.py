"""`tea-train run`: a chain of the other commands, from data to a deployable model."""

import os
import shlex
from pathlib import Path

import click

from tea_shoot_detector.cli.options import EXISTING, FOLDER
from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.files import read_yaml
from tea_shoot_training.cli.fit import CHANGES, distill, fit

CHAINS = Path(__file__).parent.parent / "chains"


@click.command()
@click.argument("recipe")
@click.option("--data", type=EXISTING, required=True, help="Labelled photos, in any format.")
@click.option("--out", type=FOLDER, required=True, help="A folder for every stage's work.")
@CHANGES
@click.option("--dry-run", is_flag=True, help="Only print the commands.")
@click.pass_context
def run(
    context: click.Context,
    recipe: str,
    data: Path,
    out: Path,
    changes: tuple[str, ...],
    dry_run: bool,
) -> None:
    """Run every stage of RECIPE: fine_tune, edge, hlts, yolov5_tea or a YAML file.

    The same command resumes. --set applies to each stage that trains a detector.
    """
    if "TORCHELASTIC_RUN_ID" in os.environ:
        raise SettingsError("torchrun takes one stage at a time: --dry-run prints the stages")
    group = context.find_root().command
    assert isinstance(group, click.Group)
    stages = [
        [word.replace("{data}", str(data)).replace("{out}", str(out)) for word in words]
        for words in _read_stages(recipe)
    ]
    for words in stages:
        if words[0] in (fit.name, distill.name):
            words += [f"--set={change}" for change in changes]
        _check(group, words)
    for number, words in enumerate(stages, 1):
        click.secho(f"[{number}/{len(stages)}] tea-train {shlex.join(words)}", bold=True)
        if not dry_run:
            command = group.commands[words[0]]
            with command.make_context(words[0], words[1:], context.parent) as stage:
                command.invoke(stage)


def _read_stages(recipe: str) -> list[list[str]]:
    from tea_shoot_training.recipe import find_recipe

    path = find_recipe(recipe, CHAINS)
    content = read_yaml(path)
    lines = content.get("stages")
    if set(content) != {"stages"} or not lines or not isinstance(lines, list):
        raise SettingsError(f"{path} must hold only `stages`, a list of tea-train commands")
    try:
        return [shlex.split(str(line)) or [""] for line in lines]
    except ValueError as error:
        raise SettingsError(f"{path} has a stage that cannot be read: {error}") from error


def _check(group: click.Group, words: list[str]) -> None:
    """A slip in the last stage should not show itself only after hours."""
    from tea_shoot_training.recipe import chosen_recipe

    command = group.commands.get(words[0])
    if command in (None, run):
        raise SettingsError(f"'{words[0]}' is not a command that a stage can run")
    assert command
    given = command.make_parser(click.Context(command)).parse_args(words[1:])[0]
    if command in (fit, distill):
        chosen_recipe(given.get("recipe"), given.get("start_from"), given.get("changes", ()))
