"""The protocol that every learner follows, ours and users' alike. docs/research.md is the manual."""

import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from bigtwo_agents import Agent
from bigtwo_agents.features.encoders import is_thread_safe, name_of
from bigtwo_agents.neural.memory import memory_size, remember, unrolled
from bigtwo_agents.neural.torch_networks import checked_logits, to_device
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.support.ragged import places_of, sampled_places
from bigtwo_train.learners.current_policy import CurrentPolicy
from bigtwo_train.learners.heads import ValueHeads, overheard
from bigtwo_train.networks import Decisions, log_softmax
from bigtwo_train.rollouts import Rollout, Step
from bigtwo_train.rollouts.shards import Shard
from bigtwo_train.settings.config import Config

Figures = Mapping[str, Tensor | float]
_NEVER_AT_ONCE = {"__init__", "after_update", "advantages", "extra_losses"}
_latest = threading.local()  # The decisions that this thread last gave to a network with memory, and the memory after.


class Experience(NamedTuple):
    """What one shard brings to an update."""

    decisions: int
    minibatches: Sequence[Any]
    figures: Figures


class Learner(nn.Module):
    """Subclasses define `minibatches` and `loss`, and may define `pick`, `shape_rewards`, `seats` and `after_update`.

    Its parameters that require a gradient are trained. Its modules, its buffers and `state` are kept in checkpoints.
    """

    _anchor: Tensor
    uses_critic: bool = False  # Whether the trainer makes a critic and its inputs.
    uses_views: bool = False  # Whether each step keeps its `views`.
    thread_safe: bool = False  # True if several threads may call it at once. Replacing a method resets it.

    def __init_subclass__(cls) -> None:
        cls.thread_safe = is_thread_safe(cls, _NEVER_AT_ONCE)

    def __init__(self, config: Config, network: nn.Module, critic: nn.Module | None) -> None:
        super().__init__()
        self.config: Config = config  # The run's settings.
        self.network: nn.Module = network  # The policy network.
        self.value_heads = ValueHeads()  # Only PPO gets any. The kernels find their weights after the network's.
        self.critic: nn.Module | None = critic if self.uses_critic else None  # Maps a critic's input to 4 values.
        self.state: dict[str, Any] = {}  # Your own data, which is saved in checkpoints.
        self.policies: nn.ModuleDict = nn.ModuleDict()  # Further networks by name, for `seats` to name.
        self.current_policy, self.logged = CurrentPolicy(), list[Figures]()
        self.agent: Agent = self.current_policy  # The policy as it now is, from the first rollout on.
        # It moves with the networks, and is quicker to ask for its device.
        self.register_buffer("_anchor", torch.empty(0, device=next(network.parameters()).device), persistent=False)

    def pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[ArrayLike, Any]:
        """The place in `decisions.plays` of each decision's play, shape (decisions,), and any notes for the step.

        The default draws from the policy, and notes the log probability of every play.
        """
        log_probs = self.log_probs(decisions)
        return sampled_places(log_probs.cpu().numpy(), decisions.offsets, rng), log_probs

    def shape_rewards(self, step: Step) -> ArrayLike:
        """The rewards to learn from at this step: shape (deals, players)."""
        return step.rewards

    def seats(self, deals: int, players: int, rng: np.random.Generator) -> ArrayLike | None:
        """Who holds the seats of so many new deals: shape (deals, players).

        Each is `self`, or a name in `policies` or in `opponents`. The default, None, draws by the settings.
        """

    def minibatches(self, rollout: Rollout) -> Sequence[Any]:
        """Whatever `loss` needs. Each gets one step of the optimiser in each epoch, in a random order."""
        raise NotImplementedError

    def loss(self, minibatch: Any, progress: float) -> tuple[Tensor, Figures]:
        """The number to minimise, and figures to log. `progress` runs from 0 to 1 over the run."""
        raise NotImplementedError

    def after_update(self, progress: float) -> Figures | None:
        """Runs on one thread, after the last minibatch of each update. It may return figures to log."""

    @property
    def device(self) -> torch.device:
        """The device of the networks."""
        return self._anchor.device

    def log(self, **figures: Tensor | float) -> None:
        """Adds figures to the metrics, and not to the loss. An update's row has the mean of each."""
        self.logged.append(self.checked_figures(figures))

    def tensor(self, array: np.ndarray) -> Tensor:
        """A tensor on the device, with the shape of the array."""
        return to_device(array, self.device)

    def logits(self, decisions: Decisions, network: nn.Module | None = None) -> Tensor:
        """A logit for each legal play, from the policy or from another network: shape (plays,)."""
        if network is not None:
            return _forward(network, decisions)[0]
        if decisions.policy is None or not len(decisions):
            with overheard(decisions) if torch.is_grad_enabled() else nullcontext():
                logits, memory = _forward(self.network, decisions)
        else:
            logits, memory = self._by_policy(decisions)
        if memory is not None:
            _latest.decisions, _latest.memory = decisions, memory.detach()
        return logits

    def log_probs(self, decisions: Decisions, network: nn.Module | None = None) -> Tensor:
        """The log probability of each legal play: shape (plays,)."""
        return log_softmax(self.logits(decisions, network), decisions.owners, len(decisions))

    # The trainer calls the rest. They check what the methods above return.

    @property
    def has_compiled_gradient(self) -> bool:
        return False

    def gather(self, shard: Shard) -> Experience:
        rollout = shard.collect()
        with shard.watch("networks"), self._precision():
            minibatches = self.minibatches(rollout)
            if not isinstance(minibatches, Iterable):
                raise self.fault(f"must return a list from `minibatches`, not {quoted(minibatches)}")
            return Experience(sum(len(step.rows) for step in rollout.steps), list(minibatches), rollout.figures)

    def gradient(self, minibatch: Any, progress: float, weights: Sequence[Tensor]) -> tuple[Tensor, Figures]:
        """Of the loss, as one flat tensor."""
        with torch.enable_grad():
            loss, figures = self.checked_loss(minibatch, progress)
            parts = torch.autograd.grad(loss, weights, materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in parts]), figures

    def checked_pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        with self._precision():  # Opponents keep their own precision.
            picked, notes = self._pair(self.pick(decisions, rng), "`pick`", "the places and the notes")
        picked, offsets = _as_array(picked), decisions.offsets
        if picked.shape != (len(decisions),) or (len(picked) and picked.dtype.kind not in "iu"):
            found = f"{picked.dtype} of shape {picked.shape}"
            raise self.fault(f"must pick a whole number for each of {len(decisions)} decisions, not {found}")
        if len(wrong := np.flatnonzero((picked < offsets[:-1]) | (picked >= offsets[1:]))):
            row = wrong[0]
            own = f"{offsets[row]} to {offsets[row + 1] - 1}"
            raise self.fault(f"picked an illegal play: place {picked[row]} for decision {row}, whose places are {own}")
        return picked.astype(np.int64), notes

    def memory_after(self, decisions: Decisions) -> Tensor:
        """Most often `pick` has just computed it."""
        if getattr(_latest, "decisions", None) is not decisions:
            Learner.logits(self, decisions)
        if not _latest.memory.isfinite().all():
            raise self.fault(f"with the network {name_of(self.network)} made its memory NaN or infinite")
        return _latest.memory

    def checked_seats(
        self, deals: int, players: int, rng: np.random.Generator, names: Collection[str]
    ) -> np.ndarray | None:
        if (given := self.seats(deals, players, rng)) is None:
            return None
        if (seats := _as_array(given)).shape != (deals, players):
            raise self.fault(f"must give seats of shape {(deals, players)}, not {seats.shape}")
        for unknown in set(seats.ravel().tolist()).difference(names):
            raise self.fault(
                f"seated {quoted(unknown)}, which is in neither its `policies` nor the setting `opponents`"
            )
        return seats

    def checked_rewards(self, step: Step) -> np.ndarray:
        shape, rewards = step.rewards.shape, _as_array(self.shape_rewards(step))
        if rewards.shape != shape or rewards.dtype.kind not in "biuf":
            raise self.fault(f"must give rewards of shape {shape}, not {rewards.dtype} of shape {rewards.shape}")
        if not np.isfinite(rewards).all():
            raise self.fault("gave a reward that is NaN or infinite")
        return rewards.astype(np.float32)

    def checked_loss(self, minibatch: Any, progress: float) -> tuple[Tensor, Figures]:
        with self._precision():
            loss, figures = self._pair(self.loss(minibatch, progress), "`loss`", "the loss and a dict of figures")
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            found = f"the shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else quoted(loss)
            raise self.fault(f"must give a loss that is a tensor of one number, not {found}")
        if not loss.requires_grad:
            raise self.fault("gave a loss that does not depend on any weight")
        return loss, self.checked_figures(figures)

    def checked_figures(self, figures: object) -> Figures:
        if not isinstance(figures, Mapping) or not all(map(_is_number, figures.values())):
            raise self.fault(f"must give its figures as a dict with one number for each name, not {quoted(figures)}")
        return {name: figure.detach() if isinstance(figure, Tensor) else figure for name, figure in figures.items()}

    def replaces(self, base: type, *methods: str) -> bool:
        """Whether any of these methods is not that of `base`."""
        return any(getattr(getattr(self, name), "__func__", None) is not getattr(base, name) for name in methods)

    def fault(self, what: str) -> BigTwoError:
        return BigTwoError(f"the learner {name_of(self)} {what}")

    def _by_policy(self, decisions: Decisions) -> tuple[Tensor, Tensor | None]:
        logits = torch.zeros(len(decisions.actions), device=self.device)
        memory = None if decisions.memory is None else decisions.memory.clone()
        for number, network in enumerate([self.network, *self.policies.values()]):
            if len(rows := np.flatnonzero(decisions.policy == number)):
                places, offsets = places_of(decisions.offsets, rows)
                sequences = None if decisions.sequences is None else decisions.sequences[rows]
                found, after = _forward(network, replace(decisions.part(rows, places, offsets), sequences=sequences))
                logits = logits.index_copy(0, self.tensor(places), found)
                if memory is not None and after is not None:
                    memory[rows] = after.detach()
        return logits, memory

    def _pair(self, returned: object, method: str, what: str) -> tuple[Any, Any]:
        if not isinstance(returned, tuple) or len(returned) != 2:
            raise self.fault(f"must return two things from {method}, {what}, not {quoted(returned)}")
        return returned[0], returned[1]

    def _precision(self) -> AbstractContextManager[Any]:
        if self.config.precision == "float32":
            return nullcontext()
        # A learner may change weights within it, and the cache would keep their old values.
        return torch.autocast(self.device.type, torch.bfloat16, cache_enabled=False)


def _forward(network: nn.Module, decisions: Decisions) -> tuple[Tensor, Tensor | None]:
    """The logits, and for single decisions of a network with memory, the memory after them."""
    seats, plays, owners, memory = decisions.seats, decisions.plays, decisions.owners, decisions.memory
    if memory is None or not memory_size(network):
        return checked_logits(network, network(seats, plays, owners), len(plays)), None
    if decisions.sequences is None:
        return remember(network, seats, plays, owners, memory)
    return unrolled(network, seats, plays, decisions.offsets, memory, decisions.sequences), None


def _as_array(given: Any) -> np.ndarray:
    try:
        return given.detach().cpu().numpy() if isinstance(given, Tensor) else np.asarray(given)
    except ValueError:
        return np.array(None)


def _is_number(figure: object) -> bool:
    return figure.numel() == 1 if isinstance(figure, Tensor) else isinstance(figure, int | float | np.number)
