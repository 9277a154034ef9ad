"""A run's curves. Like `bigtwo_agents.charts`, this is imported only to draw."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bigtwo_agents.charts import Chart
from bigtwo_train.runs.metrics import Row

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
    return bool(_under("score/", series))


def _is_score(name: str) -> bool:
    return name.startswith(("score/", "ci95/", "win_rate/"))


def learning_curve(series: Series) -> Figure:
    figure = Chart(7, 3.6)
    axes = figure.subplots()
    for name in _under("score/", series):
        steps, score = np.array(series[f"score/{name}"]).T
        margin = np.array(series[f"ci95/{name}"])[:, 1]
        axes.plot(steps, score, marker="o", markersize=3)
        axes.fill_between(steps, score - margin, score + margin, alpha=0.2)
    _label(axes, "Score a game, with 95% intervals", [f"against {name}" for name in _under("score/", series)])
    return figure


def diagnostics(series: Series) -> Figure:
    singles = [name for name in series if name.startswith(("losses/", "charts/"))]
    figure = Chart(11, 2.6 * (len(singles) // 3 + 1))
    for place, name in enumerate([*singles, "time/"], 1):
        axes = figure.add_subplot(len(singles) // 3 + 1, 3, place)
        for part in _under(name, series):
            axes.plot(*np.array(series[name + part]).T, linewidth=1)
        title = name.partition("/")[2].replace("_", " ")
        _label(axes, title or "share of the time", [] if title else _under(name, series))
    return figure


def _under(prefix: str, series: Series) -> list[str]:
    return [name.removeprefix(prefix) for name in series if name.startswith(prefix)]


def _label(axes: Axes, title: str, lines: Sequence[str]) -> None:
    axes.set(title=title, xlabel="million decisions")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    for text in axes.legend(axes.lines, lines, fontsize="small").get_texts() if lines else []:
        text.set_parse_math(False)
