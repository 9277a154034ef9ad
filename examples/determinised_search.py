"""A determinised search: it guesses the hidden cards, tries each likely play, and plays the deals out.

bigtwo eval py:examples/determinised_search.py:Search --against planner --deals 100
"""

import numpy as np

from bigtwo_agents import Agent, load, play_out


class Search(Agent):
    """`guide` proposes the plays to try, and `player` holds every seat in the rollouts."""

    thread_safe = True
    batch_size = 32  # It is slow, so the arena should share out its work in small parts.

    def __init__(self, rules="standard", guide="ppo-v1", player="planner", candidates=3, samples=200):
        super().__init__()
        self.guide, self.player = load(guide, rules), load(player, rules)
        self.candidates, self.samples = candidates, samples

    def act(self, views):
        actions, offsets = views.legal()
        chances = self.guide.probabilities(views)
        chosen = []
        for row, view in enumerate(views):
            own = slice(offsets[row], offsets[row + 1])
            likeliest = np.argsort(-chances[own])[: self.candidates]
            plays = actions[own][likeliest[chances[own][likeliest] > 0.02 * chances[own].max()]]
            chosen.append(plays[0] if len(plays) == 1 else self.best(view, plays, int(views.seeds[row])))
        return np.array(chosen)

    def best(self, view, plays, seed):
        return max(plays, key=lambda play: self.mean_score(view, play, seed))

    def mean_score(self, view, play, seed):
        # One seed gives every play the same guessed deals, so most of their luck cancels.
        batch = view.sample_batch(self.samples, seed=seed)
        batch.step(np.full(self.samples, play))
        return play_out(batch, self.player)[:, view.seat].mean()
