"""What PPO learns from in one step of the optimiser, in torch or in kernels."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from bigtwo_train.networks import Decisions
from bigtwo_train.rollouts import Step


@dataclass
class Minibatch:
    """One step of some of the deals."""

    decisions: Decisions
    picked: Tensor  # For each decision, the place of its play.
    old_log_probs: Tensor  # For each of those plays, by the policy that played.
    advantages: Tensor  # For each decision.
    rows: np.ndarray  # For each decision, its deal in `step`.
    step: Step
    critic_input: Tensor  # For each of the deals.
    returns: Tensor  # For each of the deals and each seat, from the mover onward.
