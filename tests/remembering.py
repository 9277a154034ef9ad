"""An agent that cheats with nothing but its memory, for tests and for the figures in docs/contests.md."""

import numpy as np

from bigtwo_agents import Agent, load, play_out
from bigtwo_env import Batch


class Remembering(Agent):
    """Plays as `planner`, unless it has been shown every hand of the deal. Then it tries each play with those hands."""

    def __init__(self, rules):
        super().__init__()
        self.planner, self.shown = load("planner", rules), [set() for _ in range(rules.players)]
        self.moves = self.moves_knowing = 0

    def act(self, views):
        dealt = [frozenset([*view.hand, *played_by(view, view.seat)]) for view in views]
        for view, hand in zip(views, dealt, strict=True):
            self.shown[view.seat].add(hand)
        actions = self.planner.act(views)
        for row, view in enumerate(views):
            if hands := self.whole_deal(view, {view.seat: dealt[row]}):
                actions[row] = self.best_play(view, hands)
                self.moves_knowing += 1
        self.moves += len(views)
        return actions

    def whole_deal(self, view, known):
        if len(known) == view.rules.players:
            return [" ".join(sorted(known[seat])) for seat in sorted(known)]
        seat, taken = min(set(range(view.rules.players)) - known.keys()), frozenset().union(*known.values())
        played = played_by(view, seat)
        fitting = (hand for hand in self.shown[seat] if hand.isdisjoint(taken) and hand.issuperset(played))
        return next(filter(None, (self.whole_deal(view, known | {seat: hand}) for hand in fitting)), None)

    def best_play(self, view, hands):
        legal = np.array([view.action_of(play) for play in view.legal])
        if len(view.legal[-1].cards) == len(view.hand):
            return legal[-1]
        batch = Batch(view.rules, len(legal), seed=0)
        batch.reset(hands=[hands] * len(legal))
        for _, play in view.history:
            batch.step(np.full(len(legal), view.action_of(play)))
        batch.step(legal)
        return legal[play_out(batch, self.planner)[:, view.seat].argmax()]


def played_by(view, seat):
    return [card for mover, play in view.history if mover == seat for card in play.cards]
