"""Draws a run's history."""

from pathlib import Path

from matplotlib.figure import Figure

from tea_shoot_detector.evaluation.plots import as_png
from tea_shoot_detector.files import write_atomically

SCORES = ("ap50", "ap50_95", "precision", "recall")


def draw_curves(history: list[dict[str, float]], path: Path) -> None:
    figure = Figure((10, 4), layout="constrained")
    losses = [name for name in history[-1] if name.endswith("_loss")]
    steps = [row["step"] for row in history]
    panels = zip(figure.subplots(1, 2), (losses, SCORES), ("Training", "On valid"), strict=True)
    for axes, names, title in panels:
        for name in names:
            axes.plot(steps, [row[name] for row in history], marker=".", label=name)
        axes.set(title=title, xlabel="step", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()
    write_atomically(path, as_png(figure))
