"""A tournament's outcome, for Python and Jupyter."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from bigtwo_agents.statistics.intervals import interval
from bigtwo_agents.statistics.results import Fault, Result, missing_intervals
from bigtwo_env import BigTwoError
from bigtwo_env.errors import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class CrossTable:
    """The outcome of a tournament."""

    results: list[Result]  # One for each match.
    ratings: list[dict[str, Any]]  # Best first, as `bigtwo tournament --json` prints them.
    styles: list[dict[str, Any]]  # As `bigtwo tournament --json` prints them.
    faults: tuple[Fault, ...] = ()  # In a sealed tournament: every fault, as in `Result`.
    disqualified: tuple[str, ...] = ()  # In a sealed tournament: the names of those that were disqualified.
    _report: Callable[[], str] | None = None

    def __repr__(self) -> str:
        return (
            f"<CrossTable rating {', '.join(f'{printable(name)} {rating}' for name, rating in self._rated().items())}>"
        )

    def to_frame(self) -> "DataFrame":
        """The mean score of each agent against a table of each other."""
        return self._crossed()["mean"]

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        if self._report is None:
            raise BigTwoError("only a table that `tournament` returned has a report")
        return self._report()

    def plot(self) -> "Figure":
        """The cross-table as a heat map."""
        from bigtwo_agents.statistics.charts import heat_map

        return heat_map(self._crossed(), "Points per game, with 95% intervals")

    def _repr_html_(self) -> str:
        if not self.results:
            return escape(repr(self))
        crossed = self._crossed()
        cells = crossed["mean"].combine(crossed["ci95"], lambda means, ci: means.combine(ci, interval))
        note = missing_intervals(result.summary() for result in self.results)
        return cells.assign(rating=self._rated()).to_html() + (note and f"<p>{note}</p>")

    def _rated(self) -> dict[str, str]:
        return {rating["agent"]: interval(rating["rating"], rating["ci95"]) for rating in self.ratings}

    def _crossed(self) -> "DataFrame":
        from pandas import DataFrame

        if not self.results:
            raise BigTwoError("there is no cross-table, since fewer than two entrants were left")
        rows, names = DataFrame([result.summary() for result in self.results]), list(self._rated())
        crossed = rows.pivot(index="agent", columns="against", values=["mean", "ci95"]).astype(float)
        return crossed.reindex(names).reindex(columns=names, level="against")
