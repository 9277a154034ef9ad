"""The luck of the deal, and scores without it."""

from functools import lru_cache

import numpy as np

from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.shipped import ppo_v2
from bigtwo_env import Batch, Rules
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import NOBODY, leaders_of

# What is assumed of the slope of scores on luck before any game is seen, and as how many games that counts.
_USUAL_SLOPE, _GAMES_ASSUMED = 0.9, 20


@lru_cache(maxsize=8)
def shipped_judge(rules: Rules) -> Policy:
    return ppo_v2(rules)


def luck_of(deals: Deals, judge: Policy) -> np.ndarray:
    """How many more points each seat can expect with the hand that it was dealt than with any hand: (deals, players).

    The hands are also moved round the table, and the mean is taken off. So a seat's luck averages exactly 0, whatever
    the errors of the judge's critic. A free lead stays with its seat, and does not count as luck.
    """
    players, hands = deals.rules.players, deals.hands | deals.positions["played"]
    shown, leaders = deals.positions["shown"].copy(), leaders_of(deals.positions)
    values = []
    for steps in range(players):
        moved = hands.copy()
        moved[:, :players] = np.roll(hands[:, :players], steps, axis=1)
        begun = Deals.begun(deals.book, moved, shown, np.full(len(deals), NOBODY)).led_by(leaders)
        values.append(judge.values(Batch.from_raw(begun)).astype(np.float64))
    return values[0] - np.mean(values, axis=0)


def without_luck(scores: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """Each game's score, less what its luck explains. The expected mean stays the same.

    A weak player makes less of good cards, so the slope is fitted. Odd games take it from the even ones, and even games
    from the odd ones, since a slope that was fitted on the same games would bias the mean.
    """
    adjusted = scores.astype(np.float64)
    for own, other in ((0, 1), (1, 0)):
        adjusted[own::2] -= _slope(scores[other::2], luck[other::2]) * luck[own::2]
    return adjusted


def _slope(scores: np.ndarray, luck: np.ndarray) -> float:
    if len(luck) < 2 or not luck.var():
        return _USUAL_SLOPE
    fitted = float(np.cov(scores, luck)[0, 1] / luck.var(ddof=1))
    return (len(luck) * fitted + _GAMES_ASSUMED * _USUAL_SLOPE) / (len(luck) + _GAMES_ASSUMED)
