"""Teaches a belief to tell the real deal from evenly guessed ones, in a trained policy's own play."""

import numpy as np
import torch

from bigtwo_agents.features.policy_v1 import describe
from bigtwo_agents.neural.belief import belief_inputs
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import Batch
from bigtwo_env.support.ragged import sampled_places
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_train.config import Config
from bigtwo_train.networks import Belief, seeded
from bigtwo_train.optimiser import Optimiser

_WIDTH, _DEALS, _GUESSES = 96, 1024, 15
_REST = 8  # Each lesson takes one in so many deals, since a deal's next position teaches much the same.


def learn_belief(policy: Policy, config: Config) -> tuple[Belief, float]:
    """The belief, and how many nats better than chance it picks out the real deal by the end."""
    with seeded(config.seed):
        belief = Belief(_WIDTH)
    optimiser = Optimiser(belief, Config(learning_rate=0.003, momentum=0.9, threads=1))
    key = stream_key(config.seed, Purpose.TRAINING_DEALS, 0, 0)
    batch, rng = Batch.from_key(config.rules, _REST * _DEALS, key, skip_forced=True), np.random.default_rng(key)
    lessons, losses = max(config.belief_steps // _DEALS, 1), []
    for lesson in range(lessons):
        rows = np.sort(rng.choice(batch.size, _DEALS, replace=False))
        views = batch.views(rows, rng.integers(1 << 63, size=_DEALS))
        deals = np.hstack([batch.raw.hands[rows, None], views.raw.sample_hands(_GUESSES, views.seeds)])
        inputs = belief_inputs(views.raw, describe(views).seats, deals)
        with torch.enable_grad():
            loss = -belief(*map(torch.from_numpy, inputs)).log_softmax(dim=1)[:, 0].mean()
            gradients = torch.autograd.grad(loss, optimiser.weights)
        optimiser.step(torch.cat([part.reshape(-1) for part in gradients]), lesson / lessons)
        losses.append(loss.item())
        actions, offsets = views.legal()
        batch.step(actions[sampled_places(policy.log_probabilities(views), offsets, rng)], rows)
    return belief, float(np.log(_GUESSES + 1) - np.mean(losses[-20:]))
