"""What PPO learns from in one step of the optimiser, and how a rollout is cut into that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
from torch import Tensor

from bigtwo_agents.neural.torch_networks import to_device
from bigtwo_env import Views
from bigtwo_env.support.ragged import places_of
from bigtwo_env.support.threads import shares
from bigtwo_train.networks import Decisions, log_softmax
from bigtwo_train.rollouts import Step
from bigtwo_train.rollouts.sequences import in_sequences
from bigtwo_train.settings.config import Config


class HeadTargets(NamedTuple):
    """What the value heads learn. It stands by itself, so it stays true if a learner changes the minibatch."""

    decisions: Decisions
    picked: Tensor  # The places of the plays that they learn from.
    goals: Tensor  # For each of those, as `head_goals` gives them: shape (picked, 3, players).


@dataclass
class Minibatch:
    """What `PPO.loss` and `PPO.extra_losses` are given: one step of some deals, or with memory all steps of a few."""

    decisions: Decisions  # The decisions to learn from.
    picked: Tensor  # The place of each decision's play in `decisions.plays`: shape (decisions,).
    old_log_probs: Tensor  # Of each play, by the policy that played: shape (plays,).
    advantages: Tensor  # Normalised over the rollout: shape (decisions,).
    rows: np.ndarray  # Each decision's deal in `step`: shape (decisions,).
    step: Step  # The whole step that it comes from.
    critic_input: Tensor  # For each of its deals: shape (deals, features).
    returns: Tensor  # The critic's targets, from the seat to move onward: shape (deals, players).
    unfiltered: "Minibatch | None" = None  # For extra losses, with the decisions and plays that PPO leaves out.
    places: np.ndarray | None = None  # Of its own plays among those of `unfiltered`.
    head_targets: HeadTargets | None = None

    @property
    def views(self) -> Views | None:
        """What the seat knew at each decision, if the learner says `uses_views = True`."""
        return None if self.step.views is None else self.step.views.take(self.step.rows.searchsorted(self.rows))


def of_steps(
    config: Config, steps: Sequence[Step], gains: Sequence[np.ndarray], goals: Tensor, keeps_unfiltered: bool
) -> list[Minibatch]:
    """Each has the decisions whose advantages are farthest from 0.

    `goals` are those of `head_goals`, among which are the critic's targets.
    """
    sizes, share = np.abs(np.concatenate(gains)), config.advantage_share
    least = float(np.quantile(sizes, 1 - share)) if share < 1 and len(sizes) else 0.0
    parts = zip(steps, gains, goals, strict=True)
    return [minibatch for step in parts for minibatch in _cut(config, *step, least, keeps_unfiltered)]


def of_sequences(config: Config, steps: Sequence[Step], gains: Sequence[np.ndarray], goals: Tensor) -> list[Minibatch]:
    """Memory passes through every decision, so none is left out."""
    fewest_deals, joined = config.num_envs // (config.threads * config.mix_tables), np.concatenate(gains)
    parts = in_sequences(steps, min(config.num_steps * config.minibatches_per_step, fewest_deals))
    goals = goals.flatten(0, 1)
    return [_of_deals(step, joined[own], goals[turns], slice(0, len(turns))) for step, turns, own in parts]


def _cut(
    config: Config, step: Step, gains: np.ndarray, goals: Tensor, least: float, keeps_unfiltered: bool
) -> Iterator[Minibatch]:
    kept = np.flatnonzero(np.abs(gains) >= least)
    filtered, places = _filtered(step, kept, config.least_chance)
    # Those left out count as 0, so the advantages keep their weight against the entropy bonus.
    scaled = gains[kept] * np.float32(config.advantage_share)
    for deals in shares(len(step.turn), config.minibatches_per_step):
        minibatch = _of_deals(filtered, scaled, goals, deals)
        minibatch.step = step
        if keeps_unfiltered:
            ends = step.decisions.offsets[step.rows.searchsorted([deals.start, deals.stop])]
            minibatch.unfiltered = _of_deals(step, gains, goals, deals)
            minibatch.places = places[slice(*places.searchsorted(ends))] - ends[0]
            # PPO's loss then runs the network on all the decisions, and the heads listen to that pass.
            picked = to_device(minibatch.places, goals.device)[minibatch.picked]
            minibatch.head_targets = HeadTargets(minibatch.unfiltered.decisions, picked, goals[minibatch.rows])
        yield minibatch


def _filtered(step: Step, kept: np.ndarray, least_chance: float) -> tuple[Step, np.ndarray]:
    """With those decisions and their likely plays, and the places of these. The rest add almost no gradient."""
    places, offsets = places_of(step.decisions.offsets, kept)
    if least_chance:
        likely = step.notes.cpu().numpy() > np.log(least_chance)
        likely[step.picked] = True
        (stays,) = likely[places].nonzero()
        places, offsets = places[stays], stays.searchsorted(offsets)
    decisions = step.decisions.part(kept, places, offsets)
    log_probs = step.notes.index_select(0, to_device(places, step.notes.device))
    if least_chance:
        log_probs = log_softmax(log_probs, decisions.owners, len(decisions))
    picked = places.searchsorted(step.picked[kept])
    return replace(step, decisions=decisions, rows=step.rows[kept], picked=picked, notes=log_probs), places


def _of_deals(step: Step, gains: np.ndarray, goals: Tensor, deals: slice) -> Minibatch:
    own = slice(*step.rows.searchsorted([deals.start, deals.stop]).tolist())
    plays, rows = slice(*step.decisions.offsets[[own.start, own.stop]].tolist()), step.rows[own]
    decisions = step.decisions if len(rows) == len(step.rows) else step.decisions.stretch(own)
    picked, advantages = (to_device(array, goals.device) for array in (step.picked[own] - plays.start, gains[own]))
    critic_input = cast(Tensor, step.critic_input)[deals]
    returns = goals[deals, 1].contiguous()
    minibatch = Minibatch(decisions, picked, step.notes[plays], advantages, rows, step, critic_input, returns)
    minibatch.head_targets = HeadTargets(decisions, picked, goals.index_select(0, to_device(rows, goals.device)))
    return minibatch
