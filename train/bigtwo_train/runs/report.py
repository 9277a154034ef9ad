"""A run's `report.html`: one page that needs no other file."""

import base64
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader

from bigtwo_agents import Result
from bigtwo_env.support.files import write_whole
from bigtwo_train.config import Config
from bigtwo_train.runs.metrics import read_metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure


REPORT_FILE = "report.html"


def write_report(folder: Path, config: Config, results: Sequence[Result]) -> None:
    from bigtwo_train.runs.plots import diagnostics, is_measured, learning_curve, series_of

    series = series_of(read_metrics(folder))
    page = Environment(loader=PackageLoader(__package__), autoescape=True).get_template("report.html")
    html = page.render(
        name=folder.resolve().name,
        config=config,
        results=results,
        curve=_embedded(learning_curve(series)) if is_measured(series) else None,
        diagnostics=_embedded(diagnostics(series)),
    )
    write_whole(folder / REPORT_FILE, html.encode(errors="replace"))


def _embedded(figure: "Figure") -> str:
    """As SVG with its text left as text, so that the browser's fonts show any agent's name."""
    import matplotlib

    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(), io.BytesIO() as file:
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(file, format="svg", metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
