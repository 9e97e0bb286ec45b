"""`tea-shoot info`: what a model file holds."""

import click

from tea_shoot_detector.detection.model_files import DetectorInfo, ModelInfo, find_model, read_info


@click.command()
@click.argument("model")
def info(model: str) -> None:
    """Show the size, parameters and FLOPs of MODEL, a shipped name or a file."""
    paths = list(dict.fromkeys(find_model(model, form) for form in (".onnx", ".safetensors")))
    known = read_info(paths[0], ModelInfo)
    rows: dict[str, object] = {"kind": known.kind}
    rows |= {path.name: f"{path.stat().st_size / 1e6:.2f} MB" for path in paths}
    rows["parameters"] = f"{known.parameters:,}"
    if isinstance(known, DetectorInfo):
        side = known.input_size
        rows["GFLOPs"] = f"{known.gflops:.2f} at {side}x{side}"
        rows["classes"] = ", ".join(known.classes)
        rows["confidence"] = known.confidence
        switches = (f"{name}={value}" for name, value in known.architecture.items())
        rows["architecture"] = ", ".join([known.family, *switches])
    for name, value in rows.items():
        click.echo(f"{name:{max(map(len, rows))}}  {value}")
