"""What a sweep found, as its folder holds it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bigtwo_agents import Result
from bigtwo_agents.statistics.intervals import crossed_half_width
from bigtwo_agents.statistics.results import finite
from bigtwo_env import BigTwoError
from bigtwo_env.files import PathLike, file_errors, write_whole
from bigtwo_env.support.validation import check_format
from bigtwo_train.settings.spelling import as_list

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT = 1
SWEEP_FILE, PLOT_FILE = "sweep.json", "sweep.png"


class Sweep:
    """A sweep's folder."""

    def __init__(self, folder: PathLike) -> None:
        self.folder: Path = Path(folder).expanduser()  # The folder.
        stored = read_sweep(self.folder)["results"]
        rows = [row | {"runs": [str(self.folder / run) for run in row["runs"]]} for row in stored]
        self.results: list[dict[str, Any]] = rows  # A row for each choice of settings and each opponent.

    def __repr__(self) -> str:
        return f"Sweep({str(self.folder)!r})"

    def to_frame(self) -> "DataFrame":
        """The varied settings have a column each."""
        from pandas import DataFrame

        figures = ("against", "mean", "ci95", "deals")
        return DataFrame(
            [
                row["settings"] | {name: row[name] for name in figures} | {"seeds": len(row["runs"])}
                for row in self.results
            ]
        )

    def plot(self) -> "Figure":
        """A panel for each opponent, with each mean and its interval, and a grey dot for each seed."""
        from bigtwo_agents.statistics.charts import Chart

        opponents = list(dict.fromkeys(row["against"] for row in self.results))
        labels = list(dict.fromkeys(settings_label(row["settings"]) for row in self.results))
        if not labels:
            raise BigTwoError(f"{self.folder} has no finished run yet")
        chart = Chart(0.08 * max(map(len, labels)) + 3.2 * max(len(opponents), 1.6), 1.5 + 0.4 * len(labels))
        for axes, opponent in zip(
            chart.subplots(1, len(opponents), sharey=True, squeeze=False)[0], opponents, strict=True
        ):
            for row in (row for row in self.results if row["against"] == opponent):
                place = labels.index(settings_label(row["settings"]))
                axes.plot(row["means"], [place + 0.2] * len(row["means"]), ".", color="0.6")
                axes.errorbar(row["mean"], place, xerr=row["ci95"], fmt="o", color="C0", capsize=3)
            axes.set_title(f"against {opponent}", parse_math=False)
            axes.set_yticks(range(len(labels)), labels, parse_math=False)
            axes.set(ylim=(len(labels) - 0.5, -0.5))
            axes.grid(axis="x", alpha=0.25)
        chart.supxlabel("Points per game, with 95% intervals over seeds and deals", fontsize="medium")
        return chart


def settings_label(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={'+'.join(map(str, as_list(value)))}" for name, value in settings.items()) or "all runs"


def summary_row(settings: Mapping[str, Any], runs: Sequence[str], results: Sequence[Result]) -> dict[str, Any]:
    """From each seed's result against one opponent."""
    scores = np.stack([result.scores.mean(axis=1) for result in results])
    return {
        "settings": dict(settings),
        "against": results[0].against,
        "mean": float(scores.mean()),
        "ci95": finite(crossed_half_width(scores)),
        "runs": list(runs),
        "means": scores.mean(axis=1).tolist(),
        "deals": scores.shape[1],
    }


def read_sweep(folder: Path) -> dict[str, Any]:
    with file_errors(path := folder / SWEEP_FILE, "read"):
        text = path.read_bytes()
    try:
        stored = json.loads(text)
        check_format(stored["format"], FORMAT, "sweep")
        return {"settings": dict(stored["settings"]), "results": list(stored["results"])}
    except BigTwoError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BigTwoError(f"{path} is damaged") from None


def write_sweep(folder: Path, settings: Mapping[str, Any], results: Sequence[Mapping[str, Any]]) -> None:
    stored = {"format": FORMAT, "settings": settings, "results": results}
    write_whole(folder / SWEEP_FILE, json.dumps(stored, indent=2).encode() + b"\n")
