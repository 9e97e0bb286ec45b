"""`tea-shoot replay`: a bag through the node's own pipeline, and a report."""

import dataclasses
import importlib.util
import json
import math
from pathlib import Path
from typing import Any

import click

from tea_shoot_detector.cli.options import EXISTING, FILE, FOLDER, given_settings, setting_options
from tea_shoot_detector.errors import TeaShootError
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.params_file import full_node_name, is_ours, parameters_for

SECONDS = click.FloatRange(0)
FLAGS = [f.name for f in dataclasses.fields(NodeSettings) if f.name not in ("model", "max_age")]


@click.command()
@click.argument("bag", type=click.Path(path_type=Path))
@click.option("--out", type=FOLDER, required=True, help="A folder for the report and figures.")
@click.option("--model", "models", multiple=True, help="A name or file. Repeat it to compare.")
@click.option("--labels", type=EXISTING, help="Labels of some frames, in any format.")
@click.option("--params-file", type=FILE, help="The node's parameter file. Flags override it.")
@click.option("--namespace", default="", help="The node's, to find its section of that file.")
@click.option("--start", type=SECONDS, default=0.0, help="Seconds into the bag.")
@click.option("--end", type=SECONDS, default=math.inf, help="Seconds into the bag.")
@click.option("--write-bag", is_flag=True, help="Record the node's topics in OUT/outputs.")
@click.option(
    "--export-every",
    type=SECONDS,
    metavar="SECONDS",
    help="Save frames and their boxes in OUT/frames, for labelling.",
)
@setting_options(*FLAGS, kind=NodeSettings)
def replay(
    bag: Path, models: tuple[str, ...], params_file: Path | None, namespace: str, **flags: Any
) -> None:
    """Run every frame of BAG as the node would, and write a report."""
    if not importlib.util.find_spec("rclpy"):
        raise TeaShootError("replay needs ROS 2: source it, or put scripts/run before the command")
    from tea_shoot_detector.bags.reading import open_bag
    from tea_shoot_detector.evaluation.report import headline_rows, remarks, report_page
    from tea_shoot_detector.ros.replay.session import Replay, Request

    request = Request(**{f.name: flags.pop(f.name) for f in dataclasses.fields(Request)})
    saved = parameters_for(full_node_name(namespace), params_file) if params_file else {}
    saved = {name: value for name, value in saved.items() if is_ours(name)}
    settings = NodeSettings.from_values(saved | given_settings(flags))
    with open_bag(bag) as opened:
        session = Replay(opened, settings, models or [settings.model], request)
        session.run()
    used = dataclasses.asdict(session.settings)
    figures: dict[str, Any] = {
        "bag": bag.absolute().name,
        "frames": session.frames,
        "notes": session.notes,
        "models": {name: tally.figures() for name, tally in session.tallies.items()},
        # JSON has no infinity, so lists go as text.
        "settings": {
            name: ", ".join(map(str, value)) if isinstance(value, tuple) else value
            for name, value in used.items()
            if name != "model"
        },
    }
    write_atomically(request.out / "metrics.json", json.dumps(figures, indent=1).encode())
    page = report_page(figures, session.tallies)
    write_atomically(request.out / "report.html", page.encode(errors="replace"))
    rows = [[f"{session.frames} frames", *session.tallies], *headline_rows(figures["models"])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        click.echo("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    for remark in remarks(figures):
        click.echo(f"Note: {remark}", err=True)
    click.echo(f"The report is {request.out / 'report.html'}")
