"""The commands that train: `fit`, `distill` and `fit-picker`."""

from pathlib import Path
from typing import Any

import click

from tea_shoot_detector.cli.options import EXISTING, FOLDER

RUN_FOLDER = click.option("--out", type=FOLDER, required=True, help="The run's folder.")
START_FROM = click.option("--from", "start_from", metavar="MODEL", help="Fine-tune this model.")
MIX = click.option("--mix", type=EXISTING, multiple=True, help="More data, for training only.")
CHANGES = click.option(
    "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change the recipe."
)
RECIPE = click.option(
    "--recipe", help="A name or a YAML file.  [default: scratch, or fine_tune with --from]"
)


@click.command()
@click.argument("data", type=EXISTING)
@RUN_FOLDER
@RECIPE
@START_FROM
@MIX
@CHANGES
def fit(**arguments: Any) -> None:
    """Train a detector on DATA's splits `train` and `valid`. The same command resumes."""
    _train(**arguments)


@click.command()
@click.argument("data", type=EXISTING)
@click.option(
    "--teacher",
    "teachers",
    metavar="MODEL",
    multiple=True,
    required=True,
    help="Several teachers' responses are averaged; features come from the first.",
)
@RUN_FOLDER
@RECIPE
@START_FROM
@MIX
@CHANGES
def distill(**arguments: Any) -> None:
    """As `fit`, while imitating a teacher's responses, features and relations."""
    _train(**arguments)


def _train(out: Path, recipe: str | None, changes: tuple[str, ...], **sources: Any) -> None:
    from tea_shoot_training.fit import Run, Sources
    from tea_shoot_training.recipe import chosen_recipe

    run = Run(Sources(**sources), chosen_recipe(recipe, sources["start_from"], changes), out)
    best = run.train()
    if run.team.leads:
        click.echo(f"The best weights are in {best}")


@click.command("fit-picker")
@click.argument("data", type=EXISTING, nargs=-1, required=True)
@RUN_FOLDER
@START_FROM
@CHANGES
def fit_picker(
    data: tuple[Path, ...], out: Path, start_from: str | None, changes: tuple[str, ...]
) -> None:
    """Train the picker on simulated pictures, outlines and keypoints. The same command resumes."""
    from tea_shoot_detector.schema import build
    from tea_shoot_training.fit_picker import FINE_TUNING, PickerRecipe, fit_picker
    from tea_shoot_training.recipe import parse_changes

    recipe = build(PickerRecipe, (FINE_TUNING if start_from else {}) | parse_changes(changes))
    weights = fit_picker(list(data), recipe, out, start_from)
    click.echo(f"The weights are in {weights}")
