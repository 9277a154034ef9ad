"""The networks. The policy scores each legal play from its features, so no layer spans the action space."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.neural.features import PLAY_SIZE, SEAT_SIZE, Choices
from bigtwo_env.engine.position import SEATS


def layers(*sizes: int) -> nn.Sequential:
    stack: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        stack += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*stack[:-1])


class PolicyNetwork(nn.Module):
    def __init__(self, width: int, depth: int, play_width: int, play_depth: int) -> None:
        super().__init__()
        self.shape = {"width": width, "depth": depth, "play_width": play_width, "play_depth": play_depth}
        self.seat = layers(SEAT_SIZE, *[width] * depth, play_width)
        self.play = nn.Linear(PLAY_SIZE, play_width, bias=False)
        self.logit = layers(play_width, *[play_width // 2] * (play_depth - 1), 1)

    def forward(self, seats: Tensor, plays: Tensor, owners: Tensor) -> Tensor:
        """A logit for each play. `owners` gives each play's row of `seats`."""
        joint = self.seat(seats).index_select(0, owners)
        joint.addmm_(plays.to(joint.dtype), self.play.weight.T.to(joint.dtype))  # Autocast skips in-place operations.
        return self.logit(joint.relu_()).squeeze(1)


class Critic(nn.Module):
    """Predicts every seat's reward, from the seat to move onward."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.shape = {"inputs": inputs, "width": width, "depth": depth}
        self.values = layers(inputs, *[width] * depth, SEATS)

    def forward(self, deals: Tensor) -> Tensor:
        return self.values(deals).float()


def tensors_for(network: nn.Module, *arrays: np.ndarray) -> list[Tensor]:
    device = next(network.parameters()).device
    return [torch.from_numpy(array).to(device) for array in arrays]


def logits_of(network: nn.Module, choices: Choices) -> tuple[Tensor, Tensor]:
    """Each legal play's logit and its owner."""
    seats, plays, owners = tensors_for(network, choices.seats, choices.plays, choices.owners())
    return network(seats, plays, owners).float(), owners


def log_softmax(logits: Tensor, owners: Tensor, n: int) -> Tensor:
    """Over each of the `n` owners' own plays."""
    tops = logits.new_zeros(n).scatter_reduce_(0, owners, logits.detach(), "amax", include_self=False)
    shifted = logits - tops.index_select(0, owners)
    return shifted - logits.new_zeros(n).index_add(0, owners, shifted.exp()).log().index_select(0, owners)


@torch.no_grad()
def log_probabilities(network: nn.Module, choices: Choices) -> np.ndarray:
    return log_softmax(*logits_of(network, choices), len(choices.seats)).cpu().numpy()


@torch.no_grad()
def values_by_seat(critic: nn.Module, deals: np.ndarray, turn: np.ndarray, players: int) -> np.ndarray:
    values = critic(*tensors_for(critic, deals)).cpu().numpy()
    return np.take_along_axis(values, (np.arange(players) - turn[:, None]) % players, axis=1)
