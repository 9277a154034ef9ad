"""Every agent against a table of every other, on the same deals."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any, TypeVar

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.intervals import half_width
from bigtwo_agents.results import RESULT_FORMAT, Result, Tally, finite
from bigtwo_agents.rounds import Match, Round
from bigtwo_agents.styles import Style
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted
from bigtwo_env.game import Record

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


class Tournament:
    """Gathers the rounds of its `matches`, and can report at any point."""

    def __init__(self, agents: Sequence[Agent], rules: Rules, deals: int, seed: int) -> None:
        self.names, self.rules, self.deals, self.seed = [agent.name for agent in agents], rules, deals, seed
        for name in self.names:
            if self.names.count(name) > 1:
                raise BigTwoError(f"{quoted(name)} is entered twice; each agent needs a name of its own")
        # All matches among the first agents come first, so that a late entrant's crash costs the others nothing.
        self._pairs = sorted(permutations(range(len(agents)), 2), key=max)
        self.matches = [
            Match([agents[one], *[agents[other]] * (rules.players - 1)], rules, deals, seed)
            for one, other in self._pairs
        ]
        self._tallies = [Tally(match) for match in self.matches]
        self._styles = [Style() for _ in agents]
        self.samples: list[Record] = []

    def add(self, match: int, played: Round) -> None:
        self._styles[self._pairs[match][0]].add(played)
        for deal in range(played.deals.start, min(played.deals.stop, SAMPLE_DEALS)):
            self.samples.append(played.record((deal - played.deals.start) * played.players))
        self._tallies[match].add(played)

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
