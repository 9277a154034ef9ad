"""A sweep as figures. Like `bigtwo_agents.statistics.charts`, this is imported only to draw."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bigtwo_agents.statistics.charts import Chart, label
from bigtwo_env.files import write_whole
from bigtwo_train.runs.curves import MeanCurve
from bigtwo_train.sweeps.trials import row_label

Row = Mapping[str, Any]
_AXES = {"steps": ("million decisions", 1e6), "seconds": ("seconds of training", 1)}


def final_scores(rows: Sequence[Row]) -> Chart:
    names = _names(rows)
    chart, panels = _panels(rows, 0.08 * max(map(len, names)), 1.5 + 0.4 * len(names))
    for row in rows:
        axes, place = panels[row["against"]], names.index(_name(row))
        if row["failed"]:
            axes.text(0.5, place, "failed", transform=axes.get_yaxis_transform(), ha="center", va="center")
        else:
            axes.plot(row["means"], [place + 0.2] * len(row["means"]), ".", color="0.6")
            axes.errorbar(row["mean"], place, xerr=row["ci95"], fmt="o", color="C0", capsize=3)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.set(ylim=(len(names) - 0.5, -0.5))
    chart.supxlabel("Points per game, with 95% intervals over seeds and deals", fontsize="medium")
    return chart


def learning_curves(curves: Sequence[tuple[Row, MeanCurve]], by: str) -> Chart:
    rows, (title, unit), lines = [row for row, _ in curves], _AXES[by], {}
    (chart, panels), names = _panels(rows, 1.5, 3.8 + 0.2 * len(_names(rows)), shared=False), _names(rows)
    for row, (grid, means, margins) in curves:
        axes, colour = panels[row["against"]], f"C{names.index(_name(row))}"
        (lines[_name(row)],) = axes.plot(grid / unit, means, marker="o", markersize=3, color=colour)
        axes.fill_between(grid / unit, means - margins, means + margins, color=colour, alpha=0.2, linewidth=0)
        axes.set_xlabel(title)
    chart.supylabel("Points per game, with 95% bands over seeds", fontsize="medium")
    for text in chart.legend(lines.values(), lines, loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    return chart


def save(figure: Figure, stem: Path) -> None:
    """As PNG, and as PDF with the kind of font that publishers ask for."""
    for kind in ("png", "pdf"):
        with io.BytesIO() as file, rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            figure.savefig(file, format=kind, dpi=150)
            write_whole(stem.with_suffix(f".{kind}"), file.getvalue())


def _panels(rows: Sequence[Row], margin: float, height: float, shared: bool = True) -> tuple[Chart, dict[str, Axes]]:
    """One for each opponent."""
    opponents = list(dict.fromkeys(row["against"] for row in rows))
    chart = Chart(margin + 3.2 * max(len(opponents), 1.6), height)
    panels = dict(zip(opponents, chart.subplots(1, len(opponents), sharey=shared, squeeze=False)[0], strict=True))
    for opponent, axes in panels.items():
        axes.set_title(label(f"against {opponent}", 48), parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return chart, panels


def _names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(map(_name, rows)))


def _name(row: Row) -> str:
    return label(row_label(row, gap="\n"))
