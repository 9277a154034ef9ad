"""Plays the deals of training. This is what a learner is given of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import Tensor

from bigtwo_env import Views
from bigtwo_train.networks import Decisions


@dataclass
class Step:
    """One turn in every deal. The learner decided in `rows`, and its opponents in the rest."""

    turn: np.ndarray  # The seat that moved: shape (deals,).
    hands: np.ndarray  # Each hand before the turn, as a bit mask of card numbers: shape (deals, players).
    critic_input: Tensor | None  # The critic's input before the turn: shape (deals, features).
    rows: np.ndarray  # The deals in which the learner moved: shape (decisions,).
    decisions: Decisions  # One for each of `rows`.
    picked: np.ndarray  # The place of each decision's play in `decisions.plays`: shape (decisions,).
    notes: Any  # What `pick` returned beside the places.
    actions: np.ndarray  # The action that was taken: shape (deals,).
    next_hands: np.ndarray  # After the turn and any forced turns, or as the deal ended: shape (deals, players).
    rewards: np.ndarray  # Each seat's reward: shape (deals, players).
    done: np.ndarray  # Whether the deal ended: shape (deals,).
    views: Views | None = None  # What the seat knew at each decision, if the learner says `uses_views = True`.


@dataclass
class Rollout:
    """What a learner is given in each update."""

    steps: list[Step]  # `num_steps` of them, in order.
    last_turn: np.ndarray  # The seats to move after the last step: shape (deals,).
    last_critic_input: Tensor | None  # The critic's input after the last step: shape (deals, features).
    rng: np.random.Generator  # It is saved in checkpoints, so draw any random numbers from it.
    figures: dict[str, float] = field(default_factory=dict)  # Whatever is put here is logged.
