"""Teaches a belief to tell the real deal from evenly guessed ones, in a trained policy's own play."""

import numpy as np
import torch
from torch import nn

from bigtwo_agents.neural.belief import Belief, log_weights
from bigtwo_agents.neural.features import describe
from bigtwo_agents.neural.network import log_probabilities
from bigtwo_env import Batch
from bigtwo_env.support.ragged import sampled_places
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_train.config import Config
from bigtwo_train.optimiser import Optimiser

_WIDTH, _DEALS, _GUESSES = 96, 1024, 15
_REST = 8  # Each lesson takes one in so many deals, since a deal's next position teaches much the same.


def learn_belief(network: nn.Module, config: Config) -> tuple[Belief, float]:
    """The belief, and how many nats better than chance it picks out the real deal by the end."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        belief = Belief(_WIDTH)
    optimiser = Optimiser(belief, Config(learning_rate=0.003, threads=1))
    key = stream_key(config.seed, Purpose.TRAINING_DEALS, 0, 0)
    batch, rng = Batch.from_key(config.rules, _REST * _DEALS, key, skip_forced=True), np.random.default_rng(key)
    lessons, losses = max(config.belief_steps // _DEALS, 1), []
    for lesson in range(lessons):
        rows = np.sort(rng.choice(batch.size, _DEALS, replace=False))
        views = batch.views(rows, rng.integers(1 << 63, size=_DEALS))
        choices = describe(views)
        deals = np.hstack([batch.raw.hands[rows, None], views.raw.sample_hands(_GUESSES, views.seeds)])
        with torch.enable_grad():
            loss = -log_weights(belief, views, choices, deals).log_softmax(dim=1)[:, 0].mean()
            gradients = torch.autograd.grad(loss, optimiser.weights)
        optimiser.step(torch.cat([part.reshape(-1) for part in gradients]), lesson / lessons)
        losses.append(loss.item())
        batch.step(choices.actions[sampled_places(log_probabilities(network, choices), choices.offsets, rng)], rows)
    return belief, float(np.log(_GUESSES + 1) - np.mean(losses[-20:]))
