"""Figures. Importing this imports matplotlib, which is slow, so others do so only when they draw."""

import base64
import io
import warnings
from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from bigtwo_agents.statistics.intervals import interval
from bigtwo_env.errors import printable

if TYPE_CHECKING:
    from pandas import DataFrame


class Chart(Figure):
    """A figure that Jupyter shows without pyplot, and that needs no screen."""

    def __init__(self, width: float, height: float, layout: Literal["constrained"] | None = "constrained") -> None:
        super().__init__(figsize=(width, height), layout=layout)

    def data_url(self) -> str:
        """For an `<img>`. The text stays text, so the browser's fonts show the letters that matplotlib's lacks."""
        with io.BytesIO() as file, rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            self.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
            return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()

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
    axes.set_xticks(range(columns), map(label, means.columns), parse_math=False)
    axes.set_yticks(range(rows), map(label, means.index), parse_math=False)
    axes.set_title(label(title), parse_math=False)
    axes.set_xlabel(label(means.columns.name), parse_math=False)
    axes.set_ylabel(label(means.index.name), parse_math=False)
    axes.set_frame_on(False)
    for row, column in np.argwhere(~np.isnan(scores)):
        text = interval(scores[row, column], margins.iloc[row, column])
        axes.text(column, row, text, ha="center", va="center", fontsize="small")
    if (~np.isnan(scores) & ~np.isfinite(margins.to_numpy(float))).any():
        chart.supxlabel("A figure without ± has no interval: too few deals bear on it, or all agree.", size="small")
    return chart


def label(name: object, most: int = 300) -> str:
    """An SVG file cannot hold control characters."""
    return "" if name is None else "\n".join(printable(line, most) for line in str(name).split("\n"))
