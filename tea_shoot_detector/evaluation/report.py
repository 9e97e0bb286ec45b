"""A replay's report, as one self-contained page."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any

from tea_shoot_detector.evaluation.plots import MISTAKES_LEGEND, as_png
from tea_shoot_detector.evaluation.replay_plots import charts
from tea_shoot_detector.evaluation.tally import Picture, Tally

# Each row's section of the figures, key, name and format.
HEADLINE = (
    ("", "boxes_per_frame", "Boxes a frame", "{:.1f}"),
    ("", "poses_per_frame", "Poses a frame", "{:.1f}"),
    ("", "tracks_with_a_pose", "Tracks with a pose", "{}"),
    ("", "median_jitter_mm", "Median jitter of a track", "{:.1f} mm"),
    ("median_ms", "total", "Median time for a frame", "{:.1f} ms"),
    ("detection", "labelled_frames", "Frames scored for boxes", "{}"),
    ("detection", "ap50", "AP50", "{:.1%}"),
    ("detection", "ap50_95", "AP50-95", "{:.1%}"),
    ("detection", "precision", "Precision", "{:.1%}"),
    ("detection", "recall", "Recall", "{:.1%}"),
    ("picking", "median_error_mm", "Median cut-point error", "{:.1f} mm"),
    ("picking", "within_5_mm", "Poses within 5 mm", "{:.1%}"),
    ("picking", "within_10_mm", "Poses within 10 mm", "{:.1%}"),
    ("picking", "median_axis_error_degrees", "Median axis error", "{:.1f}°"),
    ("picking", "inside_95_ellipsoid", "Errors inside the 95% ellipsoid", "{:.1%}"),
    ("picking", "coverage", "Half-visible shoots with a good pose", "{:.1%}"),
    ("picking", "poses_that_change_id", "Shoots whose pose changes id", "{:.1%}"),
    ("picking", "boxes_that_change_id", "Shoots whose box changes id", "{:.1%}"),
)
HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c261c; background: #fff;
  max-width: 76rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #cdd8c8 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; align-self: start }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #e4eae0 }
th:first-child { text-align: left } tbody th { font-weight: normal }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr));
  gap: 1.5rem }
figure { margin: 0 } img { width: 100% } figcaption { color: #566353 }
.notes { background: #fff6dc; padding: .6rem 2rem; border-radius: .3rem }
</style>"""


def headline_rows(models: Mapping[str, Any]) -> Iterator[list[str]]:
    """A name, then each model's figure. Rows that no model has are left out."""
    for section, key, name, form in HEADLINE:
        values = [(m.get(section, {}) if section else m).get(key) for m in models.values()]
        if any(value is not None for value in values):
            yield [name, *("-" if value is None else form.format(value) for value in values)]


def remarks(figures: Mapping[str, Any]) -> list[str]:
    problems = {text: n for m in figures["models"].values() for text, n in m["problems"].items()}
    return [*figures["notes"], *(f"{n} frames: {text}" for text, n in problems.items())]


def report_page(figures: Mapping[str, Any], tallies: Mapping[str, Tally]) -> str:
    """`figures` is the content of metrics.json."""
    models, settings = figures["models"], figures["settings"]
    title, depth = f"Replay of {figures['bag']}", settings["depth_topic"]
    parts = [HEAD, _tag("title", title), _tag("h1", title)]
    parts.append(_tag("p", f"{figures['frames']} frames of {settings['color_topic']} and {depth}."))
    if notes := remarks(figures):
        parts += ['<ul class="notes">', *(_tag("li", note) for note in notes), "</ul>"]
    parts.append(_table(["", *models], headline_rows(models)))
    drawn = charts(tallies, settings["target_frame"])
    parts += [_tag("h2", "Charts"), _grid(_figure("png", as_png(f), text) for text, f in drawn)]
    tables = (
        _table([heading, *models], _rows(models, section))
        for heading, section in (("Withheld poses", "withheld"), ("Median time (ms)", "median_ms"))
    )
    parts += [_tag("h2", "Details"), _grid(tables)]
    for name, tally in tallies.items():
        worst = [
            p for p in sorted(tally.worst, reverse=True) if p.badness[0] or not tally.comparisons
        ]
        why = f"Most mistakes ({MISTAKES_LEGEND})." if tally.comparisons else "Most poses withheld."
        parts += _pictures(f"{name}: the worst frames", why, worst)
        legend = "Blue boxes have a pose, with a red cut point and a white axis."
        parts += _pictures(f"{name}: frames along the bag", legend, tally.samples)
    parts += [_tag("h2", "Settings"), _table(["setting", "value"], settings.items()), "</html>"]
    return "\n".join(parts)


def _rows(models: Mapping[str, Any], section: str) -> Iterator[list[Any]]:
    for key in dict.fromkeys(key for model in models.values() for key in model[section]):
        values = [model[section].get(key) or 0 for model in models.values()]
        if any(values):
            yield [
                key,
                *(f"{value:.1f}" if isinstance(value, float) else value for value in values),
            ]


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def _table(head: list[str], rows: Iterable[Iterable[Any]]) -> str:
    body = "".join(
        f"<tr>{_tag('th', name)}{''.join(_tag('td', cell) for cell in cells)}</tr>"
        for name, *cells in rows
    )
    top = "".join(_tag("th", cell) for cell in head)
    return f"<table><thead><tr>{top}</tr></thead><tbody>{body}</tbody></table>"


def _grid(items: Iterable[str]) -> str:
    return f'<div class="grid">{"".join(items)}</div>'


def _figure(kind: str, content: bytes, caption: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    image = f'<img src="{source}" alt="{escape(caption)}">'
    return f"<figure>{image}{_tag('figcaption', caption)}</figure>"


def _pictures(heading: str, legend: str, pictures: list[Picture]) -> list[str]:
    figures = (_figure("jpeg", picture.jpeg, picture.caption) for picture in pictures)
    return [_tag("h2", heading), _tag("p", legend), _grid(figures)]
