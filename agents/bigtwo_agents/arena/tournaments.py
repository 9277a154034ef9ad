"""Every agent against a table of every other, on the same deals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.arena.duplicates import Block, Pairing
from bigtwo_agents.arena.evaluation import play_pairing, read_sizes
from bigtwo_agents.arena.styles import Style
from bigtwo_agents.arena.tally import Tally
from bigtwo_agents.intervals import half_width, interval
from bigtwo_agents.loading import Spec, is_unnamed, loaded
from bigtwo_agents.results import RESULT_FORMAT, Result, finite
from bigtwo_env import BigTwoError, Rules, Views
from bigtwo_env.errors import printable, quoted
from bigtwo_env.game import Record
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.validation import whole_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

SAMPLE_DEALS = 3
MOST_AGENTS = 32
Entrant = TypeVar("Entrant")


def check_entrants(specs: Sequence[Entrant]) -> Sequence[Entrant]:
    """Before any is loaded, since that may start a program."""
    if not isinstance(specs, list | tuple):
        raise BigTwoError(f"a tournament takes a list of agents, not {quoted(specs)}")
    if not 2 <= len(specs) <= MOST_AGENTS:
        raise BigTwoError(f"a tournament takes 2 to {MOST_AGENTS} agents, not {len(specs)}")
    return specs


class _Namesake(Agent):
    """An agent under a numbered name. The user's own object keeps its name."""

    def __init__(self, agent: Agent, number: int) -> None:
        self._agent, self.name = agent, f"{agent.name} #{number}"
        self.thread_safe, self.batch_size = agent.thread_safe, agent.batch_size

    def act(self, views: Views) -> np.ndarray:
        return self._agent.act(views)


def _told_apart(specs: Sequence[Spec], agents: Sequence[Agent]) -> list[Agent]:
    """Numbers the different agents that have no names but the same default, such as two lambdas."""
    entrants = []
    for place, (spec, agent) in enumerate(zip(specs, agents, strict=True)):
        namesakes = [other for other in agents[:place] if other.name == agent.name]
        is_another = namesakes and is_unnamed(spec) and not any(other is agent for other in namesakes)
        entrants.append(_Namesake(agent, len(namesakes) + 1) if is_another else agent)
    return entrants


class Tournament:
    """Gathers the blocks of its `pairings`, and can report at any point."""

    def __init__(self, agents: Sequence[Agent], rules: Rules, deals: int, seed: int, fresh: bool = False) -> None:
        self.names, self.rules, self.deals, self.seed = [agent.name for agent in agents], rules, deals, seed
        for name in self.names:
            if self.names.count(name) > 1:
                raise BigTwoError(f"{quoted(name)} is entered twice; each agent needs a name of its own")
        # All matches among the first agents come first, so that a late entrant's crash costs the others nothing.
        self._pairs = sorted(permutations(range(len(agents)), 2), key=max)
        self.pairings = [
            Pairing(
                [agents[one], *[agents[other]] * (rules.players - 1)], rules, deals, seed, fresh=fresh, number=number
            )
            for number, (one, other) in enumerate(self._pairs)
        ]
        self._tallies = [Tally(pairing) for pairing in self.pairings]
        self._styles = [Style() for _ in agents]
        self.samples: list[Record] = []

    def add(self, number: int, played: Block) -> None:
        self._styles[self._pairs[number][0]].add(played)
        for deal in range(played.deals.start, min(played.deals.stop, SAMPLE_DEALS)):
            self.samples.append(played.record((deal - played.deals.start) * played.pairing.games_per_deal))
        self._tallies[number].add(played)

    def results(self) -> list[Result]:
        return [tally.result() for tally in self._tallies if tally.deals]

    def summary(self) -> dict[str, Any]:
        """As JSON holds it. There are no ratings until every match is complete."""
        results = self.results()
        complete = all(tally.deals == self.deals for tally in self._tallies)
        started = {result.agent for result in results}
        return {
            "format": RESULT_FORMAT,
            "agents": self.names,
            "rules": self.rules.options(),
            "deals": self.deals,
            "seed": self.seed,
            "complete": complete,
            "matches": [result.summary() for result in results],
            "ratings": ratings(self.names, results) if complete else [],
            "styles": [
                {"agent": name, **style.summary()}
                for name, style in zip(self.names, self._styles, strict=True)
                if name in started
            ],
        }


def ratings(names: list[str], results: Sequence[Result]) -> list[dict[str, Any]]:
    """Best first: the points a game whose differences fit a full cross-table best, by least squares, with mean 0.

    The fit is linear in the scores, so it is made for each deal, and the intervals come from the spread over deals.
    """
    by_deal = np.zeros((len(names), results[0].deals))
    for result in results:
        share = result.scores.mean(axis=1) / (2 * len(names))
        by_deal[names.index(result.agent)] += share
        by_deal[names.index(result.against)] -= share
    order = np.argsort(-by_deal.mean(axis=1), kind="stable").tolist()
    leads = [*(-np.diff(by_deal[order], axis=0)), None]
    return [
        {
            "agent": names[entry],
            "rating": float(by_deal[entry].mean()),
            "ci95": finite(half_width(by_deal[entry])),
            "lead": None if lead is None else float(lead.mean()),
            "lead_ci95": None if lead is None else finite(half_width(lead)),
        }
        for entry, lead in zip(order, leads, strict=True)
    ]


def ranked_names(summary: Mapping[str, Any]) -> list[str]:
    return [rating["agent"] for rating in summary["ratings"]] or summary["agents"]


def ranked_styles(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    names = ranked_names(summary)
    return sorted(summary["styles"], key=lambda style: names.index(style["agent"]))


@dataclass(frozen=True, eq=False, repr=False)
class CrossTable:
    """A result for each match. `ratings`, best first, and `styles` are as `bigtwo tournament --json` gives them."""

    results: list[Result]
    ratings: list[dict[str, Any]]
    styles: list[dict[str, Any]]

    def __repr__(self) -> str:
        return (
            f"<CrossTable rating {', '.join(f'{printable(name)} {rating}' for name, rating in self._rated().items())}>"
        )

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
    fresh: bool = False,
) -> CrossTable:
    """Plays each agent against a table of each other, on the same deals, or with `fresh` on a new deal each game."""
    rules, (deals, workers), seed = Rules.load(rules), read_sizes(deals, workers), whole_number(seed, "seed")
    with loaded(check_entrants(agents), rules, seed) as entrants:
        games = Tournament(_told_apart(agents, entrants), rules, deals, seed, bool(fresh))
        for number, pairing in enumerate(games.pairings):
            play_pairing(pairing, workers, partial(games.add, number))
    summary = games.summary()
    return CrossTable(games.results(), summary["ratings"], summary["styles"])
