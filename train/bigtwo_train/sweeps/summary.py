"""What a sweep found, as its folder holds it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bigtwo_agents.jobs.folders import store_json, stored_json
from bigtwo_env import BigTwoError, __version__
from bigtwo_env.files import PathLike
from bigtwo_env.support.validation import match_name
from bigtwo_train.runs.curves import MeanCurve, mean_curve
from bigtwo_train.settings.files import with_agents_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT = 2
SWEEP_FILE = "sweep.json"
_BEFORE_FORMAT_2: dict[str, Any] = {"difference": None, "difference_ci95": None, "failed": [], "value_heads": False}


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

        figures = ("against", "mean", "ci95", "difference", "difference_ci95", "deals", "value_heads")
        rows = [
            row["settings"] | {name: row[name] for name in figures} | {"seeds": len(row["runs"])}
            for row in self.results
        ]
        return DataFrame(rows)

    def curves(self, by: Literal["steps", "seconds"] = "steps") -> "DataFrame":
        """Each row's learning curve: its seeds' `mean` on a grid that they share, and `ci95` over the seeds."""
        from pandas import DataFrame

        return DataFrame(
            row["settings"] | {"against": row["against"], by: place, "mean": mean, "ci95": ci95}
            for row, curve in self._curves(by)
            for place, mean, ci95 in zip(*curve, strict=True)
        )

    def plot(self) -> "Figure":
        """A panel for each opponent, with each mean and its interval, and a grey dot for each seed."""
        from bigtwo_train.sweeps.plots import final_scores

        if not self.results:
            raise BigTwoError(f"{self.folder} has no finished run yet")
        return final_scores(self.results)

    def plot_curves(self, by: Literal["steps", "seconds"] = "steps") -> "Figure":
        """A panel for each opponent, with each row's learning curve and its 95% band over seeds."""
        from bigtwo_train.sweeps.plots import learning_curves

        if not (curves := self._curves(by)):
            raise BigTwoError(f"{self.folder} has no curves: its runs need `evaluations` above 0")
        return learning_curves(curves, by)

    def drawn(self) -> "Sweep":
        """Puts its figures in its folder."""
        from bigtwo_train.sweeps.plots import save

        save(self.plot(), self.folder / "sweep")
        if self._curves("steps"):
            save(self.plot_curves("steps"), self.folder / "curves-steps")
            save(self.plot_curves("seconds"), self.folder / "curves-seconds")
        return self

    def _curves(self, by: str) -> list[tuple[dict[str, Any], MeanCurve]]:
        by = match_name(by, ("steps", "seconds"), "axis")
        finished = [row for row in self.results if not row["failed"]]
        curves = [mean_curve([Path(run) for run in row["runs"]], row["against"], by) for row in finished]
        return [(row, curve) for row, curve in zip(finished, curves, strict=True) if curve]


def read_sweep(folder: Path) -> dict[str, Any]:
    with stored_json(folder / SWEEP_FILE, "sweep", FORMAT, "sweep into another --out") as stored:
        spelt_out = partial(with_agents_of, "0.2.0" if stored["format"] == 1 else __version__)
        rows = [_BEFORE_FORMAT_2 | spelt_out(row) for row in stored["results"]]
        rows = [row | {"settings": spelt_out(row["settings"])} for row in rows]
        return {"settings": spelt_out(stored["settings"]), "results": rows}


def write_sweep(folder: Path, settings: Mapping[str, Any], results: Sequence[Mapping[str, Any]]) -> None:
    store_json(folder / SWEEP_FILE, FORMAT, {"settings": settings, "results": results}, indent=2)
