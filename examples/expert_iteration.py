"""Expert iteration (Anthony and others, arXiv:1705.08439): a search improves on the policy, which learns from it.

The search guesses the hidden hands, makes each of the likeliest plays, and lets the policy finish the deals.

    bigtwo train --code examples/expert_iteration.py --minutes 2 --num-envs 64 --num-steps 4 --out runs/expert
    bigtwo eval runs/expert --against planner
"""

from collections import deque

import numpy as np
import torch

from bigtwo_agents import play_out
from bigtwo_train import Decisions, Learner


class ExpertIteration(Learner):
    uses_views = True

    def __init__(self, config, network, critic):
        super().__init__(config, network, critic)
        self.searches = config.extra.get("searches", 128)  # In each update.
        self.guesses = config.extra.get("guesses", 8)
        self.candidates = config.extra.get("candidates", 6)
        self.temperature = config.extra.get("temperature", 3.0)  # In points.
        self.state["lessons"] = deque(maxlen=16)

    def search(self, view, actions, priors, rng):
        """A probability for each play: the policy's own, moved towards the plays that scored more."""
        tried = np.argsort(-np.log(priors + 1e-6) - rng.gumbel(size=len(priors)))[: self.candidates]
        batch = view.sample_batch(self.guesses * len(tried), seed=int(rng.integers(1 << 31)))
        batch.step(actions[tried].repeat(self.guesses))
        scores = play_out(batch, self.agent)[:, view.seat].reshape(len(tried), -1).mean(axis=1)
        gains = np.zeros(len(priors))
        gains[tried] = scores - np.average(scores, weights=priors[tried] + 1e-6)
        target = (priors + 1e-3) * np.exp(gains / self.temperature)
        return target / target.sum(), float(gains @ target / target.sum())

    def lesson(self, step, count, rng):
        rows = rng.permutation(len(step.rows))[:count]
        views, targets = step.views[rows], []
        (actions, offsets), priors = views.legal(), self.agent.probabilities(views)
        for view, first, last in zip(views, offsets, offsets[1:], strict=False):
            target, gain = self.search(view, actions[first:last], priors[first:last], rng)
            targets.append(target)
            self.log(search_gain=gain)
        return step.decisions.take(rows), np.concatenate(targets).astype(np.float32)

    def minibatches(self, rollout):
        steps = [step for step in rollout.steps if len(step.rows)]
        new = [self.lesson(step, -(-self.searches // len(steps)), rollout.rng) for step in steps]
        decisions, targets = zip(*new, strict=True)
        self.state["lessons"].append((Decisions.join(decisions), self.tensor(np.concatenate(targets))))
        lessons = self.state["lessons"]
        return [lessons[-1], *(lessons[place] for place in rollout.rng.integers(len(lessons), size=3))]

    def loss(self, minibatch, progress):
        decisions, targets = minibatch
        cross_entropy = -torch.dot(targets, self.log_probs(decisions)) / len(decisions)
        return cross_entropy, {"cross_entropy": cross_entropy}


method = ExpertIteration
