"""A run's `report.html`: one page that needs no other file.

Its charts are SVG from a template. matplotlib would take longer over them than a short run takes to train.
"""

import base64
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from bigtwo_agents import Result
from bigtwo_env.errors import printable
from bigtwo_env.files import write_whole
from bigtwo_train.config import Config
from bigtwo_train.runs.curves import SCORE_TITLE, STEPS_LABEL, Curve, diagnostics, is_measured, score_curves, series_of
from bigtwo_train.runs.metrics import read_metrics

REPORT_FILE = "report.html"
_TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True)


def write_report(folder: Path, config: Config, results: Sequence[Result]) -> None:
    series = series_of(read_metrics(folder))
    html = _TEMPLATES.get_template("report.html").render(
        name=folder.resolve().name,
        config=config,
        results=results,
        curve=_picture({SCORE_TITLE: score_curves(series)}, 1, 560, 260) if is_measured(series) else None,
        diagnostics=_picture(diagnostics(series), 3, 250, 140),
    )
    write_whole(folder / REPORT_FILE, html.encode(errors="replace"))


def _picture(charts: Mapping[str, list[Curve]], columns: int, width: int, height: int) -> str:
    """`width` and `height` are those of each chart's plotting area."""
    drawn = [_chart(title, curves, width, height) for title, curves in charts.items()]
    template = _TEMPLATES.get_template("charts.svg")
    svg = template.render(charts=drawn, columns=columns, width=width, height=height, across=STEPS_LABEL)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode(errors="replace")).decode()


def _chart(title: str, curves: list[Curve], width: int, height: int) -> dict[str, Any]:
    across = _ticks(np.concatenate([[0], *(curve.steps for curve in curves)]))
    up = _ticks(np.concatenate([curve.values + sign * curve.margins for curve in curves for sign in (-1, 1)]))

    def points(steps: np.ndarray, values: np.ndarray) -> list[str]:
        xs, ys = np.interp(steps, across[[0, -1]], (0, width)), np.interp(values, up[[0, -1]], (height, 0))
        return [f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)]

    lines = [
        {
            "label": printable(label, 32),
            "points": points(steps, values),
            "band": points(steps, values + margins) + points(steps, values - margins)[::-1] if np.any(margins) else [],
        }
        for label, steps, values, margins in curves
    ]
    labels = [[f"{tick:z,.6g}" for tick in ticks] for ticks in (across, up)]
    return {"title": printable(title, 40), "lines": lines, "across": labels[0], "up": labels[1]}


def _ticks(values: np.ndarray) -> np.ndarray:
    """At most six round numbers, evenly spaced, from below the values to above them."""
    low, high = float(values.min()), float(values.max())
    least = max(high - low, 1e-3 * max(abs(low), abs(high))) / 4 or 1
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= least)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)
