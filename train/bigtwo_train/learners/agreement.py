"""Checks that the kernels compute the gradient of `PPO.loss`, so that an edit of that code is never ignored.

Run as a program, this compiles the kernels that learn and measure, while a first run compiles those of the game.
"""

from functools import partial
from typing import Any, cast

import numpy as np
import torch

from bigtwo_agents import evaluate
from bigtwo_env.support.ragged import sampled_places
from bigtwo_train.kernels.ppo import PPOKernels
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.networks import Critic, Decisions, PolicyNetwork, seeded
from bigtwo_train.optimiser import Optimiser
from bigtwo_train.rollouts.minibatches import HeadTargets, Minibatch
from bigtwo_train.settings.config import Config

_DECISIONS, _PLAYS, _FEATURES, _WIDTH = 32, 3, 8, 16


def kernels_agree(config: Config) -> bool:
    """On small networks and made-up decisions, some of whose ratios are clipped."""
    with seeded(0):
        learner, kernels, minibatch = _small_case(config)
        try:
            expected, figures = learner.gradient(minibatch, 0.3, list(learner.parameters()))
        except Exception:  # An edited loss may need what only a real minibatch has.
            return False
    found, compiled_figures = kernels.gradient(minibatch, learner.kernel_coefs(0.3))
    return figures.keys() == compiled_figures.keys() and bool((found - expected).norm() <= 1e-4 * expected.norm())


def _small_case(config: Config) -> tuple[PPO, PPOKernels, Minibatch]:
    network, critic = PolicyNetwork(_FEATURES, _FEATURES, _WIDTH, 2, _WIDTH, 2), Critic(_FEATURES, _WIDTH, 2)
    learner, minibatch = PPO(config, network, critic), _made_up_minibatch()
    if config.head_coef:
        learner.value_heads.attach(network, minibatch.decisions, partial(learner.logits, network=network))
    return learner, PPOKernels(network, learner.value_heads, critic), minibatch


def _made_up_minibatch() -> Minibatch:
    rows, offsets = np.arange(_DECISIONS), _PLAYS * np.arange(_DECISIONS + 1)
    seats, plays = torch.randn(_DECISIONS, _FEATURES), torch.randn(_DECISIONS * _PLAYS, _FEATURES)
    decisions = Decisions(seats, plays, torch.from_numpy(rows.repeat(_PLAYS)), np.arange(len(plays)) % _PLAYS, offsets)
    old_log_probs = torch.randn(_DECISIONS, _PLAYS).log_softmax(dim=1).ravel()
    picked, advantages, returns = torch.from_numpy(offsets[:-1]), torch.randn(_DECISIONS), torch.randn(_DECISIONS, 4)
    minibatch = Minibatch(decisions, picked, old_log_probs, advantages, rows, cast(Any, None), seats, returns)
    minibatch.head_targets = HeadTargets(decisions, picked, torch.randn(_DECISIONS, 3, 4))
    return minibatch


if __name__ == "__main__":
    _, kernels, minibatch = _small_case(Config())
    sampled_places(kernels.log_probs(minibatch.decisions), minibatch.decisions.offsets, np.random.default_rng(0))
    kernels_agree(Config())
    Optimiser(torch.nn.Linear(_WIDTH, _WIDTH, bias=False), Config(threads=1)).step(torch.ones(_WIDTH**2), 0.0)
    evaluate("smart", "random", deals=1, workers=1)  # By now the game's own kernels are in the cache.
