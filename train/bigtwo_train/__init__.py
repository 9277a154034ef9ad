"""Trains Big Two policies, with our learners or your own."""

import sys

from bigtwo_train.launch import extend, resume, train
from bigtwo_train.learners.dmc import DeepMonteCarlo
from bigtwo_train.learners.imitation import Imitation
from bigtwo_train.learners.learner import Learner
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.networks import Decisions, PolicyNetwork
from bigtwo_train.rollouts import Rollout, Step
from bigtwo_train.rollouts.minibatches import Minibatch
from bigtwo_train.runs.run import Run
from bigtwo_train.settings.config import Config
from bigtwo_train.sweeps.summary import Sweep
from bigtwo_train.sweeps.sweeping import sweep

__all__ = [
    "PPO",
    "Config",
    "Decisions",
    "DeepMonteCarlo",
    "Imitation",
    "Learner",
    "Minibatch",
    "PolicyNetwork",
    "Rollout",
    "Run",
    "Step",
    "Sweep",
    "extend",
    "resume",
    "sweep",
    "train",
]

sys.modules["bigtwo_train.config"] = sys.modules[Config.__module__]  # Where stored pickles look for it.
