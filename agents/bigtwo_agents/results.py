"""What a match shows of one agent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bigtwo_agents.intervals import half_width, interval
from bigtwo_agents.rounds import Match, Round
from bigtwo_env import Rules
from bigtwo_env.markup import sections_html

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
    scores: np.ndarray  # The agent's, by deal and by the seat that it held.
    mean: float
    ci95: float
    win_rate: float
    win_ci95: float
    placings: tuple[float, ...]  # The share of games in which it came first, second and so on.
    cards_left: float
    ms_per_move: float

    def __repr__(self) -> str:
        score = f"{interval(self.mean, self.ci95)} a game, {self.win_rate:.1%} wins"
        return f"<{self.agent} against {self.against}: {score}, {self.deals:,} deals>"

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
        }


def to_frame(results: Result | Iterable[Result]) -> "DataFrame":
    """A row for each result, with the columns of its summary."""
    from pandas import DataFrame

    results = [results] if isinstance(results, Result) else results
    rows = [result.summary() | {"rules": str(result.rules)} for result in results]
    return DataFrame(rows).drop(columns="format", errors="ignore")


def finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None


class Tally:
    """Adds up a match's rounds for one place of its line-up."""

    def __init__(self, match: Match, place: int = 0) -> None:
        self._match, self._place, self.deals = match, place, 0
        self._scores: list[np.ndarray] = []
        self._wins: list[np.ndarray] = []
        self._placings = np.zeros(match.rules.players)
        self._cards_left, self._seconds, self._moves = 0, 0.0, 0

    def add(self, played: Round) -> None:
        own, players = (played.rows, played.seats(self._place)), played.players
        counts, places = played.positions["counts"][:, :players], played.positions["places"][:, :players]
        seconds, moves = played.thinking(self._place)
        self._placings += _placings(np.where(places > 0, places, players + counts), own)
        self._cards_left += int(counts[own].sum())
        self._seconds, self._moves = self._seconds + seconds, self._moves + moves
        self._wins.append((places[own] == 1).reshape(-1, players).sum(axis=1, dtype=np.int8))
        self._scores.append(np.roll(played.scores[own].reshape(-1, players), self._place, axis=1))
        self.deals += len(played.deals)

    def result(self) -> Result:
        match, place = self._match, self._place
        scores, wins = np.concatenate(self._scores), np.concatenate(self._wins) / match.rules.players
        others = [agent.name for agent in (*match.lineup[place + 1 :], *match.lineup[:place])]
        return Result(
            agent=match.lineup[place].name,
            against=others[0] if len(set(others)) == 1 else ", ".join(others),
            rules=match.rules,
            seed=match.seed,
            scores=scores,
            mean=float(scores.mean()),
            ci95=half_width(scores.mean(axis=1)),
            win_rate=float(wins.mean()),
            win_ci95=half_width(wins),
            placings=tuple((self._placings / scores.size).tolist()),
            cards_left=self._cards_left / scores.size,
            ms_per_move=1000 * self._seconds / max(1, self._moves),
        )


def _placings(standing: np.ndarray, own: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Games in each place, the lowest standing being first. Seats that tie share their places evenly."""
    ahead = (standing < standing[own][:, None]).sum(axis=1, keepdims=True)
    level = (standing == standing[own][:, None]).sum(axis=1, keepdims=True)
    places = np.arange(standing.shape[1])
    return (((ahead <= places) & (places < ahead + level)) / level).sum(axis=0)
