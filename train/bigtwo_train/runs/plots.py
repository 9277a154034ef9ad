"""A run's metrics as figures. Like `bigtwo_agents.statistics.charts`, this is imported only to draw.

Every run ends by drawing these, so their layout is fixed: fitting it would double the time.
"""

import math

import numpy as np
from matplotlib.axes import Axes

from bigtwo_agents.statistics.charts import Chart, label
from bigtwo_train.runs.curves import Series, names_under

_STEPS, _COLUMNS = "million decisions", 3


def learning_curve(series: Series) -> Chart:
    chart, opponents = Chart(8, 3.6, layout=None), names_under("score/", series)
    axes = chart.subplots(gridspec_kw={"left": 0.07, "right": 0.7, "bottom": 0.15, "top": 0.9})
    for name in opponents:
        steps, scores = np.transpose(series[f"score/{name}"])
        known = dict(series.get(f"ci95/{name}", ()))
        margins = np.array([known.get(step, np.nan) for step in steps])
        axes.plot(steps, scores, marker="o", markersize=3)
        axes.fill_between(steps, scores - margins, scores + margins, alpha=0.2)
    axes.set_xlabel(_STEPS)
    _finish(axes, "Points per game, with 95% intervals", [f"against {name}" for name in opponents])
    return chart


def diagnostics(series: Series) -> Chart:
    """A panel for each loss and rate, and one for where the time goes."""
    panels = {name.partition("/")[2]: [name] for name in series if name.startswith(("losses/", "charts/"))}
    panels["share of the time"] = [name for name in series if name.startswith("time/")]
    rows = math.ceil(len(panels) / _COLUMNS)
    chart = Chart(11, 2.2 * rows + 0.8, layout=None)
    chart.subplots_adjust(left=0.07, right=0.88, bottom=0.25 / rows, top=1 - 0.15 / rows, wspace=0.3, hspace=0.45)
    for place, (title, names) in enumerate(panels.items(), 1):
        axes = chart.add_subplot(rows, _COLUMNS, place)
        for name in names:
            axes.plot(*np.transpose(series[name]), marker=".", markevery=[-1])
        axes.locator_params(nbins=3)
        _finish(axes, title.replace("_", " "), [name.partition("/")[2] for name in names if len(names) > 1])
    chart.supxlabel(_STEPS, fontsize="medium")
    return chart


def _finish(axes: Axes, title: str, legend: list[str]) -> None:
    axes.set_title(label(title), y=1, parse_math=False)
    # Where a label has no place yet, matplotlib measures every tick to find one.
    axes.xaxis.set_label_coords(0.5, -0.11)
    axes.yaxis.set_label_coords(0, 0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if legend:
        box = axes.legend(axes.lines, [label(name, 32) for name in legend], loc="upper left", bbox_to_anchor=(1, 1))
        for text in box.get_texts():
            text.set(parse_math=False, fontsize="small")
