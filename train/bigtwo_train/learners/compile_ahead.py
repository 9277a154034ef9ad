"""Run as a program, this compiles the kernels that learn and measure, while a first run compiles the game's."""

from typing import Any, cast

import numpy as np
import torch

from bigtwo_agents import evaluate
from bigtwo_train.settings.config import Config
from bigtwo_train.learners.compiled_ppo import CompiledPPO
from bigtwo_train.learners.ppo import Minibatch
from bigtwo_train.networks import Critic, Decisions, PolicyNetwork
from bigtwo_train.optimiser import Optimiser


def main() -> None:
    config, row, first, unused = Config(threads=1), torch.zeros(1, 1), np.zeros(1, np.int64), cast(Any, None)
    learner = CompiledPPO(config, PolicyNetwork(1, 1, 16, 1, 16, 1), Critic(1, 16, 1))
    optimiser, decisions = Optimiser(learner, config), Decisions(row, row, torch.from_numpy(first), first, np.arange(2))
    learner.load_weights()
    picked, log_probs = learner.pick(decisions, np.random.default_rng(0))
    minibatch = Minibatch(decisions, learner.tensor(picked), log_probs, row[0], first, unused, row, torch.zeros(1, 2))
    optimiser.step(learner.gradient(minibatch, 0.0, optimiser.weights)[0], 0.0)
    evaluate("smart", "random", deals=1, workers=1)  # By now the game's own kernels are in the cache.


if __name__ == "__main__":
    main()
