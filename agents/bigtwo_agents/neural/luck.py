"""The luck of a deal, as a critic judges it."""

from functools import lru_cache

import numpy as np

from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.shipped import ppo_v2
from bigtwo_env import Batch, Rules
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import NOBODY, leaders_of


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
