"""The commands that take a trained model: `prune`, `export` and `explain`."""

from pathlib import Path

import click

from tea_shoot_detector.cli.options import EXISTING, FILE, FOLDER


@click.command()
@click.argument("model")
@click.option("--out", type=FILE, required=True, help="The pruned .safetensors file.")
@click.option(
    "--rate",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.7,
    show_default=True,
    help="The share of FLOPs to remove.",
)
@click.option(
    "--gflops", "max_gflops", type=click.FloatRange(0), help="A target, in place of --rate."
)
@click.option(
    "--parameters", type=click.FloatRange(0), default=float("inf"), help="A further limit."
)
@click.option(
    "--multiple",
    type=click.IntRange(1, 256),
    default=16,
    show_default=True,
    help="Pruned layers keep a multiple of this many channels.",
)
@click.option(
    "--area-bias",
    type=click.FloatRange(0, 1),
    default=0.25,
    show_default=True,
    help="How much harder to prune large, slow maps; 0 is plain LAMP.",
)
def prune(
    model: str,
    out: Path,
    rate: float,
    max_gflops: float | None,
    parameters: float,
    multiple: int,
    area_bias: float,
) -> None:
    """Remove MODEL's weakest channels. Then train the result with `distill --from`."""
    from tea_shoot_detector.files import write_atomically
    from tea_shoot_detector.networks.costs import gflops, output_areas, parameter_count
    from tea_shoot_detector.networks.weights import network_bytes
    from tea_shoot_training import prune as pruning
    from tea_shoot_training.starting import load_detector

    if out.suffix != ".safetensors":
        raise click.BadParameter(f"{out} must end in .safetensors", param_hint="--out")
    network, info = load_detector(model)
    areas = output_areas(network, info.input_size)

    def costs() -> str:
        return f"{parameter_count(network):,} parameters and {gflops(areas):.2f} GFLOPs"

    before = costs()
    budget = pruning.Budget(max_gflops or (1 - rate) * gflops(areas), parameters)
    pruning.prune(network, info.input_size, budget, multiple, area_bias)
    content = network_bytes(network, info)
    if out.exists() and out.read_bytes() != content:  # a resumed chain prunes again
        raise click.BadParameter(f"{out} already holds other weights", param_hint="--out")
    write_atomically(out, content)
    click.echo(f"Wrote {out}: {costs()}, from {before}.")


@click.command()
@click.argument("model")
@click.option(
    "--data", type=EXISTING, multiple=True, required=True, help="Photos to calibrate and check on."
)
@click.option("--out", type=FILE, help="Default: MODEL with the suffix .onnx.")
@click.option(
    "--int8/--float", default=True, help="int8 for OpenVINO, or float for other runtimes."
)
def export(model: str, data: tuple[Path, ...], out: Path | None, int8: bool) -> None:
    """Turn the .safetensors file MODEL into the ONNX file that the node loads."""
    from tea_shoot_detector.detection.model_files import find_model
    from tea_shoot_training.export import export_model

    out = out or Path(f"{model.removesuffix('.safetensors')}.onnx")
    if out.suffix != ".onnx":
        raise click.BadParameter(f"{out} must end in .onnx", param_hint="--out")
    agreement = export_model(find_model(model, ".safetensors"), out, list(data), int8)
    click.echo(f"Wrote {out}. Each output correlates at least {agreement:.3f} with torch's.")


@click.command()
@click.argument("model")
@click.argument("inputs", nargs=-1, required=True, type=EXISTING)
@click.option("--out", type=FOLDER, required=True, help="A folder for the pictures.")
def explain(model: str, inputs: tuple[Path, ...], out: Path) -> None:
    """Draw Grad-CAM maps of MODEL on photos, or on folders of them."""
    from tea_shoot_detector.camera.photos import read_photo
    from tea_shoot_detector.cli.drawings import refuse_replacing_originals, write_drawing
    from tea_shoot_detector.cli.inputs import output_names, photos_in, refuse_overwriting
    from tea_shoot_training.explain import grad_cam, overlay
    from tea_shoot_training.starting import load_detector

    photos = photos_in(inputs)
    pictures = [out / f"{name}.jpg" for name in output_names(photos)]
    refuse_overwriting(photos, pictures)
    refuse_replacing_originals(pictures)
    network, info = load_detector(model)
    for photo, picture in zip(photos, pictures, strict=True):
        rgb = read_photo(photo)
        write_drawing(picture, overlay(rgb, grad_cam(network, info, rgb)))
        click.echo(f"Wrote {picture}")
