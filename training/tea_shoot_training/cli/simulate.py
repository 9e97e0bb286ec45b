"""`tea-train simulate`."""

import os
from pathlib import Path

import click

from tea_shoot_detector.cli.options import FOLDER


@click.command()
@click.argument("out", type=FOLDER)
@click.option(
    "--count",
    type=click.IntRange(1, 10**6),
    default=100,
    show_default=True,
    help="Pictures, or frames of a bag.",
)
@click.option("--bag", is_flag=True, help="Record a bag with a moving camera, not a data set.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--size",
    type=click.IntRange(64, 4096),
    nargs=2,
    default=(640, 480),
    show_default=True,
    metavar="W H",
)
@click.option(
    "--distance",
    type=click.FloatRange(0.05, 1.5),
    nargs=2,
    default=(0.1, 0.8),
    show_default=True,
    metavar="NEAR FAR",
    help="Metres to the shoots.",
)
@click.option("--depth/--no-depth", default=True, help="Match stereo depth; it doubles the time.")
@click.option("--true-depth/--no-true-depth", default=True, help="Keep a bag's exact depth too.")
@click.option(
    "--rate",
    type=click.FloatRange(0.1, 1000),
    default=15.0,
    show_default=True,
    help="A bag's frames a second.",
)
@click.option(
    "--baseline",
    type=click.FloatRange(0.001, 0.3),
    default=0.018,
    show_default=True,
    help="A bag's stereo baseline, in metres.",
)
@click.option(
    "--wind",
    type=click.FloatRange(0, 0.05),
    default=0.001,
    show_default=True,
    help="A bag's sway, in metres.",
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    default=os.cpu_count(),
    help="One for each core by default.",
)
def simulate(
    out: Path,
    count: int,
    bag: bool,
    seed: int,
    size: tuple[int, int],
    distance: tuple[float, float],
    depth: bool,
    true_depth: bool,
    workers: int,
    **motion: float,
) -> None:
    """Render labelled pictures of tea bushes, or a bag, into the folder OUT.

    The same command resumes a data set. A bag is taken from the geometric mean of --distance.
    """
    from tea_shoot_training.simulator.dataset import Request, write_dataset
    from tea_shoot_training.simulator.recording import Take, write_bag

    near, far = sorted(distance)
    if bag:
        write_bag(out, Take(seed, count, size, (near * far) ** 0.5, **motion), true_depth)
    else:
        write_dataset(out, count, Request(seed, size, near, far, depth), workers)
