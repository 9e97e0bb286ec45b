"""Charts and pictures of a detector's accuracy."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tea_shoot_detector.drawing import BOX_ONLY, CUT, PICKABLE, draw_boxes
from tea_shoot_detector.evaluation.matching import FALSE, Comparison
from tea_shoot_detector.evaluation.metrics import Curve

LONGEST_NAME = 32
MISTAKES_LEGEND = "blue: found; red: missed; orange: false"


def as_png(figure: Figure) -> bytes:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # of a name in a script that the font lacks
        figure.savefig(content := io.BytesIO(), format="png", dpi=110)
    return content.getvalue()


def plain(text: str) -> str:
    """Keeps matplotlib from reading a user's name as a formula, or as a hidden legend entry."""
    text = text if len(text) <= LONGEST_NAME else f"…{text[-LONGEST_NAME:]}"
    return " " * text.startswith("_") + text.replace("$", r"\$")


def blank_chart() -> tuple[Figure, Axes]:
    figure = Figure((5.5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.grid(alpha=0.3)
    return figure, axes


def plot_precision_recall(curves: Mapping[str, Curve]) -> Figure:
    figure, axes = blank_chart()
    for name, curve in curves.items():
        axes.plot(curve.recalls, curve.precisions, label=plain(name))
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02), title="At IoU 0.5")
    axes.legend()
    return figure


def plot_confusion(counts: NDArray, classes: Sequence[str]) -> Figure:
    names = [*map(plain, classes), "background"]
    figure = Figure((3.5 + 0.5 * min(len(names), 30),) * 2, layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues")
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if counts[row, column] > counts.max() / 2 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="found as", ylabel="labelled as")
    return figure


def draw_mistakes(rgb: NDArray, comparison: Comparison) -> NDArray:
    """A copy of `rgb`, in the colours of MISTAKES_LEGEND."""
    canvas, matches = np.array(rgb, order="C"), comparison.matches()
    draw_boxes(canvas, comparison.found.boxes[matches >= 0], PICKABLE)
    draw_boxes(canvas, comparison.found.boxes[matches == FALSE], BOX_ONLY)
    draw_boxes(canvas, comparison.truth.boxes[comparison.missed(matches)], CUT)
    return canvas
