"""What a match shows of one agent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bigtwo_agents.intervals import interval
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import printable, quoted
from bigtwo_env.support.markup import sections_html

if TYPE_CHECKING:
    from pandas import DataFrame

RESULT_FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Intervals are half-widths at 95%. They are taken over deals, since the games of one deal are not independent."""

    agent: str
    against: str
    rules: Rules
    seed: int
    scores: np.ndarray  # The agent's, by deal and by the seat that it held. With fresh deals there is one column.
    mean: float
    ci95: float
    win_rate: float
    win_ci95: float
    placings: tuple[float, ...]  # The share of games in which it came first, second and so on.
    cards_left: float
    ms_per_move: float

    def __repr__(self) -> str:
        score = f"{interval(self.mean, self.ci95)} a game, {self.win_rate:.1%} wins"
        return f"<{printable(self.agent)} against {printable(self.against)}: {score}, {self.deals:,} deals>"

    def _repr_html_(self) -> str:
        figures = {
            "match": f"{self.agent} against {self.against}, {self.rules} rules, {self.deals:,} deals",
            "score a game": interval(self.mean, self.ci95),
            "wins": f"{self.win_rate:.1%} ± {self.win_ci95:.1%}",
            "placings": " / ".join(f"{share:.0%}" for share in self.placings),
            "cards left": f"{self.cards_left:.2f}",
        }
        return sections_html({name: [figure] for name, figure in figures.items()})

    @property
    def deals(self) -> int:
        return len(self.scores)

    @property
    def games(self) -> int:
        return self.scores.size

    def summary(self) -> dict[str, Any]:
        """All but the scores, as JSON holds it."""
        figures = ("mean", "ci95", "win_rate", "win_ci95", "cards_left", "ms_per_move")
        return {
            "agent": self.agent,
            "against": self.against,
            "deals": self.deals,
            "games": self.games,
            **{name: finite(getattr(self, name)) for name in figures},
            "placings": list(self.placings),
            "rules": self.rules.options(),
            "seed": self.seed,
            "format": RESULT_FORMAT,
        } | ({"fresh": True} if self.games == self.deals else {})


def to_frame(results: Result | Iterable[Result]) -> "DataFrame":
    """A row for each result, with the columns of its summary."""
    from pandas import DataFrame

    results = list(results) if isinstance(results, Iterable) else [results]
    if not all(isinstance(result, Result) for result in results):
        raise BigTwoError(f"to_frame takes a Result or a list of them, not {quoted(results)}")
    rows = [result.summary() | {"rules": str(result.rules)} for result in results]
    return DataFrame(rows).drop(columns="format", errors="ignore")


def finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None
