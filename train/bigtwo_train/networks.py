"""Our own networks in torch, for training, and what every network is asked about."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features.rows import Choices
from bigtwo_agents.neural.torch_networks import to_device
from bigtwo_env.engine.position import SEATS
from bigtwo_env.support.ragged import owners_of, places_of


@dataclass(frozen=True)
class Decisions:
    """A network's inputs for some decisions. The tensors are on the networks' device."""

    seats: Tensor  # A row for each decision: shape (decisions, ...).
    plays: Tensor  # A row for each legal play: shape (plays, ...).
    owners: Tensor  # Each play's decision: shape (plays,).
    actions: np.ndarray  # Each play's action number: shape (plays,).
    offsets: np.ndarray  # Decision i has the plays `offsets[i]:offsets[i + 1]`: shape (decisions + 1,).
    policy: np.ndarray | None = None  # With `policies`: 0 for `network`, and 1 on for those: shape (decisions,).
    memory: Tensor | None = None  # With memory: what the seat remembered before: shape (decisions, memory_size).
    sequences: np.ndarray | None = None  # Where it has the same number, each decision follows on the one before.

    @classmethod
    def of(cls, choices: Choices, device: torch.device) -> "Decisions":
        seats, plays, owners = (to_device(array, device) for array in (*choices[:2], choices.owners()))
        return cls(seats, plays, owners, choices.actions, choices.offsets)

    @classmethod
    def join(cls, parts: Sequence["Decisions"]) -> "Decisions":
        """Joins several into one."""
        offsets = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]).cumsum()
        seats, plays = torch.cat([part.seats for part in parts]), torch.cat([part.plays for part in parts])
        actions = np.concatenate([part.actions for part in parts])
        policy = None if parts[0].policy is None else np.concatenate([cast(np.ndarray, part.policy) for part in parts])
        memory = None if parts[0].memory is None else torch.cat([cast(Tensor, part.memory) for part in parts])
        return cls(seats, plays, to_device(owners_of(offsets), seats.device), actions, offsets, policy, memory)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: np.ndarray) -> "Decisions":
        """Some of the decisions, each with all of its plays."""
        return self.part(rows, *places_of(self.offsets, rows))

    def stretch(self, rows: slice) -> "Decisions":
        """As `take`, without copying."""
        first, last = int(self.offsets[rows.start]), int(self.offsets[rows.stop])
        offsets = self.offsets[rows.start : rows.stop + 1] - first
        owners = to_device(owners_of(offsets), self.seats.device)
        return Decisions(
            self.seats[rows], self.plays[first:last], owners, self.actions[first:last], offsets, *self._context(rows)
        )

    def only(self, places: np.ndarray) -> "Decisions":
        """A decision for each of these plays, with that play alone."""
        return self.part(self.offsets.searchsorted(places, "right") - 1, places, np.arange(len(places) + 1))

    def part(self, rows: np.ndarray, places: np.ndarray, offsets: np.ndarray) -> "Decisions":
        """Some of the decisions, with the plays at `places`, which `offsets` divides among them."""
        kept, chosen, owners = (to_device(array, self.seats.device) for array in (rows, places, owners_of(offsets)))
        seats, plays = self.seats.index_select(0, kept), self.plays.index_select(0, chosen)
        return Decisions(seats, plays, owners, self.actions[places], offsets, *self._context(rows))

    def _context(self, rows: np.ndarray | slice) -> tuple[Any, Any]:
        return None if self.policy is None else self.policy[rows], None if self.memory is None else self.memory[rows]


def layers(*sizes: int) -> nn.Sequential:
    stack: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        stack += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*stack[:-1])


class PolicyNetwork(nn.Module):
    """Our network. Layers read the seat, a linear map of each play is added, and further layers give its logit."""

    def __init__(
        self,
        seat_features: int,
        play_features: int,
        width: int = 96,
        depth: int = 2,
        play_width: int = 64,
        play_depth: int = 2,
    ) -> None:
        super().__init__()
        self.shape = {"width": width, "depth": depth, "play_width": play_width, "play_depth": play_depth}
        self.seat = layers(seat_features, *[width] * depth, play_width)
        self.play = nn.Linear(play_features, play_width, bias=False)
        self.joint = nn.ReLU(inplace=True)
        self.logit = layers(play_width, *[play_width // 2] * (play_depth - 1), 1)

    @cached_property
    def heads_on(self) -> Sequence[str]:
        """The last hidden layers over the seat and over the plays, which PPO's value heads read."""
        return f"seat.{len(self.seat) - 2}", f"logit.{len(self.logit) - 2}" if len(self.logit) > 1 else "joint"

    def trunk(self, seats: Tensor) -> Tensor:
        """The last hidden layer over the seat, for a head of your own: shape (decisions, width)."""
        return self.seat[:-1](seats.float())

    def forward(self, seats: Tensor, plays: Tensor, owners: Tensor) -> Tensor:
        """A logit for each play: shape (plays,). `owners` gives each play's row of `seats`."""
        joint = self.seat(seats.float()).index_select(0, owners)
        joint.addmm_(plays.to(joint.dtype), self.play.weight.T.to(joint.dtype))  # Autocast skips in-place operations.
        return self.logit(self.joint(joint)).squeeze(1)


class Critic(nn.Module):
    """Predicts every seat's reward, from the seat to move onward."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.shape = {"inputs": inputs, "width": width, "depth": depth}
        self.values = layers(inputs, *[width] * depth, SEATS)

    def forward(self, deals: Tensor) -> Tensor:
        return self.values(deals.float()).float()


class Belief(nn.Module):
    def __init__(self, clues: int, width: int, weights: int) -> None:
        super().__init__()
        self.shape = {"width": width}
        self.weights = layers(clues, width, width, weights)


def is_plain(network: nn.Module) -> bool:
    """Whether one of ours still has its own kinds of layer alone, and no hooks."""
    kinds = (type(network), nn.Sequential, nn.Linear, nn.ReLU)
    hooks = (
        value
        for module in network.modules()
        for name, value in vars(module).items()
        if name.endswith(("hooks", "forward"))
    )
    return all(type(module) in kinds for module in network.modules()) and not any(hooks)


def deal_weights(weights: Tensor, traits: np.ndarray) -> Tensor:
    """A log weight for each of each view's deals, from a belief's weights for that view."""
    places = torch.from_numpy(traits)
    return weights.gather(1, places.flatten(1)).view(places.shape).sum(dim=2)


def log_softmax(logits: Tensor, owners: Tensor, n: int) -> Tensor:
    """Over each of the `n` owners' own plays."""
    tops = logits.new_zeros(n).scatter_reduce_(0, owners, logits.detach(), "amax", include_self=False)
    shifted = logits - tops.index_select(0, owners)
    return shifted - logits.new_zeros(n).index_add(0, owners, shifted.exp()).log().index_select(0, owners)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds torch's CPU generator, and puts it back afterwards. Those of GPUs are left alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
