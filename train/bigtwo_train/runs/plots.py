"""A run's learning curve as a figure. Like `bigtwo_agents.statistics.charts`, this is imported only to draw."""

from matplotlib.figure import Figure

from bigtwo_agents.statistics.charts import Chart
from bigtwo_train.runs.curves import SCORE_TITLE, STEPS_LABEL, Series, score_curves


def learning_curve(series: Series) -> Figure:
    figure, curves = Chart(7, 3.6), score_curves(series)
    axes = figure.subplots()
    for _, steps, scores, margins in curves:
        axes.plot(steps, scores, marker="o", markersize=3)
        axes.fill_between(steps, scores - margins, scores + margins, alpha=0.2)
    axes.set(title=SCORE_TITLE, xlabel=STEPS_LABEL)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    labels = [curve.label for curve in curves]
    for text in axes.legend(axes.lines, labels, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1)).get_texts():
        text.set_parse_math(False)
    return figure
