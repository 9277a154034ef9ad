"""A run's metrics as curves."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bigtwo_agents.statistics.intervals import student_half_width
from bigtwo_train.runs.metrics import Row, read_metrics

_MOST_POINTS = 400
Series = dict[str, list[tuple[float, float]]]


def series_of(rows: Iterable[Row]) -> Series:
    """Each metric against millions of decisions. Long series are halved as they grow, to bound the memory."""
    series: Series = {}
    stride = 1
    for number, row in enumerate(rows):
        if number == 2 * stride * _MOST_POINTS:
            stride *= 2
            series = {name: points if _is_score(name) else points[::2] for name, points in series.items()}
        for name, value in row.items():
            if "/" in name and (_is_score(name) or number % stride == 0):
                series.setdefault(name, []).append((row["steps"] / 1e6, value))
    return series


def is_measured(series: Series) -> bool:
    return bool(names_under("score/", series))


def _is_score(name: str) -> bool:
    return name.startswith(("score/", "ci95/", "win_rate/"))


def names_under(prefix: str, series: Series) -> list[str]:
    return [name.removeprefix(prefix) for name in series if name.startswith(prefix)]


class MeanCurve(NamedTuple):
    grid: np.ndarray
    means: np.ndarray
    margins: np.ndarray  # Of 95% intervals over the runs. NaN for one run.


def mean_curve(runs: Sequence[Path], opponent: str, by: str) -> MeanCurve | None:
    """Runs are measured at slightly different points, so all are read at those of the run that ended first."""
    score = f"score/{opponent}"
    curves = [np.array([(row[by], row[score]) for row in read_metrics(run) if score in row]).T for run in runs]
    if not all(curve.size for curve in curves):
        return None
    grid = min((places for places, _ in curves), key=max)
    scores = np.array([np.interp(grid, *curve) for curve in curves])
    margins = [student_half_width(column) if len(runs) > 1 else np.nan for column in scores.T]
    return MeanCurve(grid, scores.mean(axis=0), np.array(margins))
