"""The weakest level."""

import numpy as np

from bigtwo_agents import Agent
from bigtwo_env import Play, View, Views


class Beginner(Agent):
    """Plays as people do in their first games: it gets rid of low cards first, and looks no further ahead.

    It leads all cards of its lowest rank together, and answers whenever it can, with the lowest play. So it splits
    pairs and straights, spends its 2s early, and makes a five-card play only as an answer or to go out.
    """

    name = "beginner"
    thread_safe = True

    def act(self, views: Views) -> np.ndarray:
        return np.array([view.action_of(_choice(view)) for view in views], np.int64)


def _choice(view: View) -> Play:
    plays = [play for play in view.legal if play.cards] or list(view.legal)
    if len(plays[-1].cards) == len(view.hand):
        return plays[-1]
    lowest = plays[0]
    if view.to_beat:
        return lowest
    of_one_rank = (play for play in plays if {card[0] for card in play.cards} == {lowest.cards[0][0]})
    return max(of_one_rank, key=lambda play: len(play.cards), default=lowest)
