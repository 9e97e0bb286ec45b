"""`tea-train data`."""

import re
from pathlib import Path

import click

from tea_shoot_detector.cli.options import EXISTING, FILE, FOLDER

SHARE = click.FloatRange(0, 0.45)


def _renames(_: object, __: object, merges: tuple[str, ...]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for merge in merges:
        new, _, olds = merge.partition("=")
        if "," in new:
            raise click.BadParameter(f"name the merged class first, as in NEW={new}")
        renames |= dict.fromkeys(olds.split(",") if olds else "*", new)
    return renames


def _pattern(_: object, __: object, text: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(text) if text else None
    except re.error as error:
        raise click.BadParameter(str(error)) from error


@click.command()
@click.argument("source", type=EXISTING)
@click.option("--out", type=FOLDER, help="Write a copy here that is ready for training.")
@click.option("--sheet", type=FILE, help="Draw a contact sheet.  [default: OUT/sheet.jpg]")
@click.option(
    "--merge",
    "renames",
    metavar="NEW[=OLD,OLD]",
    multiple=True,
    callback=_renames,
    help="Give the listed classes, or all, one name.",
)
@click.option("--valid", type=SHARE, default=0.2, show_default=True, help="If there is none yet.")
@click.option("--test", type=SHARE, default=0.0, show_default=True, help="If there is none yet.")
@click.option("--resplit", is_flag=True, help="Ignore the splits that SOURCE has.")
@click.option(
    "--source-pattern",
    "pattern",
    metavar="REGEX",
    callback=_pattern,
    help="What this finds in a file's name is its source photo.",
)
@click.option("--skip-faulty", is_flag=True, help="Write OUT without the photos that have faults.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def data(
    source: Path,
    out: Path | None,
    sheet: Path | None,
    renames: dict[str, str],
    resplit: bool,
    pattern: re.Pattern[str] | None,
    skip_faulty: bool,
    seed: int,
    **shares: float,
) -> None:
    """Check SOURCE, a YOLO, Pascal VOC, COCO or LabelMe data set, and split it by source photo."""
    from tea_shoot_detector.cli.drawings import refuse_replacing_originals, write_drawing
    from tea_shoot_detector.errors import InputError
    from tea_shoot_detector.evaluation.datasets import read_dataset
    from tea_shoot_training.data import prepare, summary

    if out and source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        raise click.BadParameter(f"{out} must lie outside {source}", param_hint="--out")
    if sheet and sheet.suffix not in (".jpg", ".png"):
        raise click.BadParameter(f"{sheet} must end in .jpg or .png", param_hint="--sheet")
    refuse_replacing_originals([sheet] if sheet else [])
    dataset = read_dataset(source)
    prepare.merge_classes(dataset, renames)
    sources = prepare.find_sources(dataset, pattern)
    click.echo(f"{dataset.format}: {sum(map(len, sources))} pictures of {len(sources)} photos")
    if leaks := prepare.straddling(sources):
        dataset.notes.append(
            f"{len(leaks)} photos have tiles or copies in several splits, such as "
            f"{leaks[0][0][1].path.name}; --out puts each in one"
        )
    for kind, lines in (("Note", dataset.notes), ("Fault", dataset.faults)):
        for line in lines:
            click.echo(f"{kind}: {line}")
    failed = dataset.faults and not skip_faulty
    splits = prepare.as_labelled(sources)
    if out and not failed:
        ordered = {name: shares[name] for name in ("valid", "test")}
        splits = prepare.split_sources(sources, ordered, seed, keep=not resplit)
    for line in summary.statistics(splits, dataset.classes):
        click.echo(line)
    if out and not failed:
        prepare.write_dataset(splits, dataset.classes, source, out)
        sheet = sheet or out / "sheet.jpg"
        click.echo(f"The data set is in {out}")
    if sheet and sources:
        shown = [photo for photos in splits.values() for photo in photos]
        write_drawing(sheet, summary.contact_sheet(shown))
        click.echo(f"The contact sheet is {sheet}")
    if failed:
        raise InputError(f"{len(dataset.faults)} faults: mend them, or pass --skip-faulty")
    if not sources:
        raise InputError(f"{source} holds no labelled photos")
