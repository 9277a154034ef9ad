"""What a match shows of one agent."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

import numpy as np

from bigtwo_agents.statistics.intervals import (
    FEWEST_DEALS,
    half_width,
    interval,
    reach,
    share_interval,
    t95,
    why_no_interval,
)
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import printable, quoted
from bigtwo_env.notation.markup import sections_html
from bigtwo_env.rules import untrusted_rules

if TYPE_CHECKING:
    from pandas import DataFrame

RESULT_FORMAT = 1
COSTS = ("requests", "prompt_tokens", "completion_tokens")
_MANY_WINS = 20  # With fewer wins or losses, their spread from deal to deal is too uncertain to use.


class Fault(TypedDict):
    """A move that an entrant of a sealed contest failed to make. `output` is the end of its error output."""

    agent: str
    match: NotRequired[str]
    message: str
    position: dict[str, Any]
    output: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One agent's figures from a match. Intervals are 95% intervals over deals, given as half-widths.

    `win_interval` is Agresti and Coull's. From 20 wins and 20 losses on, it allows for the narrower spread of duplicate
    deals. `ms_per_move` is the wall-clock time of batches of moves, without those that waited for a kernel or for a
    process to start. Measure it with one worker, on an idle machine.
    """

    agent: str  # The agent's name.
    against: str  # The opponents' names.
    rules: Rules  # The rules of the match.
    seed: int  # The seed that repeats the match.
    scores: np.ndarray  # Its scores by deal and seat: shape (deals, players), or (deals, 1) with fresh deals.
    mean: float  # Its points per game.
    ci95: float  # The half-width of the interval of `mean`. It is infinite if there is too little evidence for one.
    win_rate: float  # The fraction of games in which it went out first.
    win_ci95: float  # The half-width of a 95% interval round `win_rate`. It may reach past 0 or 1.
    placings: tuple[float, ...]  # Its share of each place: by going out, then by cards left. Ties are split.
    cards_left: float  # The mean number of cards that it held at the end.
    ms_per_move: float  # Its mean time per move, in milliseconds.
    adjusted_scores: np.ndarray | None = None  # With fresh deals: each game's score, without the luck of its deal.
    sealed: bool = False
    faults: tuple[Fault, ...] = ()  # In a sealed match: dicts with `agent`, `match`, `message`, `position`, `output`.
    disqualified: tuple[str, ...] = ()  # In a sealed match: the names of the agents that were disqualified.
    setup: dict[str, Any] | None = None  # What else is needed to repeat the match.
    win_interval: tuple[float, float] = (math.nan, math.nan)  # The lower and upper end of the interval of `win_rate`.
    usage: dict[str, dict[str, int]] | None = None  # By each language model's name: its turns, requests and tokens.
    loss_per_choice: float | None = None  # With `review`: the points that it lost on a choice, on average.
    loss_ci95: float | None = None  # The half-width of the interval of `loss_per_choice`.

    def __post_init__(self) -> None:
        """A result that is given `win_ci95` alone, from the spread between deals, gets its `win_interval` here."""
        if not math.isnan(self.win_interval[0]):
            return
        rate, games = self.win_rate, self.games
        if self.deals >= FEWEST_DEALS and min(rate, 1 - rate) * games >= _MANY_WINS and 0 < self.win_ci95 < math.inf:
            # Duplicate games tell as much as this many independent ones.
            independent = rate * (1 - rate) * (t95(games - 1) / self.win_ci95) ** 2
            object.__setattr__(self, "win_interval", share_interval(rate, independent))
        else:
            object.__setattr__(self, "win_interval", share_interval(rate, games))
            object.__setattr__(self, "win_ci95", reach(rate, self.win_interval))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __repr__(self) -> str:
        score = f"{interval(self.mean, self.ci95)} points per game, {self.win_rate:.1%} wins"
        return f"<{printable(self.agent)} against {printable(self.against)}: {score}, {self.deals:,} deals>"

    def _repr_html_(self) -> str:
        figures = {
            "match": f"{self.agent} against {self.against}, {self.rules} rules, {self.deals:,} deals",
            "points per game": interval(self.mean, self.ci95),
            "luck-adjusted": interval(self.adjusted_mean, self.adjusted_ci95),
            "lost per choice": interval(self.loss_per_choice, self.loss_ci95).lstrip("+"),
            "invalid turns": f"{self.invalid_rate:.1%}" * (self.agent in (self.usage or ())),
            "wins": "{:.1%} ({:.1%} to {:.1%})".format(self.win_rate, *self.win_interval),
            "placings": " / ".join(f"{share:.0%}" for share in self.placings),
            "cards left": f"{self.cards_left:.2f}",
            "note": missing_intervals([self.summary()]),
        }
        return sections_html({name: [figure] for name, figure in figures.items() if figure})

    @property
    def deals(self) -> int:
        """The number of deals."""
        return len(self.scores)

    @property
    def games(self) -> int:
        """The number of games."""
        return self.scores.size

    @property
    def adjusted_mean(self) -> float | None:
        """Its luck-adjusted points per game. None with duplicate deals."""
        return None if self.adjusted_scores is None else float(self.adjusted_scores.mean())

    @property
    def adjusted_ci95(self) -> float | None:
        """The half-width of the interval of `adjusted_mean`."""
        return None if self.adjusted_scores is None else half_width(self.adjusted_scores)

    @property
    def invalid_rate(self) -> float:
        """Of the turns that a language model was asked about, the share without a legal play after the retry."""
        own = (self.usage or {}).get(self.agent)
        return own["invalid"] / own["turns"] if own else 0.0

    def summary(self) -> dict[str, Any]:
        """Everything but the scores, as `bigtwo eval --json` prints it."""
        figures = ("mean", "ci95", "win_rate", "win_ci95", "cards_left", "ms_per_move", "invalid_rate")
        summary: dict[str, Any] = {
            "agent": self.agent,
            "against": self.against,
            "deals": self.deals,
            "games": self.games,
            **{name: finite(getattr(self, name)) for name in figures},
            "win_interval": list(self.win_interval),
            "placings": list(self.placings),
            "rules": self.rules.options(),
            "seed": self.seed,
            "format": RESULT_FORMAT,
        }
        if self.games == self.deals:
            summary |= {"fresh": True, "adjusted_mean": self.adjusted_mean, "adjusted_ci95": finite(self.adjusted_ci95)}
        if self.loss_per_choice is not None:
            summary |= {"loss_per_choice": self.loss_per_choice, "loss_ci95": finite(self.loss_ci95)}
        if self.usage:
            summary |= {name: sum(own[name] for own in self.usage.values()) for name in COSTS} | {"usage": self.usage}
        if self.sealed:
            summary |= {"sealed": True, "faults": list(self.faults), "disqualified": list(self.disqualified)}
        return summary | ({"setup": self.setup} if self.setup else {})


def missing_intervals(summaries: Iterable[Mapping[str, Any]]) -> str:
    """Why some of these results have no interval, in words. Empty if all have one."""
    return " ".join(dict.fromkeys(why_no_interval(one["deals"]) for one in summaries if one["ci95"] is None))


def stored_result(result: Result) -> dict[str, Any]:
    """All of it, as JSON holds it."""
    adjusted = {} if result.adjusted_scores is None else {"adjusted_scores": result.adjusted_scores.tolist()}
    return result.summary() | {"scores": result.scores.tolist()} | adjusted


def restored_result(stored: Mapping[str, Any]) -> Result:
    readers: dict[str, Callable[[Any], Any]] = {
        "rules": untrusted_rules,
        **dict.fromkeys(("scores", "adjusted_scores"), np.array),
        **dict.fromkeys(("placings", "win_interval", "faults", "disqualified"), tuple),
        **dict.fromkeys(("ci95", "win_ci95", "loss_ci95"), lambda bound: math.inf if bound is None else bound),
    }
    known = {part.name: stored[part.name] for part in fields(Result) if part.name in stored}
    return Result(**known | {name: read(known[name]) for name, read in readers.items() if name in known})


def figures_of(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a result's summary that fits a row of a table."""
    counts = {name: len(summary[name]) for name in ("faults", "disqualified") if name in summary}
    return {name: value for name, value in summary.items() if name not in ("setup", "usage")} | counts


def to_frame(results: Result | Iterable[Result]) -> "DataFrame":
    """A row for each result, with the columns of its summary."""
    from pandas import DataFrame

    results = list(results) if isinstance(results, Iterable) else [results]
    if not all(isinstance(result, Result) for result in results):
        raise BigTwoError(f"to_frame takes a Result or a list of them, not {quoted(results)}")
    rows = [figures_of(result.summary()) | {"rules": str(result.rules)} for result in results]
    return DataFrame(rows).drop(columns="format", errors="ignore")


def finite(number: float | None) -> float | None:
    """JSON has no infinity."""
    return number if number is not None and math.isfinite(number) else None
