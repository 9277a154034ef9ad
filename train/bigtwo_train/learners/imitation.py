"""Behaviour cloning: learns to make the plays in records."""

import hashlib
import math
from collections.abc import Iterator

import numpy as np
from torch import Tensor, nn

from bigtwo_agents.features.encoders import Encoding
from bigtwo_agents.features.transitions import read_decisions
from bigtwo_env import BigTwoError
from bigtwo_env.rules import differences
from bigtwo_env.support.ragged import best_places
from bigtwo_train.learners.learner import Experience, Figures, Learner
from bigtwo_train.networks import Decisions
from bigtwo_train.rollouts.shards import Shard
from bigtwo_train.settings.config import Config

_MOST_CHECKED = 4096  # Held-out decisions that are scored after each update.
Minibatch = tuple[Decisions, Tensor]  # Decisions, and the place of each one's recorded play.


class Imitation(Learner):
    """A `Learner` that plays no deals. Its minibatches, as large as PPO's, are recorded decisions drawn at random."""

    thread_safe = True

    def __init__(self, config: Config, network: nn.Module, critic: nn.Module | None) -> None:
        super().__init__(config, network, critic)
        if not config.records:
            raise BigTwoError("imitation needs records: give their files with --records")
        self._data = read_decisions(config.records, config.imitate_seats, config.imitate_agents, config.skip_bad)
        if changed := differences(config.rules, self._data.book.rules):
            raise BigTwoError(f"the records are not under {config.rules} rules: they differ in {', '.join(changed)}")
        self._actions = self._data.actions()
        self._taught, self._held_out = _split(self._data.deal_numbers(), config.held_out)
        self._check: Minibatch | None = None
        self._digest = self.state["records"] = hashlib.sha256(self._actions.tobytes()).hexdigest()

    def gather(self, shard: Shard) -> Experience:
        if self.state["records"] != self._digest:
            raise BigTwoError("the records have changed since the run began; begin a new run with --start-from")
        with shard.watch("features"):
            if self._check is None and len(self._held_out):
                (self._check,) = self._minibatches(shard.encoding, self._held_out[None, :_MOST_CHECKED])
            parts = self.config.minibatches_per_step
            draws = shard.rng.choice(self._taught, (self.config.num_steps * parts, shard.size // parts))
            return Experience(draws.size, list(self._minibatches(shard.encoding, draws)), {})

    def loss(self, minibatch: Minibatch, progress: float) -> tuple[Tensor, Figures]:
        loss = -self.log_probs(minibatch[0]).index_select(0, minibatch[1]).mean()
        return loss, {"cross_entropy": loss}

    def after_update(self, progress: float) -> Figures | None:
        if self._check is None:
            return None
        log_probs, made = self.log_probs(self._check[0]).cpu().numpy(), self._check[1].cpu().numpy()
        agreed = best_places(log_probs, self._check[0].offsets) == made
        return {"held_out_cross_entropy": float(-log_probs[made].mean()), "held_out_accuracy": float(agreed.mean())}

    def _minibatches(self, encoding: Encoding, draws: np.ndarray) -> Iterator[Minibatch]:
        """One for each row of `draws`. Their positions are played again all together, which is much faster."""
        views = self._data.views(draws.ravel())
        for rows, places in zip(draws, np.arange(draws.size).reshape(draws.shape), strict=True):
            choices = encoding.choices(views.take(places))
            made = np.flatnonzero(choices.actions == self._actions[rows][choices.owners()])
            yield Decisions.of(choices, self.device), self.tensor(made)


def _split(deal: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows to learn from, and those held out, shuffled. It is the same for every seed, so that runs compare."""
    rng = np.random.default_rng(0)
    deals = rng.permutation(np.unique(deal))
    held_out = np.isin(deal, deals[: min(math.ceil(share * len(deals)), len(deals) - 1)])
    return np.flatnonzero(~held_out), rng.permutation(np.flatnonzero(held_out))
