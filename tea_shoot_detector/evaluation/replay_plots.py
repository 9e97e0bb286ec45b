"""Charts of a replay, with a line for each model."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from tea_shoot_detector.evaluation.metrics import precision_recall_curve
from tea_shoot_detector.evaluation.plots import blank_chart, plain, plot_precision_recall
from tea_shoot_detector.evaluation.running import EDGES, Distribution
from tea_shoot_detector.evaluation.tally import Tally

APPROACH_MM = 8


def charts(tallies: Mapping[str, Tally], frame: str | None) -> Iterator[tuple[str, Figure]]:
    """Each chart and its caption. `frame` is the target frame, or None for the camera's own."""
    yield "Boxes (dashed) and poses in each frame.", _timeline(tallies)
    if any(tally.tracks.count for tally in tallies.values()):
        caption = "Each track's last cut point from above, with a line to the side with free space."
        hint = "" if frame else " Set target_frame for a view that stands still."
        yield caption + hint, _from_above(tallies, frame)
    if labelled := {name: t.comparisons for name, t in tallies.items() if t.has_labels}:
        curves = {name: precision_recall_curve(items) for name, items in labelled.items()}
        yield "Precision against recall, on the labelled frames.", plot_precision_recall(curves)
    if errors := {n: t.picking.errors_mm for n, t in tallies.items() if len(t.picking.errors_mm)}:
        figure = _cumulative(errors, "distance from the true cut point (mm)", "poses", 20)
        yield "Cut-point error, against the bag's ground truth.", figure
    if shaking := {n: t.tracks.jitters_mm for n, t in tallies.items() if len(t.tracks.jitters_mm)}:
        figure = _cumulative(shaking, "jitter (mm)", "tracks", 8)
        yield "How far a track's cut point strays from smooth motion.", figure


def _timeline(tallies: Mapping[str, Tally]) -> Figure:
    figure, axes = blank_chart()
    for name, tally in tallies.items():
        sums = np.reshape(tally.timeline, (-1, 4))
        seconds, boxes, poses = (sums[:, 1:] / sums[:, :1]).T
        (line,) = axes.plot(seconds, poses, label=plain(name))
        axes.plot(seconds, boxes, "--", color=line.get_color())
    axes.set(xlabel="seconds into the bag", ylabel="count", ylim=(0, None))
    axes.legend()
    return figure


def _from_above(tallies: Mapping[str, Tally], frame: str | None) -> Figure:
    figure, axes = blank_chart()
    # REP 103: z is up, but in an optical frame it is forward, and y is down.
    is_optical = not frame or "optical" in frame
    plane = [0, 2] if is_optical else [0, 1]
    for name, tally in tallies.items():
        tracks = tally.tracks.finish()
        cuts = 1000 * np.reshape([track.position[plane] for track in tracks], (-1, 2))
        ends = cuts + APPROACH_MM * np.reshape([track.side[plane] for track in tracks], (-1, 2))
        (dots,) = axes.plot(*cuts.T, "o", markersize=3.5, alpha=0.8, label=plain(name))
        lines = np.stack([cuts, ends, np.full_like(cuts, np.nan)], axis=1).reshape(-1, 2)
        axes.plot(*lines.T, color=dots.get_color(), linewidth=0.7)
    axes.set(xlabel="x (mm)", ylabel=f"{'xyz'[plane[1]]} (mm)")
    axes.set_title(plain(f"in {frame or 'the optical frame'}"))
    axes.set_aspect("equal", "datalim")
    axes.legend()
    return figure


def _cumulative(sets: Mapping[str, Distribution], label: str, counted: str, end: float) -> Figure:
    figure, axes = blank_chart()
    for name, values in sets.items():
        axes.plot(EDGES, 100 * values.counts.cumsum() / len(values), label=plain(name))
    axes.set(xlabel=label, ylabel=f"% of {counted} within it", xlim=(0, end), ylim=(0, 101))
    axes.legend(loc="lower right")
    return figure
