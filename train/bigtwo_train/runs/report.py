"""A run's `report.html`: one page that needs no other file."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader

from bigtwo_agents import Result
from bigtwo_agents.statistics.intervals import interval
from bigtwo_agents.statistics.results import missing_intervals
from bigtwo_env.files import write_whole
from bigtwo_train.runs.curves import is_measured, series_of
from bigtwo_train.runs.metrics import HEAD_LOSS, read_metrics
from bigtwo_train.runs.provenance import Provenance
from bigtwo_train.settings.config import Config

REPORT_FILE = "report.html"
_TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True)


def write_report(folder: Path, config: Config, results: Sequence[Result]) -> None:
    from bigtwo_train.runs.plots import diagnostics, learning_curve

    series = series_of(read_metrics(folder))
    html = _TEMPLATES.get_template("report.html").render(
        name=folder.resolve().name,
        config=config,
        provenance=Provenance.read(folder),
        has_value_heads=HEAD_LOSS in series,
        results=results,
        interval=interval,
        no_interval=missing_intervals(result.summary() for result in results),
        curve=learning_curve(series).data_url() if is_measured(series) else None,
        diagnostics=diagnostics(series).data_url(),
    )
    write_whole(folder / REPORT_FILE, html.encode(errors="replace"))
