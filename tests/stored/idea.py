"""The custom parts of the stored runs."""

import numpy as np
import torch

from bigtwo_agents import Encoder
from bigtwo_train import PPO


class Counting(PPO):
    def extra_losses(self, minibatch, log_probs, progress):
        return {"decisions": 0 * log_probs.sum() + len(minibatch.decisions)}


class Sizes(Encoder):
    def encode(self, views):
        self.state["calls"] = self.state.get("calls", 0) + self.training
        return views.counts / 13 + 1 / (1 + self.state["calls"]), views.legal_cards().reshape(-1, 13, 4).sum(axis=2)

    def encode_for_critic(self, batch):
        return np.asarray(batch.state()[:, :9])


class Summing(torch.nn.Module):
    memory_size = 13

    def __init__(self, seat_features, play_features):
        super().__init__()
        self.read = torch.nn.Linear(seat_features, play_features)

    def forward(self, seats, plays, owners, memory):
        memory = memory + self.read(seats)
        return (memory[owners] * plays).sum(dim=1), memory
