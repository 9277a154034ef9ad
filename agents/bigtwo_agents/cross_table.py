"""A tournament from Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from bigtwo_agents.arena import play_match, read_sizes
from bigtwo_agents.intervals import interval
from bigtwo_agents.results import Result
from bigtwo_agents.specs import Spec, loaded
from bigtwo_agents.tournaments import Tournament, check_entrants
from bigtwo_env import Rules
from bigtwo_env.rules import RulesLike
from bigtwo_env.settings import whole_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class CrossTable:
    """A result for each match. `ratings`, best first, and `styles` are as `bigtwo tournament --json` gives them."""

    results: list[Result]
    ratings: list[dict[str, Any]]
    styles: list[dict[str, Any]]

    def __repr__(self) -> str:
        return f"<CrossTable rating {', '.join(map(' '.join, self._rated().items()))}>"

    def to_frame(self) -> "DataFrame":
        """The mean score of each agent against a table of each other."""
        return self._crossed()["mean"]

    def plot(self) -> "Figure":
        from bigtwo_agents.charts import heat_map

        return heat_map(self._crossed(), "Score a game, with 95% intervals")

    def _repr_html_(self) -> str:
        crossed = self._crossed()
        cells = crossed["mean"].combine(crossed["ci95"], lambda means, ci: means.combine(ci, interval))
        return str(cells.assign(rating=self._rated()).to_html())

    def _rated(self) -> dict[str, str]:
        return {rating["agent"]: interval(rating["rating"], rating["ci95"]) for rating in self.ratings}

    def _crossed(self) -> "DataFrame":
        from pandas import DataFrame

        rows, names = DataFrame([result.summary() for result in self.results]), list(self._rated())
        crossed = rows.pivot(index="agent", columns="against", values=["mean", "ci95"]).astype(float)
        return crossed.reindex(names).reindex(columns=names, level="against")


def tournament(
    agents: Sequence[Spec],
    rules: RulesLike = "standard",
    deals: int = 1000,
    seed: int = 0,
    *,
    workers: int | None = None,
) -> CrossTable:
    """Plays each agent against a table of each other, on the same deals."""
    rules, (deals, workers), seed = Rules.load(rules), read_sizes(deals, workers), whole_number(seed, "seed")
    with loaded(check_entrants(agents), rules, seed) as entrants:
        games = Tournament(entrants, rules, deals, seed)
        for number, match in enumerate(games.matches):
            play_match(match, workers, partial(games.add, number))
    summary = games.summary()
    return CrossTable(games.results(), summary["ratings"], summary["styles"])
