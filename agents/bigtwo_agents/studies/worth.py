"""What a card and the lead are worth, at a table of one agent."""

import numpy as np
import pandas as pd

from bigtwo_agents.loading import Spec, loaded
from bigtwo_agents.studies.deals import Outcome, deal, play_deals
from bigtwo_agents.studies.estimates import Figures, mean_where, table
from bigtwo_env.notation import RANKS
from bigtwo_env.rules import RulesLike


def card_worth(agent: Spec = "ppo", rules: RulesLike = "standard", deals: int = 1000, seed: int = 0) -> pd.DataFrame:
    """The `score` and `wins` that a seat gains by being dealt a card in place of a random other, by rank and suit.

    The shuffle assigns cards at random, so comparing the seats that hold one with the rest is a fair experiment.
    """
    dealt = deal(rules, deals, seed)
    with loaded([agent], dealt.rules, seed) as agents:
        outcome = play_deals(dealt, agents)
    hands, book = dealt.hands[:, : dealt.rules.players], dealt.book
    rows = {}
    for rank in RANKS:
        holds = {suit: (hands & book.mask(rank + suit)) != 0 for suit in dealt.rules.suits}
        for suit, held in (holds | {"any": np.stack(list(holds.values()), axis=1)}).items():
            rows[rank, suit] = _gain(outcome, held.reshape(len(hands), -1, hands.shape[1]))
    return table(rows, "rank", "suit")


def lead_worth(agent: Spec = "ppo", rules: RulesLike = "standard", deals: int = 1000, seed: int = 0) -> pd.DataFrame:
    """The `score` and `wins` of each seat, counted from the first leader.

    In the rows `as dealt`, the holder of the opening card leads. In the rows `given`, each seat in turn is given a free
    lead, and any spare card.
    """
    dealt = deal(rules, deals, seed)
    seats = range(dealt.rules.players)
    with loaded([agent], dealt.rules, seed) as agents:
        outcomes = {
            "as dealt": [play_deals(dealt, agents)],
            "given": [play_deals(dealt.with_leader(seat), agents) for seat in seats],
        }
    rows = {(lead, after): _after_leader(games, after) for lead, games in outcomes.items() for after in seats}
    return table(rows, "lead", "seats after the leader")


def _results(outcome: Outcome) -> Figures:
    return {"score": outcome.scores, "wins": outcome.wins}


def _gain(outcome: Outcome, held: np.ndarray) -> Figures:
    """`held` is by deal, card and seat."""
    return {
        figure: mean_where(values[:, None], held) - mean_where(values[:, None], ~held)
        for figure, values in _results(outcome).items()
    }


def _after_leader(games: list[Outcome], after: int) -> Figures:
    deals, players = games[0].scores.shape
    own = [(np.arange(deals), (game.positions["opener"] + after) % players) for game in games]
    return {
        figure: np.mean([_results(game)[figure][seats] for game, seats in zip(games, own, strict=True)], axis=0)
        for figure in _results(games[0])
    }
