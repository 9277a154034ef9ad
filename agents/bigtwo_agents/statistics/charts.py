"""Figures. Importing this imports matplotlib, which is slow, so others do so only when they draw."""

import io
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from bigtwo_agents.statistics.intervals import interval
from bigtwo_env.errors import printable

if TYPE_CHECKING:
    from pandas import DataFrame


class Chart(Figure):
    """A figure that Jupyter shows without pyplot, and that needs no screen."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        with io.BytesIO() as file:
            self.savefig(file, format="png")
            return file.getvalue()


def heat_map(frame: "DataFrame", title: str = "") -> Figure:
    """Draws `frame["mean"]` with the intervals in `frame["ci95"]`, blue above 0 and red below."""
    means, margins = frame["mean"], frame["ci95"]
    scores, (rows, columns) = means.to_numpy(float), means.shape
    chart, reach = Chart(1.8 + 1.15 * max(columns, 4), 1.2 + 0.45 * rows), np.nanmax(np.abs(scores)) or 1
    axes = chart.subplots()
    axes.imshow(scores, cmap="RdBu", vmin=-1.8 * reach, vmax=1.8 * reach, aspect="auto")
    axes.set_xticks(range(columns), map(_text, means.columns), parse_math=False)
    axes.set_yticks(range(rows), map(_text, means.index), parse_math=False)
    axes.set_title(_text(title), parse_math=False)
    axes.set_xlabel(_text(means.columns.name), parse_math=False)
    axes.set_ylabel(_text(means.index.name), parse_math=False)
    axes.set_frame_on(False)
    for row, column in np.argwhere(~np.isnan(scores)):
        text = interval(scores[row, column], margins.iloc[row, column])
        axes.text(column, row, text, ha="center", va="center", fontsize="small")
    return chart


def _text(label: object) -> str:
    """An SVG file cannot hold control characters."""
    return "" if label is None else "\n".join(map(printable, str(label).split("\n")))
