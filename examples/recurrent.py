"""A policy with memory: a GRU carries a state for each seat from one of its decisions to the next.

bigtwo train --code examples/recurrent.py --minutes 5 --out runs/recurrent
bigtwo eval runs/recurrent:code=examples/recurrent.py --against planner
"""

import torch
from torch import nn

WIDTH = 64


class Recurrent(nn.Module):
    memory_size = 48  # The numbers that a seat remembers. They are zeros at the start of a deal.
    heads_on = ("read", "logit.2")  # The hidden layers that PPO's value heads read: over the seat, and over the plays.

    def __init__(self, seat_features, play_features):
        super().__init__()
        self.read = nn.Sequential(nn.Linear(seat_features, WIDTH), nn.ReLU())
        self.cell = nn.GRUCell(WIDTH, self.memory_size)
        self.seat = nn.Linear(WIDTH + self.memory_size, WIDTH)
        self.play = nn.Linear(play_features, WIDTH, bias=False)
        self.logit = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH // 2), nn.ReLU(), nn.Linear(WIDTH // 2, 1))

    def forward(self, seats, plays, owners, memory):
        seen = self.read(seats)
        memory = self.cell(seen, memory)
        joint = self.seat(torch.cat([seen, memory], dim=1)).index_select(0, owners) + self.play(plays)
        return self.logit(joint).squeeze(1), memory


network = Recurrent
